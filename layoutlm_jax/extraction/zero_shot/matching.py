"""How well a caption's terms fit the ways in which a field is named."""

import functools
from collections.abc import Callable, Mapping

from layoutlm_jax.extraction.zero_shot.candidates import TEXTS, Candidate, Shape
from layoutlm_jax.extraction.zero_shot.captions import GENERIC
from layoutlm_jax.extraction.zero_shot.glossary import Terms, is_known, terms
from layoutlm_jax.extraction.zero_shot.traits import Features

Similarity = Callable[[str, str], float]

_RELATED = {
    frozenset(pair.split()): similarity
    for similarity, pairs in {
        0.95: "start from, end to, buyer customer, date dated",
        0.8: "number code, number reference, code reference, start opening, end closing, "
        "amount total, amount price, amount fee, buyer recipient, pay payment, pay income, "
        "grand closing",
        0.55: "contract order, contract policy, invoice receipt, order booking, seller company, "
        "price total, price fee, date period",
    }.items()
    for pair in pairs.split(", ")
}
# Terms that only say what the value's own form shows, and so need not be in both name and caption.
_IMPLIED: Mapping[Shape, set[str]] = {
    "date": {"date", "dated", "day", "time"},
    "amount": {"amount", "sales", "currency", "plus", "current"},
    "identifier": {"number", "code", "reference", "revision"},
    "text": {"name"},
    "block": {"name", "address"},
    "words": {"name"},
}
_DECISIVE = {"net", "gross", "opening", "closing", "due", "tax"}
_NO_AMOUNT = {"number", "code", "reference", "quantity", "phone", "page", "hours"}
_PAIRED = {"number", "date"}
_PARTIES = {"seller", "buyer", "customer", "delivery", "employer", "employee", "contact", "bank"}
_NEVER_OF_A_DATE = frozenset(
    "total subtotal amount cash card change rounding tax net gross number name address phone email "
    "web cashier store item quantity price page registration customer seller buyer company".split()
)
_IMPLIED_WEIGHT, _UNKNOWN_WEIGHT = 0.15, 0.6
_COST_OF_EXTRA, _FADING = 0.75, 0.6  # Each further word changes less.


class Matcher:
    """`wordings` are a field's names, each with how surely it means the field."""

    def __init__(
        self, wordings: Mapping[Terms, float], shape: Shape, meaning: Similarity | None = None
    ) -> None:
        self._wordings, self._shape, self._meaning = wordings, shape, meaning
        self._own = {term for wording in wordings for term in wording}
        self._fit = functools.lru_cache(maxsize=2**15)(self._best_fit)
        self._similarity = functools.lru_cache(maxsize=2**16)(self._similarity_of)

    def features(self, candidate: Candidate, traits: Features, title: str) -> Features:
        captions = candidate.captions
        beside = bool(captions.left) and not captions.skipped
        nearest = captions.left if beside else captions.above
        around = {*(captions.left if beside else ()), *captions.section}
        return {
            **self._fits(candidate, traits, title),
            "other caption": any(map(self._is_foreign, nearest))
            * (1 if beside else captions.above_trust),
            "other party": float(any(map(self._is_foreign, around & _PARTIES))),
            "other heading": float(any(map(self._is_foreign, captions.heading))),
            "repeats the name": float(self._shape in TEXTS and self._is_the_name(candidate)),
            "names no amount": float(
                self._shape == "amount" and not _NO_AMOUNT.isdisjoint({*nearest[-1:]} - self._own)
            ),
            "own number": float(title in nearest and {*nearest} - _IMPLIED[self._shape] == {title}),
            "cumulative": float("cumulative" in {*captions.left, *captions.heading} - self._own),
        }

    def _fits(self, candidate: Candidate, traits: Features, title: str) -> Features:
        captions, end = candidate.captions, candidate.period_end

        def fit(*parts: Terms) -> float:
            return self._fit(sum(parts, ()), end, title)

        left = fit(captions.left)
        if captions.outer:
            alone = 0.8 if {*captions.left} <= GENERIC else 1.0
            left = max(alone * left, 0.9 * fit(captions.outer, captions.left))
        # As in Number / Date, whose values follow in that order.
        is_second = self._shape == "date" and captions.skipped == 1 and {*captions.left} >= _PAIRED
        if captions.skipped and not is_second:
            left *= 0.85 if self._shape == "amount" else 0.5
        left *= captions.left_trust
        above = fit(captions.above) * captions.above_trust
        column = 0.5 * fit(captions.heading)
        if "column total" in traits and captions.heading:
            column = 0.95 * max(fit(captions.heading), fit(captions.heading, ("total",)))
        elif "adds to a total" in traits:
            above *= 0.6
        elif not captions.left and not {"heads address", "has address"}.isdisjoint(traits):
            column = 0.8 * fit(captions.section)
        crossed = 0.0
        if self._shape == "amount" and captions.left and captions.heading and left:
            crossed = 0.9 * fit(captions.left, captions.heading)
        return {
            "caption": max(left, above, column, crossed, 0.8 * fit() if end else 0.0),
            "caption left": left,
            "caption above": above,
            "heading": column,
        }

    def _is_the_name(self, candidate: Candidate) -> bool:
        """Whether it opens with the rest of the field's own caption."""
        opening = terms(candidate.runs[0].text[:40].partition(" ")[0])
        return any({*opening} <= {*x} for x in self._wordings) if opening else False

    def _is_foreign(self, term: str) -> bool:
        if self._shape == "date" and term in _NEVER_OF_A_DATE:
            return False
        return is_known(term) and term not in self._own and term not in _IMPLIED[self._shape]

    def _best_fit(self, caption: Terms, period_end: str, title: str) -> float:
        if period_end:  # Its place in a period says which end a date is, whatever the caption does.
            caption = (*(x for x in caption if x not in ("from", "to", "start", "end")), period_end)
        if self._shape in ("identifier", "date") and {*caption} >= _PAIRED:
            caption = tuple(x for x in caption if x not in _PAIRED - _IMPLIED[self._shape])
        if not (caption and self._wordings):
            return 0.0
        return max(
            sureness * self._fit_to(wording, caption, bool(period_end), title)
            for wording, sureness in self._wordings.items()
        )

    def _fit_to(self, wording: Terms, caption: Terms, in_period: bool, title: str) -> float:
        """The share of the wording that the caption has, less for whatever else it says."""
        table = [[self._similarity(own, other) for other in caption] for own in wording]
        if title in caption:  # On an order, the order's number is also that of the contract.
            place = caption.index(title)
            for row in table:
                row[place] = max(row[place], 0.8) if row[place] > 0.5 else row[place]
        implied = _IMPLIED[self._shape]
        weights = [
            _IMPLIED_WEIGHT if term in implied else 1 + (term in _DECISIVE) / 2 for term in wording
        ]
        found = sum(w * max(row) for w, row in zip(weights, table, strict=True)) / sum(weights)
        if not found:
            return 0.0
        if in_period:
            implied = implied | {"period", title}
        costs = (
            (1 - max(column))
            * (_IMPLIED_WEIGHT / 2 if term in implied else 1 if is_known(term) else _UNKNOWN_WEIGHT)
            for term, column in zip(caption, zip(*table, strict=True), strict=True)
        )
        extra = sum(cost * _FADING**rank for rank, cost in enumerate(sorted(costs, reverse=True)))
        # A word that the glossary lacks is a rare one, so finding it outweighs the rest.
        is_rare = (
            self._shape in ("date", "amount") and found > 0.85 and not all(map(is_known, wording))
        )
        return found**1.25 / (1 + _COST_OF_EXTRA * extra / (1 + is_rare))

    def _similarity_of(self, own: str, other: str) -> float:
        if own == other:
            return 1.0
        if is_known(own) and is_known(other):
            return _RELATED.get(frozenset((own, other)), 0.0)
        short, long = sorted((own, other), key=len)
        if len(short) >= 3 and long.startswith(short) and not is_known(short):
            return 0.85  # An abbreviation, or another ending.
        return self._meaning(own, other) if self._meaning and not is_known(own) else 0.0
