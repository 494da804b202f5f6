"""A caption as terms: each word's meaning in the glossary, or the word itself if it has none."""

import functools
import importlib.resources
import re
import unicodedata
from collections.abc import Iterator

from rapidfuzz import process
from rapidfuzz.distance import OSA

Terms = tuple[str, ...]

_ENDINGS = ("", "s", "es", "en", "n", "e")
_SHORT_TAILS = ("nr", "datum", "summe", "preis", "prijs", "konto", "saldo", "lohn", "loon")
_LONGEST_WORD, _LONGEST_IDIOM = 40, 4
_IDIOMS: dict[Terms, Terms] = {
    ("including", "tax"): ("gross",),
    ("tax", "including"): ("gross",),
    ("excluding", "tax"): ("net",),
    ("tax", "excluding"): ("net",),
    ("after", "rounding"): ("rounded",),
    ("to", "date"): ("cumulative",),
    ("tax", "registration"): ("tax", "number"),
}


def folded(text: str) -> str:
    """In lower case, without accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@functools.lru_cache(maxsize=2**16)
def terms(text: str) -> Terms:
    """`Rechnungsnummer`, `N° de facture` and `Invoice #` all have the terms invoice and number."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text).replace("#", " no ")
    words = re.findall(r"[^\W\d_]+", folded(spaced))
    found: list[str] = []
    for term in _translated(words):
        found.append(term)
        if idiom := _IDIOMS.get(tuple(found[-2:])):
            found[-2:] = idiom
    return tuple(dict.fromkeys(found))


def is_known(term: str) -> bool:
    return term in _meanings()


def _translated(words: list[str]) -> Iterator[str]:
    entries, start = _entries(), 0
    while start < len(words):
        for end in range(min(start + _LONGEST_IDIOM, len(words)), start + 1, -1):
            if (idiom := "_".join(words[start:end])) in entries:
                yield from entries[idiom]
                start = end
                break
        else:
            yield from _of_word(words[start])
            start += 1


@functools.lru_cache(maxsize=2**16)
def _of_word(word: str) -> Terms:
    # As in Empfaenger, and in the Payrnent that OCR reads.
    for spelling in dict.fromkeys([word, re.sub("(?<=[aou])e", "", word), word.replace("rn", "m")]):
        if (known := _compound(spelling)) is not None:
            return known
    if len(word) < 2 and word.isascii():
        return ()
    if not 6 <= len(word) <= _LONGEST_WORD:
        return (word,)
    if misread := process.extractOne(word, _long_words(), scorer=OSA.distance, score_cutoff=1):
        return _entries()[misread[0]]
    for cut in range(4, len(word) - 1):
        tail = word[cut:]
        if (len(tail) > 5 or tail in _SHORT_TAILS) and (known := _compound(tail)):
            return (word[:cut].removesuffix("s"), *known)
    return (word.removesuffix("s"),)


@functools.lru_cache(maxsize=2**16)
def _compound(word: str) -> Terms | None:
    """The terms of a word that is wholly made of the glossary's, such as Gesamtbetrag."""
    entries = _entries()
    if word in entries:
        return entries[word]
    for cut in range(len(word) - 1, 2, -1) if len(word) <= _LONGEST_WORD else ():
        if not (head := entries.get(word[:cut])):
            continue
        rest = word[cut:]
        if rest in _ENDINGS and (cut > 3 or rest == "s"):
            return head
        for tail in (rest.removeprefix(link) for link in _ENDINGS if rest.startswith(link)):
            if (len(tail) > 3 or tail in ("nr", "no", "id")) and (known := _compound(tail)):
                return head + known
    return None


@functools.cache
def _entries() -> dict[str, Terms]:
    text = (importlib.resources.files(__package__) / "glossary.txt").read_text(encoding="utf-8")
    entries: dict[str, Terms] = {}
    for line in text.splitlines():
        if line and not line.startswith("#"):
            meaning, words = line.split(": ")
            for word in folded(words).split():
                entries.setdefault(word, () if meaning == "-" else tuple(meaning.split()))
    return entries


@functools.cache
def _meanings() -> frozenset[str]:
    return frozenset(term for meaning in _entries().values() for term in meaning)


@functools.cache
def _long_words() -> list[str]:
    return [word for word in _entries() if len(word) >= 7 and "_" not in word]
