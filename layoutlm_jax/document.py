"""The one type that readers yield, models annotate, and scorers and writers take."""

import collections
import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int
from numpy.typing import ArrayLike

from layoutlm_jax.errors import LayoutLMError

GRID = 1000
# OCR boxes often poke past the edge. Further out than this, the unit itself is wrong.
GRID_SLACK = 100
MAX_WORDS = 100_000


class Span(NamedTuple):
    """The words `start` up to, but not including, `end`, with their label."""

    label: str
    start: int
    end: int
    confidence: float = 1.0
    # False if its tags open with I-, which only the default score forgives.
    well_formed: bool = True


class Run(NamedTuple):
    """A span on the page of this index."""

    page: int
    span: Span


class Structure(NamedTuple):
    """How a document's spans belong together. Rows and links hold indices of `entities`.

    An entity is one or more runs of words, and has the confidence of the first.
    A link is a key, its value, and a confidence.
    """

    entities: Sequence[Sequence[Run]]
    rows: Sequence[Sequence[int]] = ()
    links: Sequence[tuple[int, int, float]] | None = None


class Style(NamedTuple):
    """How a word is set. The size is in points."""

    font: str
    size: float
    bold: bool
    italic: bool


@dataclasses.dataclass(frozen=True, eq=False)
class Page:
    """Words with their boxes: left, top, right and bottom on a 0-1000 grid, from the top left.

    Boxes a little off the page are clipped and swapped corners are put in order;
    `repaired_boxes` counts both. `width` and `height` are in the source's own unit.
    """

    words: Sequence[str]
    boxes: Int[np.ndarray, "words 4"]
    gold: Sequence[Span] = ()
    predicted: Sequence[Span] = ()
    styles: Sequence[Style] = ()
    turns: Sequence[int] = ()  # Quarter turns clockwise of each word, where the source tells.
    number: int = 1
    width: float = GRID
    height: float = GRID
    repaired_boxes: int = 0
    runners_up: Sequence[Span] = ()  # Other values of labels that occur once, which were outvoted.
    tilt: float = 0.0  # Degrees clockwise that the lines slope by, where the source tells.
    warnings: Sequence[str] = ()  # What was skipped, cut or guessed in reading this page.
    # Spans of `gold` that are one entity, whose words the page's order does not keep together.
    split_gold: Sequence[Sequence[Span]] = ()
    # Line items, and keys with their values. Each entity is named by any of its spans.
    gold_rows: Sequence[Sequence[Span]] = ()
    gold_links: Sequence[tuple[Span, Span]] = ()

    def __post_init__(self) -> None:
        words = _checked_words(self.words)
        boxes, repaired = _checked_boxes(self.boxes, words)
        for name, values in (("styles", self.styles), ("turns", self.turns)):
            if len(values) not in (0, len(words)):
                raise LayoutLMError(f"{len(words)} words but {len(values)} {name}.")
        for span in (*self.gold, *self.predicted):
            if not 0 <= span.start < span.end <= len(words):
                raise LayoutLMError(f"{span} lies outside the page's {len(words)} words.")
        object.__setattr__(self, "words", words)
        object.__setattr__(self, "boxes", boxes)
        object.__setattr__(self, "repaired_boxes", self.repaired_boxes + repaired)

    @classmethod
    def from_pixels(
        cls, words: Sequence[str], boxes: ArrayLike, width: float, height: float, **fields: Any
    ) -> "Page":
        """A page whose boxes are in the same unit as `width` and `height`."""
        if not (0 < width < np.inf and 0 < height < np.inf):
            raise LayoutLMError(f"the page size {width} x {height} is not positive.")
        scaled = box_array(boxes) * GRID / [width, height, width, height]
        return cls(words, scaled, width=width, height=height, **fields)

    def gold_entities(self) -> list[Sequence[Span]]:
        """Each gold entity as its runs of words. They are the same in every order of the words."""
        single = collections.Counter(self.gold)
        split = [runs for runs in self.split_gold if all(run in single for run in runs)]
        single.subtract(run for runs in split for run in runs)
        return sorted([*split, *((span,) for span in single.elements())], key=lambda x: x[0].start)

    def text(self, span: Span) -> str:
        return " ".join(word for word in self.words[span.start : span.end] if word)

    def box(self, span: Span) -> list[int]:
        boxes = self.boxes[span.start : span.end]
        return [*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist()]


@dataclasses.dataclass(frozen=True, eq=False)
class Document:
    """Pages from one file. Documents of one `group`, such as a customer, are near copies."""

    id: str
    pages: Sequence[Page]
    group: str = ""
    warnings: Sequence[str] = ()  # About the file as a whole. Pages have their own.
    structure: Structure | None = None  # Of the predicted spans, if a model relates them.

    def predicted_structure(self) -> Structure:
        runs = (Run(n, span) for n, page in enumerate(self.pages) for span in page.predicted)
        return self.structure or Structure([[run] for run in runs])

    def with_structure(self, structure: Structure) -> "Document":
        """With these entities as the predicted ones."""
        spans: list[list[Span]] = [[] for _ in self.pages]
        for page, span in (run for runs in structure.entities for run in runs):
            spans[page].append(span)
        pages = [
            dataclasses.replace(page, predicted=sorted(own, key=lambda span: span.start))
            for page, own in zip(self.pages, spans, strict=True)
        ]
        return dataclasses.replace(self, pages=pages, structure=structure)

    def gold_structure(self) -> Structure:
        entities: list[Sequence[Run]] = []
        rows, links = [], []
        for number, page in enumerate(self.pages):
            own = page.gold_entities()
            index = {span: n for n, spans in enumerate(own, len(entities)) for span in spans}
            entities += [[Run(number, span) for span in spans] for spans in own]
            rows += [sorted({index[x] for x in row if x in index}) for row in page.gold_rows]
            pairs = (pair for pair in page.gold_links if {*pair} <= index.keys())
            links += [(index[key], index[value], 1.0) for key, value in pairs]
        return Structure(entities, [row for row in rows if row], links)

    def text(self, runs: Sequence[Run]) -> str:
        return " ".join(self.pages[page].text(span) for page, span in runs)

    def pages_with_text(self, first: int = 0) -> list[Page]:
        """The `first` so many, or all."""
        return [page for page in self.pages if page.words][: first or None]

    def page_id(self, page: Page) -> str:
        return self.id if page.number == 1 else f"{self.id}#{page.number}"


def box_array(boxes: ArrayLike) -> np.ndarray:
    """Any list of boxes as floats of shape (boxes, 4)."""
    message = "every box must be four numbers: left, top, right, bottom."
    try:
        array = np.asarray(boxes, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise LayoutLMError(message) from error
    if array.shape != (0,) and (array.ndim != 2 or array.shape[1] != 4):
        raise LayoutLMError(message)
    return array.reshape(-1, 4)


def merged_boxes(boxes: np.ndarray, starts: Int[np.ndarray, " runs"]) -> np.ndarray:
    """The box around each run of boxes, from one start to the next."""
    return np.hstack(
        [np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)]
    )


def _checked_words(words: Sequence[str]) -> tuple[str, ...]:
    if len(words) > MAX_WORDS:
        raise LayoutLMError(f"{len(words):,} words on one page; the limit is {MAX_WORDS:,}.")
    try:
        "".join(words).encode()
    except TypeError as error:
        raise LayoutLMError("every word must be text; put numbers in quotes.") from error
    except UnicodeEncodeError:
        # Broken font maps yield half a surrogate pair, which no tokenizer or file accepts.
        return tuple(word.encode(errors="replace").decode() for word in words)
    return tuple(words)


def _checked_boxes(boxes: ArrayLike, words: Sequence[str]) -> tuple[np.ndarray, int]:
    given = box_array(boxes)
    if len(given) != len(words):
        raise LayoutLMError(f"{len(words)} words but {len(given)} boxes. Give one box a word.")
    near = (given >= -GRID_SLACK) & (given <= GRID + GRID_SLACK)
    if not near.all():
        index = int(np.argmin(near.all(axis=1)))
        corners = ", ".join(f"{value:g}" for value in given[index])
        cause = (
            'is off the 0-1000 grid. If these are pixels, add "page_width" and "page_height".'
            if np.isfinite(given[index]).all()
            else "is not four numbers. Correct it or remove the word."
        )
        raise LayoutLMError(f'word {index + 1} ("{words[index][:40]}"): box [{corners}] {cause}')
    whole = given.astype(np.int32)
    first, second = whole[:, :2], whole[:, 2:]
    repaired = np.hstack([np.minimum(first, second), np.maximum(first, second)]).clip(0, GRID)
    repaired.flags.writeable = False
    return repaired, int((repaired != whole).any(axis=1).sum())
