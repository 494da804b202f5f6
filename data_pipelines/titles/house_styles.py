"""Made-up reports in many house styles, with their true titles. They are data to learn from."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from layoutlm_jax.data_pipelines.synthetic import reports
from layoutlm_jax.document import Style
from layoutlm_jax.titles import reading
from layoutlm_jax.titles.blocks import Block, Entry, Look
from layoutlm_jax.titles.segmentation import page_blocks

_FACES = ("Roman", "Bold", "Italic", "BoldItalic")
_ROMAN = "I II III IV V VI VII VIII IX X XI XII".split()
_SCHEMES = (
    ("", "", "", ""),
    ("", "", "", ""),
    ("{0}", "{0}.{1}", "{0}.{1}.{2}", ""),
    ("{0}.", "{0}.{1}", "", ""),
    ("{roman}.", "{letter}.", "{2}.", "({3})"),
    ("Part {roman}", "Item {1}.", "", ""),
    ("", "Note {1}.", "", ""),
)


class _Level(NamedTuple):
    style: Style
    look: Look
    capitals: bool
    number: str


def _style(size: float, bold: bool = False, italic: bool = False) -> Style:
    return Style(f"Times-{_FACES[bold + 2 * italic]}", size, bold, italic)


def _levels(rng: random.Random, body: float) -> list[_Level]:
    """From the top. Each level is weaker than the one above it in at least one way."""
    colour = rng.choice((0, 0, 0x1F4E9E, 0xB02020))
    weakest = [
        (_style(body, bold=True), Look(colour), True),
        (_style(body, bold=True), Look(colour), False),
        (_style(body, bold=True, italic=True), Look(), False),
        (_style(body), Look(underlined=True), False),
        (_style(body, italic=True), Look(), False),
    ]
    larger = [
        (
            _style(body + extra, bold=rng.random() < 0.7),
            Look(colour, ruled=rng.random() < 0.2, shade=rng.choice((255, 255, 200))),
            rng.random() < 0.3,
        )
        for extra in (12, 6, 2)
    ]
    options = larger + weakest
    chosen = sorted(rng.sample(range(len(options)), rng.randint(2, 4)))
    return [_Level(*options[i], n) for i, n in zip(chosen, rng.choice(_SCHEMES), strict=False)]


class _Writer(reports.Typesetter):
    def __init__(self, rng: random.Random) -> None:
        self.rng, self.look = rng, Look()
        self.looks: list[Look] = []
        self.body = _style(rng.choice((9, 10, 11)))
        super().__init__(rng.choice(("", "Example Fund: annual report")))

    def put(self, text: str, style: Style, left: float, top: float) -> None:
        super().put(text, style, left, top)
        self.looks += [self.look] * len(text.split())

    def name(self) -> str:
        phrases = (reports.phrase(self.rng) for _ in range(self.rng.choice((1, 1, 2, 3))))
        return " and ".join(phrases).capitalize()

    def title(self, level: _Level, counters: Sequence[int]) -> None:
        roman, letter = _ROMAN[(counters[0] - 1) % 12], chr(65 + (counters[-1] - 1) % 26)
        text = f"{level.number.format(*counters, roman=roman, letter=letter)} {self.name()}".strip()
        self.make_room(90)
        self.look = level.look
        self.heading(text.upper() if level.capitals else text, len(counters), level.style)
        self.look = Look()

    def text(self) -> None:
        """A paragraph, and at times something that is easily taken for a title."""
        rng, body = self.rng, self.body
        bold, italic = _style(body.size, bold=True), _style(body.size, italic=True)
        self.paragraph(" ".join(reports.sentence(rng) for _ in range(rng.randint(2, 9))), body)
        kind = rng.randrange(16)
        if kind < 3:
            if kind == 0:
                self.paragraph(f"Table {rng.randint(1, 9)}: {self.name()}", bold)
            self.row(["In thousands", "This year", "Last year"], bold)
            for _ in range(rng.randint(1, 3)):
                self.row([self.name()[:40]], rng.choice((body, bold)))
                for style in (body, body, bold):
                    amounts = (f"{rng.randint(1000, 99999):,}" for _ in range(2))
                    self.row([reports.phrase(rng).capitalize(), *amounts], style)
            self.top += 7
        elif kind == 3:
            marker = rng.choice(("-", "{}.", "({})"))
            for number in range(1, 4):
                self.paragraph(f"{marker.format(number)} {reports.phrase(rng)};", body)
        elif kind == 4:
            self.paragraph(reports.sentence(rng), rng.choice((body, italic)))
        elif kind == 5:
            self.paragraph(f"(1) {self.name()}", _style(body.size - 2))


def report(pages: int, seed: int) -> tuple[list[Block], list[Entry]]:
    """The blocks as `toc` would read them, and the true outline."""
    rng = random.Random(seed)
    writer = _Writer(rng)
    levels = _levels(rng, writer.body.size)
    counters: list[int] = []
    depth = 1
    while len(writer.pages) < pages:
        counters = [*counters, 0][:depth]
        counters[-1] += 1
        writer.title(levels[depth - 1], counters)
        deeper = depth < len(levels) and rng.random() < 0.9 - 0.15 * depth
        for _ in range(rng.randint(not deeper, 2)):
            writer.text()
        depth = depth + 1 if deeper else max(depth - rng.choice((0, 0, 0, 0, 1, 1, 2)), 1)
    writer.text()
    looks = iter(writer.looks)
    blocks = [
        block
        for page in writer.document().pages
        for block in page_blocks(page, [next(looks) for _ in page.words])
    ]
    return reading.understood(blocks), writer.outline
