"""The fields that a store asks of each document, and the rules between them."""

import contextlib
import dataclasses
import re
from typing import Annotated, Literal

import pydantic

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.checks import rules_of
from layoutlm_jax.extraction.file_extractor import FileExtractor
from layoutlm_jax.extraction.row_checks import row_rules_of
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing.normalization import Kind
from layoutlm_jax.readers.table import column_name
from layoutlm_jax.review.sheets import OUR_HEADINGS

Name = Annotated[str, pydantic.Field(max_length=200)]


class Definition(pydantic.BaseModel):
    label: Name
    kind: Kind = "text"
    in_rows: bool = False
    required: bool = False


class Definitions(pydantic.BaseModel):
    fields: list[Definition] = pydantic.Field(default=[], max_length=500)
    rules: list[Name] = pydantic.Field(default=[], max_length=100)
    date_order: Literal["", "dmy", "mdy", "ymd"] = ""
    negative_mark: Literal["", "CR", "DR"] = ""

    @classmethod
    def of(cls, extractor: FileExtractor) -> "Definitions":
        schema = extractor.schema
        rules = [*schema.checks, *schema.row_checks]
        named = {name for rule in rules for name in names_in(rule)}
        in_rules = [x for x in (*schema.amounts, *schema.dates) if column_name(x) in named]
        fields = [
            Definition(
                label=label,
                kind=schema.kind(label),
                in_rows=label in schema.rows,
                required=label in schema.required,
            )
            for label in dict.fromkeys([*extractor.labels, *schema.rows, *in_rules])
        ]
        return cls(fields=fields).with_rules(rules)

    @property
    def labels(self) -> list[str]:
        return [field.label for field in self.fields]

    def as_schema(self, base: Schema) -> Schema:
        """`base` gives the conventions for dates and amounts."""
        rows = tuple(field.label for field in self.fields if field.in_rows)
        columns = {*map(column_name, rows)}
        of_rows = [x for x in self.rules if re.search(r"[*(]", x) or names_in(x) <= columns]
        return dataclasses.replace(
            base,
            amounts=tuple(field.label for field in self.fields if field.kind == "amount"),
            dates=tuple(field.label for field in self.fields if field.kind == "date"),
            required=tuple(field.label for field in self.fields if field.required),
            rows=rows,
            checks=tuple(rule for rule in self.rules if rule not in of_rows),
            row_checks=tuple(of_rows),
        )

    def with_rules(self, rules: list[str]) -> "Definitions":
        """Also with those of `rules` that these fields can serve."""
        kept = list(self.rules)
        for rule in rules:
            with contextlib.suppress(LayoutLMError):
                Definitions(fields=self.fields, rules=[rule])._check_rules()
                kept += [rule] * (rule not in kept)
        return self.model_copy(update={"rules": kept})

    def extended(self, others: "Definitions") -> "Definitions":
        known = {*map(column_name, self.labels)}
        new = [field for field in others.fields if column_name(field.label) not in known]
        return self.model_copy(update={"fields": [*self.fields, *new]}).with_rules(others.rules)

    def checked(self, earlier: "Definitions") -> "Definitions":
        """As a person typed them. A new name becomes a label as a table's heading would."""
        spellings = {column_name(label): label for label in earlier.labels}
        fields: dict[str, Definition] = {}
        for field in self.fields:
            name = column_name(field.label)
            if name not in spellings and not re.fullmatch(r"[^\W\d][^,:*()<>=+|\0]*", name):
                raise LayoutLMError(
                    f'"{field.label}" cannot name a field. Start with a letter, and leave out '
                    "the signs , : * ( ) < > = + |"
                )
            if name in fields or (name in OUR_HEADINGS and name not in spellings):
                raise LayoutLMError(f'The name "{field.label}" is taken. Choose another.')
            fields[name] = field.model_copy(update={"label": spellings.get(name, name)})
        rules = [rule.strip() for rule in self.rules if rule.strip()]
        result = self.model_copy(
            update={"fields": [*fields.values()], "rules": [*dict.fromkeys(rules)]}
        )
        result._check_rules()
        return result

    def _check_rules(self) -> None:
        try:
            rules_of(self.as_schema(Schema()))
            row_rules_of(self.as_schema(Schema()))
        except LayoutLMError as error:  # Its advice is about a config file.
            text = re.sub(r"^fields\.\w+: ", "", str(error))
            advice = "Give that field its type, and"
            raise LayoutLMError(re.sub(r"Name it in fields\..*?, and", advice, text)) from error


def names_in(rule: str) -> set[str]:
    """Of a rule, or of a check such as "total is readable"."""
    parts = re.split(r"\s[+-]\s|[<>=*)]|\w+\s*\(| (?:is|has) .*", rule)
    return {column_name(part) for part in parts if part.strip()}
