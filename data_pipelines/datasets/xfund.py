"""XFUND (Xu et al., 2022): forms in the languages of `data.languages`, with word boxes.

The split "test" is its files LANGUAGE.val.json, on which scores are published. "test-de" is one
language's alone, and need not be one that was trained on.
"""

import functools
from collections.abc import Iterator

from etils import epath
from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines.chunk import Chunk, fingerprint
from layoutlm_jax.data_pipelines.datasets.funsd import form_page
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import absolute, read_json

_FILES = {"train": "train", "test": "val", "val": "val"}


def chunks(data: ConfigDict, split: str) -> list[Chunk]:
    part, _, language = split.partition("-")
    if part not in _FILES:
        raise LayoutLMError(
            f"XFUND has no split {split!r}. Choose train, test, or one language's, such as test-de."
        )
    languages = [language] if language else data.languages
    if not languages:
        raise LayoutLMError("data.languages is empty. Name one or more, such as de,fr.")
    files = [absolute(data.dir) / f"{each}.{_FILES[part]}.json" for each in languages]
    for file in files:
        if not file.exists():
            raise LayoutLMError(
                f"{file} is missing. Get it from https://github.com/doc-analysis/XFUND/releases "
                "and pass --config.data.dir=FOLDER, or change data.languages."
            )
    order = data.word_order
    return [
        Chunk(file.stem, fingerprint([file], order), functools.partial(_read, file, order))
        for file in files
    ]


def part_of(document: Document) -> str:
    """Scores are also given for each language."""
    return document.id.partition("_")[0]


def _read(file: epath.Path, word_order: str) -> Iterator[Document]:
    content = read_json(file)
    try:
        for form in content["documents"]:
            size = form["img"]["width"], form["img"]["height"]
            yield Document(form["id"], [form_page(form["document"], size, word_order)])
    except (LayoutLMError, KeyError, TypeError, AttributeError) as error:
        raise LayoutLMError(
            f"{file} is not an XFUND annotation: {error}. Download it again."
        ) from error
