"""Rules such as `GROSS - TAX = NET` and `START <= END`, which flag a document for review."""

import dataclasses
import functools
import operator
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.result import Check, Field, Row
from layoutlm_jax.extraction.row_checks import row_checks
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing.normalization import Kind
from layoutlm_jax.readers.table import column_name

_RELATIONS = {
    "=": operator.eq,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
Term = tuple[str, str]  # + or -, and a label


@dataclasses.dataclass(frozen=True)
class Rule:
    """Compares two dates, or two sums of amounts."""

    text: str
    left: Sequence[Term]
    relation: str
    right: Sequence[Term]
    kind: Kind

    @classmethod
    def parse(cls, text: str, kinds: Mapping[str, Kind]) -> "Rule":
        sides = re.split(r"(<=|>=|=|<|>)", text)
        if len(sides) != 3:
            raise LayoutLMError(
                f'fields.checks: "{text}" needs one of {", ".join(_RELATIONS)}, '
                'as in "GROSS - TAX = NET" or "START <= END".'
            )
        spellings = {column_name(label): label for label in kinds}
        left, right = _terms(sides[0], spellings), _terms(sides[2], spellings)
        for _, label in left + right:
            if label not in kinds:
                raise LayoutLMError(
                    f'fields.checks: "{label}" in "{text}" is neither an amount nor a date. '
                    "Name it in fields.amounts or fields.dates, and put spaces around + and -."
                )
        used = [kinds[label] for _, label in left + right]
        if "date" in used and used != ["date", "date"]:
            raise LayoutLMError(f'fields.checks: "{text}" must compare one date with another.')
        return cls(text, left, sides[1], right, used[0])

    @property
    def needs(self) -> tuple[str, str]:
        """The first label of each side. Any other counts as zero where it is missing."""
        return self.left[0][1], self.right[0][1]

    def apply(self, values: Mapping[str, Sequence[str]]) -> Check:
        if missing := [label for label in self.needs if not values.get(label)]:
            return Check(self.text, None, f"no {' or '.join(missing)} to check")
        check = self._compare(values)
        # The same amount twice may be two items, or one item and then its total.
        without_repeats = self._compare(
            {label: [*dict.fromkeys(values[label])] for label in values}
        )
        return without_repeats if without_repeats.passed and not check.passed else check

    def _compare(self, values: Mapping[str, Sequence[str]]) -> Check:
        left, right = self._value(self.left, values), self._value(self.right, values)
        passed = _RELATIONS[self.relation](left, right)
        return Check(self.text, passed, f"{left} against {right}")

    def _value(self, side: Sequence[Term], values: Mapping[str, Sequence[str]]) -> Decimal | str:
        if self.kind == "date":
            return values[side[0][1]][0]
        total = Decimal()
        for sign, label in side:
            amount = sum(map(Decimal, values.get(label, ())), Decimal())
            # A deduction is printed as 45.00 by some and as -45.00 by others.
            total += amount if sign == "+" else -abs(amount)
        return total


@functools.lru_cache(maxsize=16)
def rules_of(schema: Schema) -> list[Rule]:
    kinds = {label: schema.kind(label) for label in (*schema.amounts, *schema.dates)}
    return [Rule.parse(text, kinds) for text in schema.checks]


def value_checks(
    fields: Sequence[Field], rows: Sequence[Row], schema: Schema, rivals: Sequence[Field] = ()
) -> list[Check]:
    """All that the schema asks of the values, wherever they come from."""
    values: dict[str, list[str]] = {}
    for field in (*fields, *(field for row in rows for field in row.fields)):
        values.setdefault(field.label, []).extend([field.value] if field.value else [])
    missing = [label for label in schema.required if label not in values]
    return [
        *(rule.apply(values) for rule in rules_of(schema)),
        *(Check(f"{label} is present", False, "not found") for label in missing),
        *row_checks(fields, rows, schema, rivals),
    ]


def _terms(side: str, spellings: Mapping[str, str]) -> list[Term]:
    parts = ["+", *re.split(r"\s+([+-])\s+", side.strip())]
    labels = [spellings.get(column_name(name), name) for name in parts[1::2]]
    return list(zip(parts[::2], labels, strict=True))
