"""Translating a Flax network into ONNX, by way of its jaxpr."""
