"""The queue: each document's state, the doubtful ones first, and finding one among them."""

import enum
import re
import time
import unicodedata
from typing import Any, Literal

from layoutlm_jax.extraction.result import Check, Extraction
from layoutlm_jax.review.inbox.database import Database
from layoutlm_jax.review.static_report import DOUBTFUL_BELOW, lowest_confidence


class State(enum.IntEnum):
    """In the queue's order. The numbers are stored."""

    UNREADABLE = 0
    FAILED = 1
    WARNED = 2
    UNSURE = 3
    CLEAR = 4
    ARRIVED = 5
    APPROVED = 6


View = Literal["open", "doubtful", "unreadable", "approved", "all"]
VIEWS: dict[View, tuple[State, State]] = {
    "open": (State.UNREADABLE, State.ARRIVED),
    "doubtful": (State.FAILED, State.UNSURE),
    "unreadable": (State.UNREADABLE, State.UNREADABLE),
    "approved": (State.APPROVED, State.APPROVED),
    "all": (State.UNREADABLE, State.APPROVED),
}
_FAULTS = {
    " is present": "is missing",
    " is readable": "cannot be read",
    " is read whole": "may be misread",
    " has one reading": "is ambiguous",
    " has one value": "has several values",
}
_MATCHES = """
AND (EXISTS (SELECT 1 FROM contents WHERE document = id AND instr(search, :text))
  OR EXISTS (SELECT 1 FROM pages WHERE document = id AND instr(search, :text)))
"""


def standing(extraction: Extraction, approved_by: str) -> tuple[State, float, str]:
    """A document's state, its rank there, and the reason in a few words."""
    if approved_by:
        return State.APPROVED, -time.time(), f"Approved by {approved_by}"
    confidence, failed = lowest_confidence(extraction), extraction.failed_checks
    if failed:
        more = f", and {len(failed) - 1} more" * (len(failed) > 1)
        return State.FAILED, confidence, title(failed[0]) + more
    if extraction.warnings:
        return State.WARNED, confidence, extraction.warnings[0]
    if not (extraction.fields or extraction.rows or extraction.links):
        return State.UNSURE, confidence, "No values yet"
    if confidence < DOUBTFUL_BELOW:
        fields = [*extraction.fields, *(field for row in extraction.rows for field in row.fields)]
        label = next((x.label for x in fields if x.confidence == confidence), "a value")
        return State.UNSURE, confidence, f"{_spoken(label)} is only {confidence:.0%} sure"
    return State.CLEAR, confidence, "Nothing stands out"


def title(failed: Check) -> str:
    """A check is named for what should hold, which reads as if it did."""
    for ending, fault in _FAULTS.items():
        if failed.name.endswith(ending):
            return f"{_spoken(failed.name.removesuffix(ending))} {fault}"
    return f"Does not hold: {failed.name}"


def _spoken(label: str) -> str:
    return label.replace("_", " ").capitalize()


def searchable(text: str) -> str:
    """In any case, with or without accents."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    return re.sub("[\u0300-\u036f]", "", letters)


def listing(database: Database, view: View, search: str, limit: int) -> list[dict[str, Any]]:
    """`search` looks in names, values and the pages' words."""
    first, last = VIEWS[view]
    text = searchable(" ".join(search.split()))
    query = (
        "SELECT id, name, state, summary FROM documents WHERE state BETWEEN :first AND :last "
        f"{_MATCHES if text else ''} ORDER BY state, rank, id LIMIT :limit"
    )
    with database.reading() as connection:
        rows = connection.execute(
            query, {"first": first, "last": last, "text": text, "limit": limit}
        )
        return [dict(row) | {"state": State(row["state"]).name.lower()} for row in rows]


def counts(database: Database) -> dict[str, int]:
    """Of each view, and of the documents that wait to be read."""
    with database.reading() as connection:
        by_state = connection.execute("SELECT state, count FROM counts").fetchall()
        (waiting,) = connection.execute("SELECT count(*) FROM documents WHERE waiting").fetchone()
    return {"waiting": waiting} | {
        view: sum(count for state, count in by_state if first <= state <= last)
        for view, (first, last) in VIEWS.items()
    }
