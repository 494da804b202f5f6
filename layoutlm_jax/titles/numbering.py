"""The label that opens a numbered heading: `1.2`, `(b)`, `IV.`, `Item 7A`, `Annexe II`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# Words that name a division, in English, French, German, Spanish, Italian and Dutch.
_DIVISIONS = (
    "part|chapter|section|item|note|article|schedule|exhibit|appendix|annex|supplement|title"
    "|partie|chapitre|annexe|titre|teil|kapitel|abschnitt|anhang|anlage|artikel"
    "|parte|cap[ií]tulo|secci[oó]n|anexo|nota|art[ií]culo|capitolo|sezione|allegato|articolo"
    "|deel|hoofdstuk|bijlage"
)
# Divisions that hold the others.
OUTERMOST = {*"part partie parte teil deel exhibit appendix annex annexe anexo allegato".split()}
_ROMAN = r"(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3})"
_DIGITS = r"\d{1,2}(?:\.\d{1,2}){0,5}"
_NAMED = re.compile(
    rf"(?P<word>(?i:{_DIVISIONS})|§) ?(?P<value>\d{{1,3}}(?:\.\d{{1,3}})*(?:\.?[A-Z](?!\w))?|"
    rf"(?<= )(?:{_ROMAN}|[A-Z]))(?:[.:)]|\b)(?!\w)"
)
_BARE = re.compile(
    rf"(?P<open>\()?(?P<value>{_DIGITS}|{_ROMAN}|{_ROMAN.lower()}|[A-Za-z])"
    r"(?P<close>\)|\.| ?[-–/](?= ))?(?= |$)"
)
_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SPELT_OUT = re.compile(rf"({_DIVISIONS}) ({'|'.join(_NUMBER_WORDS)})(?![\w-])", re.IGNORECASE)
_UNSPACED = re.compile(rf"({_DIGITS})\.(?=[^\W\d])")
_LETTERED = re.compile(rf"({_ROMAN}|[A-Z])((?:\.\d{{1,2}})+)\.?(?= )")
_SUBITEM = re.compile(rf"({_DIGITS}) ?\(([a-z]|{_ROMAN.lower()})\)(?= )")
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10}


class Numbering(NamedTuple):
    """Headings of one `scheme` are siblings. `position` orders them, and `end` is in the text."""

    scheme: str
    position: tuple[int, ...]
    end: int
    word: str = ""  # Such as "item", in lower case.

    def leads_to(self, other: "Numbering") -> bool:
        """Whether a later label of the scheme counts on from this one. One may be missing."""
        if self.word:
            return other.position > self.position
        return other.position[:-1] == self.position[:-1] and (
            0 < other.position[-1] - self.position[-1] <= 2
        )


def parse(text: str) -> Numbering | None:
    if found := _NAMED.match(text):
        word, value = found["word"].casefold(), found["value"]
        return Numbering(f"{word} {value.count('.')}", _position(value), found.end(), word)
    found = _BARE.match(text)
    if not found:
        return None
    value, close = found["value"], (found["close"] or "").strip()
    if value[0].isdigit():
        kind = f"digits {value.count('.')}"
    elif not close:
        return None  # "A" and "I" are words.
    else:
        kind = "roman" if value.upper()[0] in _ROMAN_VALUES else "letter"
        kind += " upper" if value.isupper() else " lower"
    return Numbering(kind + (")" if close == ")" else ""), _position(value), found.end())


def of_titles(titles: Sequence[str]) -> list[Numbering | None]:
    """The labels of a document's titles, whose neighbours tell the letter I from the numeral."""
    labels = [of_title(title) for title in titles]
    labelled = [(index, label) for index, label in enumerate(labels) if label]
    latest: dict[str, tuple[int, ...]] = {}
    for order, (index, label) in enumerate(labelled):
        value = titles[index][: label.end].strip("().-–/ ").upper()
        if label.scheme.startswith("roman") and len(value) == 1:
            scheme, place = label.scheme.replace("roman", "letter"), ord(value) - ord("A") + 1
            counts_on = any(
                after.scheme == label.scheme and label.leads_to(after)
                for _, after in labelled[order + 1 : order + 2]
            )
            if latest.get(scheme) == (place - 1,) and not counts_on:
                labels[index] = label = Numbering(scheme, (place,), label.end)
        latest[label.scheme] = label.position
    return labels


def of_title(title: str) -> Numbering | None:
    """Also `1.0`, `1.Aims`, `A.1`, `2.1 (a)` and `Part One`, which are labels only in titles."""
    if found := _SPELT_OUT.match(title):
        word, place = found[1].casefold(), _NUMBER_WORDS.index(found[2].casefold()) + 1
        return Numbering(f"{word} 0", (place,), found.end(), word)
    if found := _LETTERED.match(title):
        position = _position(found[1]) + _position(found[2][1:])
        return Numbering(f"lettered {len(position) - 1}", position, found.end())
    if found := _SUBITEM.match(title):
        position = _position(found[1]) + _position(found[2])
        return Numbering(f"bracketed {len(position) - 1}", position, found.end())
    found = _UNSPACED.match(title)
    label = parse(found[0] if found else title)
    if label and not label.word and label.position[1:] == (0,):
        return Numbering("digits 0", label.position[:1], label.end)
    return label


def _position(value: str) -> tuple[int, ...]:
    if value[0].isdigit():
        parts = re.findall(r"\d+|[A-Z]", value)
        return tuple(int(part) if part.isdigit() else ord(part) for part in parts)
    if value.upper()[0] not in _ROMAN_VALUES:
        return (ord(value.upper()) - ord("A") + 1,)
    values = [_ROMAN_VALUES[letter] for letter in value.upper()]
    return (sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True)),)
