"""The languages that a user names, by Tesseract's codes or Babel's, as Babel's locales."""

import functools
from collections.abc import Sequence

from babel import Locale, UnknownLocaleError

from layoutlm_jax.parsing.dates import LANGUAGES

# Tesseract's codes that are not ISO 639's.
_TESSERACT = {"chi_sim": "zh_Hans", "chi_tra": "zh_Hant", "frk": "de", "deu_latf": "de"}


@functools.lru_cache(maxsize=256)
def parse(code: str) -> Locale | None:
    """`deu`, `de`, `de-AT` and `srp_latn` all name one. Tesseract's `osd` names none."""
    code = code.strip().replace("-", "_").removesuffix("_vert")
    for attempt in (_TESSERACT.get(code, code), code.partition("_")[0]):
        try:
            return Locale.parse(attempt)
        except (UnknownLocaleError, ValueError):
            continue
    return None


def named(*codes: str) -> tuple[str, ...]:
    """Each locale's name, from codes such as `eng+rus`. English is always read, so is left out."""
    found = (parse(part) for code in codes for part in code.split("+"))
    return tuple(dict.fromkeys(str(each) for each in found if each and str(each) != "en"))


def of(languages: Sequence[str]) -> tuple[Locale, ...]:
    return tuple(locale for code in languages if (locale := parse(code)))


def built_in() -> tuple[Locale, ...]:
    """Those that are read without being named."""
    return of(LANGUAGES)
