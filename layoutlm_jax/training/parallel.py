"""One optimizer step over all devices. The only file that knows pmap.

Packing gives each host its own number of micro-batches. So devices add up gradients alone, and
meet once an update, when every host is sure to arrive.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from layoutlm_jax.training.optimizer import Recipe, adamw
from layoutlm_jax.training.task import Objective, Params, Update, WeightedSum

_AXIS = "devices"


class State(NamedTuple):
    params: Params
    optimizer: optax.OptState


class Sums(NamedTuple):
    """What one device has gathered so far in this update."""

    gradients: Params
    loss: WeightedSum


class Programs(NamedTuple):
    working_copy: Callable[..., Params]
    accumulate: Callable[..., Sums]
    apply: Callable[..., tuple[State, Sums, dict[str, jax.Array]]]


def local_devices() -> int:
    return jax.local_device_count()


def host() -> tuple[int, int]:
    """This host's index, and the number of hosts."""
    return jax.process_index(), jax.process_count()


def micro_batches(rows: Any, count: int) -> list[Any]:
    """Cuts a tree of arrays into `count` micro-batches, each with a leading axis of devices."""
    cut = jax.tree.map(lambda a: a.reshape(count, local_devices(), -1, *a.shape[1:]), rows)
    return [jax.tree.map(lambda a, index=index: a[index], cut) for index in range(count)]


def initial_state(params: Params, recipe: Recipe) -> State:
    shapes = jax.eval_shape(adamw(recipe.weight_decay).init, params)
    return State(params, jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes))


class Trainer:
    """Holds the weights on the devices, and updates them in place."""

    def __init__(self, state: State, objective: Objective, recipe: Recipe, seed: int) -> None:
        self._programs = _programs(objective, recipe.weight_decay, recipe.clip_norm)
        self._seed = seed
        self.load(state)
        empty = Sums(state.params, WeightedSum(np.float32(0), np.float32(0)))  # type: ignore[arg-type]
        zeros = jax.tree.map(lambda a: np.zeros((local_devices(), *a.shape), a.dtype), empty)
        self._sums = _placed(zeros, PartitionSpec(_AXIS))

    def load(self, state: State) -> None:
        self.state = _placed(state, PartitionSpec())

    def params(self) -> Params:
        """The weights on one device, valid until the next step."""
        return jax.tree.map(lambda weight: weight.addressable_data(0), self.state.params)

    def step(self, update: Update, step: int, rate: float) -> dict[str, float]:
        working = self._programs.working_copy(self.state.params, np.zeros(local_devices()))
        devices = jax.process_index() * local_devices() + np.arange(local_devices())
        for index, batch in enumerate(update.micro_batches):
            counters = np.array([(self._seed, step, index, d) for d in devices], np.uint32)
            self._sums = self._programs.accumulate(self._sums, working, batch, counters)
            if jax.default_backend() == "cpu":
                # A CPU gains nothing by running ahead, and each queued call holds scratch memory.
                jax.block_until_ready(self._sums.loss)
        self.state, self._sums, measures = self._programs.apply(
            self.state, self._sums, np.float32(rate)
        )
        return {name: float(value) for name, value in measures.items()}


def _placed(tree: Any, spec: PartitionSpec) -> Any:
    """Placed as pmap's results are, or the second step would compile again. Always a copy."""
    sharding = NamedSharding(Mesh(np.array(jax.local_devices()), (_AXIS,)), spec)
    return jax.tree.map(lambda leaf: jax.device_put(np.array(leaf), sharding), tree)


@functools.cache
def _programs(objective: Objective, weight_decay: float, clip_norm: float) -> Programs:
    optimizer = adamw(weight_decay)

    def working_copy(params: Params, _: jax.Array) -> Params:
        return objective.working_copy(params)

    def accumulate(sums: Sums, working: Params, batch: Any, counters: jax.Array) -> Sums:
        key = functools.reduce(jax.random.fold_in, counters[1:], jax.random.key(counters[0]))
        (total, weight), gradients = jax.value_and_grad(objective.loss, has_aux=True)(
            working, batch, key
        )
        return jax.tree.map(jnp.add, sums, Sums(gradients, WeightedSum(total, weight)))

    def apply(state: State, sums: Sums, rate: jax.Array) -> tuple[State, Sums, dict[str, Any]]:
        # Sums first, then one division: devices hold different numbers of tokens.
        gradients, loss = jax.lax.psum(sums, _AXIS) if jax.device_count() > 1 else sums
        weight = jnp.where(loss.weight > 0, loss.weight, 1)
        # The mean and the clipping as one factor, which costs no pass over the gradients.
        norm = optax.tree.norm(gradients) / weight
        gradients = optax.tree.scale(jnp.minimum(1, clip_norm / norm) / weight, gradients)
        updates, moments = optimizer.update(gradients, state.optimizer, state.params)
        params = jax.tree.map(lambda old, change: old + rate * change, state.params, updates)
        measures = {"loss": loss.total / weight, "gradient_norm": norm}
        return State(params, moments), jax.tree.map(jnp.zeros_like, sums), measures

    local = functools.partial(jax.pmap, axis_name=_AXIS, devices=jax.local_devices())
    return Programs(
        local(working_copy, in_axes=(None, 0), out_axes=None),
        local(accumulate, in_axes=(0, None, 0, 0), donate_argnums=0),
        jax.pmap(
            apply, _AXIS, in_axes=(None, 0, None), out_axes=(None, 0, None), donate_argnums=(0, 1)
        ),
    )
