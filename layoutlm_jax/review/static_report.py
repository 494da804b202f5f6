"""One self-contained HTML page on which people check fields against the pages they came from."""

import base64
import collections
import functools
import io
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import jinja2

from layoutlm_jax.document import GRID, Document, Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.result import Extraction, Field
from layoutlm_jax.files import PathLike, replacing
from layoutlm_jax.readers.pictures import page_picture

PICTURE_WIDTH = 1000
DOUBTFUL_BELOW = 0.8
_VERDICT_HUES = {"right": 140, "wrong": 0, "missed": 35}


class Mark(NamedTuple):
    """A value beside the pages, and its places on them: each a page's number and a box."""

    places: Sequence[tuple[int, Sequence[int]]]
    hue: int
    label: str
    value: str
    printed: str
    remark: str
    doubtful: bool


class Table(NamedTuple):
    """Line items or links. A row is its tag on the page, whether a check failed, and its cells."""

    headings: Sequence[str]
    rows: Sequence[tuple[str, bool, Sequence[Sequence[Mark]]]]


class Drawing(NamedTuple):
    """A page at the width of the grid. `picture` is a data address, or empty."""

    page: Page
    picture: str
    boxes: Sequence[tuple[Mark, Sequence[int], str]]  # Each with the tag that stands beside it.

    @property
    def aspect(self) -> float:
        return self.page.height / self.page.width if self.page.width > 0 < self.page.height else 1.0

    @property
    def size(self) -> tuple[int, int]:
        return GRID, round(GRID * self.aspect)

    def placed(self, box: Sequence[int]) -> tuple[int, int, int, int]:
        """Left, top, width and height."""
        left, top, right, bottom = box
        return left, round(top * self.aspect), right - left, round((bottom - top) * self.aspect)

    def words(self) -> Iterator[tuple[str, Sequence[int], int]]:
        """Each with its place, and a font size that fits it."""
        for word, box in zip(self.page.words, self.page.boxes.tolist(), strict=True):
            *_, width, height = place = self.placed(box)
            yield word, place, round(max(min(height * 1.15, 2.2 * width / max(len(word), 1)), 4))


class Section(NamedTuple):
    """One document as it is written. A review page sorts its sections by `rank`."""

    rank: Sequence[float]
    doubtful: bool
    text: str


def write_review(sections: Iterable[Section], output: IO[bytes]) -> None:
    """Unreadable files first, then those with a failed check or a warning, then by confidence."""
    _write(sections, "Extracted fields", "to look at", output)


def write_comparison(documents: Iterable[Document], path: PathLike) -> None:
    """Gold against predicted spans, the documents with most mistakes first."""
    with replacing(path) as draft, draft.open("wb") as output:
        sections = map(_comparison_section, documents)
        _write(sections, "Gold against predicted", "with mistakes", output)


def _write(sections: Iterable[Section], title: str, doubtful_are: str, output: IO[bytes]) -> None:
    # Sections wait on disk, so that memory does not grow with their pictures.
    with tempfile.TemporaryFile() as spool:
        places, doubtful = [], 0
        for section in sections:
            start = spool.tell()
            places.append((section.rank, start, spool.write(section.text.encode(errors="replace"))))
            doubtful += section.doubtful
        output.write(_macros().head(title, doubtful, len(places), doubtful_are).encode())
        for _, start, length in sorted(places):
            spool.seek(start)
            output.write(spool.read(length))
        output.write(b"</html>\n")


def extraction_section(extraction: Extraction) -> Section:
    linked = [link.value for link in extraction.links or ()]
    marks = [_mark(field) for field in extraction.fields if field not in linked]
    tables = [table for table in (_line_items(extraction), _links(extraction)) if table.rows]
    confidence = lowest_confidence(extraction)
    outcomes = {True: "passed", False: "failed", None: "skipped"}
    notes = [("warning", text) for text in extraction.warnings]
    notes += [(outcomes[c.passed], f"{c.name}: {c.detail}") for c in extraction.checks]
    if extraction.error:
        status, notes = "not read", [("failed", extraction.error)]
    elif extraction.failed_checks:
        status = "check failed"
    elif extraction.warnings:
        status = "warning"
    elif confidence < DOUBTFUL_BELOW:
        status = "low confidence" if marks or tables else "no fields"
    else:
        status = ""
    name = f"{extraction.file}, page {extraction.page}" if extraction.page else extraction.file
    pages = extraction.document.pages if extraction.document else ()
    boxes = _boxes(marks, tables)
    drawings = (
        Drawing(page, _picture(extraction.file, page), boxes[page.number]) for page in pages
    )
    troubles = (extraction.error, extraction.failed_checks, extraction.warnings)
    rank = (*(not trouble for trouble in troubles), confidence)
    text = _macros().section(name, status, marks, notes, drawings, tables)
    return Section(rank, bool(status), text)


def lowest_confidence(extraction: Extraction) -> float:
    """Of its fields, rows and links. With none of them it is 0."""
    own = [extraction.confidence] if extraction.fields or extraction.rows else []
    return min([*own, *(link.confidence for link in extraction.links or ())], default=0.0)


def _mark(field: Field) -> Mark:
    return Mark(
        places=[(part.page, part.box) for part in field.parts] or [(field.page, field.box)],
        hue=zlib.crc32(field.label.encode()) % 360,
        label=field.label,
        value=field.value,
        printed=field.text,
        remark=f"{field.confidence:.0%}",
        doubtful=field.confidence < DOUBTFUL_BELOW,
    )


def _line_items(extraction: Extraction) -> Table:
    # The fullest rows say best in which order the columns stand.
    fullest = sorted(extraction.rows, key=lambda row: -len(row.fields))
    labels = list(dict.fromkeys(field.label for row in fullest for field in row.fields))
    failed = {check.row for check in extraction.failed_checks}
    rows = [
        (f"r{number}", number in failed, [_column(row.fields, label) for label in labels])
        for number, row in enumerate(extraction.rows, 1)
    ]
    return Table(labels, rows)


def _column(fields: Sequence[Field], label: str) -> list[Mark]:
    return [_mark(field) for field in fields if field.label == label]


def _links(extraction: Extraction) -> Table:
    rows = [
        (f"k{number}", False, [[_mark(link.key)], [_mark(link.value)]])
        for number, link in enumerate(extraction.links or (), 1)
    ]
    return Table(("key", "value"), rows)


def _boxes(marks: Sequence[Mark], tables: Sequence[Table]) -> dict[int, list]:
    """By page. A field is tagged with its number, and a row once, at its end."""
    groups = [(str(number), [mark]) for number, mark in enumerate(marks, 1)]
    rows = (row for table in tables for row in table.rows)
    groups += [(tag, [mark for cell in cells for mark in cell]) for tag, _, cells in rows]
    by_page = collections.defaultdict(list)
    for tag, own in groups:
        for mark in own:
            for index, (page, box) in enumerate(mark.places):
                by_page[page].append((mark, box, tag if mark is own[-1] and not index else ""))
    return by_page


def _comparison_section(document: Document) -> Section:
    marks = [mark for page in document.pages for mark in _verdicts(page)]
    mistakes = sum(mark.doubtful for mark in marks)
    status = f"{mistakes} wrong or missed" if mistakes else ""
    boxes = _boxes(marks, ())
    drawings = (Drawing(page, "", boxes[page.number]) for page in document.pages)
    name = document.page_id(document.pages[0]) if document.pages else document.id
    return Section((-mistakes,), bool(status), _macros().section(name, status, marks, [], drawings))


def _verdicts(page: Page) -> Iterator[Mark]:
    gold, predicted = ({span[:3]: span for span in spans} for spans in (page.gold, page.predicted))
    # As in the scores, one run of an entity that the word order splits is not that entity.
    whole = {runs[0][:3] for runs in page.gold_entities() if len(runs) == 1}
    for key, span in sorted((gold | predicted).items(), key=lambda item: item[1].start):
        verdict = "missed" if key not in predicted else "right" if key in whole else "wrong"
        text, hue = page.text(span), _VERDICT_HUES[verdict]
        places = [(page.number, page.box(span))]
        yield Mark(places, hue, span.label, text, text, verdict, verdict != "right")


@functools.cache
def _macros() -> Any:
    loader = jinja2.PackageLoader("layoutlm_jax.review", "")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    return environment.get_template("report.html").module


def _picture(file: str, page: Page) -> str:
    """A data address, or nothing if the file has no picture or can no longer be read."""
    try:
        picture = page_picture(file, page.number, PICTURE_WIDTH)
    except LayoutLMError:
        return ""
    if picture is None:
        return ""
    content = io.BytesIO()
    picture.convert("RGB").save(content, "WEBP", quality=50, method=1)
    return f"data:image/webp;base64,{base64.b64encode(content.getvalue()).decode()}"
