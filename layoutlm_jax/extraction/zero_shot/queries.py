"""From the name of a field to what is looked for: a shape, its wordings and starting weights."""

import collections
import dataclasses
import re
from collections.abc import Mapping

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.zero_shot.candidates import Shape
from layoutlm_jax.extraction.zero_shot.glossary import Terms, terms
from layoutlm_jax.extraction.zero_shot.presets import FIELDS, PRESETS, Known
from layoutlm_jax.readers.table import column_name

MOST_FIELDS, _LONGEST_NAME = 200, 200

# Log-odds against "not on the page". A caption that fits by half is not enough on its own.
_ANY = {
    "any": -8,
    "caption": 14,
    "copies": -1,
    "repeated": 0.3,
    "later page": -0.5,
    "in prose": -0.7,
    "in table": -0.5,
    "in column": -3,
}
_TEXT = {
    "like a caption": -3,
    "is a caption": -5,
    "has colon": -4,
    "cut before": -1.5,
    "cut after": -4,
    "in a caption": -4,
    "repeats the name": -3,
    "after colon": 1,
    "beside a value": -1.5,
    "open bracket": -2,
    "ends in a code": -1.5,
    "unfinished": -2,
    "short": -1.5,
    "only a suffix": -5,
    "wrap has a caption": -4,
    "wrap is askew": -2,
    "depth": -0.5,
}
_WEIGHTS: Mapping[Shape, Mapping[str, float]] = {
    "date": {"depth": -1, "glued": -3, "in a code": -9},
    "amount": {
        "bare number": -4,
        "no cents": -1,
        "cumulative": -5,
        "names no amount": -4,
        "later page": 0.5,
        "ends row": 0.5,
    },
    "identifier": {
        "depth": -1,
        "short": -2,
        "long": -2,
        "words": -0.5,
        "goes on": -2,
        "no digit": -2.5,
        "mid number": -3,
        "like money": -4,
        "in address": -3,
    },
    "text": _TEXT
    | {"any": 0.5, "lines": -3.5, "wrap is marked": 4, "suffix below": -2, "long": -1},
    "words": _TEXT | {"lines": -3.5, "cut after": -0.5, "cut before": -0.5},
    "block": _TEXT
    | {
        "opens with address": 3,
        "address lines": 1,
        "opens with house": 1,
        "has postcode": 2,
        "lines": 0.5,
        "over address": -3,
        "under address": -2,
        "has contact": -5,
        "has legal form": -3,
        "has greeting": -4,
        "like a caption": -3,
        "widest gap": -1,
        "lines after postcode": -0.3,
    },
}
# With no form to go by, the next caption is easily taken for the value of a blank field.
_TRUST_IN_ANY_TEXT = 0.94
_ANY_TEXT = {
    "any": -8.5,
    "caption above": -1,
    "set like the line above": -1,
    "set like its left": -1,
    "cut at dash": -1,
    "cut before": -1,
}
_SHAPE_WORDS: Mapping[Shape, str] = {
    "date": "date dated birth",
    "identifier": "number code reference iban phone",
    "block": "address",
    "text": "name type description terms currency",
    "amount": "amount total subtotal price fee balance premium rent tax net gross discount tip pay "
    "deductions interest",
}
_KINDS: Mapping[str, Shape] = {
    "date": "date",
    "amount": "amount",
    "identifier": "identifier",
    "text": "text",
    "address": "block",
}


@dataclasses.dataclass(frozen=True)
class Query:
    """One field. `weights` score a candidate's features, and `values` are those of examples."""

    label: str
    shape: Shape
    wordings: Mapping[Terms, float]
    weights: Mapping[str, float]
    values: Mapping[str, int] = dataclasses.field(default_factory=dict)
    trust: float = 1.0  # The most probability that its value can have.


def items(fields: str) -> list[str]:
    return [item for part in re.split(r"[,;\n]", fields) if (item := part.strip())]


def parse(fields: str) -> list[Query]:
    """From a list such as `contract number,gross amount:amount`. A preset stands for its fields."""
    queries: dict[str, Query] = {}
    for item in items(fields):
        if item.lower() in PRESETS:
            queries |= {x: query(x) for x in PRESETS[item.lower()].labels.split()}
            continue
        names, _, kind = (part.strip() for part in item.partition(":"))
        name, *others = names.split("|")
        if kind and kind.lower() not in _KINDS:
            raise LayoutLMError(
                f'--fields: "{item}" has the type "{kind}". Choose from: {", ".join(_KINDS)}.'
            )
        if not terms(name) or len(names) > _LONGEST_NAME:
            raise LayoutLMError(
                f'--fields: "{item[:60]}" is no name of a field. Name it as a caption would, as '
                f"in 'due date:date', or choose from: {', '.join(PRESETS)}, form."
            )
        label = column_name(name)
        found = query(
            label if label in FIELDS else name,
            _KINDS.get(kind.lower()),
            as_text=kind.lower() == "text",
        )
        wordings = {**found.wordings, **dict.fromkeys(filter(None, map(terms, others)), 1.0)}
        queries[label] = dataclasses.replace(found, label=label, wordings=wordings)
    if not 0 < len(queries) <= MOST_FIELDS:
        raise LayoutLMError(
            f"--fields names {len(queries)} fields. Give from 1 to {MOST_FIELDS}, parted by commas."
        )
    return list(queries.values())


def query(label: str, shape: Shape | None = None, as_text: bool = False) -> Query:
    """A name that is one of a usual field's brings that field's other names and its weights."""
    name = terms(label)
    if as_text and (own := shape_of(label)) in ("identifier", "block"):
        shape = own
    known = _known(label, name, shape)
    shape = shape or (known.shape if known else shape_of(label))
    wordings = {name: 1.0} if name and not (known and label in FIELDS) else {}
    if known:
        # A bare name such as "date" must not outrank the captions that say more.
        wordings |= _wordings(known)
    weights = _weights(shape, known.weights if known else {})
    is_any_text = shape == "text" and not known
    if is_any_text:
        weights |= _ANY_TEXT
    if shape == "date" and (end := _period_end(name)):
        other = "ends period" if end == "start" else "starts period"
        weights |= {f"{end}s period": 1, other: -4, "first period": 1, "widest period": 1}
        wordings.setdefault(("period", end), 0.55)  # The document's own period, unnamed.
    elif shape == "date":
        weights = {"starts period": -1, "ends period": -1} | weights
    return Query(label, shape, wordings, weights, trust=_TRUST_IN_ANY_TEXT if is_any_text else 1.0)


def shape_of(label: str) -> Shape:
    name = terms(label)
    for shape, words in _SHAPE_WORDS.items():
        if {*words.split()} & {*name}:
            return shape
    return "date" if _period_end(name) and len(name) > 1 else "text"


def _period_end(name: Terms) -> str:
    return "start" if {"start", "from"} & {*name} else "end" if {"end", "to"} & {*name} else ""


def _known(label: str, name: Terms, shape: Shape | None) -> Known | None:
    if label in FIELDS and shape in (None, FIELDS[label].shape):
        return FIELDS[label]
    if name == ("number",) and shape in (None, "identifier"):
        return FIELDS["number"]
    fitting = [
        (sureness + 2 * ({*terms(own)} == {*name}), known)
        for own, known in FIELDS.items()
        if shape in (None, known.shape) or (shape, known.shape) == ("words", "text")
        for wording, sureness in [(terms(own), 1.0), *_wordings(known).items()]
        if sureness >= 0.9
        and _essence(wording) == _essence(name)
        and (shape or known.shape == shape_of(label))
    ]
    return max(fitting, key=lambda each: each[0])[1] if fitting else None


def _essence(name: Terms) -> set[str]:
    same = {"customer": "buyer", "from": "start", "to": "end"}
    return {same.get(x, x) for x in name} - {"name", "amount", "number", "date"} or {*name}


def _wordings(known: Known) -> dict[Terms, float]:
    return {
        terms(wording): sureness
        for sureness, wordings in reversed(list(known.wordings.items()))
        for wording in wordings.split(", ")
    }


def _weights(shape: Shape, own: Mapping[str, float]) -> dict[str, float]:
    total: dict[str, float] = collections.defaultdict(float)
    for weights in (_ANY, _WEIGHTS[shape], own):
        for name, weight in weights.items():
            total[name] += weight
    return dict(total)
