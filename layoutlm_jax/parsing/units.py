"""The words that stand beside an amount: currencies, and scales such as million. From Babel."""

import collections
import functools
import itertools
import re
from collections.abc import Iterable

from babel import Locale, numbers

from layoutlm_jax.parsing import locales
from layoutlm_jax.parsing.spelling import plain

# Currencies that Babel lists only in their own country's locale, or not at all.
_LOCAL_CURRENCIES = "rm rp rs re ksh tsh sfr fr ft lei tl s/ r n kr kč zł руб грн лв 円 元 원"
_SPELT_OUT = ("USD", "EUR", "GBP", "CHF", "INR", "JPY")
_THOUSANDTHS = {"kd", "bd", "jd", "ro", "dt", "د.ك", "د.ب", "د.أ", "ر.ع", "د.ت"}
_OTHER_SCALES = {
    3: "thousands tsd teur tchf tusd keur tkr",
    4: "万 萬 만",
    5: "lakh lakhs lac lacs",
    6: "millions mn mln mio meur mkr",
    7: "crore crores",
    8: "億 亿 억",
    9: "billions bn bln",
    12: "tn",
}


def key(word: str) -> str:
    return plain(word).lower().rstrip(".")


@functools.cache
def code_words() -> set[str]:
    """In lower case most currency codes are other words: all, top, try."""
    return {code.lower() for code in numbers.list_currencies() - {*_SPELT_OUT}}


@functools.lru_cache(maxsize=32)
def currencies(languages: tuple[str, ...]) -> dict[str, bool]:
    """Each one's codes and symbols by `key`, and whether it has three decimals."""
    found = dict.fromkeys(_LOCAL_CURRENCIES.split(), False) | dict.fromkeys(_THOUSANDTHS, True)
    symbols = [(code, code) for code in numbers.list_currencies()]
    for code, count in itertools.product(_SPELT_OUT, (1, 2)):
        symbols.append((code, numbers.get_currency_name(code, count, "en").split()[-1]))
    for locale in (*locales.built_in(), *locales.of(languages)):
        symbols += sorted(locale.currency_symbols.items())
    for code, symbol in symbols:
        found[key(symbol)] = numbers.get_currency_precision(code) == 3
    found.pop("", None)
    return found


@functools.lru_cache(maxsize=32)
def scales(languages: tuple[str, ...]) -> dict[str, list[int]]:
    """Each word's powers of ten. A German Billion is not an English one, so there may be two."""
    english = {word: [power] for power, words in _OTHER_SCALES.items() for word in words.split()}
    english |= _scales_of(locales.of(["en"]))
    found = _scales_of(locales.built_in()) | english
    # T marks a taxed item far more often than a trillion.
    found = {word: found[word] for word in found if not re.fullmatch("[ac-jln-z]", word)}
    for word, powers in _scales_of(locales.of(languages)).items():
        found[word] = list(dict.fromkeys([*powers, *english.get(word, ())]))
    # In Myanmar, K is the currency.
    own = {key(x) for locale in locales.of(languages) for x in locale.currency_symbols.values()}
    return {word: powers for word, powers in found.items() if word not in own}


def _scales_of(named: Iterable[Locale]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = collections.defaultdict(list)
    for locale in named:
        for by_plural in locale.compact_decimal_formats.values():
            for size, form in (item for forms in by_plural.values() for item in forms.items()):
                zeros, word = re.findall("^(0*)(.*)", plain(form.pattern).partition(";")[0])[0]
                word, power = key(word.replace("'", "")).strip(), len(size) - len(zeros)
                if zeros and word and power not in found[word]:
                    found[word].append(power)
    return dict(found)
