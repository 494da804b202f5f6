"""From files to the links between their captions and values."""

import dataclasses
import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

import numpy as np

from layoutlm_jax.document import Document, Page
from layoutlm_jax.extraction.file_extractor import DocumentExtractor
from layoutlm_jax.extraction.forms.printed_pairs import printed_pairs
from layoutlm_jax.extraction.forms.segments import Segment, segments_of
from layoutlm_jax.extraction.forms.widget_pairs import Filled, typed_ticks, widget_pairs
from layoutlm_jax.extraction.result import Extraction, Field, Link, Part
from layoutlm_jax.extraction.tables.lines import NUMBER
from layoutlm_jax.extraction.tables.typed_cells import box_around, field_of
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing import local_dates
from layoutlm_jax.parsing.normalization import Conventions, possible_values
from layoutlm_jax.readers import formats, limits, pdf, pictures, prefetch, tick_boxes
from layoutlm_jax.readers.widgets import Widget, page_widgets

_LABEL_WORDS = 8
# Beside fillable fields, only the clearest printed pairs are not the form's own text.
_BESIDE_WIDGETS = 0.8
_AMBIGUOUS = 0.6


@dataclasses.dataclass(frozen=True, eq=False)
class Form(Document):
    widgets: Mapping[int, Sequence[Widget]] = dataclasses.field(default_factory=dict)  # By page.


def read_form(path: str, language: str = "eng") -> Form:
    """With its fillable fields, or where it has none, the boxes that are drawn on it."""
    document, suffix = formats.read(path, language=language), PurePath(path).suffix.lower()
    widgets: dict[int, Sequence[Widget]] = {}
    if suffix == ".pdf":
        with pdf.opened(path) as file:
            for index in range(len(file)):
                found = page_widgets(file, index)
                if all(widget.ticked is None for widget in found):
                    page = file[index]
                    scale = tick_boxes.WIDTH / max(page.get_width(), page.get_height() / 3)
                    found += tick_boxes.find(pictures.render(page, scale))
                    page.close()
                widgets[index + 1] = found
    elif suffix in pictures.SUFFIXES:
        with limits.naming(path):
            for number, picture in enumerate(pictures.frames(path), 1):
                scale = tick_boxes.WIDTH / max(picture.width, picture.height / 3)
                size = [max(round(side * scale), 1) for side in picture.size]
                widgets[number] = tick_boxes.find(picture.convert("L").resize((size[0], size[1])))
    return Form(**vars(document), widgets=widgets)


class FormExtractor(DocumentExtractor):
    """Its labels come from each form's own captions, so none are known beforehand."""

    labels = ()

    def __init__(self, date_order: str = "", negative_mark: str = "") -> None:
        self.schema = Schema(date_order=date_order, negative_mark=negative_mark)

    def reader(self, language: str = "eng") -> prefetch.Reader:
        return functools.partial(read_form, language=language)

    def _extraction(self, document: Document, schema: Schema) -> Extraction:
        return _linked(document, schema)


def _linked(document: Document, schema: Schema) -> Extraction:
    conventions = schema.conventions(document)
    widgets = document.widgets if isinstance(document, Form) else {}
    fillable = sum(bool(x.name and x.text) for each in widgets.values() for x in each) > 1
    links = [
        link
        for page in document.pages
        for link in page_links(page, widgets.get(page.number, ()), conventions)
        if not (fillable and link[1] and link[0].confidence < _BESIDE_WIDGETS)
    ]
    of_pages = [f"page {page.number}: {text}" for page in document.pages for text in page.warnings]
    return Extraction(
        document.id,
        [link.value for link, _ in links],
        document=document,
        warnings=[*document.warnings, *of_pages],
        links=[link for link, _ in links],
    )


def page_links(
    page: Page, widgets: Sequence[Widget], conventions: Conventions
) -> list[tuple[Link, bool]]:
    """From the top, each with whether it is only printed text."""
    ticks, words = typed_ticks(page)
    widgets = [widget for widget in widgets if not _is_lettering(widget, page)]
    widgets += [tick for tick in ticks if not any(_holds(x.box, tick.box) for x in widgets)]
    skipped = {index for widget in widgets for index in _own_words(widget, page)}
    aspect = page.width / page.height
    boxes = [[x.box[0] * aspect, x.box[1], x.box[2] * aspect, x.box[3]] for x in widgets]
    segments = segments_of(dataclasses.replace(page, words=words), conventions, skipped, boxes)
    filled = widget_pairs(widgets, boxes, segments)
    links = [(link, False) for each in filled if (link := _widget_link(each, page, conventions))]
    used = {segment for each in filled for segment in each.key}
    for key, value, score in printed_pairs([x for x in segments if x not in used]):
        links.append((_link(_printed(key, score), _printed(value, score), conventions), True))
    return sorted(links, key=lambda each: (each[0].value.box[1] // 6, each[0].value.box[0]))


def _holds(box: Sequence[int], other: Sequence[int]) -> bool:
    return all(box[i] <= (other[i] + other[i + 2]) / 2 <= box[i + 2] for i in (0, 1))


def _is_lettering(widget: Widget, page: Page) -> bool:
    """Whether a square that was seen in the picture lies within a word."""
    around = (page.boxes[:, :2] <= np.add(widget.box[:2], 2)) & (
        page.boxes[:, 2:] >= np.subtract(widget.box[2:], 2)
    )
    words = (page.words[index] for index in np.flatnonzero(around.all(axis=1)).tolist())
    return widget.confidence < 1 and any(sum(map(str.isalnum, word)) > 2 for word in words)


def _own_words(widget: Widget, page: Page) -> Iterator[int]:
    """Those that show its value, and not a caption that is printed within its box."""
    middles = (page.boxes[:, :2] + page.boxes[:, 2:]) / 2
    inside = ((middles >= widget.box[:2]) & (middles <= widget.box[2:])).all(axis=1)
    for index in np.flatnonzero(inside).tolist():
        word = page.words[index]
        if len(word) <= 2 if widget.ticked is not None else word in widget.text:
            yield index


def _printed(segments: Sequence[Segment], score: float) -> Field:
    text = " ".join(segment.text for segment in segments)
    field = field_of("", [segment.tokens for segment in segments], round(score, 2))
    # The page's own spelling, unless a word had to be cut.
    return field if len(field.text) == len(text) else dataclasses.replace(field, text=text)


def _widget_link(filled: Filled, page: Page, conventions: Conventions) -> Link | None:
    first = filled.widgets[0]
    score = min(filled.score, first.confidence)
    used = [widget for widget in filled.widgets if widget.text or widget.ticked is not None]
    name = first.name.rsplit(".", 1)[-1] if " " not in first.name else first.name
    if not used or not (filled.key or name):
        return None
    box = box_around([widget.box for widget in used])
    parts = tuple(Part(page.number, widget.box) for widget in used) * (len(used) > 1)
    text = " ".join(widget.text for widget in used)
    value = Field("", text, text, score, page.number, box, parts=parts)
    key = (
        _printed(filled.key, score) if filled.key else Field("", name, "", score, page.number, box)
    )
    link = _link(key, value, conventions)
    if first.ticked is None:
        return link
    text, state = ("☒", "yes") if first.ticked else ("☐", "no")
    return dataclasses.replace(link, value=dataclasses.replace(link.value, text=text, value=state))


def _link(key: Field, value: Field, conventions: Conventions) -> Link:
    caption, text = key.text.strip(" :▶►"), value.text
    values = [text]
    if local_dates.is_date(text, conventions.languages):
        values = possible_values(text, "date", conventions) or values
    elif NUMBER.fullmatch(text.replace(" ", "")) and re.search(
        r"\d[.,]\d\d(?![\d.,%])|[$€£]", text
    ):
        values = possible_values(text, "amount", conventions) or values
    confidence = value.confidence if len(values) == 1 else min(value.confidence, _AMBIGUOUS)
    return Link(
        dataclasses.replace(key, label="key", value=caption),
        dataclasses.replace(value, label=label_of(caption), value=values[0], confidence=confidence),
        key.confidence,
    )


def label_of(caption: str) -> str:
    """Its first sentence, without its number and its brackets: "2 Name (in full)" is name."""
    text = re.sub(r"^\(?(?:\d{1,2}[a-z]?[.)]?|[a-z][.)]) (?=\w)| ?\(.*?(?:\)|$)", "", caption)
    words = re.findall(r"[^\W_]+", re.split(r"(?<=\w{4})\. |(?<=.{25}), ", text)[0]) or re.findall(
        r"\w+", caption
    )
    # The option after a long question is what tells two labels apart.
    option = re.findall(r"[^\W_]+", "".join(re.split(r"[?:] ", text)[1:][-1:]))[:3]
    words = words[:_LABEL_WORDS] + option * (len(words) > _LABEL_WORDS)
    return "_".join(words).lower() or "value"
