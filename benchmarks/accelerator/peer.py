"""transformers on the same work: fused attention and AdamW, bf16, and compiled where that wins."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks.accelerator import workload
from benchmarks.accelerator.timing import timed
from layoutlm_jax.models import hf

_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_HAS_BF16 = _DEVICE == "cpu" or torch.cuda.is_bf16_supported(including_emulation=False)
_DTYPE = torch.bfloat16 if _HAS_BF16 else torch.float16
_NO_GPU = {"status": "skipped", "why": "PyTorch sees no GPU."}


def logits(work: workload.Workload, params: Any, inputs: Any) -> np.ndarray:
    """In float32 on the host, with our weights."""
    model = _model(work).eval()
    tensors = {name: torch.tensor(tensor) for name, tensor in hf.to_tensors(params).items()}
    model.load_state_dict(tensors, strict=False)  # Their pooler is unused.
    with torch.inference_mode():
        return model(*(torch.tensor(array).long() for array in inputs[:3])).logits.numpy()


def training(small: bool, task: str) -> dict[str, Any]:
    if _DEVICE == "cpu" and not small:
        return _NO_GPU
    work = workload.chosen(small, task)
    model, batch = _model(work).to(_DEVICE).train(), work.batch(work.pages)
    optimizer = torch.optim.AdamW(model.parameters(), workload.RECIPE.learning_rate, fused=True)
    if task == "tagging":
        labels = batch.tags[..., 0]
    else:
        labels = np.full_like(batch.inputs.input_ids, -100)
        np.put_along_axis(labels, batch.positions, batch.targets, axis=1)
    arrays = (*batch.inputs[:2], labels)
    whole = [torch.tensor(array, device=_DEVICE).long() for array in arrays]
    memory = torch.cuda.mem_get_info()[0] if _DEVICE == "cuda" else 1e12
    count = int(np.ceil(work.pages * 0.6e9 / memory))  # A row takes well under 0.6 GB.

    def step() -> Any:
        for ids, boxes, targets in zip(*(array.chunk(count) for array in whole), strict=True):
            with torch.autocast(_DEVICE, _DTYPE):
                loss = model(ids, boxes, labels=targets).loss
            (loss / count).backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), workload.RECIPE.clip_norm)
        optimizer.step()
        optimizer.zero_grad()
        return norm

    return _best(model, lambda: work.pages / timed(step, float, small).each, small)


def inference(small: bool) -> dict[str, Any]:
    if _DEVICE == "cpu" and not small:
        return _NO_GPU
    work = workload.chosen(small, "tagging")
    inputs = [torch.tensor(a).long() for a in work.batch(workload.SERVED_PAGES).inputs[:2]]

    @torch.inference_mode()
    def score(model: Any, count: int) -> Any:
        scores = model(*(array[:count].to(_DEVICE) for array in inputs)).logits
        return scores.float().log_softmax(-1).cpu()

    def seconds(model: Any, count: int) -> float:
        return timed(functools.partial(score, model, count), len, small).each

    latency = {}
    for layers in work.depths:
        model = _model(work.with_model(num_hidden_layers=layers)).to(_DEVICE, _DTYPE).eval()
        latency[layers] = 1e3 * seconds(model, 1)
    pages = workload.SERVED_PAGES
    best = _best(model, lambda: pages / seconds(model, pages), small)
    return best | {"eager_ms_a_page_by_layers": latency}


def _best(model: Any, rate: Callable[[], float], small: bool) -> dict[str, Any]:
    rates, found = {"eager": rate()}, {}
    if not small:  # Compiling for a CPU takes minutes.
        try:
            # Part by part: the layers share one program, which is built in a tenth of the time.
            for part in (*model.layoutlm.encoder.layer, model.layoutlm.embeddings):
                part.compile()
            with contextlib.suppress(AttributeError):
                model.cls.compile()
            rates["compiled"] = rate()
        except Exception as error:
            found["not_compiled_because"] = repr(error)[:500]
    return found | {
        "pages_per_second": max(rates.values()),
        "pages_per_second_by_mode": rates,
        "dtype": str(_DTYPE),
        "attention": model.config._attn_implementation,
        "peak_gigabytes": torch.cuda.max_memory_allocated() / 1e9 if _DEVICE == "cuda" else None,
        "torch": str(torch.__version__),
        "transformers": transformers.__version__,
    }


def _model(work: workload.Workload) -> Any:
    theirs = transformers.LayoutLMConfig().to_dict()
    shape = {name: value for name, value in vars(work.config).items() if name in theirs}
    shape |= {"num_labels": work.config.num_labels, "dtype": "float32"}
    model = getattr(transformers, type(work.network).__name__)(transformers.LayoutLMConfig(**shape))
    model.config._attn_implementation = "sdpa"  # Some releases do not choose it for LayoutLM.
    return model
