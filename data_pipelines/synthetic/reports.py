"""Made-up reports with a known outline, for the quickstart, tests and benchmarks.

They show that the code runs and how fast. A score on them says nothing about real reports.
"""

import dataclasses
import itertools
import random
from collections.abc import Sequence

from layoutlm_jax.data_pipelines.synthetic import fonts
from layoutlm_jax.data_pipelines.synthetic.pdf import write_pdf
from layoutlm_jax.document import Document, Page, Style
from layoutlm_jax.files import PathLike
from layoutlm_jax.titles.blocks import Block, Entry
from layoutlm_jax.titles.segmentation import page_blocks

WIDTH, HEIGHT, MARGIN = 595, 842, 72
BODY = Style("Times-Roman", 10, bold=False, italic=False)
BOLD = Style("Times-Bold", 10, bold=True, italic=False)
HEADINGS = [Style("Helvetica-Bold", size, bold=True, italic=False) for size in (16, 13, 11)]
_QUALITIES = "annual credit currency deferred liquid market net operating regional total".split()
_THINGS = "assets capital charges dividends fees income policy reserves risk shares".split()
_VERBS = "affect cover exceed follow include offset reduce reflect support".split()


class Typesetter:
    """Sets text down a column, and starts a page when the column is full."""

    def __init__(self, header: str = "") -> None:
        self.header = header
        self.left, self.right = MARGIN, WIDTH - MARGIN
        self.outline: list[Entry] = []
        self.pages: list[list[tuple[str, list[float], Style]]] = []
        self.new_page()

    def new_page(self) -> None:
        self.pages.append([])
        self.top: float = MARGIN
        if self.header:
            self.put(self.header, BOLD, MARGIN, 36)
            self.put(f"Page {len(self.pages)}", BOLD, WIDTH / 2, HEIGHT - 48)

    def put(self, text: str, style: Style, left: float, top: float) -> None:
        for word in text.split():
            right = left + fonts.text_width(word, style.font) * style.size
            self.pages[-1].append((word, [left, top, right, top + style.size], style))
            left = right + 0.3 * style.size

    def paragraph(self, text: str, style: Style = BODY) -> None:
        lines = [""]
        for word in text.split():
            width = fonts.text_width(f"{lines[-1]} {word}", style.font) * style.size
            if width > 0.98 * (self.right - self.left):
                lines.append("")
            lines[-1] += f" {word}"
        for line in lines:
            self.row([line], style, pitch=1.2)
        self.top += 7

    def heading(self, text: str, level: int, style: Style | None = None) -> None:
        self.make_room(80)
        self.top += 6
        self.outline.append(Entry(text, level, len(self.pages), self.top))
        self.paragraph(text, style or HEADINGS[level - 1])

    def row(self, cells: Sequence[str], style: Style = BODY, pitch: float = 1.4) -> None:
        self.make_room(style.size)
        for column, cell in enumerate(cells):
            left = self.right - 70 * (len(cells) - column) if column else self.left
            self.put(cell, style, left, self.top)
        self.top += pitch * style.size

    def document(self) -> Document:
        pages = [
            Page.from_pixels(
                [word for word, _, _ in words],
                [box for _, box, _ in words],
                WIDTH,
                HEIGHT,
                styles=[style for _, _, style in words],
                number=number,
            )
            for number, words in enumerate(self.pages, 1)
        ]
        return Document("report", pages)

    def make_room(self, height: float) -> None:
        if self.top + height > HEIGHT - MARGIN:
            self.new_page()


def phrase(rng: random.Random) -> str:
    return f"{rng.choice(_QUALITIES)} {rng.choice(_THINGS)}"


def sentence(rng: random.Random) -> str:
    return f"The {phrase(rng)} {rng.choice(_VERBS)} the {phrase(rng)} by {rng.randint(2, 90)}%."


def report(pages: int, seed: int = 0) -> Typesetter:
    """Numbered headings of three levels, among paragraphs, tables and running headers."""
    rng, typesetter = random.Random(seed), Typesetter("Example Fund: annual report")
    counters: list[int] = []

    while len(typesetter.pages) < pages or typesetter.top < HEIGHT / 3:
        level = min(len(counters) + 1, rng.choice((1, 2, 2, 3, 3)))
        counters = [*counters, 0][:level]
        counters[-1] = counters[-1] % 99 + 1
        typesetter.heading(f"{'.'.join(map(str, counters))} {phrase(rng).capitalize()}", level)
        for _ in range(rng.randint(1, 3)):
            typesetter.paragraph(" ".join(sentence(rng) for _ in range(rng.randint(2, 7))))
        if rng.random() < 0.2:
            typesetter.row(["In thousands", "This year", "Last year"], BOLD)
            for name, style in ((phrase(rng), BODY), (phrase(rng), BODY), ("total", BOLD)):
                amounts = (f"{rng.randint(1000, 99999):,}" for _ in range(2))
                typesetter.row([name.capitalize(), *amounts], style)
            typesetter.top += 7
    return typesetter


def write_report(path: PathLike, pages: int = 3, seed: int = 0) -> list[Entry]:
    """Writes a report as a PDF without bookmarks, and returns its true outline."""
    typesetter = report(pages, seed)
    write_pdf(typesetter.document(), path)
    return typesetter.outline


def blocks(count: int, seed: int = 0, wrong_labels: float = 0.0) -> list[Block]:
    """Labelled blocks of 40-page reports. The share `wrong_labels` of them is flipped."""
    rng = random.Random(seed)
    found: list[Block] = []
    for number in itertools.count():
        if len(found) >= count:
            break
        typesetter = report(40, rng.getrandbits(32))
        titles = {entry.title for entry in typesetter.outline}
        for block in (block for page in typesetter.document().pages for block in page_blocks(page)):
            is_title = (block.text in titles) != (rng.random() < wrong_labels)
            name = f"report-{number}"
            found.append(
                dataclasses.replace(
                    block, id=f"{name}__{len(found)}", document=name, is_title=is_title
                )
            )
    return found[:count]
