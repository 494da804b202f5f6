"""DocILE's fields are boxes. Here they become spans of words."""

import collections
import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from layoutlm_jax.document import GRID, GRID_SLACK, Page, Span, box_array
from layoutlm_jax.errors import LayoutLMError

# 36 key fields, then 19 fields of line items.
LABELS = tuple(
    """
    account_num amount_due amount_paid amount_total_gross amount_total_net amount_total_tax
    bank_num bic currency_code_amount_due customer_billing_address customer_billing_name
    customer_delivery_address customer_delivery_name customer_id customer_order_id
    customer_other_address customer_other_name customer_registration_id customer_tax_id date_due
    date_issue document_id iban order_id payment_reference payment_terms tax_detail_gross
    tax_detail_net tax_detail_rate tax_detail_tax vendor_address vendor_email vendor_name
    vendor_order_id vendor_registration_id vendor_tax_id line_item_amount_gross
    line_item_amount_net line_item_code line_item_currency line_item_date line_item_description
    line_item_discount_amount line_item_discount_rate line_item_hts_number line_item_order_id
    line_item_person_name line_item_position line_item_quantity line_item_tax line_item_tax_rate
    line_item_unit_price_gross line_item_unit_price_net line_item_units_of_measure
    line_item_weight
""".split()
)


class Field(NamedTuple):
    """`page` counts from 1, and `box` is on the 0-1000 grid."""

    label: str
    page: int
    box: np.ndarray
    line_item: int | None = None


def parse(annotation: Any, pages: int, name: str) -> tuple[list[Field], str]:
    """The fields, and the layout cluster if there is one. Table headings are not fields."""
    try:
        entries = [
            *(annotation.get("field_extractions") or ()),
            *(annotation.get("line_item_extractions") or ()),
        ]
        boxes = box_array([entry["bbox"] for entry in entries])
        fields = [
            Field(
                entry["fieldtype"].strip().lower(),
                int(entry["page"]) + 1,
                box * GRID,
                entry.get("line_item_id"),
            )
            for entry, box in zip(entries, boxes, strict=True)
        ]
        cluster = annotation["metadata"].get("cluster_id")
        group = "" if cluster is None else f"cluster-{int(cluster)}"
    except (AttributeError, KeyError, LayoutLMError, OverflowError, TypeError, ValueError) as error:
        raise LayoutLMError(
            f'{name}: expected "metadata", and fields that each have a "fieldtype", a "page" and '
            f'a "bbox" of four numbers ({type(error).__name__}: {error}).'
        ) from error
    for field in fields:
        if field.label not in LABELS:
            raise LayoutLMError(f'{name}: "{field.label}" is not one of DocILE\'s field types.')
        if not 1 <= field.page <= pages:
            raise LayoutLMError(
                f"{name}: {field.label} is on page {field.page - 1}, counted from 0, "
                f"but the OCR has {pages} page(s)."
            )
        if not (np.abs(field.box) <= GRID + GRID_SLACK).all():
            raise LayoutLMError(f'{name}: the "bbox" of {field.label} must be numbers from 0 to 1.')
    return fields, group


def with_gold(page: Page, fields: Sequence[Field]) -> Page:
    """The page with a span for each unbroken run of a field's words.

    Words stay where they are: moving a field's words together would give the answer away.
    Spans of different labels may overlap. Within a label, a word goes to its first field.
    """
    taken: dict[str, set[int]] = collections.defaultdict(set)
    entities, rows = [], collections.defaultdict(list)
    for field in fields:
        if field.page == page.number:
            words = set(_words_in(field.box, page.boxes).tolist()) - taken[field.label]
            taken[field.label] |= words
            entities.append(list(_runs(field.label, words)))
            if words and field.line_item is not None:
                rows[str(field.line_item)].append(entities[-1][0])
    return dataclasses.replace(
        page,
        gold=sorted((x for runs in entities for x in runs), key=lambda x: (x.start, x.label)),
        split_gold=[runs for runs in entities if len(runs) > 1],
        gold_rows=list(rows.values()),
    )


def _words_in(box: np.ndarray, words: np.ndarray) -> np.ndarray:
    """The words whose middle lies in the box or, failing that, the word that it is part of."""
    left, top, right, bottom = np.sort(box.reshape(2, 2), axis=0).ravel()
    # Boxes were rounded down to the grid.
    x, y = (words[:, :2] + words[:, 2:] + 1).T / 2
    on_its_lines = (top <= y) & (y <= bottom)
    inside = np.flatnonzero(on_its_lines & (left <= x) & (x <= right))
    if len(inside):
        return inside
    # Such as the currency in "$1,200".
    shared = (np.minimum(right, words[:, 2]) - np.maximum(left, words[:, 0])) * on_its_lines
    return shared.argmax(keepdims=True) if (shared > 0).any() else inside


def _runs(label: str, words: set[int]) -> Iterator[Span]:
    starts = sorted(index for index in words if index - 1 not in words)
    ends = sorted(index + 1 for index in words if index + 1 not in words)
    return (Span(label, start, end) for start, end in zip(starts, ends, strict=True))
