"""Sorting an inbox by kind of document."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from etils import epath

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import absolute, write_file
from layoutlm_jax.readers import formats, prefetch

UNSURE = "unsure"


def classify_files(
    paths: Sequence[str], model: str, into: str | None, min_confidence: float, language: str
) -> Iterator[dict[str, Any]]:
    """Each file's result. With `into`, it is copied to its kind's subfolder there, or to UNSURE."""
    if not 0 <= min_confidence <= 1:
        raise LayoutLMError(f"--min-confidence is {min_confidence}; it must be from 0 to 1.")
    target = absolute(into) if into else None
    found = formats.find_files(paths)
    if not found:
        raise LayoutLMError(
            f"{', '.join(paths)} holds no documents ({', '.join(formats.SUFFIXES)})."
        )

    # Imported late, since --help and the reading processes have no use for a model.
    from layoutlm_jax.inference.classifier import load_classifier

    classifier = load_classifier(model)
    for kind in classifier.kinds if target else ():
        if kind in ("", ".", "..") or {"/", "\\"} & {*kind}:
            raise LayoutLMError(f"The kind {kind!r} cannot name a folder. Leave out --into.")
    # The copies of an earlier call may lie within the inbox.
    copies = [target / kind for kind in (*classifier.kinds, UNSURE)] if target else []
    files = [file for file in found if absolute(file).parent not in copies]
    workers = prefetch.workers_for([*map(str, files)])
    for result in classifier.classify_all(files, language=language, workers=workers):
        if result.error:
            yield {"file": result.file, "error": result.error}
            continue
        line = dataclasses.asdict(result) | {"sure": result.confidence >= min_confidence}
        del line["error"]
        if target:
            folder = target / (result.kind if line["sure"] else UNSURE)
            line["copy"] = str(_copy(epath.Path(result.file), folder))
        yield line


def _copy(file: epath.Path, folder: epath.Path) -> epath.Path:
    """Another file of the same name is kept, and this one is numbered."""
    content = file.read_bytes()
    numbered = (f"{file.stem}-{number}{file.suffix}" for number in itertools.count(2))
    places = (folder / name for name in itertools.chain([file.name], numbered))
    place = next(each for each in places if not each.exists() or each.read_bytes() == content)
    if not place.exists():
        write_file(place, content)
    return place
