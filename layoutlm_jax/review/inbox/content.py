"""A stored document's values. Each is the model's until a person sets it, and theirs after that."""

import dataclasses
import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pydantic

from layoutlm_jax.extraction.checks import value_checks
from layoutlm_jax.extraction.result import Check, Extraction, Field, Link, Offer, Row
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing.normalization import Conventions, Kind, possible_values
from layoutlm_jax.readers.table import column_name

TOP = ""  # The place of the fields outside the rows. Each row and link is a place too.


class Slot(pydantic.BaseModel):
    """What stands under one label in one place. A person's slot with no fields says: absent."""

    fields: list[Field] = []
    kind: Kind = "text"  # As which the fields were read.
    doubts: list[Check] = []
    by: str = ""  # Empty for the model.
    version: int = 0  # The document's, when a person set it.

    @property
    def text(self) -> str:
        return " | ".join(field.value or field.text for field in self.fields)


class Content(pydantic.BaseModel):
    """Once a person has touched the rows or the links, no model replaces any of them."""

    slots: dict[str, dict[str, Slot]] = {TOP: {}}  # By place and label.
    rows: list[str] = []
    links: list[str] | None = None
    own_rows: bool = False
    own_links: bool = False
    rule_checks: list[Check] = []  # The model's, whose offers may come from the page.
    other_checks: list[Check] = []
    warnings: list[str] = []
    conventions: Conventions = Conventions()
    approved_by: str = ""

    @classmethod
    def found(cls, extraction: Extraction, schema: Schema, conventions: Conventions) -> "Content":
        """`schema` is that of the extractor."""
        content = cls(warnings=list(extraction.warnings), conventions=conventions)
        content.slots[TOP] = _slots(extraction.fields, schema)
        for number, row in enumerate(extraction.rows):
            content.rows.append(place := _place("row", number, row))
            content.slots[place] = _slots(row.fields, schema)
        content.links = None if extraction.links is None else []
        for number, link in enumerate(extraction.links or ()):
            value = dataclasses.replace(link.value, confidence=link.confidence)
            content.links = [*(content.links or ()), place := _place("link", number, link)]
            content.slots[place] = {"key": Slot(fields=[link.key]), "value": Slot(fields=[value])}
        for check in extraction.failed_checks:
            content._keep(check, schema)
        return content

    def updated(self, new: "Content") -> "Content":
        """The `new` reading, under all that people have set."""
        theirs = {label: slot for label, slot in self.slots[TOP].items() if slot.by}
        slots = {TOP: new.slots[TOP] | theirs}
        rows, links = self if self.own_rows else new, self if self.own_links else new
        # A deleted row keeps its cells, so that it can be put back.
        slots |= {x: rows.slots[x] for x in rows.slots if x.startswith("row")}
        slots |= {x: links.slots[x] for x in links.links or ()}
        own = {"own_rows": self.own_rows, "own_links": self.own_links}
        return new.model_copy(
            update=own | {"slots": slots, "rows": rows.rows, "links": links.links}
        )

    def shown(self, labels: Sequence[str], schema: Schema) -> dict[str, dict[str, Slot]]:
        """By place, the slots of the fields that are defined now, each read as its kind now is."""
        outside = [label for label in labels if label not in schema.rows]
        wanted = {TOP: outside} | dict.fromkeys(self.rows, schema.rows)
        shown = {place: self.slots[place] for place in self.links or ()}
        for place, own in wanted.items():
            slots = {label: self.slots[place].get(column_name(label)) for label in own}
            shown[place] = {
                label: self._as_kind(slot, label, schema.kind(label))
                for label, slot in slots.items()
                if slot and (slot.fields or slot.by)
            }
        return shown

    def extraction(self, file: str, labels: Sequence[str], schema: Schema) -> Extraction:
        """Rows keep their numbers, so one that is empty is there too."""
        shown = self.shown(labels, schema)
        fields, *cells = (
            [field for slot in shown[place].values() for field in slot.fields]
            for place in (TOP, *self.rows)
        )
        rows = [*map(Row, cells)]
        pairs = ([*shown[x]["key"].fields, *shown[x]["value"].fields] for x in self.links or ())
        links = [Link(pair[0], pair[1], pair[1].confidence) for pair in pairs if len(pair) == 2]
        if not labels:  # A form's fields are the values of its links.
            fields = [link.value for link in links]
        absent = {label for label, slot in shown[TOP].items() if slot.by and not slot.fields}
        required = tuple(label for label in schema.required if label not in absent)
        checks = value_checks(fields, rows, dataclasses.replace(schema, required=required))
        return Extraction(
            file,
            fields,
            [*map(self._with_offer, checks), *self._doubts(shown), *self.other_checks],
            warnings=self.warnings,
            rows=rows,
            links=None if self.links is None else links,
        )

    def drop_empty_rows(self) -> None:
        self.rows = [x for x in self.rows if any(slot.fields for slot in self.slots[x].values())]

    def _keep(self, check: Check, schema: Schema) -> None:
        """A doubt about a value goes with that value."""
        place = dict(enumerate(self.rows, 1)).get(check.row or 0, TOP)
        name = column_name(check.name)
        about = [x for x in self.slots[place] if name.startswith((f"{x}_is_", f"{x}_has_"))]
        if check.name in (*schema.checks, *schema.row_checks) or name.endswith("_is_present"):
            self.rule_checks.append(check)
        elif about:
            slot = self.slots[place][max(about, key=len)]
            slot.doubts.append(with_other_reading(check, slot))
        else:
            self.other_checks.append(check)

    def _with_offer(self, check: Check) -> Check:
        alike = (x for x in self.rule_checks if (x.name, x.row) == (check.name, check.row))
        return next((x for x in alike if x.detail.startswith(f"{check.detail};")), check)

    def _doubts(self, shown: dict[str, dict[str, Slot]]) -> Iterator[Check]:
        for number, place in enumerate((TOP, *self.rows)):
            row = number or None
            for doubt in (doubt for slot in shown[place].values() for doubt in slot.doubts):
                offer = doubt.offer and dataclasses.replace(doubt.offer, row=row)
                yield dataclasses.replace(doubt, row=row, offer=offer)

    def _as_kind(self, slot: Slot, label: str, kind: Kind) -> Slot:
        if slot.kind == kind and all(field.label == label for field in slot.fields):
            return slot
        fields = [dataclasses.replace(field, label=label) for field in slot.fields]
        if slot.kind == kind:
            return slot.model_copy(update={"fields": fields})
        values = ([*possible_values(x.text, kind, self.conventions), ""][0] for x in fields)
        fields = [dataclasses.replace(x, value=v) for x, v in zip(fields, values, strict=True)]
        doubts = [
            Check(f"{label} is readable", False, f'"{field.text}" is no valid {kind}')
            for field in fields
            if not field.value
        ]
        return slot.model_copy(update={"fields": fields, "kind": kind, "doubts": doubts})


def with_other_reading(doubt: Check, slot: Slot) -> Check:
    """An ambiguous value's second reading is offered."""
    other = re.search(r"is ambiguous: \S+ or (\S+)$", doubt.detail)
    if not other or len(slot.fields) != 1:
        return doubt
    return dataclasses.replace(doubt, offer=Offer(slot.fields[0].label, other[1]))


def _slots(fields: Sequence[Field], schema: Schema) -> dict[str, Slot]:
    """A model that is trained from a table spells its labels as `column_name` does."""
    slots: dict[str, Slot] = {}
    for field in fields:
        slot = slots.setdefault(column_name(field.label), Slot(kind=schema.kind(field.label)))
        slot.fields.append(field)
    return slots


def _place(prefix: str, *found: Any) -> str:
    """Another reading has other places, so an edit that was meant for this one cannot stray."""
    return f"{prefix}-{hashlib.sha256(repr(found).encode()).hexdigest()[:10]}"
