"""One optimizer step over all devices. The only file that knows pmap.

Packing gives each host its own number of micro-batches. So devices add up gradients alone, and
meet once an update, when every host is sure to arrive.
"""

import concurrent.futures
import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.flatten_util import ravel_pytree
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from layoutlm_jax import runtime
from layoutlm_jax.training.optimizer import Recipe, adamw
from layoutlm_jax.training.rates import rate_factors
from layoutlm_jax.training.task import Objective, Params, Update, WeightedSum

_AXIS = "devices"
_COMPILERS = 3  # Each takes about 400 MB.


class State(NamedTuple):
    params: Params
    optimizer: optax.OptState


class Sums(NamedTuple):
    """What one device has gathered so far in this update."""

    gradients: Params
    loss: WeightedSum


class Programs(NamedTuple):
    """pmapped functions. Only `exchange` involves other hosts."""

    working_copy: Any
    accumulate: Any
    flatten: Any
    exchange: Any
    apply: Any


class Running(NamedTuple):
    """A step that the devices may still be working on. Reading its arrays waits for them."""

    measures: dict[str, jax.Array]
    flags: Any  # The largest that any host gave.

    def result(self) -> dict[str, float]:
        return {name: float(value) for name, value in self.measures.items()}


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


def empty_sums(params: Params, devices: int) -> Sums:
    sums = Sums(params, WeightedSum(np.float32(0), np.float32(0)))  # type: ignore[arg-type]
    return jax.tree.map(lambda a: np.zeros((devices, *a.shape), a.dtype), sums)


class Trainer:
    """Holds the weights on the devices, and updates them in place."""

    def __init__(self, state: State, objective: Objective, recipe: Recipe, seed: int) -> None:
        self._seed, self._has_peers = seed, jax.process_count() > 1
        self._programs = programs(objective, recipe, jax.local_devices(), self._has_peers)
        self._compiled: dict[Any, Any] = {}
        runtime.return_freed_memory()
        self.load(state)
        self._sums = _placed(empty_sums(state.params, local_devices()), _AXIS)
        self._axis = _placed(np.zeros(local_devices(), np.float32), _AXIS)

    def load(self, state: State) -> None:
        self.state = _placed(state)

    def params(self) -> Params:
        """The weights on one device, valid until the next step."""
        return jax.tree.map(lambda weight: weight.addressable_data(0), self.state.params)

    def step(self, update: Update, step: int, rate: float) -> dict[str, float]:
        return self.start(update, step, rate).result()

    def start(self, update: Update, step: int, rate: float, flags: Sequence[int] = (0,)) -> Running:
        """Queues the step's input and work. `flags` reach the other hosts with the gradients."""
        programs, (index, _), scalar = self._programs, host(), np.float32(rate)
        devices = index * local_devices() + np.arange(local_devices())
        working = self._working_copy()
        inputs = [
            (working, batch, np.array([(self._seed, step, number, d) for d in devices], np.uint32))
            for number, batch in enumerate(update.micro_batches)
        ]
        shapes = [
            tuple((leaf.shape, leaf.dtype) for leaf in jax.tree.leaves(batch))
            for batch in update.micro_batches
        ]
        calls: dict[Any, Any] = {
            (programs.accumulate, shape): (self._sums, *each)
            for shape, each in zip(shapes, inputs, strict=True)
        }
        if not self._has_peers:
            calls[programs.apply, ()] = self.state, self._sums, scalar
        self._compile(calls)
        for shape, each in zip(shapes, inputs, strict=True):
            self._sums = self._compiled[programs.accumulate, shape](self._sums, *each)
            if jax.default_backend() == "cpu":
                # A CPU gains nothing by running ahead, and each queued call holds scratch memory.
                jax.block_until_ready(self._sums.loss)
        if not self._has_peers:
            self.state, self._sums, measures = self._call(
                programs.apply, self.state, self._sums, scalar
            )
            return Running(jax.copy_to_host_async(measures), flags)
        vector, self._sums = self._call(programs.flatten, self._sums)
        vector, agreed = programs.exchange(vector, np.array([flags] * local_devices(), np.int32))
        self.state, _, measures = self._call(programs.apply, self.state, vector, scalar)
        return Running(*jax.copy_to_host_async((measures, agreed)))

    def _working_copy(self) -> Params:
        changed = self._call(self._programs.working_copy, self.state.params, self._axis)
        return jax.tree.map(
            lambda old, new: old if new is None else new, self.state.params, changed
        )

    def _call(self, program: Any, *arguments: Any) -> Any:
        self._compile({(program, ()): arguments})
        return self._compiled[program, ()](*arguments)

    def _compile(self, calls: Mapping[tuple[Any, Any], Sequence[Any]]) -> None:
        """Ahead, since pmap itself goes over every weight in Python on each call.

        Compiling keeps about one core busy, so several programs are compiled side by side.
        """
        if not (new := [key for key in calls if key not in self._compiled]):
            return
        runtime.return_freed_memory()
        with concurrent.futures.ThreadPoolExecutor(_COMPILERS) as pool:
            jobs = {key: pool.submit(key[0].lower(*calls[key]).compile) for key in new}
        self._compiled |= {key: job.result() for key, job in jobs.items()}
        runtime.return_freed_memory()


def _placed(tree: Any, *axes: str) -> Any:
    """Placed as pmap's results are. Always a copy."""
    sharding = NamedSharding(Mesh(np.array(jax.local_devices()), (_AXIS,)), PartitionSpec(*axes))
    return jax.tree.map(lambda leaf: jax.device_put(np.array(leaf), sharding), tree)


def programs(objective: Objective, recipe: Recipe, devices: Sequence[Any], flat: bool) -> Programs:
    """With `flat`, `apply` takes the sums as one vector, which hosts exchange far faster."""
    settings = recipe.weight_decay, recipe.clip_norm, tuple(recipe.frozen), recipe.layer_decay
    return _programs(objective, *settings, tuple(devices), flat)


@functools.cache
def _programs(
    objective: Objective,
    weight_decay: float,
    clip_norm: float,
    frozen: tuple[str, ...],
    layer_decay: float,
    devices: tuple[Any, ...],
    flat: bool,
) -> Programs:
    optimizer = adamw(weight_decay)

    def working_copy(params: Params, _: jax.Array) -> Params:
        """None for a weight that serves as it is, since a result would be a copy."""
        working = objective.working_copy(params)
        return jax.tree.map(lambda old, new: None if new is old else new, params, working)

    def loss_of(params: Params, batch: Any, key: jax.Array) -> WeightedSum:
        # So the backward pass ends above the frozen layers, and clipping does not count them.
        params = jax.tree.map(
            lambda weight, factor: weight if factor else jax.lax.stop_gradient(weight),
            params,
            rate_factors(params, frozen, layer_decay),
        )
        return objective.loss(params, batch, key)

    def accumulate(sums: Sums, working: Params, batch: Any, counters: jax.Array) -> Sums:
        key = functools.reduce(jax.random.fold_in, counters[1:], jax.random.key(counters[0]))
        (total, weight), gradients = jax.value_and_grad(loss_of, has_aux=True)(working, batch, key)
        return jax.tree.map(jnp.add, sums, Sums(gradients, WeightedSum(total, weight)))

    def flatten(sums: Sums) -> tuple[jax.Array, Sums]:
        return ravel_pytree(sums)[0], jax.tree.map(jnp.zeros_like, sums)

    def exchange(sums: jax.Array, flags: jax.Array) -> tuple[jax.Array, jax.Array]:
        return jax.lax.psum(sums, _AXIS), jax.lax.pmax(flags, _AXIS)

    def apply(state: State, sums: Any, rate: jax.Array) -> tuple[State, Any, dict[str, Any]]:
        # Sums first, then one division: devices hold different numbers of tokens.
        if flat:
            gradients, loss = ravel_pytree(Sums(state.params, WeightedSum(rate, rate)))[1](sums)
        else:
            gradients, loss = jax.lax.psum(sums, _AXIS) if len(devices) > 1 else sums
        weight = jnp.where(loss.weight > 0, loss.weight, 1)
        # The mean and the clipping as one factor, which costs no pass over the gradients.
        norm = optax.tree.norm(gradients) / weight
        gradients = optax.tree.scale(jnp.minimum(1, clip_norm / norm) / weight, gradients)
        updates, moments = optimizer.update(gradients, state.optimizer, state.params)
        params = jax.tree.map(
            lambda old, change, factor: old + rate * factor * change if factor else old,
            state.params,
            updates,
            rate_factors(state.params, frozen, layer_decay),
        )
        measures = {"loss": loss.total / weight, "gradient_norm": norm}
        emptied = None if flat else jax.tree.map(jnp.zeros_like, sums)
        return State(params, moments), emptied, measures

    local = functools.partial(jax.pmap, axis_name=_AXIS, devices=devices)
    donated = (0,) if flat else (0, 1)
    return Programs(
        local(working_copy, in_axes=(None, 0), out_axes=None),
        local(accumulate, in_axes=(0, None, 0, 0), donate_argnums=0),
        local(flatten, donate_argnums=0),
        jax.pmap(exchange, _AXIS, out_axes=(0, None), donate_argnums=0),
        local(apply, in_axes=(None, 0, None), out_axes=(None, 0, None), donate_argnums=donated),
    )
