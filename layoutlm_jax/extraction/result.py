"""What extraction returns for a document."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from layoutlm_jax.document import Document


@dataclasses.dataclass(frozen=True)
class Part:
    """Where one run of a field's words stands."""

    page: int
    box: list[int]


@dataclasses.dataclass(frozen=True)
class Field:
    """`text` is what the page says, and `value` what it means: empty if that is unreadable.

    `mark` is the CR or DR beside an amount. A field of several runs of words, such as an address,
    has their places in `parts`, and `box` is around those on its first page.
    """

    label: str
    text: str
    value: str
    confidence: float
    page: int
    box: list[int]
    mark: str = ""
    parts: Sequence[Part] = ()

    def to_json(self) -> dict[str, Any]:
        content = dataclasses.asdict(self)
        parts = content.pop("parts")
        return content | {"parts": list(parts)} if parts else content

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Field":
        return cls(**{**content, "parts": tuple(Part(**x) for x in content.get("parts", ()))})


@dataclasses.dataclass(frozen=True)
class Row:
    """The fields of one line item."""

    fields: Sequence[Field]


@dataclasses.dataclass(frozen=True)
class Link:
    """A caption and what answers it."""

    key: Field
    value: Field
    confidence: float

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"key": self.key.to_json(), "value": self.value.to_json()}


@dataclasses.dataclass(frozen=True)
class Offer:
    """The one other `value` of a field with which the sums hold. Rows count from 1."""

    label: str
    value: str
    row: int | None = None


@dataclasses.dataclass(frozen=True)
class Check:
    """`passed` is None if the fields that the check needs were not found. Rows count from 1."""

    name: str
    passed: bool | None
    detail: str
    row: int | None = None
    offer: Offer | None = None

    def to_json(self) -> dict[str, Any]:
        content = dataclasses.asdict(self)
        return {key: x for key, x in content.items() if x or key not in ("row", "offer")}

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Check":
        offer = content.get("offer")
        return cls(**{**content, "offer": Offer(**offer) if offer else None})


@dataclasses.dataclass(frozen=True)
class Extraction:
    """The fields of a file, or of one `page` of it, or the `error` that kept it from being read.

    A field that is in a row is not in `fields` too. `links` is None if none were looked for.
    """

    file: str
    fields: Sequence[Field] = ()
    checks: Sequence[Check] = ()
    error: str = ""
    page: int | None = None
    document: Document | None = dataclasses.field(default=None, repr=False, compare=False)
    warnings: Sequence[str] = ()  # What was skipped, cut or guessed.
    rows: Sequence[Row] = ()
    links: Sequence[Link] | None = None

    @property
    def confidence(self) -> float:
        """That of the least certain field, in a row or not."""
        cells = (field for row in self.rows for field in row.fields)
        return min((field.confidence for field in (*self.fields, *cells)), default=0.0)

    @property
    def failed_checks(self) -> list[Check]:
        return [check for check in self.checks if check.passed is False]

    def to_json(self) -> dict[str, Any]:
        if self.error:
            return {"file": self.file, "error": self.error}
        return {
            "file": self.file,
            **({"page": self.page} if self.page else {}),
            "fields": [field.to_json() for field in self.fields],
            "rows": [{"fields": [field.to_json() for field in row.fields]} for row in self.rows],
            **({} if self.links is None else {"links": [link.to_json() for link in self.links]}),
            "checks": [check.to_json() for check in self.checks],
            "warnings": list(self.warnings),
        }

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Extraction":
        if "error" in content:
            return cls(content["file"], error=content["error"])
        links = [
            Link(Field.from_json(link["key"]), Field.from_json(link["value"]), link["confidence"])
            for link in content.get("links", ())
        ]
        return cls(
            content["file"],
            [*map(Field.from_json, content["fields"])],
            [*map(Check.from_json, content["checks"])],
            page=content.get("page"),
            warnings=list(content["warnings"]),
            rows=[Row([*map(Field.from_json, row["fields"])]) for row in content["rows"]],
            links=links if "links" in content else None,
        )
