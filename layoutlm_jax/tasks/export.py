"""Exporting a model for ONNX Runtime, and comparing the result with the original."""

import collections
import functools
import logging
import os
import statistics
import tempfile
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from etils import epath

from layoutlm_jax import files, runtime
from layoutlm_jax.data_pipelines.synthetic import documents as synthetic
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.extractor import Extractor, ranker_folder
from layoutlm_jax.inference import exporting
from layoutlm_jax.inference.classifier import Classifier
from layoutlm_jax.inference.exported_model import TASKS, ExportedModel
from layoutlm_jax.inference.loading import model_folder
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.readers import formats, prefetch

log = logging.getLogger(__name__)

MOST_DOCUMENTS = 200
ENOUGH_AGREEMENT = 0.98
_GENERATED_PAGES = 24
# Holds the comparison, and names the files that a later export may replace.
_REPORT = "export.json"

# Each value of some documents, with its confidence.
Answers = dict[tuple[Hashable, Hashable], float]


class Comparison(NamedTuple):
    documents: int
    values: int  # That either model gives. Two values for one field count once.
    same: int
    # Over the same values, the exported model's confidence less the original's.
    mean_confidence_change: float
    largest_confidence_change: float


def export(
    model: str, output: str, precision: str, paths: Sequence[str] = (), language: str = "eng"
) -> str:
    """Writes the folder, and returns the report. With no `paths` it compares on generated pages."""
    source, target = model_folder(model), files.absolute(output)
    _check_target(source, output)
    if ranker := ranker_folder(model):
        _publish(ranker, target, {})
        return f"Wrote {output}: a copy. This model has no network, and never needs JAX."
    original = SavedModel.load(source)
    if original.pipeline.task not in TASKS:
        raise LayoutLMError(f"{model} neither tags nor classifies. Fine-tune it, and export that.")
    runtime.use_compilation_cache()
    documents = _read(paths, original, language) if paths else _generated()
    with tempfile.TemporaryDirectory() as name:
        draft = Path(name)
        exporting.write_model(original, draft, precision)
        models = original, ExportedModel.load(draft, draft, in_bulk=True)
        comparison = _compare(len(documents), *(_answers(x, documents, language) for x in models))
        megabytes = sum(file.stat().st_size for file in draft.iterdir()) / 1e6
        _publish(draft, target, {"comparison": comparison._asdict()})
    summary = f"Wrote {output}: {precision}, {megabytes:,.0f} MB."
    return "\n".join([summary, *_report(comparison, precision, bool(paths))])


def _check_target(source: files.PathLike, output: str) -> None:
    target = files.absolute(output)
    if target == files.absolute(source):
        raise LayoutLMError(f"--output={output} is the model itself. Name a new folder.")
    if target.exists() and not (target.is_dir() and _may_replace(target)):
        raise LayoutLMError(
            f"--output={output} is in use, and not by an earlier export. Name a new folder."
        )
    files.check_writable(target)


def _may_replace(folder: epath.Path) -> bool:
    return bool(_earlier_files(folder)) or all(file.name[0] == "." for file in folder.iterdir())


def _earlier_files(folder: epath.Path) -> list[str]:
    content = files.read_json(folder / _REPORT) if (folder / _REPORT).exists() else None
    return content.get("exported_files", []) if isinstance(content, dict) else []


def _publish(source: files.PathLike, target: epath.Path, report: dict[str, Any]) -> None:
    """config.json goes first and comes last, so that a folder that has one is whole."""
    new = [file for file in files.absolute(source).iterdir() if not file.is_dir()]
    new = [file for file in new if file.name != _REPORT]
    for name in reversed(_earlier_files(target)):
        (target / Path(name).name).unlink(missing_ok=True)
    new.sort(key=lambda file: file.name == "config.json")
    files.write_json(target / _REPORT, {"exported_files": [file.name for file in new], **report})
    for file in new:
        with files.replacing(target / file.name) as draft:
            file.copy(draft)


def _read(paths: Sequence[str], model: SavedModel, language: str) -> list[Document]:
    found = [*map(os.fspath, formats.find_files(paths))]
    chosen = found[:: max(1, -(-len(found) // MOST_DOCUMENTS))]
    read = functools.partial(formats.read, language=language, word_order=model.pipeline.word_order)
    documents = []
    for result in prefetch.read_all(chosen, read, prefetch.workers_for(chosen)):
        if isinstance(result, Document):
            documents.append(result)
        else:
            log.warning("Left out of the comparison: %s", result.error)
    if not documents:
        raise LayoutLMError(f"{', '.join(paths)} holds no readable documents to compare on.")
    return documents


def _generated() -> list[Document]:
    kinds = list(synthetic.KINDS)
    return [
        synthetic.generate(index, 0, kinds[index % len(kinds)]) for index in range(_GENERATED_PAGES)
    ]


def _answers(
    model: SavedModel | ExportedModel, documents: Sequence[Document], language: str
) -> Answers:
    """Keyed by where a value belongs, and then by the value."""
    if model.pipeline.task == "classification":
        kinds = Classifier(model).classify(documents)
        return {((x.file,), x.kind): x.confidence for x in kinds if not x.error}
    answers: Answers = {}
    for (result,) in Extractor(model.tagger()).extract_documents(documents, language=language):
        for field in result.fields:
            answers[(result.file, field.label), field.value or field.text] = field.confidence
        for row in result.rows:
            cells = tuple((field.label, field.value or field.text) for field in row.fields)
            answers[(result.file, "rows"), cells] = min(field.confidence for field in row.fields)
        for link in result.links or ():
            answers[(result.file, link.key.text), link.value.text] = link.confidence
    return answers


def _compare(documents: int, original: Answers, exported: Answers) -> Comparison:
    changes = [exported[key] - original[key] for key in original.keys() & exported.keys()] or [0]
    lost, gained = (
        collections.Counter(place for place, _ in one.keys() - other.keys())
        for one, other in ((original, exported), (exported, original))
    )
    same = len(original.keys() & exported.keys())
    mean, largest = round(statistics.fmean(changes), 4), round(max(map(abs, changes)), 4)
    return Comparison(documents, same + (lost | gained).total(), same, mean, largest)


def _report(result: Comparison, precision: str, on_own: bool) -> Iterator[str]:
    pages = f"{result.documents} {'documents' if on_own else 'generated pages'}"
    if not result.values:
        yield f"Neither it nor the original finds a value in {pages}, so nothing was compared."
    else:
        share = result.same / result.values
        yield f"On {pages}, {result.same:,} of {result.values:,} values are the same ({share:.1%})."
        yield (
            f"Their confidences move by {result.mean_confidence_change:+.4f} on average, "
            f"and by {result.largest_confidence_change:.4f} at most."
        )
        if share < ENOUGH_AGREEMENT and precision == "int8":
            yield "That is a large difference. --precision=float32 is slower, and does not round."
    if not on_own:
        yield "A model is less sure on pages unlike its own. To compare on yours, add their folder."
