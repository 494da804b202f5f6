"""What only a GPU or TPU would run, as far as a CPU can check it."""

import dataclasses
import json
import subprocess
import sys
import types
from pathlib import Path

import jax
import numpy as np
import pytest

from benchmarks.accelerator import __main__ as benchmark
from benchmarks.accelerator import estimate
from benchmarks.accelerator.workload import Workload
from layoutlm_jax import runtime
from layoutlm_jax.encoding.packing import Packing
from layoutlm_jax.encoding.windows import Window
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.jax_backend import JaxBackend
from layoutlm_jax.models import hf
from layoutlm_jax.models.kernels import choice, flash_attention, rounding
from layoutlm_jax.models.kernels.attention import attend
from layoutlm_jax.training import memory
from tests import small

CONFIG = dataclasses.replace(small.CONFIG, hidden_size=24, attention_probs_dropout_prob=0.2)
BF16 = dataclasses.replace(CONFIG, dtype="bfloat16")


@pytest.fixture(autouse=True, scope="module")
def quick_compiler():
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.mark.parametrize(("queries", "biased"), [(150, False), (70, True)])
def test_the_fused_kernel_has_the_plain_paths_output_and_gradients(queries, biased):
    config = dataclasses.replace(CONFIG, relative_attention=biased)
    differences = choice.differences(config, queries, 150)
    assert len(differences) == 4 + biased
    assert all(difference < 1e-5 for difference in differences.values())


def test_the_kernels_form_for_a_tpu_agrees_too(monkeypatch):
    call = flash_attention.pl.pallas_call
    monkeypatch.setattr("jax.default_backend", lambda: "tpu")
    monkeypatch.setattr(
        flash_attention.pl, "pallas_call", lambda *a, **k: call(*a, **k | {"interpret": True})
    )
    assert all(difference < 1e-5 for difference in choice.differences(CONFIG, 40, 150).values())


@pytest.mark.parametrize(("backend", "platform"), [("gpu", "cuda"), ("tpu", "tpu")])
def test_the_kernels_lower_for_an_accelerator(monkeypatch, backend, platform):
    if backend == "gpu" and jax.__version_info__ > (0, 10, 2):
        pytest.skip("this JAX needs its CUDA plugin to lower Triton kernels")
    monkeypatch.setattr("jax.default_backend", lambda: backend)
    heads, segments = np.zeros((2, 12, 512, 64), "f4"), np.ones((2, 512), int)

    def loss(part, seed):
        return attend(*[part] * 3, None, (segments,) * 2, seed, 0.1, "bfloat16", "pallas").sum()

    traced = jax.jit(jax.grad(loss)).trace(heads, np.zeros(2, np.uint32))
    text = traced.lower(lowering_platforms=(platform,)).as_text()
    assert text.count("custom_call @") == 3
    assert "12x512x512" not in text


def test_an_accelerators_step_has_the_plain_gradient(monkeypatch):
    """With the fused kernel, activations in bf16 and rematerialisation, against float32."""
    plain = Workload(CONFIG, tokens=32).with_model(hidden_dropout_prob=0.1, num_hidden_layers=1)
    fused = plain.with_model(dtype="bfloat16", attention_kernel="pallas", rematerialize=True)
    monkeypatch.setattr(rounding, "applies", lambda dtype: dtype == "bfloat16")
    expected, ours = (
        jax.jit(jax.grad(work.objective.loss, has_aux=True))(
            plain.params(), plain.batch(2), jax.random.key(0)
        )[0]
        for work in (plain, fused)
    )
    for want, got in zip(*map(jax.tree.leaves, (expected, ours)), strict=True):
        assert 0 < np.linalg.norm(got - want) < 0.03 * np.linalg.norm(want)


def broken(*_):
    raise NotImplementedError("no such instruction\nand a long trace")


@pytest.mark.parametrize(
    ("trial", "kernel", "message"),
    [
        (lambda *_: {"output": 0.004}, "pallas", "agrees with the plain path"),
        (lambda *_: {"output": 0.004, "key gradient": np.nan}, "xla", "nan in its key gradient"),
        (broken, "xla", "does not run on this device (NotImplementedError: no such instruction)"),
    ],
)
def test_the_kernel_is_tried_before_use_and_the_choice_is_told(
    monkeypatch, caplog, trial, kernel, message
):
    caplog.set_level("INFO", "layoutlm_jax")
    monkeypatch.setattr(choice, "differences", trial)
    monkeypatch.setattr(choice, "_fault", choice._fault.__wrapped__)
    assert choice.with_best_attention(BF16, 64).attention_kernel == "xla"
    assert not caplog.text
    monkeypatch.setattr("jax.default_backend", lambda: "gpu")
    assert choice.with_best_attention(BF16, 64).attention_kernel == kernel
    assert message in caplog.text
    if kernel == "xla":
        with pytest.raises(LayoutLMError, match=r"Set runtime\.attention=xla"):
            choice.with_best_attention(BF16, 64, "pallas")


@pytest.mark.parametrize(
    ("capabilities", "dtype"),
    [
        ("8.0 9.0 10.0 12.0 gfx90a gfx942 gfx942:sramecc+:xnack- gfx950 gfx1100", "bfloat16"),
        ("7.0 7.5 gfx906 gfx90c gfx1030 unknown", "float32"),
    ],
)
def test_any_makers_gpu_gets_a_dtype(monkeypatch, capabilities, dtype):
    for capability in capabilities.split():
        device = types.SimpleNamespace(platform="gpu", compute_capability=capability)
        monkeypatch.setattr("jax.local_devices", lambda device=device: [device])
        assert runtime.fastest_dtype.__wrapped__() == dtype, capability


def test_a_micro_batch_holds_a_usual_update_as_far_as_memory_allows(monkeypatch):
    assert runtime.micro_batch_rows([9, 10, 10, 11, 11, 11, 12, 15], most=128) == (12, 3)
    assert runtime.micro_batch_rows([70], most=32) == (24, 6)
    work, rows = Workload().with_model(attention_kernel="pallas"), {}
    monkeypatch.setattr("jax.default_backend", lambda: "gpu")
    params = hf.shapes(work.network)
    for gigabytes in (1, 12, 60):
        device = types.SimpleNamespace(memory_stats={"bytes_limit": gigabytes * 1e9}.copy)
        monkeypatch.setattr("jax.local_devices", lambda device=device: [device])
        rows[gigabytes] = memory.most_rows(work.config, params, 512)
    assert 1 == rows[1] < 10 < rows[12] < 80 <= rows[60]


def test_the_estimate_counts_each_kernels_operands_and_results():
    hlo = """HloModule step
ENTRY %main (a: bf16[4,8]) -> f32[4] {
  %a = bf16[4,8]{1,0} parameter(0)
  %dot = (f32[4,4]{1,0}, s8[999]{0}) custom-call(%a, %a), custom_call_target="__cublas$gemm"
  %first = f32[4,4]{1,0} get-tuple-element(%dot), index=0
  ROOT %sum = (f32[4]{0}, pred[]) fusion(%first), kind=kInput, calls=%fused
}"""
    assert [*estimate.kernels(hlo)] == [("matmul", 64 + 64), ("other", 64 + 16 + 1)]


def test_a_page_is_scored_the_same_alone_and_among_an_accelerators_rows():
    work = Workload(CONFIG, "tagging", tokens=16)
    ids, boxes, _, places, features = work.batch(3).inputs
    pages = [Window(*page) for page in zip(ids, boxes, places, features, strict=True)]
    backend = JaxBackend(CONFIG, work.params(), 1, "float32")
    backend.rows_at_once = 4
    (alone,), among = (backend(Packing(pages[:count], 16, 4)) for count in (1, 3))
    np.testing.assert_allclose(alone, among[0], atol=1e-5)


def rehearse(folder, *flags):
    command = [sys.executable, "-m", "benchmarks.accelerator", "--small", f"--output={folder}"]
    result = subprocess.run([*command, *flags], cwd=Path(__file__).parents[1])
    return result.returncode, json.loads((folder / "report.json").read_text())


def test_the_benchmark_rehearses_every_part_on_cpu_devices(tmp_path):
    status, report = rehearse(tmp_path)
    assert {name: part for name, part in report["parts"].items() if part["status"] != "ok"} == {}
    assert (status, report["parts"]["device"]["count"]) == (0, 2)
    assert report["parts"]["resume"]["bit_identical"]
    assert report["summary"]["pretraining_times_transformers"] > 0


PARTS = """
import os, time
raises = lambda small: 1 / 0
crashes = lambda small: os._exit(9)
hangs = lambda small: time.sleep(60)
passes = lambda small: {"report": open(os.environ["REPORT"]).read()}
"""


def test_a_part_that_raises_crashes_or_hangs_does_not_stop_the_next(tmp_path, monkeypatch):
    (tmp_path / "faulty_parts.py").write_text(PARTS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("REPORT", str(tmp_path / "report.json"))
    names = "raises", "crashes", "hangs", "passes"
    monkeypatch.setattr(benchmark, "PARTS", {name: ("faulty_parts", name) for name in names})
    monkeypatch.setattr(benchmark, "_SHARE_OF_ONE_PART", 0.02)
    assert benchmark.main([f"--output={tmp_path}", "--seconds=100"]) == 1
    parts = json.loads((tmp_path / "report.json").read_text())["parts"]
    assert [part["status"] for part in parts.values()] == ["failed"] * 3 + ["ok"]
    for name, cause in zip(names, ("ZeroDivisionError", "crashed", "stopped after"), strict=False):
        assert cause in parts[name]["why"] and cause in parts["passes"]["report"]
