"""What sets a date, an amount or an identifier apart from the others of its document."""

import collections
import itertools
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from layoutlm_jax.extraction.zero_shot.candidates import Candidate
from layoutlm_jax.extraction.zero_shot.captions import caption_share
from layoutlm_jax.extraction.zero_shot.cues import cues, is_iban
from layoutlm_jax.extraction.zero_shot.layout import Phrase
from layoutlm_jax.extraction.zero_shot.number_runs import MONEY, is_in_a_code

_CURRENCY = re.compile(r"[$€£¥₹]|\b(?:EUR|USD|GBP|CHF)\b")
_COIN = Decimal("0.05")  # To which cash totals are rounded.
_SUM_REACH = 8  # The parts of a sum stand among so many amounts before it.


def of_dates(dates: Sequence[Candidate]) -> Iterator[dict[str, float]]:
    days = sorted({str(date.key) for date in dates})
    starts, ends = ([str(x.key) for x in dates if x.period_end == end] for end in ("start", "end"))
    first_start, last_end = min(starts, default=""), max(ends, default="")
    first_period = next((index for index, date in enumerate(dates) if date.period_end), -2)
    for index, date in enumerate(dates):
        run = date.runs[0]
        beside = run.rest or (run.phrase.right.text if run.phrase.right else "")
        yield {
            "first": date.key == dates[0].key,
            "only": len(days) == 1,
            "earliest": date.key == days[0],
            "latest": date.key == days[-1],
            "starts period": date.period_end == "start",
            "ends period": date.period_end == "end",
            "first period": index - first_period in (0, 1),
            "widest period": bool(date.period_end) and date.key in (first_start, last_end),
            "with time": bool(re.match(r"\W*\d\d?:\d\d", beside)),
            "after place": bool(
                re.search(
                    r"^[^\W\d][\D]{2,30}, (?:den |le |il |a )?$", run.phrase.text[: run.start]
                )
            ),
            "in a code": not date.period_end and is_in_a_code(run),
            "glued": bool(
                re.match(r"[^\W_T]", run.rest)
                or re.search(r"[^\W_]$", run.phrase.text[: run.start][-1:])
            ),
        }


def of_amounts(amounts: Sequence[Candidate]) -> Iterator[dict[str, float]]:
    is_money = [bool(MONEY.search(each.text)) for each in amounts]
    money = [Decimal(each.key) for each in itertools.compress(amounts, is_money) if each.key]
    # Numbers with cents are surely money, and then a larger 12.345 is seldom the largest amount.
    sure = [Decimal(x.key) for x in amounts if re.search(r"[.,]\d\d\W?$|[$€£¥₹]", x.text)] or money
    ranks = {value: rank for rank, value in enumerate(sorted({*sure}, reverse=True))}
    largest = max(sure, default=Decimal())
    roles, in_columns = _roles_in_sums(money), _roles_in_columns(amounts)
    for each, like_money in zip(amounts, is_money, strict=True):
        run, value = each.runs[0], Decimal(each.key)
        around = run.phrase.text[max(run.start - 4, 0) : run.end + 4]
        yield {
            "bare number": bool(money) and not like_money and not _CURRENCY.search(around),
            "no cents": sure is not money and not re.search(r"[.,]\d\d\W?$", run.text),
            "currency": bool(_CURRENCY.search(around)),
            "zero": not value,
            "negative": run.text[0] in "-(",
            "largest": value == largest,
            "second largest": ranks.get(value) == 1,
            "share of largest": float(min(value / largest, Decimal(1))) if largest else 0,
            **dict.fromkeys([*roles.get(value, ()), *in_columns.get(run.phrase, ())], 1),
        }


def _roles_in_sums(money: Sequence[Decimal]) -> dict[Decimal, set[str]]:
    """Looks for net + tax = gross, for cash and change, and for rounding, among neighbours."""
    roles = collections.defaultdict(set)
    for index, value in enumerate(money):
        near = {*money[max(index - _SUM_REACH, 0) : index]}
        for part in near:
            if value - part in near and 0 < value - part <= part * Decimal("0.28"):
                roles[value].add("sum")
                roles[part].add("larger part")
                roles[value - part].add("smaller part")
        if index and (rest := money[index - 1] - value) in near and not money[index - 1] % 1:
            roles[rest].add("cash less change")
        for earlier in money[max(index - 3, 0) : index]:
            step = abs(value - earlier)
            if 0 < step < _COIN <= earlier and step in near and not value % _COIN:
                roles[value].add("rounded")
                roles[earlier].add("before rounding")
    return roles


def _roles_in_columns(amounts: Sequence[Candidate]) -> dict[Phrase, list[str]]:
    """Finds the sums that close a column of amounts, and what they add up."""
    values = {x.runs[0].phrase: Decimal(x.key) for x in amounts if len(x.runs[0].phrase.words) < 3}
    roles: dict[Phrase, list[str]] = {}
    for phrase, value in values.items():
        if value and phrase.below not in values:
            column = [*itertools.takewhile(values.__contains__, phrase.walk("above", 30))]
            if len(column) > 1 and sum(values[each] for each in column) == value:
                roles |= {phrase: ["column total"]} | {x: ["adds to a total"] for x in column}
    return roles


def of_identifiers(identifiers: Sequence[Candidate]) -> Iterator[dict[str, float]]:
    for each in identifiers:
        run, key = each.runs[0], str(each.key)
        before = run.phrase.text[max(run.start - 12, 0) : run.start]
        yield {
            "short": len(key) < 3,
            "long": len(key) > 20,
            "words": run.text.count(" ") > 0,
            "goes on": bool(re.match(r"(?: |[-/] | [-/])\d{2,}\b(?![.,/:]\d)", run.rest)),
            "no digit": key.isalpha(),
            "mid number": bool(re.search(r"\d[ ,:]$", before) or re.match(r"[,:]\d| ?%", run.rest)),
            "like money": bool(re.fullmatch(r"\d+\.\d\d", run.text) or before.endswith(("$", "£"))),
            "in address": "address" in cues(run.phrase.text) and not caption_share(before),
            "iban": is_iban(run.text),
            "vat number": bool(re.fullmatch(r"[a-z]{2}u?\d{8,12}(?:b\d\d)?", key)),
        }
