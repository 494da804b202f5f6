"""Spans to tags, and back."""

from collections.abc import Iterable, Sequence

from layoutlm_jax.document import Span

OUTSIDE = "O"
# BIOES and BILOU name the same five roles differently.
_ROLES = {"B": "B", "I": "I", "E": "E", "L": "E", "S": "S", "U": "S"}


def tag_names(labels: Iterable[str]) -> list[str]:
    """The classes of a tagging head: O, then B- and I- for each label."""
    return [OUTSIDE, *(f"{role}-{label}" for label in labels for role in "BI")]


def to_tags(spans: Iterable[Span], length: int) -> list[str]:
    tags = [OUTSIDE] * length
    for span in spans:
        tags[span.start : span.end] = [f"I-{span.label}"] * (span.end - span.start)
        if span.well_formed:
            tags[span.start] = f"B-{span.label}"
    return tags


def to_spans(tags: Sequence[str], outside: str = "other") -> list[Span]:
    """Reads BIO, BIOES or bare labels. As in seqeval, a stray I- opens an entity.

    `O`, the empty string and `outside`, in any letter case, mark words with no label.
    """
    spans: list[Span] = []
    open_label = None
    for index, tag in enumerate(tags):
        role, label = _split(tag.strip())
        if not role and label.casefold() in ("", "o", outside.casefold()):
            open_label = None
            continue
        if label == open_label and role not in ("B", "S"):
            spans[-1] = spans[-1]._replace(end=index + 1)
        else:
            spans.append(Span(label, index, index + 1, well_formed=role not in ("I", "E")))
        open_label = None if role in ("E", "S") else label
    return spans


def _split(tag: str) -> tuple[str, str]:
    prefix, _, label = tag.partition("-")
    return (_ROLES[prefix.upper()], label) if label and prefix.upper() in _ROLES else ("", tag)
