"""The places and fonts that `pdftohtml -xml` gives, joined to the rows of a FinTOC table."""

import bisect
import dataclasses
import itertools
import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath

from defusedxml import DefusedXmlException, ElementTree
from etils import epath

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers import limits
from layoutlm_jax.titles.blocks import Block, letters

log = logging.getLogger(__name__)

ZOOM = 1.5  # pdftohtml's default.
# Poppler copies control codes from the PDF, and XML forbids them.
_CONTROL_CODES = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def read(path: epath.Path) -> list[Block]:
    """Each piece of text, which is at most a line, in the file's order."""
    with limits.naming(path):
        try:
            root = ElementTree.fromstring(_CONTROL_CODES.sub(b"", limits.read_bytes(path)))
            fonts = {font.get("id"): font.attrib for font in root.iter("fontspec")}
            pieces = []
            for page in root.iter("page"):
                for piece in page.iter("text"):
                    left, top, width, height = (
                        float(piece.attrib[name]) / ZOOM
                        for name in ("left", "top", "width", "height")
                    )
                    font = fonts[piece.attrib["font"]]
                    pieces.append(
                        Block.of(
                            "".join(piece.itertext()),
                            left=left,
                            top=top,
                            right=left + width,
                            bottom=top + height,
                            font=font["family"],
                            size=float(font["size"]) / ZOOM,
                            page=int(page.attrib["number"]),
                        )
                    )
        except (ElementTree.ParseError, DefusedXmlException, KeyError, ValueError) as error:
            raise LayoutLMError(
                f"this is not Poppler's XML ({error}). Make it with `pdftohtml -xml`."
            ) from error
    return pieces


def place(blocks: Sequence[Block], folder: epath.Path, name: str) -> list[Block]:
    """The blocks with the place and font of their text in `name`, in or just below `folder`."""
    name = PureWindowsPath(name).name
    homes = (folder, *sorted(path for path in folder.iterdir() if path.is_dir()))
    path = next((home / name for home in homes if (home / name).exists()), None)
    if path is None:
        log.warning("%s is not in %s, so its blocks have no places or fonts.", name, folder)
        return list(blocks)
    finder = _Finder(read(path))
    placed = [_placed(block, finder.take(block)) for block in blocks]
    if lost := [block for block in placed if not block.lines and letters(block.text)]:
        log.warning(
            "%s lacks the text of %d of %d blocks, such as %s.",
            path,
            len(lost),
            len(blocks),
            lost[0].id,
        )
    return placed


class _Finder:
    """Searches the document's letters, because a table joins and spaces lines in its own way."""

    def __init__(self, pieces: Sequence[Block]) -> None:
        self._pieces = [piece for piece in pieces if _key(piece)]
        keys = [_key(piece) for piece in self._pieces]
        self._text = "".join(keys)
        self._starts = [0, *itertools.accumulate(map(len, keys))]
        self._edges = set(self._starts)
        self._pages = [piece.page for piece in self._pieces]
        self._taken: set[int] = set()
        self._last = 0

    def take(self, block: Block) -> list[Block]:
        """The first free occurrence of whole pieces, or else of any, on the block's page."""
        key = _key(block)
        if not key:
            return []
        if block.page:
            on_page = (
                bisect.bisect_left(self._pages, block.page),
                bisect.bisect_right(self._pages, block.page),
            )
            stretches = [(self._starts[on_page[0]], self._starts[on_page[1]])]
        else:
            stretches = [(self._last, len(self._text)), (0, len(self._text))]
        for whole, (start, end) in itertools.product((True, False), stretches):
            for at in self._occurrences(key, start, end):
                if at not in self._taken and (not whole or {at, at + len(key)} <= self._edges):
                    self._taken.add(at)
                    self._last = at + len(key)
                    first = bisect.bisect_right(self._starts, at) - 1
                    return self._pieces[first : bisect.bisect_left(self._starts, self._last)]
        return []

    def _occurrences(self, key: str, start: int, end: int) -> Iterator[int]:
        while (start := self._text.find(key, start, end + len(key) - 1)) >= 0:
            yield start
            start += 1


def _key(block: Block) -> str:
    return letters(unicodedata.normalize("NFKC", block.text))


def _placed(block: Block, pieces: Sequence[Block]) -> Block:
    if not pieces:
        return block
    pieces = [piece for piece in pieces if piece.page == pieces[0].page]
    longest = max(pieces, key=lambda piece: len(piece.text))
    return dataclasses.replace(
        block,
        left=min(piece.left for piece in pieces),
        top=min(piece.top for piece in pieces),
        right=max(piece.right for piece in pieces),
        bottom=max(piece.bottom for piece in pieces),
        font=longest.font,
        size=longest.size,
        page=longest.page,
        lines=1 + sum(b.top - a.top > a.height / 2 for a, b in itertools.pairwise(pieces)),
    )
