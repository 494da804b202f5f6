"""Features that only examples can give a weight: the very words around a value, and its spot."""

import collections
import functools
import re
from collections.abc import Iterator, Mapping, Sequence

from layoutlm_jax.extraction.zero_shot.candidates import TEXTS, Candidate, Shape
from layoutlm_jax.extraction.zero_shot.glossary import Terms, folded, terms
from layoutlm_jax.extraction.zero_shot.layout import Phrase
from layoutlm_jax.extraction.zero_shot.text_runs import next_line
from layoutlm_jax.parsing.normalization import letters_and_digits


def particulars(candidates: Sequence[Candidate], shape: Shape, title: str) -> Iterator[list[str]]:
    """The names of each candidate's features. All have the value 1."""
    elsewhere: dict[object, dict[str, None]] = collections.defaultdict(dict)
    for each in candidates if shape in ("date", "amount", "identifier") else ():
        if caption := each.captions.left or each.captions.above:
            elsewhere[each.key][f"also={_joined(caption)}"] = None
    for each in candidates:
        own = _of_text(each) if shape in TEXTS else [f"form={_form(each.text, 12)}"]
        yield [*_of_setting(each, title), *own, *list(elsewhere.get(each.key, ()))[:6]]


class Memory:
    """The values that examples had in one field, with how often."""

    def __init__(self, values: Mapping[str, int]) -> None:
        self._keys: collections.Counter[str] = collections.Counter()
        self._words: collections.Counter[str] = collections.Counter()
        for value, count in values.items():
            self._keys[letters_and_digits(value)] += count
            self._words.update(dict.fromkeys(_words(value), count))

    def features(self, candidate: Candidate, less: "Memory | None" = None) -> dict[str, float]:
        """`less` is left out, so that an example does not recognise its own value."""
        own_keys, own_words = (less._keys, less._words) if less else ({}, {})

        def share(text: str) -> float:
            words = _words(text)
            known = sum(self._words.get(word, 0) > own_words.get(word, 0) for word in words)
            return known / len(words) if words else 0.0

        key, first, last = str(candidate.key), candidate.runs[0], candidate.runs[-1]
        inside = min(share(run.text) for run in candidate.runs)
        if not inside and key not in self._keys:
            return {}
        above, below = first.phrase.above, next_line(last)
        before = first.phrase.text[: first.start] or (above.text if above else "")
        return {
            "known value": float(self._keys.get(key, 0) > own_keys.get(key, 0)),
            "known words": inside,
            "known words before": inside * share(before),
            "known words after": inside * share(last.rest or (below.text if below else "")),
        }


def _of_setting(candidate: Candidate, title: str) -> Iterator[str]:
    captions, first, last = candidate.captions, candidate.runs[0], candidate.runs[-1]
    phrase = first.phrase
    left = _joined(captions.left) + "…" * bool(captions.skipped)
    above = _joined(captions.above)
    yield from (f"left={left}", f"above={above}", f"left,above={left},{above}")
    yield f"left,title={left},{title}"
    yield f"outer,left={_joined(captions.outer)},{left}"
    yield f"heading={_joined(captions.heading)}"
    yield f"section={_joined(captions.section)}"
    if candidate.period_end:
        yield f"{candidate.period_end} of={left or above}"
    yield from (f"left has={term}" for term in captions.left)
    yield from (f"above has={term}" for term in captions.above)
    yield f"then={_opening(last.rest) or _opening_of(last.phrase.right)}"
    yield f"line before={_opening_of(_row_start(phrase.above))}"
    yield f"line after={_opening_of(_row_start(last.phrase.below))}"
    page = min(phrase.page.number, 2)
    yield f"spot={page},{round(phrase.x * 8)},{round(phrase.y * 12)}"
    yield f"exact spot={page},{round(phrase.x * 30)},{round(phrase.y0 / 2)}"
    yield f"row={page},{min(phrase.row, 12)}"


def _of_text(candidate: Candidate) -> Iterator[str]:
    first, last = candidate.runs[0], candidate.runs[-1]
    opening, closing = _words(first.text) or ("",), _words(last.text) or ("",)
    before = first.phrase.text[: first.start]
    above, below = first.phrase.above, next_line(last)
    yield from (f"first word={_general(opening[0])}", f"last word={_general(closing[-1])}")
    yield f"lines={len(candidate.runs)}"
    yield f"opens as={_form(first.text, 3)}"
    yield f"closes as={_form(last.text[::-1], 3)}"
    yield f"word before={_general((_words(before) or ('',))[-1])}"
    yield f"rest as={_form(last.rest, 4)}"
    if above and not before:
        yield f"above ends={_general((_words(above.text) or ('',))[-1])}"
        yield f"above as={_form(above.text, 4)}"
    if below and not last.rest:
        yield f"below opens={_opening(below.text)}"
        yield f"below as={_form(below.text, 4)}"
    for run in candidate.runs[1:]:
        yield f"line opens={_opening(run.text)}"
    words = dict.fromkeys(_general(x) for run in candidate.runs for x in _words(run.text))
    yield from (f"word={word}" for word in list(words)[:16])


def _joined(words: Terms) -> str:
    return " ".join(words[-3:])


def _row_start(phrase: Phrase | None) -> Phrase | None:
    return phrase.left if phrase and phrase.left and not terms(phrase.text) else phrase


def _opening_of(phrase: Phrase | None) -> str:
    return _opening(phrase.text) if phrase else ""


def _opening(text: str) -> str:
    return _general((_words(text) or ("",))[0])


@functools.lru_cache(maxsize=2**16)
def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", folded(text)))


@functools.lru_cache(maxsize=2**16)
def _general(word: str) -> str:
    return re.sub(r"\d", "9", word[:20])


@functools.lru_cache(maxsize=2**16)
def _form(text: str, length: int) -> str:
    """`INV-0412` has the form A-9999."""
    letters = re.sub(r"[^\W\d_]+", lambda word: "A" if word[0].isupper() else "a", text[:60])
    return re.sub(r"\d", "9", letters)[:length]
