"""Joining gold pages from one place with predicted pages from another."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from etils import epath

from layoutlm_jax.document import Document, Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation import predictions
from layoutlm_jax.readers import formats
from layoutlm_jax.readers.order import reading_order
from layoutlm_jax.readers.reorder import in_block_order, reordered


def paired(gold: str, predicted: str) -> list[Document]:
    """Each side is a predictions.jsonl, or page JSON (a file or a folder) with "labels"."""
    truths, answers = _by_id(gold), _by_id(predicted)
    if Path(gold).suffix == Path(predicted).suffix == ".json":
        answers = dict(zip(truths, answers.values(), strict=True))  # Their names need not agree.
    if lonely := sorted(truths.keys() ^ answers.keys()):
        raise LayoutLMError(
            f"{len(lonely)} pages, such as {lonely[0]}, are in only one of {gold} and {predicted}. "
            "Both must hold the same pages."
        )
    documents = []
    for name, truth in truths.items():
        page, answer = truth.pages[0], answers[name].pages[0]
        page = next((each for each in _orders(page) if each.words == answer.words), page)
        if page.words != answer.words:
            raise LayoutLMError(
                f"The page {name} has other words, or another word order, in {predicted} than in "
                f'{gold}. A predictions.jsonl holds "gold" too, so it can be both arguments.'
            )
        page = dataclasses.replace(page, predicted=answer.predicted)
        structure = answers[name].structure
        documents.append(dataclasses.replace(truth, pages=[page], structure=structure))
    return documents


def _orders(page: Page) -> Iterator[Page]:
    """The page in each order that a model may have read it in."""
    yield page
    yield (page := reordered(page, reading_order(page)))
    yield in_block_order(page)


def _by_id(path: str) -> dict[str, Document]:
    if path.lower().endswith(".jsonl"):
        documents = predictions.read(path)
    else:
        pages = [file for file in formats.find_files([path]) if file.suffix.lower() == ".json"]
        documents = [_labelled(file) for file in pages]
    found = {document.page_id(document.pages[0]): document for document in documents}
    if not found or len(found) < len(documents):
        raise LayoutLMError(f"{path} must hold at least one page, and no two with the same name.")
    return found


def _labelled(file: epath.Path) -> Document:
    """The file's labels serve as gold or as predicted, whichever side it is on."""
    page = formats.read(file, word_order="given").pages[0]
    return Document(file.stem, [dataclasses.replace(page, predicted=page.gold)])
