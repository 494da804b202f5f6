"""Attention as Pallas kernels that never write the tokens x tokens matrix out.

The forward pass keeps a running softmax over blocks of keys, and the backward pass computes each
block again. Dropout uses the plain path's hash, so both drop the same weights. A GPU runs the
kernels through Triton, a TPU through Mosaic, and a CPU in Pallas's slow interpreter.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl
from jaxtyping import Array

from layoutlm_jax.models.kernels.dropout import is_kept

_LOG2_E = math.log2(math.e)  # Accelerators have an instruction for 2^x, and none for e^x.
_HIDDEN = -1e30
_BLOCK, _TPU_LANES = 64, 128

Refs = dict[str, Any]


class _Plan(NamedTuple):
    rate: float
    heads: int
    queries: int  # Before padding, as dropout counts them.
    keys: int
    query_block: int
    key_block: int
    platform: str

    @property
    def token_axis(self) -> int:
        """A GPU reads heads where the projection left them. A TPU needs each head in one piece."""
        return 2 if self.platform == "tpu" else 1


def attend(
    query: Array,
    key: Array,
    value: Array,
    bias: Array | None,
    segments: tuple[Array, Array],
    seed: Array,
    rate: float,
    dtype: str,
) -> Array:
    """As `attention.attend`."""
    (rows, heads, queries, width), keys = query.shape, key.shape[2]
    platform, blocks = jax.default_backend(), (_BLOCK, _BLOCK)
    if platform == "tpu":  # Its fast memory holds a whole head.
        blocks = _round_up(queries, _TPU_LANES), _round_up(keys, _TPU_LANES)
    plan = _Plan(rate, heads, queries, keys, *blocks, platform)
    sizes = _round_up(queries, plan.query_block), _round_up(keys, plan.key_block)

    def laid_out(part: Array, tokens: int) -> Array:
        shape = rows, heads, tokens, max(16, pl.next_power_of_2(width))
        return _padded(part.astype(dtype), shape).swapaxes(2, plan.token_axis)

    parts = {"query": laid_out(query, sizes[0])}
    parts |= {"key": laid_out(key, sizes[1]), "value": laid_out(value, sizes[1])}
    # The padding's segments match nothing.
    of_queries = _padded(segments[0].astype(jnp.int32), (rows, sizes[0]), -1)[:, :, None]
    of_keys = _padded(segments[1].astype(jnp.int32), (rows, sizes[1]), -2)[:, None, :]
    fixed = {"query_segments": of_queries, "key_segments": of_keys}
    if rate:
        fixed["seed"] = seed
    if bias is not None:
        bias = jnp.broadcast_to(bias, (rows, heads, queries, keys)).astype(jnp.float32)
        parts["bias"] = _padded(bias, (rows, heads, *sizes))
    elif platform != "tpu":  # A bias's gradient must be written for every block.
        fixed |= _spans(of_queries == of_keys)
    output = _attend(parts, fixed, plan).swapaxes(2, plan.token_axis)
    return output[:, :, :queries, :width].astype(jnp.float32)


def _round_up(count: int, multiple: int) -> int:
    return pl.cdiv(count, multiple) * multiple


def _padded(array: Array, shape: tuple[int, ...], value: int = 0) -> Array:
    widths = [(0, new - old) for new, old in zip(shape, array.shape, strict=True)]
    return jnp.pad(array, widths, constant_values=value)


def _spans(visible: Array) -> dict[str, Array]:
    """For each block, the first and the end of the blocks that it meets, so packing saves work."""
    rows, queries, keys = visible.shape
    meets = visible.reshape(rows, queries // _BLOCK, _BLOCK, keys // _BLOCK, _BLOCK).any((2, 4))

    def span(meets: Array) -> Array:
        return jnp.stack([meets.argmax(-1), meets.shape[-1] - meets[..., ::-1].argmax(-1)], -1)

    return {"key_spans": span(meets), "query_spans": span(meets.mT)}


@functools.partial(jax.custom_vjp, nondiff_argnums=(2,))
def _attend(parts: Refs, fixed: Refs, plan: _Plan) -> Array:
    return _forward(parts, fixed, plan)[0]


def _forward(parts: Refs, fixed: Refs, plan: _Plan) -> tuple[Array, Refs]:
    query = parts["query"]
    totals = jax.ShapeDtypeStruct((len(query), plan.heads, query.shape[plan.token_axis], 1), "f4")
    results = _run(_output, plan, parts | fixed, "query", output=query, log_total=totals)
    return results["output"], parts | fixed | results


def _backward(plan: _Plan, saved: Refs, gradient: Array) -> tuple[Refs, None]:
    given = saved | {"gradient": gradient}
    wanted = {name: saved[name] for name in ("query", "bias") if name in saved}
    of = _run(_of_queries, plan, given, "query", **wanted, mean=saved["log_total"])
    given["mean"] = of.pop("mean")
    del given["output"]
    return of | _run(_of_keys, plan, given, "key", key=saved["key"], value=saved["value"]), None


_attend.defvjp(_forward, _backward)


def _run(kernel: Callable[..., None], plan: _Plan, given: Refs, along: str, **wanted: Any) -> Refs:
    """Runs `kernel` for each row, head and block of queries or keys. It sees its whole head."""
    options: dict[str, Any] = {"interpret": plan.platform == "cpu"}
    scalars = None
    if plan.platform == "gpu":
        from jax.experimental.pallas import triton

        options["compiler_params"] = triton.CompilerParams(num_warps=4, num_stages=2)
    elif plan.platform == "tpu":
        from jax.experimental.pallas import tpu

        scalars = tpu.SMEM

    def spec(name: str, shape: tuple[int, ...]) -> pl.BlockSpec:
        if name == "seed":
            return pl.BlockSpec(memory_space=scalars)
        if len(shape) == 3:
            return pl.BlockSpec((None, *shape[1:]), lambda _, head, row: (row, 0, 0))
        if name in ("bias", "log_total", "mean") or plan.token_axis == 2:
            return pl.BlockSpec((None, None, *shape[2:]), lambda _, head, row: (row, head, 0, 0))
        _, tokens, _, width = shape
        return pl.BlockSpec((None, tokens, None, width), lambda _, head, row: (row, 0, head, 0))

    size = plan.query_block if along == "query" else plan.key_block
    return pl.pallas_call(
        lambda given, results: kernel(_Head(given, plan), results),
        {name: jax.ShapeDtypeStruct(like.shape, like.dtype) for name, like in wanted.items()},
        grid=(given[along].shape[plan.token_axis] // size, plan.heads, len(given[along])),
        in_specs=[{name: spec(name, array.shape) for name, array in given.items()}],
        out_specs={name: spec(name, like.shape) for name, like in wanted.items()},
        name=f"attention{kernel.__name__}",
        **options,
    )(given)


class _Head:
    """A kernel's view of one head of one row. On a TPU there is one block, so slices are static."""

    def __init__(self, refs: Refs, plan: _Plan) -> None:
        self.refs, self.plan = refs, plan
        self.block = 0 if plan.platform == "tpu" else pl.program_id(0)
        self._first_query = (pl.program_id(2) * plan.heads + pl.program_id(1)) * plan.queries

    def queries(self, block: Any) -> Refs:
        at = pl.ds(block * self.plan.query_block, self.plan.query_block)
        names = ("query", "query_segments", "gradient", "output", "log_total", "mean")
        return {"at": at} | {name: self.refs[name][at, :] for name in names if name in self.refs}

    def keys(self, block: Any) -> Refs:
        at = pl.ds(block * self.plan.key_block, self.plan.key_block)
        loaded = {name: self.refs[name][at, :] for name in ("key", "value")}
        return {"at": at, "segments": self.refs["key_segments"][:, at]} | loaded

    def over(self, name: str, body: Callable[[Any, Any], Any], start: Any) -> Any:
        """Folds `body` over the blocks of "key" or "query" that this block meets."""
        if self.plan.platform == "tpu":
            return body(0, start)
        if (spans := self.refs.get(f"{name}_spans")) is None:
            return jax.lax.fori_loop(0, self.refs[name].shape[0] // _BLOCK, body, start)
        return jax.lax.fori_loop(spans[self.block, 0], spans[self.block, 1], body, start)

    def scores(self, queries: Refs, keys: Refs) -> Array:
        """In base 2."""
        scores = _dot(queries["query"], keys["key"].T)
        if "bias" in self.refs:
            scores += self.refs["bias"][queries["at"], keys["at"]]
        return jnp.where(queries["query_segments"] == keys["segments"], scores * _LOG2_E, _HIDDEN)

    def dropout(self, weights: Array, queries: Refs, keys: Refs) -> Array:
        if not (rate := self.plan.rate):
            return weights
        query = jax.lax.broadcasted_iota(jnp.int32, (len(weights), 1), 0) + queries["at"].start
        key = jax.lax.broadcasted_iota(jnp.int32, (1, weights.shape[1]), 1) + keys["at"].start
        index = ((self._first_query + query) * self.plan.keys + key).astype(jnp.uint32)
        return jnp.where(is_kept(index, self.refs["seed"], rate), weights * (1 / (1 - rate)), 0.0)

    def backward(self, queries: Refs, keys: Refs) -> tuple[Array, Array]:
        """The weights after dropout, and the gradient of the scores."""
        weights = jnp.exp2(self.scores(queries, keys) - queries["log_total"])
        kept = self.dropout(weights, queries, keys)
        return kept, kept * _dot(queries["gradient"], keys["value"].T) - weights * queries["mean"]


def _dot(a: Array, b: Array) -> Array:
    precision = "highest" if b.dtype == jnp.float32 else None
    return jnp.dot(a.astype(b.dtype), b, precision=precision, preferred_element_type=jnp.float32)


def _store(results: Refs, at: Any, **values: Array) -> None:
    for name, value in values.items():
        results[name][at, :] = value.astype(results[name].dtype)


def _output(head: _Head, results: Refs) -> None:
    queries = head.queries(head.block)

    def add(block: Any, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        (output, before, total), keys = carry, head.keys(block)
        scores = head.scores(queries, keys)
        highest = jnp.maximum(before, scores.max(axis=1, keepdims=True))
        weights, shrink = jnp.exp2(scores - highest), jnp.exp2(before - highest)
        output = output * shrink + _dot(head.dropout(weights, queries, keys), keys["value"])
        return output, highest, total * shrink + weights.sum(axis=1, keepdims=True)

    shape = queries["query"].shape
    column = jnp.zeros((shape[0], 1), jnp.float32)
    start = jnp.zeros(shape, jnp.float32), column + _HIDDEN, column
    output, highest, total = head.over("key", add, start)
    _store(results, queries["at"], output=output * (1 / total), log_total=highest + jnp.log2(total))


def _of_queries(head: _Head, results: Refs) -> None:
    queries = head.queries(head.block)
    product = queries["gradient"].astype(jnp.float32) * queries["output"].astype(jnp.float32)
    queries["mean"] = product.sum(axis=1, keepdims=True)

    def add(block: Any, of_query: Array) -> Array:
        keys = head.keys(block)
        _, of_scores = head.backward(queries, keys)
        if "bias" in results:
            results["bias"][queries["at"], keys["at"]] = of_scores
        return of_query + _dot(of_scores, keys["key"])

    of_query = head.over("key", add, jnp.zeros(product.shape, jnp.float32))
    _store(results, queries["at"], query=of_query, mean=queries["mean"])


def _of_keys(head: _Head, results: Refs) -> None:
    """A kernel of its own, so that no two programs add to one place and results repeat exactly."""
    keys = head.keys(head.block)

    def add(block: Any, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        queries = head.queries(block)
        kept, of_scores = (a.astype(keys["key"].dtype).T for a in head.backward(queries, keys))
        of_key = carry[0] + _dot(of_scores, queries["query"])
        return of_key, carry[1] + _dot(kept, queries["gradient"])

    zeros = jnp.zeros(keys["key"].shape, jnp.float32)
    of_key, of_value = head.over("query", add, (zeros, zeros))
    _store(results, keys["at"], key=of_key, value=of_value)
