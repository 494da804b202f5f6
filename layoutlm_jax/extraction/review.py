"""One self-contained HTML page on which people check fields against the pages they came from."""

import base64
import importlib.resources
import io
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import IO, NamedTuple

from layoutlm_jax.document import GRID, Document, Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.files import PathLike, replacing
from layoutlm_jax.readers.pictures import page_picture

PICTURE_WIDTH = 1000
DOUBTFUL_BELOW = 0.8
_VERDICT_HUES = {"right": 140, "wrong": 0, "missed": 35}


class Mark(NamedTuple):
    """A box on a page, and its row in the table beside the page."""

    page: int
    box: Sequence[int]
    hue: int
    label: str
    value: str
    printed: str
    remark: str
    doubtful: bool


class Section(NamedTuple):
    """One document as HTML. Sections are sorted by `rank`."""

    rank: tuple[float, ...]
    doubtful: bool
    html: str


def write_review(extractions: Iterable[Extraction], output: IO[bytes]) -> None:
    """Unreadable files first, then those that fail a check, then the rest by confidence."""
    _write(map(_extraction_section, extractions), "Extracted fields", "to look at", output)


def write_comparison(documents: Iterable[Document], path: PathLike) -> None:
    """Gold against predicted spans, the documents with most mistakes first."""
    with replacing(path) as draft, draft.open("wb") as output:
        sections = map(_comparison_section, documents)
        _write(sections, "Gold against predicted", "with mistakes", output)


def _write(sections: Iterable[Section], title: str, doubtful_are: str, output: IO[bytes]) -> None:
    style = importlib.resources.files(__package__).joinpath("review.css").read_text("utf-8")
    # Sections wait on disk, so that memory does not grow with their pictures.
    with tempfile.TemporaryFile() as spool:
        places, doubtful = [], 0
        for section in sections:
            start = spool.tell()
            places.append((section.rank, start, spool.write(section.html.encode(errors="replace"))))
            doubtful += section.doubtful
        output.write(
            '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            '<meta http-equiv="Content-Security-Policy" '
            "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">"
            f"<title>{title}</title><style>{style}</style><header><h1>{title}</h1>"
            f"<p>{doubtful} of {len(places)} {doubtful_are}, shown first</p></header>\n".encode()
        )
        for _, start, length in sorted(places):
            spool.seek(start)
            output.write(spool.read(length))
        output.write(b"</html>\n")


def _extraction_section(extraction: Extraction) -> Section:
    marks = [
        Mark(
            page=field.page,
            box=field.box,
            hue=zlib.crc32(field.label.encode()) % 360,
            label=field.label,
            value=field.value,
            printed=field.text,
            remark=f"{field.confidence:.0%}",
            doubtful=field.confidence < DOUBTFUL_BELOW,
        )
        for field in extraction.fields
    ]
    outcomes = {True: "passed", False: "failed", None: "skipped"}
    notes = [(outcomes[c.passed], f"{c.name}: {c.detail}") for c in extraction.checks]
    if extraction.error:
        status, notes = "not read", [("failed", extraction.error)]
    elif extraction.failed_checks:
        status = "check failed"
    elif extraction.confidence < DOUBTFUL_BELOW:
        status = "low confidence" if marks else "no fields"
    else:
        status = ""
    name = f"{extraction.file}, page {extraction.page}" if extraction.page else extraction.file
    pages = extraction.document.pages if extraction.document else ()
    drawings = (_drawing(page, marks, _picture(extraction.file, page)) for page in pages)
    rank = (not extraction.error, not extraction.failed_checks, extraction.confidence)
    return Section(rank, bool(status), _section(name, status, marks, notes, drawings))


def _comparison_section(document: Document) -> Section:
    marks = [mark for page in document.pages for mark in _verdicts(page)]
    mistakes = sum(mark.doubtful for mark in marks)
    status = f"{mistakes} wrong or missed" if mistakes else ""
    drawings = (_drawing(page, marks, "") for page in document.pages)
    name = document.page_id(document.pages[0]) if document.pages else document.id
    return Section((-mistakes,), bool(status), _section(name, status, marks, [], drawings))


def _verdicts(page: Page) -> Iterator[Mark]:
    gold, predicted = ({span[:3]: span for span in spans} for spans in (page.gold, page.predicted))
    for key, span in sorted((gold | predicted).items(), key=lambda item: item[1].start):
        verdict = "missed" if key not in predicted else "right" if key in gold else "wrong"
        text, hue = page.text(span), _VERDICT_HUES[verdict]
        box = page.box(span)
        yield Mark(page.number, box, hue, span.label, text, text, verdict, verdict != "right")


def _section(
    name: str,
    status: str,
    marks: Sequence[Mark],
    notes: Sequence[tuple[str, str]],
    drawings: Iterable[str],
) -> str:
    rows = "".join(_row(number, mark) for number, mark in enumerate(marks, 1))
    items = "".join(f'<li class="{outcome}">{escape(text)}</li>' for outcome, text in notes)
    badge = f'<span class="status">{status}</span>' if status else ""
    return (
        f"<section><aside><h2>{escape(name)} {badge}</h2><table>{rows}</table><ul>{items}</ul>"
        f'</aside><div class="pages">{"".join(drawings)}</div></section>\n'
    )


def _row(number: int, mark: Mark) -> str:
    printed = f" <small>{escape(mark.printed)}</small>" if mark.printed != mark.value else ""
    page = f" <small>page {mark.page}</small>" if mark.page > 1 else ""
    return (
        f'<tr class="{"doubtful" * mark.doubtful}" style="--hue:{mark.hue}"><td><b>{number}</b>'
        f"<td><label>{escape(mark.label)}{page}</label>{escape(mark.value)}{printed}"
        f"<td>{mark.remark}</tr>"
    )


def _drawing(page: Page, marks: Sequence[Mark], picture: str) -> str:
    """The page's picture, or its words where it has none, under its marks."""
    aspect = page.height / page.width if page.width > 0 < page.height else 1.0

    def placed(box: Sequence[int]) -> tuple[int, int, int, int]:
        left, top, right, bottom = box
        return left, round(top * aspect), right - left, round((bottom - top) * aspect)

    parts = []
    if picture:
        parts.append(f'<image href="{picture}" width="100%" height="100%"/>')
    else:
        for word, box in zip(page.words, page.boxes.tolist(), strict=True):
            x, y, width, height = placed(box)
            size = max(min(height * 1.15, 2.2 * width / max(len(word), 1)), 4)
            parts.append(
                f'<text x="{x}" y="{y + height / 2:g}" font-size="{size:.0f}" '
                f'textLength="{width}" lengthAdjust="spacingAndGlyphs">{escape(word)}</text>'
            )
    for number, mark in enumerate(marks, 1):
        if mark.page == page.number:
            x, y, width, height = placed(mark.box)
            parts.append(
                f'<g style="--hue:{mark.hue}"><title>{escape(mark.label)}: {mark.remark}</title>'
                f'<rect x="{x - 3}" y="{y - 3}" width="{width + 6}" height="{height + 6}" rx="3"/>'
                f'<text x="{x + width + 5}" y="{y - 1}">{number}</text></g>'
            )
    return f'<svg viewBox="0 0 {GRID} {GRID * aspect:.0f}">{"".join(parts)}</svg>'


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
