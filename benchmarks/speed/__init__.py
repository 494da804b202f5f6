"""Our speed against transformers and ONNX Runtime."""
