"""The recipe of docs/export.md, run as it is written."""

import re
from pathlib import Path

import jax
import numpy as np

from layoutlm_jax.document import Document, Page
from layoutlm_jax.inference import exporting
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.models.heads import LayoutLMForTokenClassification
from layoutlm_jax.models.initialization import initial_params
from tests import small

MANUAL = Path(__file__).parents[1] / "docs/export.md"


def test_onnx_runtime_alone_gives_our_tags(tmp_path, monkeypatch):
    params = initial_params(LayoutLMForTokenClassification(small.CONFIG), 0)
    params = jax.tree.map(lambda weight: weight * 10 if weight.ndim > 1 else weight, params)
    pipeline = PipelineConfig("tagging", labels=("NET", "TAX"))
    model = SavedModel(small.CONFIG, params, small.tokenizer(), pipeline)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    Path("exported").mkdir()
    exporting.write_model(model, Path("exported"), "float32")
    recipe = {}
    for code in re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL):
        exec(code, recipe)

    words = ["net", "pay", "12.50", "", "[SEP]", "total"] * 5
    page = Page(words, np.random.default_rng(0).integers(0, 1001, (len(words), 4)))
    ((scores,),) = model.tagger().log_probabilities([Document("d", [page])])
    ours = [pipeline.scheme.names[best] for best in scores.argmax(axis=1)]
    assert len(set(ours)) > 1
    assert recipe["tag"](words, page.boxes.tolist()) == ours
