"""FUNSD (Jaume et al., 2019), with word boxes, in the annotations' own word order."""

import functools
from collections.abc import Iterator, Sequence

from etils import epath
from ml_collections import ConfigDict
from PIL import Image

from layoutlm_jax.data_pipelines.chunk import Chunk, fingerprint
from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import absolute, read_json
from layoutlm_jax.readers.order import reading_order, upright
from layoutlm_jax.readers.reorder import reordered

_FOLDERS = {"train": "training_data", "test": "testing_data"}


def chunks(data: ConfigDict, split: str) -> list[Chunk]:
    if split not in _FOLDERS:
        raise LayoutLMError(f"FUNSD has no split {split!r}. Choose train or test.")
    folder = absolute(data.dir) / _FOLDERS[split] / "annotations"
    if not folder.is_dir():
        raise LayoutLMError(
            f"{folder} is missing. Accept the terms at https://guillaumejaume.github.io/FUNSD/, "
            "unpack it, and pass --config.data.dir=FOLDER."
        )
    forms = sorted(folder.glob("[!.]*.json"))
    version = fingerprint([*forms, *map(_scan, forms)], data.word_order)
    return [Chunk(split, version, functools.partial(_read, forms, data.word_order))]


def _scan(form: epath.Path) -> epath.Path:
    return form.parent.parent / "images" / f"{form.stem}.png"


def _read(forms: Sequence[epath.Path], word_order: str) -> Iterator[Document]:
    for form in forms:
        entities = read_json(form)
        try:
            with _scan(form).open("rb") as file:
                page = form_page(entities["form"], Image.open(file).size, word_order)
        except (LayoutLMError, KeyError, TypeError) as error:
            raise LayoutLMError(f"{form} is not a FUNSD annotation: {error}") from error
        yield Document(form.stem, [page])


def form_page(entities: list[dict], size: tuple[float, float], word_order: str) -> Page:
    """The words of a form's entities, with their own boxes and not the entities'."""
    words: list[dict] = []
    spans = {}
    for number, entity in enumerate(entities):
        # Empty words mark ticks and signatures. Published scores leave them out too.
        written = [word for word in entity["words"] if word["text"].strip()]
        if written and entity["label"] != "other":
            span = Span(entity["label"].upper(), len(words), len(words) + len(written))
            spans[entity.get("id", number)] = span
        words += written
    texts, boxes = [word["text"] for word in words], [word["box"] for word in words]
    pairs = {tuple(pair) for entity in entities for pair in entity.get("linking", ())}
    links = {_directed(spans[a], spans[b]) for a, b in pairs if {a, b} <= spans.keys() and a != b}
    page = Page.from_pixels(texts, boxes, *size, gold=[*spans.values()], gold_links=sorted(links))
    return upright(reordered(page, reading_order(page))) if word_order == "reading" else page


def _directed(first: Span, second: Span) -> tuple[Span, Span]:
    """XFUND writes some links from the answer to its question."""
    backwards = (first.label, second.label) == ("ANSWER", "QUESTION")
    return (second, first) if backwards else (first, second)
