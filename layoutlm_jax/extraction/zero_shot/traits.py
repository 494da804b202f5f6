"""What a candidate is like, whichever field is asked for: its place, its form and its company."""

import collections
import functools
import math
import re

from layoutlm_jax.extraction.zero_shot.candidates import TEXTS, Candidate, Candidates, Shape
from layoutlm_jax.extraction.zero_shot.glossary import folded, terms
from layoutlm_jax.extraction.zero_shot.layout import Phrase
from layoutlm_jax.extraction.zero_shot.number_traits import of_amounts, of_dates, of_identifiers
from layoutlm_jax.extraction.zero_shot.particulars import particulars
from layoutlm_jax.extraction.zero_shot.text_traits import of_text

Features = dict[str, float]

_DOCUMENTS = {"invoice", "correction", "receipt", "order", "contract", "quote", "statement"}


class Traits:
    """Of the candidates of one document."""

    def __init__(self, candidates: Candidates) -> None:
        self.candidates = candidates
        self._pages = {page[0].page: index for index, page in enumerate(candidates.pages)}
        self._found: dict[Shape, list[Features]] = {}
        self._whole: dict[Shape, list[Features]] = {}

    def of(self, shape: Shape) -> list[Features]:
        """In the order of the candidates."""
        if shape not in self._found:
            found = self.candidates.of(shape)
            places = collections.Counter(each.key for each in found)
            copies = collections.Counter(map(_setting, found))
            bare = {x.runs[0].phrase for x in found if not x.runs[0].start and shape not in TEXTS}
            own = {"date": of_dates, "amount": of_amounts, "identifier": of_identifiers}
            particular = (
                own[shape](found) if shape in own else (of_text(x, self._domains) for x in found)
            )
            self._found[shape] = [
                {
                    name: float(value)
                    for name, value in (
                        self._of_any(each, places[each.key], copies[_setting(each)])
                        | traits
                        | {"in column": _is_in_column(each, bare)}
                    ).items()
                    if value
                }
                for each, traits in zip(found, particular, strict=True)
            ]
        return self._found[shape]

    def with_particulars(self, shape: Shape) -> list[Features]:
        if shape not in self._whole:
            names = particulars(self.candidates.of(shape), shape, self.title)
            self._whole[shape] = [
                traits | dict.fromkeys(own, 1.0)
                for traits, own in zip(self.of(shape), names, strict=True)
            ]
        return self._whole[shape]

    @functools.cached_property
    def title(self) -> str:
        """The kind of document that the largest such word near the top names, if any."""
        top = [each for page in self.candidates.pages[:1] for each in page if each.y < 0.4]
        for phrase in sorted(top, key=lambda phrase: -round(phrase.height * 4)):
            words = terms(phrase.text)
            if len(words) <= 3 and (named := [word for word in words if word in _DOCUMENTS]):
                return named[0]
        return ""

    @functools.cached_property
    def _domains(self) -> set[str]:
        text = folded(" ".join(phrase.text for phrase in self.candidates.phrases))
        return {x.replace("-", "") for x in re.findall(r"(?:@|www\.)([a-z\d-]{4,40})\.", text)}

    def _of_any(self, candidate: Candidate, places: int, copies: int) -> Features:
        first, last, captions = candidate.runs[0], candidate.runs[-1], candidate.captions
        phrase = first.phrase
        page = self._pages[phrase.page]
        return {
            "any": 1,
            "copies": math.log(copies),
            "places": math.log(places),
            "repeated": places > 1,
            "later page": page > 0,
            "last page": page == len(self._pages) - 1,
            "depth": 1 if page else phrase.y,
            "top row": 0 if page else 1 / (1 + phrase.row / 2),
            "x": phrase.x,
            "size": min(max(phrase.height - 1, -0.5), 1),
            "bold": phrase.is_bold(first.start),
            "opens phrase": not first.start,
            "ends phrase": not last.rest,
            "ends row": not last.phrase.right,
            "in prose": len(phrase.words) > 9,
            "no caption": not captions.left and captions.above_trust < 0.5,
            "skipped": min(captions.skipped, 3),
            "in table": sum(1 for _ in phrase.walk("left", 4))
            + sum(1 for _ in phrase.walk("right", 4))
            > 4,
        }


def _setting(candidate: Candidate) -> object:
    """Equal for a value's copies in a column or in a running header, which are no new evidence."""
    captions = candidate.captions
    return candidate.key, captions.heading if captions.skipped else captions.left


def _is_in_column(candidate: Candidate, of_its_shape: set[Phrase]) -> bool:
    """Whether it is one of a table's many, with nothing but the column's heading for a caption."""
    phrase, captions = candidate.runs[0].phrase, candidate.captions
    if phrase not in of_its_shape or (captions.left and not captions.skipped):
        return False
    # The last of a column of amounts may be their total.
    sides = ("below", "above") if isinstance(candidate.key, str) else ("below",)
    near = (x for side in sides for x in phrase.walk(side, 2) if abs(x.y0 - phrase.y0) < 7)
    return sum(other in of_its_shape for other in near) >= 2
