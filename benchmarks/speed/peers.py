"""transformers and ONNX Runtime, set up for speed. Both use our encoding of the pages."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.speed.turns import Work
from layoutlm_jax.document import Page
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.encoding.windows import Window
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.readers.prefetch import cores

Example = tuple[Window, np.ndarray]


def trainer(folder: str, dtype: str, rows: int, compiled: bool) -> Work:
    """Autocast, fused AdamW and clipping, on micro-batches of `rows` windows of similar length."""
    import torch

    model = _model(folder, compiled).train()
    optimizer = torch.optim.AdamW(model.parameters(), 5e-5, fused=True)

    def step(examples: Sequence[Example]) -> object:
        counted = sum(int((targets >= 0).sum()) for _, targets in examples)
        for part in _by_length(examples, rows):
            labels = _padded([targets.ravel() for _, targets in part], -1, model.device)
            labels[labels < 0] = -100
            with torch.autocast(model.device.type, torch.bfloat16, dtype == "bfloat16"):
                loss = model(*_inputs([window for window, _ in part], model), labels=labels).loss
            (loss * (labels >= 0).sum() / counted).backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        return norm.item()

    return step


def tagger(folder: str, dtype: str, rows: int) -> Work:
    import torch

    model, tokenizer = _model(folder, False).to(getattr(torch, dtype)), Tokenizer.load(folder)

    @torch.inference_mode()
    def tag(pages: Sequence[Page]) -> object:
        parts = _by_length([(window, window.words) for window in _windows(pages, tokenizer)], rows)
        return [model(*_inputs([w for w, _ in part], model)).logits.cpu() for part in parts]

    return tag


def onnx_tagger(folder: str, name: str, in_bulk: bool) -> Work:
    """A window at a time, which needs neither padding nor a mask. `in_bulk`, one on each core."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1 if in_bulk else cores()
    session = onnxruntime.InferenceSession(Path(folder, name), options, ["CPUExecutionProvider"])
    tokenizer, pool = Tokenizer.load(folder), ThreadPoolExecutor(cores() if in_bulk else 1)

    def run(window: Window) -> object:
        ids, boxes = (array[None].astype(np.int64) for array in (window.tokens, window.boxes))
        return session.run(None, {"input_ids": ids, "bbox": boxes})

    return lambda pages: list(pool.map(run, _windows(pages, tokenizer)))


def export(folder: str) -> None:
    """Writes float32.onnx and int8.onnx, with PyTorch's exporter and ONNX Runtime's quantizer."""
    import torch
    from onnxruntime.quantization import quantize_dynamic

    example = (torch.ones(1, 8, dtype=torch.long), torch.ones(1, 8, 4, dtype=torch.long))
    tokens, exact = {1: torch.export.Dim("tokens", max=512)}, Path(folder, "float32.onnx")
    model = _model(folder, False).cpu()
    torch.onnx.export(model, example, exact, dynamic_shapes=(tokens, tokens), verbose=False)
    quantize_dynamic(exact, Path(folder, "int8.onnx"), op_types_to_quantize=["MatMul"])


def _model(folder: str, compiled: bool) -> Any:
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    (name,) = transformers.AutoConfig.from_pretrained(folder).architectures
    model = getattr(transformers, name).from_pretrained(folder)
    # Layer by layer: they share one compiled program, and it takes a tenth of the time to build.
    for layer in model.layoutlm.encoder.layer if compiled else ():
        layer.compile(dynamic=True)
    return model.to("cuda" if torch.cuda.is_available() else "cpu")


def _windows(pages: Sequence[Page], tokenizer: Tokenizer) -> list[Window]:
    return [
        window for page in pages for window in PipelineConfig("tagging").windows(page, tokenizer)
    ]


def _by_length(examples: Sequence[Example], rows: int) -> Iterator[Sequence[Example]]:
    ordered = sorted(examples, key=lambda example: len(example[1]))
    return (ordered[start : start + rows] for start in range(0, len(ordered), rows))


def _inputs(windows: Sequence[Window], model: Any) -> tuple[Any, ...]:
    ids = _padded([window.tokens for window in windows], 0, model.device)
    return ids, _padded([window.boxes for window in windows], 0, model.device), (ids != 0).long()


def _padded(arrays: Sequence[np.ndarray], value: int, device: Any) -> Any:
    import torch

    tensors = [torch.tensor(array, dtype=torch.long) for array in arrays]
    return torch.nn.utils.rnn.pad_sequence(tensors, True, value).to(device)
