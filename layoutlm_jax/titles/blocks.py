"""A block of text: what every title model classifies, whether it came from a PDF or a table."""

import dataclasses
import re
from typing import Any, NamedTuple

from layoutlm_jax.titles import numbering

# Figures with their signs, or a cell's lone sign. A year heads a column, and is no amount.
_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)\W*\d[\d\W]*[a-zA-Z]{0,2}\)?|[$€£%—–-]")
LEADER = re.compile(r"(?:[.…_·] ?){4}")
WHITE = 255
_WEIGHTS = [
    (re.compile(name, re.IGNORECASE), weight)
    for name, weight in (
        ("semi-?bold|demi", 0.75),
        ("black|heavy|xtra-?bold", 1.3),
        ("medium|-md", 0.5),
    )
]
_NOT_LETTERS = re.compile(r"[\W_]+")


class Entry(NamedTuple):
    """A line of an outline. Levels and pages count from 1; `top` is in points down the page."""

    title: str
    level: int
    page: int
    top: float = 0.0


class Look(NamedTuple):
    """What a font leaves out. The defaults are for black on white, with nothing around it."""

    colour: int = 0  # As 0xRRGGBB. All that is nearly black is 0.
    underlined: bool = False
    ruled: bool = False  # A rule that is longer than the text lies under it.
    shade: int = WHITE  # The grey behind it.
    tag: int = 0  # The level that a tagged PDF gives it as a heading.
    element: int = 0  # Tells that heading from the page's others.
    link: int = 0  # The page that it leads to.


class Listing(NamedTuple):
    """Where a printed table of contents names a title."""

    table: int  # The page on which that table starts.
    level: int


class PrintedLine(NamedTuple):
    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


class Context(NamedTuple):
    """How a block stands in its document. The defaults are for a block without one."""

    size_ratio: float = 1.0  # To the body text around it.
    bolder: bool = False  # Than the body text.
    more_slanted: bool = False
    other_font: bool = False
    style_share: float = 0.0  # Of the document's characters, those that are set like this block.
    gap_above: float = 0.0  # In lines of body text.
    gap_below: float = 0.0
    indent: float = 0.0  # As a share of the column's width, like `fill`.
    fill: float = 0.0
    centred: bool = False
    repeats: int = 0  # Other pages that have the same text.
    running: bool = False  # A running header or footer, or a page number.
    in_contents: bool = False  # An entry of the printed table of contents.
    in_table: bool = False
    to_prose: int = 0  # Blocks between this one and the next paragraph.
    other_colour: bool = False
    shaded: bool = False  # On another ground than the body text.
    opens_page: bool = False
    over_prose: bool = False  # A paragraph starts right under it.
    beside: bool = False  # Other blocks share its row.
    run_in: bool = False  # It opens a paragraph, which goes on in the same line.


@dataclasses.dataclass(frozen=True, eq=False)
class Block:
    """Lengths are in points from the top left. What the source does not tell is 0 or empty."""

    text: str
    begins_with_numbering: bool
    all_caps: bool
    begins_with_cap: bool
    bold: bool = False
    italic: bool = False
    underlined: bool = False
    left: float = 0.0
    top: float = 0.0
    right: float = 0.0
    bottom: float = 0.0
    font: str = ""
    size: float = 0.0
    lines: int = 0
    page: int = 0
    document: str = ""
    id: str = ""
    look: Look = dataclasses.field(default_factory=Look)
    lead: "Block | None" = None  # Its first words, if they are set like a run-in heading.
    listing: Listing | None = None
    context: Context | None = None
    is_title: bool | None = None
    # Looks like a title, in a document whose bookmarks are too few to say that it is none.
    in_doubt: bool = False
    printed: tuple[PrintedLine, ...] = ()

    @classmethod
    def of(cls, text: str, **fields: Any) -> "Block":
        """A block whose FinTOC columns follow from its text, unless they are given."""
        computed: dict[str, Any] = {
            "begins_with_numbering": numbering.parse(text) is not None,
            "all_caps": text.isupper(),
            "begins_with_cap": text[:1].isupper(),
        }
        return cls(text, **(computed | fields))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def style(self) -> tuple[str, float, bool, bool]:
        return self.font, round(self.size * 2) / 2, self.bold, self.italic

    @property
    def placed(self) -> Context:
        return self.context or Context()

    @property
    def weight(self) -> float:
        """0 is regular and 1 is bold. A font's name may tell of the steps between and beyond."""
        named = (weight for name, weight in _WEIGHTS if name.search(self.font))
        return next(named, float(self.bold))

    @property
    def face(self) -> tuple:
        """All that titles of one rank have in common."""
        return *self.style, self.underlined, self.look.colour

    @property
    def is_amount(self) -> bool:
        return bool(_AMOUNT.fullmatch(self.text))

    @property
    def is_prose(self) -> bool:
        """Whether it reads like a paragraph, and not like a label or a cell."""
        words = self.text.count(" ") + 1
        sentence = words >= 7 and self.text.endswith((".", ":"))
        return sentence or words >= max(14, 4 * self.lines)


def colours_differ(first: int, second: int) -> bool:
    """Whether a reader tells them apart."""
    return any(abs(a - b) > 40 for a, b in zip(first.to_bytes(3), second.to_bytes(3), strict=True))


def letters(text: str) -> str:
    """The text without case, spaces and punctuation, in which two spellings of a title differ."""
    return _NOT_LETTERS.sub("", text.casefold())
