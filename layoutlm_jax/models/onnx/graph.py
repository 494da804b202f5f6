"""An ONNX graph under construction. Tensors are known by their names."""

import ast
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSET, _IR_VERSION = 20, 9
_ARITHMETIC = {ast.Add: "Add", ast.Sub: "Sub", ast.Mult: "Mul", ast.Pow: "Pow"}

Size = Any  # A number, or JAX's expression for a size that varies, such as "tokens * words".


class Graph:
    def __init__(self, inputs: Mapping[str, jax.ShapeDtypeStruct]) -> None:
        self.constants: dict[str, np.ndarray] = {}
        self.uniform: set[str] = set()  # Tensors that hold one value throughout.
        self._inputs = inputs
        self._nodes: list[onnx.NodeProto] = []
        self._made: dict[object, list[str]] = {}

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.nodes(1, operator, *inputs, **attributes)[0]

    def nodes(self, outputs: int, operator: str, *inputs: str, **attributes: Any) -> list[str]:
        """The same operation is added only once."""
        key = operator, inputs, repr(attributes)
        if key not in self._made:
            self._made[key] = [f"{operator}_{len(self._nodes)}_{n}" for n in range(outputs)]
            self._nodes.append(helper.make_node(operator, inputs, self._made[key], **attributes))
        return self._made[key]

    def constant(self, value: Any, name: str = "") -> str:
        value = np.asarray(value)
        if not name:
            key = value.dtype, value.shape, value.tobytes()
            (name,) = self._made.setdefault(key, [f"constant_{len(self.constants)}"])
        self.constants[name] = value
        return name

    def cast(self, tensor: str, dtype: Any) -> str:
        return self.node("Cast", tensor, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def sizes(self, sizes: Sequence[Size]) -> str:
        """As a vector of int64."""
        if is_static(sizes):
            return self.constant(np.array(sizes, np.int64))
        terms = (ast.parse(str(size).replace("^", "**"), mode="eval").body for size in sizes)
        return self.node("Concat", *map(self._computed, terms), axis=0)

    def reshape(self, tensor: str, shape: Sequence[Size]) -> str:
        if tensor in self.constants and is_static(shape):
            return self.constant(self.constants[tensor].reshape(shape))
        if sum(map(jax.export.is_symbolic_dim, shape)) == 1:
            shape = [-1 if jax.export.is_symbolic_dim(size) else size for size in shape]
        return self.node("Reshape", tensor, self.sizes(shape))

    def model(self, output: str, tensor: str, shape: Any) -> onnx.ModelProto:
        """Only what `tensor` needs."""
        kept, needed = [helper.make_node("Identity", [tensor], [output])], {tensor}
        for node in reversed(self._nodes):
            if not needed.isdisjoint(node.output):
                kept.append(node)
                needed.update(node.input)
        inputs = [_described(*each) for each in self._inputs.items()]
        graph = helper.make_graph(kept[::-1], "network", inputs, [_described(output, shape)])
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        model.graph.initializer.extend(
            numpy_helper.from_array(value, name)
            for name, value in self.constants.items()
            if name in needed
        )
        return model

    def _computed(self, size: ast.expr) -> str:
        match size:
            case ast.Constant(int(number)):
                return self.sizes([number])
            case ast.Name(name):
                return self._variables[name]
            case ast.UnaryOp(ast.USub(), operand):
                return self.node("Neg", self._computed(operand))
            case ast.BinOp(left, operator, right):
                return self.node(_ARITHMETIC[type(operator)], *map(self._computed, (left, right)))
            case ast.Call(ast.Name("mod" | "min" | "max" as name), operands):
                return self.node(name.title(), *map(self._computed, operands))
        raise NotImplementedError(f"No ONNX form of the size {ast.unparse(size)}.")

    @functools.cached_property
    def _variables(self) -> dict[str, str]:
        return {
            str(size): self.node("Shape", name, start=axis, end=axis + 1)
            for name, array in self._inputs.items()
            for axis, size in enumerate(array.shape)
            if jax.export.is_symbolic_dim(size)
        }


def is_static(sizes: Sequence[Size]) -> bool:
    return not any(map(jax.export.is_symbolic_dim, sizes))


def _described(name: str, array: Any) -> onnx.ValueInfoProto:
    shape = [str(size) if jax.export.is_symbolic_dim(size) else size for size in array.shape]
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), shape)
