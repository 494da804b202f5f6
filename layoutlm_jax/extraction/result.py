"""What extraction returns for a document."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from layoutlm_jax.document import Document


@dataclasses.dataclass(frozen=True)
class Field:
    """`text` is what the page says, and `value` what it means: empty if that is unreadable.

    `mark` is the CR or DR beside an amount.
    """

    label: str
    text: str
    value: str
    confidence: float
    page: int
    box: list[int]
    mark: str = ""


@dataclasses.dataclass(frozen=True)
class Check:
    """`passed` is None if the fields that the check needs were not found."""

    name: str
    passed: bool | None
    detail: str


@dataclasses.dataclass(frozen=True)
class Extraction:
    """The fields of a file, or of one `page` of it, or the `error` that kept it from being read."""

    file: str
    fields: Sequence[Field] = ()
    checks: Sequence[Check] = ()
    error: str = ""
    page: int | None = None
    document: Document | None = dataclasses.field(default=None, repr=False, compare=False)
    warnings: Sequence[str] = ()  # What was skipped, cut or guessed.

    @property
    def confidence(self) -> float:
        """That of the least certain field."""
        return min((field.confidence for field in self.fields), default=0.0)

    @property
    def failed_checks(self) -> list[Check]:
        return [check for check in self.checks if check.passed is False]

    def to_json(self) -> dict[str, Any]:
        if self.error:
            return {"file": self.file, "error": self.error}
        return {
            "file": self.file,
            **({"page": self.page} if self.page else {}),
            "fields": [dataclasses.asdict(field) for field in self.fields],
            "checks": [dataclasses.asdict(check) for check in self.checks],
            "warnings": list(self.warnings),
        }
