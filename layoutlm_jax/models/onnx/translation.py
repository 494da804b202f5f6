"""A function of weights and inputs as an ONNX model, in float32 or int8."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np
import onnx
from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal

from layoutlm_jax.models.onnx import primitives
from layoutlm_jax.models.onnx.graph import Graph

# Seven bits: without VNNI, x86 adds pairs of products in 16 bits, which eight would overflow.
_LARGEST_WEIGHT = 63
# Narrower layers lose more by rounding, so they get the slower product.
_WIDE = 512


def to_onnx(
    function: Callable[..., jax.Array],
    params: Any,
    inputs: Mapping[str, jax.ShapeDtypeStruct],
    int8: bool = False,
) -> onnx.ModelProto:
    """Of `function(params, *inputs)`, whose result is named "scores". Sizes may be symbolic.

    With `int8`, every kernel but the classifier's is quantized, and embeddings are float16.
    """
    traced = jax.make_jaxpr(function)(params, *inputs.values())
    translation = _Translation(Graph(inputs), int8)
    weights = [translation.weight(*each) for each in jax.tree.leaves_with_path(params)]
    (scores,) = translation.call(traced, [*weights, *inputs])
    return translation.graph.model("scores", scores, traced.out_avals[0])


class _Translation:
    def __init__(self, graph: Graph, int8: bool) -> None:
        self.graph, self._int8 = graph, int8
        self._quantized: set[str] = set()

    def weight(self, path: Any, value: Any) -> str:
        name, value = jax.tree_util.keystr(path, simple=True, separator="/"), np.asarray(value)
        if self._int8 and name.endswith("/embedding"):
            value = value.astype(np.float16)
        if self._int8 and name.endswith("/kernel") and not name.startswith("classifier/"):
            self._quantized.add(name)
        return self.graph.constant(value, name)

    def call(self, function: ClosedJaxpr, inputs: Sequence[str]) -> list[str]:
        jaxpr, graph = function.jaxpr, self.graph
        constants = map(graph.constant, function.consts)
        names = dict(zip((*jaxpr.constvars, *jaxpr.invars), (*constants, *inputs), strict=True))

        def name_of(value: Any) -> str:
            if isinstance(value, Literal):
                aval: Any = value.aval
                return graph.constant(np.asarray(value.val, aval.dtype))
            return names[value]

        for equation in jaxpr.eqns:
            results = self._equation(equation, [*map(name_of, equation.invars)])
            results = [results] if isinstance(results, str) else results
            names.update(zip(equation.outvars, results, strict=True))
        return [*map(name_of, jaxpr.outvars)]

    def _equation(self, equation: JaxprEqn, inputs: Sequence[str]) -> str | Sequence[str]:
        params = equation.params
        if inner := params.get("jaxpr") or params.get("call_jaxpr"):
            name = params.get("name") or inner.jaxpr.debug_info.func_name
            return self._fused(name, inputs) or self.call(inner, inputs)
        is_plain_product = params.get("dimension_numbers") == (((1,), (0,)), ((), ()))
        if is_plain_product and inputs[1] in self._quantized:
            is_narrow = min(self.graph.constants[inputs[1]].shape) < _WIDE
            return (self._int8_product_by_token if is_narrow else self._int8_product)(*inputs)
        return primitives.translate(self.graph, equation, inputs)

    def _fused(self, function: str, inputs: Sequence[str]) -> str | None:
        """Of layers.py and kernels/attention.py. One operator is faster than their primitives."""
        node = self.graph.node
        if function == "gelu":
            return node("Gelu", *inputs)
        if function == "normalized":
            epsilon = float(self.graph.constants[inputs[-1]])
            return node("LayerNormalization", *inputs[:-1], epsilon=epsilon)
        # Tokens that are all in one segment need no mask.
        if function == "plain_attention" and self.graph.uniform >= {*inputs[-3:-1]}:
            query, key, value, *bias = inputs[:-3]
            scores = node("MatMul", query, node("Transpose", key, perm=[0, 1, 3, 2]))
            weights = node("Softmax", node("Add", scores, *bias) if bias else scores)
            return node("MatMul", weights, value)
        return None

    def _int8_product_by_token(self, inputs: str, kernel: str) -> str:
        """Each token gets its own scale, so that one with large values does not blur the rest."""
        graph = self.graph
        largest = graph.node("ReduceMax", graph.node("Abs", inputs), graph.sizes([1]))
        scales = graph.node("Add", largest, graph.constant(np.float32(1e-9)))
        product = self._int8_product(graph.node("Div", inputs, scales), kernel)
        return graph.node("Mul", product, scales)

    def _int8_product(self, inputs: str, kernel: str) -> str:
        """Each column of the kernel has its own scale. The inputs get theirs on every run."""
        graph, weights = self.graph, self.graph.constants[kernel]
        scales = np.maximum(np.abs(weights).max(axis=0), 1e-20) / _LARGEST_WEIGHT
        rounded = graph.constant(np.rint(weights / scales).astype(np.int8), f"{kernel}/int8")
        zeros = graph.constant(np.zeros(len(scales), np.int8))
        inputs, scale, zero = graph.nodes(3, "DynamicQuantizeLinear", inputs)
        sums = graph.cast(graph.node("MatMulInteger", inputs, rounded, zero, zeros), np.float32)
        return graph.node("Mul", sums, graph.node("Mul", scale, graph.constant(scales)))
