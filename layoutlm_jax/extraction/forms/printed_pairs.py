"""Pairs captions with values among a page's words, by their wording, type and places."""

import collections
import itertools
import re
import statistics
from collections.abc import Iterator, Sequence

from layoutlm_jax.extraction.forms import caption_words
from layoutlm_jax.extraction.forms.grid_pairs import grid_pairs
from layoutlm_jax.extraction.forms.segments import Pair, Segment, runs_on, wrapped

LEAST_SCORE = 0.3
_PROSE = 9  # Words on a line.
_REACH = 6  # Printed lines between a value and a caption above it.
_ASIDE = re.compile(r"(?i)(?:note|caution|warning|tip|example|important|hinweis|attention|nb)\W*")


def printed_pairs(segments: Sequence[Segment]) -> list[Pair]:
    """The scores are set by hand, and are near the share of such pairs that is right."""
    return _Pairing(segments).pairs()


class _Pairing:
    def __init__(self, segments: Sequence[Segment]) -> None:
        self._segments = segments
        self._lines: dict[int, list[Segment]] = collections.defaultdict(list)
        fonts = collections.Counter[str]()
        for segment in segments:
            self._lines[segment.line].append(segment)
            fonts[segment.font] += len(segment.text)
        self._form_font = max(fonts, key=fonts.__getitem__, default="")
        self._beside = {
            right: left for line in self._lines.values() for left, right in itertools.pairwise(line)
        }
        self._asking = {segment: _asking(segment) for segment in segments}
        for value, key in self._beside.items():
            if key.asks and not value.asks and value.left - key.right < 4 * key.height:
                self._asking[value] = min(self._asking[value], 0.4)
        self._size = statistics.median(segment.height for segment in segments) if segments else 1
        self._prose = {segment for segment in segments if self._is_prose(segment)}

    def pairs(self) -> list[Pair]:
        found = [*grid_pairs(self._lines, self._asking)]
        in_grids = {segment for pair in found for segment in (*pair.key, *pair.value)}
        others = (segment for segment in self._segments if segment not in in_grids)
        options = [x for value in others for x in self._options(value) if x[2] not in in_grids]
        keys: dict[Segment, str] = {}
        values: dict[Segment, Segment] = {}
        chosen = []
        for score, way, key, value in sorted(options, key=lambda option: -option[0]):
            is_free = value not in values and value not in keys and key not in values
            if score >= LEAST_SCORE and is_free and key not in keys:
                keys[key], values[value] = way, key
                chosen.append((score, way, key, value))
        taken = {*keys, *values, *in_grids}
        for score, way, key, value in chosen:
            free = [x for x in self._near(key, -3, 0) if x not in taken]
            whole = wrapped(key, free, -1)
            taken.update(whole)
            cells = [*self._column(key, value, taken)] if way == "above" else []
            if len(cells) and self._is_table_row(key):
                found += [Pair(whole, [cell], score * 0.9) for cell in (value, *cells)]
                taken.update(cells)
            else:
                found.append(Pair(whole, [*self._whole_value(key, value, taken)], score))
        return sorted(found, key=lambda pair: (pair.value[0].line, pair.value[0].left))

    def _is_prose(self, segment: Segment) -> bool:
        """Whether it is a line of a paragraph."""
        above, below = self._next(segment, -1), self._next(segment, 1)
        pairs = [(x, y) for x, y in ((above, segment), (segment, below)) if x and y]
        return any(len(x.tokens) >= _PROSE and runs_on(x, y) for x, y in pairs)

    def _near(self, segment: Segment, first: int, stop: int) -> list[Segment]:
        lines = range(segment.line + first, segment.line + stop)
        return [other for line in lines for other in self._lines.get(line, ())]

    def _next(self, segment: Segment, step: int) -> Segment | None:
        """The nearest one above or below that shares some of its width."""
        for distance in range(step, step * _REACH, step):
            slack = segment.height / 2
            shared = [
                other
                for other in self._lines.get(segment.line + distance, ())
                if other.left - slack < segment.right and segment.left - slack < other.right
            ]
            if shared:
                return min(shared, key=lambda other: abs(other.left - segment.left))
        return None

    def _options(self, value: Segment) -> Iterator[tuple[float, str, Segment, Segment]]:
        if value.asks or not any(map(str.isalnum, value.text)):
            return
        if key := self._beside.get(value):
            gap = (value.left - key.right) / value.height
            weight = 0.9 if gap < 15 else 0.7
            if gap > 2 and key.font != value.font and self._asking[key] < 0.55:
                weight = 0.45  # Its type may be all that speaks for it.
            yield self._fit(key, value) * weight, "beside", key, value
        for way, step, weight in (("above", -1, 0.62), ("below", 1, 0.5)):
            if not (key := self._next(value, step)) or (way == "below" and key.asks):
                continue
            gap = max(value.top - key.bottom, key.top - value.bottom) / value.height
            shift = min(
                abs(key.left - value.left), abs(key.left + key.right - value.left - value.right) / 2
            )
            near = 1 if gap < 1.3 else 0.7 if gap < 2.5 and way == "above" else 0
            lined_up = 1 if shift < 3 * value.height or key.left < value.left < key.right else 0.75
            if way == "below" and key.height < 0.8 * value.height:  # Small print under a line.
                weight += 0.1
            yield self._fit(key, value) * weight * near * lined_up, way, key, value

    def _fit(self, key: Segment, value: Segment) -> float:
        asking, telling = self._asking[key], _telling(value, self._asking[value])
        filled_in = key.font == self._form_font != value.font
        if filled_in and any(map(str.isalpha, key.text)):
            is_title = value.height > 1.5 * self._size or value in self._prose or _is_heading(value)
            return 0.0 if is_title else max(asking, 0.85) * max(telling, 0.9)
        if _ASIDE.fullmatch(key.text):
            return 0.0
        if not key.asks:
            above = self._next(value, -1)
            continues = above and runs_on(above, value) and telling < 1
            if self._prose & {key, value} or continues or len(key.text) < 2:
                return 0.0
        return asking * (
            max(telling, 0.45) if key.asks and key is self._beside.get(value) else telling
        )

    def _is_table_row(self, key: Segment) -> bool:
        return len(self._lines[key.line]) > 1

    def _column(self, key: Segment, value: Segment, taken: set[Segment]) -> Iterator[Segment]:
        """The further values under a heading."""
        while (below := self._next(value, 1)) and below not in taken:
            if below.top - value.bottom > 2 * value.height or self._asking[below] > 0.55:
                return
            if len(self._lines[below.line]) < 2 or len(below.tokens) >= _PROSE:
                return
            yield (value := below)

    def _whole_value(self, key: Segment, value: Segment, taken: set[Segment]) -> Iterator[Segment]:
        """With what follows closely on its line, and the lines that stand right under it."""
        yield value
        last = value
        for other in self._lines[value.line]:
            follows = self._beside.get(other) is last and other.left - last.right < 3 * last.height
            if follows and other not in taken and self._asking[other] < 0.55:
                taken.add(other)
                yield (last := other)
        while (below := self._next(value, 1)) and below not in taken:
            close = below.top - value.bottom < 0.8 * value.height
            aligned = abs(below.left - value.left) < value.height
            left = self._beside.get(below)
            has_own = left is not None and left.right > key.left
            if not (close and aligned) or has_own or self._asking[below] > 0.55:
                return
            if below.font != value.font:
                return
            taken.add(below)
            yield (value := below)


def _is_heading(segment: Segment) -> bool:
    return bool(re.match(r"(?i)part |section |teil |abschnitt ", segment.text))


def _asking(segment: Segment) -> float:
    """How much it looks like a caption."""
    text, count = (
        re.sub(r"^\(?\w{1,2}[.)] |^\d\d? (?=[A-Z])", "", segment.text),
        len(segment.tokens),
    )
    if not any(map(str.isalpha, text)):
        return 0.0
    if segment.asks:
        return 0.95 if count < _PROSE else 0.7
    if re.search(r"\d\d|@", re.sub(r"\(.*?\)", "", text)):
        return 0.15
    if (known := caption_words.share(text)) >= 0.3:
        return 0.85 if known >= 0.5 else 0.7
    return 0.5 if count < 6 else 0.4 if count < _PROSE else 0.2


def _telling(segment: Segment, asking: float) -> float:
    """How much it looks like something that was filled in."""
    if segment.text.startswith("(") and not re.search(r"\d", segment.text):
        return 0.1
    if len(segment.tokens) >= _PROSE:
        return 0.35
    if asking > 0.55:
        return 0.15
    return 1.0 if asking <= 0.15 else 0.72
