"""The JAX primitives that our networks use, as ONNX operators."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from jax.extend.core import JaxprEqn

from layoutlm_jax.models.onnx.graph import Graph, Size

_ELEMENTWISE = {
    **{name: name.title() for name in "abs add and div erf exp log max min mul neg".split()},
    **{name: name.title() for name in "not or sqrt sub tanh".split()},
    **{"eq": "Equal", "lt": "Less", "le": "LessOrEqual", "gt": "Greater", "ge": "GreaterOrEqual"},
}
_REDUCTIONS = {"reduce_sum": "ReduceSum", "reduce_max": "ReduceMax"}


def translate(graph: Graph, equation: JaxprEqn, inputs: Sequence[str]) -> str | Sequence[str]:
    """The names of the equation's results."""
    name, params = equation.primitive.name, equation.params
    given: list[Any] = [variable.aval for variable in equation.invars]
    result: Any = equation.outvars[0].aval
    match name:
        case _ if name in _ELEMENTWISE:
            return graph.node(_ELEMENTWISE[name], *_with_flat_bias(graph, inputs))
        case _ if name in _REDUCTIONS:
            return graph.node(_REDUCTIONS[name], *inputs, graph.sizes(params["axes"]), keepdims=0)
        case "reduce_or":
            numbers, axes = graph.cast(inputs[0], np.int32), graph.sizes(params["axes"])
            return graph.cast(graph.node("ReduceMax", numbers, axes, keepdims=0), bool)
        case "optimization_barrier" | "stop_gradient":
            return inputs
        case "convert_element_type":
            return inputs if given[0].dtype == result.dtype else graph.cast(inputs[0], result.dtype)
        case "ne":
            return graph.node("Not", graph.node("Equal", *inputs))
        case "rsqrt":
            return graph.node("Reciprocal", graph.node("Sqrt", *inputs))
        case "square" | "integer_pow" if params.get("y", 2) == 2:
            return graph.node("Mul", *inputs, *inputs)
        case "select_n":
            test, if_false, if_true = inputs
            return graph.node("Where", test, if_true, if_false)
        case "reshape" | "squeeze" if params.get("dimensions") is None or name == "squeeze":
            return graph.reshape(inputs[0], result.shape)
        case "broadcast_in_dim":
            axes = params["broadcast_dimensions"]
            return _broadcast(graph, inputs[0], given[0].shape, axes, result.shape)
        case "transpose":
            return graph.node("Transpose", *inputs, perm=list(params["permutation"]))
        case "concatenate":
            return graph.node("Concat", *inputs, axis=int(params["dimension"]))
        case "stack":
            axes = graph.sizes([params["axis"]])
            parts = (graph.node("Unsqueeze", part, axes) for part in inputs)
            return graph.node("Concat", *parts, axis=params["axis"])
        case "unstack":
            places = map(graph.constant, np.arange(len(equation.outvars)))
            return [graph.node("Gather", *inputs, at, axis=params["axis"]) for at in places]
        case "split":
            count, sizes = len(params["sizes"]), graph.sizes(params["sizes"])
            return graph.nodes(count, "Split", *inputs, sizes, axis=params["axis"])
        case "slice" if {*(params["strides"] or ())} <= {1}:
            edges = params["start_indices"], params["limit_indices"]
            return graph.node("Slice", *inputs, *map(graph.sizes, edges))
        case "dynamic_slice":
            starts = graph.node("Concat", *(graph.reshape(x, [1]) for x in inputs[1:]), axis=0)
            return _slice(graph, inputs[0], starts, result.shape, range(result.ndim))
        case "gather":
            return _gather(graph, equation, *inputs)
        case "iota":
            size = result.shape[params["dimension"]]
            numbers = graph.cast(_range(graph, size), result.dtype)
            return _broadcast(graph, numbers, [size], [params["dimension"]], result.shape)
        case "dim_as_value":
            return graph.cast(graph.reshape(graph.sizes([params["dim"]]), ()), result.dtype)
        case "cummax" | "cummin" if params["axis"] == result.ndim - 1:
            return _running(graph, inputs[0], result.shape[-1], name[3:], params["reverse"])
        case "dot_general":
            return _product(graph, equation, *inputs)
    raise NotImplementedError(f"No ONNX form of {equation}.")


def _with_flat_bias(graph: Graph, inputs: Sequence[str]) -> Sequence[str]:
    """ONNX Runtime fuses a bias into the product before it only if the bias is a vector."""
    *others, last = inputs
    value = graph.constants.get(last)
    if others and value is not None and value.ndim == 2 and value.shape[0] == 1 < value.shape[1]:
        is_scalar = others[0] in graph.constants and not graph.constants[others[0]].ndim
        return inputs if is_scalar else [*others, graph.constant(value[0])]
    return inputs


def _broadcast(
    graph: Graph, tensor: str, shape: Sequence[Size], axes: Sequence[int], wanted: Sequence[Size]
) -> str:
    sizes = dict(zip(axes, shape, strict=True))
    aligned = [sizes.get(axis, 1) for axis in range(len(wanted))]
    result = graph.reshape(tensor, aligned)
    if aligned != list(wanted):
        result = graph.node("Expand", result, graph.sizes(wanted))
    if not shape:
        graph.uniform.add(result)
    return result


def _range(graph: Graph, size: Size) -> str:
    zero, one = map(graph.constant, np.arange(2))
    return graph.node("Range", zero, graph.reshape(graph.sizes([size]), ()), one)


def _slice(
    graph: Graph, tensor: str, starts: str, sizes: Sequence[Size], axes: Sequence[int]
) -> str:
    starts = graph.cast(starts, np.int64)
    ends = graph.node("Add", starts, graph.sizes(sizes))
    return graph.node("Slice", tensor, starts, ends, graph.sizes(axes))


def _gather(graph: Graph, equation: JaxprEqn, tensor: str, indices: str) -> str:
    """A slice, or a look-up along one axis."""
    source, places, result = (_shape(x) for x in (*equation.invars, *equation.outvars))
    axes = equation.params["dimension_numbers"].start_index_map
    sizes = equation.params["slice_sizes"]
    if len(places) == 1:
        part = _slice(graph, tensor, indices, [sizes[axis] for axis in axes], axes)
        return graph.reshape(part, result)
    # An axis of length 1, such as that of the rows, leaves nothing to choose.
    *others, axis = sorted(axes, key=lambda axis: source[axis] != 1)
    taken = (*source[:axis], *places[:-1], *source[axis + 1 :])
    if any(source[other] != 1 for other in others) or _without_ones(taken) != _without_ones(result):
        raise NotImplementedError(f"No ONNX form of {equation}.")
    column = graph.node("Gather", indices, graph.constant(np.int64(axes.index(axis))), axis=-1)
    if tensor in graph.constants and graph.constants[tensor].dtype == np.float16:
        found = graph.cast(graph.node("Gather", tensor, column, axis=axis), np.float32)
    else:
        found = graph.node("Gather", tensor, column, axis=axis)
    found = found if taken == result else graph.reshape(found, result)
    if tensor in graph.uniform:
        graph.uniform.add(found)
    return found


def _running(graph: Graph, tensor: str, length: Size, kind: str, reverse: bool) -> str:
    """ONNX has a running sum only, so each place takes the extreme of all those up to it."""
    unsqueeze = functools.partial(graph.node, "Unsqueeze")
    across, down, places = graph.sizes([-2]), graph.sizes([-1]), _range(graph, length)
    counts = graph.node("Greater" if reverse else "Less", places, unsqueeze(places, down))
    values = graph.node("Where", counts, unsqueeze(tensor, across), unsqueeze(tensor, down))
    return graph.node(f"Reduce{kind.title()}", values, down, keepdims=0)


def _product(graph: Graph, equation: JaxprEqn, left: str, right: str) -> str:
    """a · b or a · bᵀ, over any leading axes that both have."""
    (of_left, of_right), batch = equation.params["dimension_numbers"]
    leading = tuple(range(len(_shape(equation.invars[1])) - 2))
    if batch != (leading, leading) or of_left != (len(_shape(equation.invars[0])) - 1,):
        raise NotImplementedError(f"No ONNX form of {equation}.")
    if of_right != (len(leading),):
        right = graph.node("Transpose", right, perm=[*leading, len(leading) + 1, len(leading)])
    return graph.node("MatMul", left, right)


def _shape(variable: Any) -> tuple[Size, ...]:
    return variable.aval.shape


def _without_ones(shape: Sequence[Size]) -> list[Size]:
    return [size for size in shape if size != 1]
