"""Line items on real documents: with no training, and taught by typed rows.

Example: python -m benchmarks.tables --cord-split=dev

A row is right if all its cells are. Texts are compared by their letters and digits. Needs
invoices-de, statements and cord under $LAYOUTLM_JAX_DATA.
"""

import argparse
import collections
import csv
import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from ml_collections import ConfigDict
from tabulate import tabulate

from layoutlm_jax import files
from layoutlm_jax.data_pipelines.datasets import cord
from layoutlm_jax.extraction import tables
from layoutlm_jax.extraction.result import Field, Row
from layoutlm_jax.extraction.tables.typed_lines import key_of
from layoutlm_jax.parsing.normalization import Kind
from layoutlm_jax.readers import formats

# The reader was written with these producers' invoices at hand.
DEVELOPMENT = ("intarsys", "fnfe", "mustangproject", "symtrax")
_AMOUNTS = {"quantity", "unit_price", "amount", "debit_amt", "credit_amt", "balance"}
_PRESET_NAMES = {
    "invoice": {"description": "name"},
    "statement": {"transaction_date": "date", "debit": "debit_amt", "credit": "credit_amt"},
}
_CORD = {
    "menu.nm": "description",
    "menu.cnt": "quantity",
    "menu.unitprice": "unit_price",
    "menu.price": "amount",
}

Typed = dict[str, str]


class Case(NamedTuple):
    """One document's typed rows, and the rows that were found, under the same names."""

    gold: Sequence[Typed]
    found: Sequence[Mapping[str, Field]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cord-split", default="dev")
    groups = [*_invoices(), *_statements(), _receipts(parser.parse_args().cord_split)]
    heads = ["", "rows", "found", "right", "amounts right", "cells at 0.9+", "of those right"]
    print(tabulate([[name, *_score(cases)] for name, cases in groups], heads, "github"))


def _typed(path: Path) -> list[Typed]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = [*csv.DictReader(file)]
    return [{name.lower().replace(" ", "_"): x for name, x in row.items() if x} for row in rows]


def _named(rows: Sequence[Row], names: Mapping[str, str]) -> list[dict[str, Field]]:
    return [{names.get(field.label, field.label): field for field in row.fields} for row in rows]


def _invoices() -> Iterator[tuple[str, list[Case]]]:
    folder = Path(files.data_dir("invoices-de"))
    gold: dict[str, list[Typed]] = collections.defaultdict(list)
    for row in _typed(folder / "lines.csv"):
        gold[row.pop("file")].append(row)
    documents = {path.name: formats.read(path) for path in sorted(folder.glob("*.pdf"))}
    producers = {name: name.split("-")[0] for name in documents}
    taught = {
        held_out: tables.learn((documents[x], gold[x]) for x in gold if producers[x] != held_out)
        for held_out in {*producers.values()}
    }
    for part, seen in (("development", True), ("other producers", False)):
        names = [name for name in documents if (producers[name] in DEVELOPMENT) == seen]
        for way, table in (("preset", {}), ("taught by the rest", taught)):
            rows = (
                tables.find_rows(documents[x], table.get(producers[x], "invoice")) for x in names
            )
            found = (_named(each, _PRESET_NAMES["invoice"]) for each in rows)
            yield f"invoices-de, {part}, {way}", [*map(Case, map(gold.__getitem__, names), found)]


def _statements() -> Iterator[tuple[str, list[Case]]]:
    """Scored on the pages after the first, whose rows are the ones typed in."""
    for path in sorted(Path(files.data_dir("statements")).glob("*.pdf")):
        document, gold = formats.read(path), _typed(path.with_suffix(".csv"))
        first_page = dataclasses.replace(document, pages=document.pages[:1])
        count = _rows_on(first_page.pages[0].words, gold)
        taught = tables.learn([(first_page, gold[:count])])
        for way, table in (("preset", tables.KINDS["statement"]), ("taught", taught)):
            rows = [x for x in tables.find_rows(document, table) if x.fields[-1].page > 1]
            found = _named(rows, _PRESET_NAMES["statement"])
            for row in found:  # As these files have them.
                row["date"] = dataclasses.replace(row["date"], value=row["date"].text)
                if way == "preset" and "amount" in row:
                    row["amount"] = dataclasses.replace(
                        row["amount"], value=str(-Decimal(row["amount"].value))
                    )
            yield f"{path.stem}, later pages, {way}", [Case(gold[count:], found)]


def _rows_on(words: Sequence[str], gold: Sequence[Typed]) -> int:
    """How many of the first rows have their last amount among the words, in that order."""
    texts = (word.strip("()").replace(",", "") for word in words)
    numbers = (Decimal(text) for text in texts if re.fullmatch(r"-?\d+\.\d+", text))
    printed = map(abs, numbers)
    return next(i for i, row in enumerate(gold) if abs(Decimal([*row.values()][-1])) not in printed)


def _receipts(split: str) -> tuple[str, list[Case]]:
    def digits(label: str, text: str) -> str:
        return text if label == "description" else re.sub(r"\D", "", text) or "0"

    data = ConfigDict({"dir": files.data_dir("cord"), "word_order": "reading"})
    cases = []
    for document in cord.chunks(data, split)[0].read():
        page, gold = document.pages[0], []
        for spans in page.gold_rows:
            texts: Typed = collections.defaultdict(str)
            for span in sorted((x for x in spans if x.label in _CORD), key=lambda x: x.start):
                texts[_CORD[span.label]] += page.text(span)
            gold += [{label: digits(label, text) for label, text in texts.items()}] * bool(texts)
        found = [
            {x: dataclasses.replace(f, value=digits(x, f.text)) for x, f in row.items()}
            for row in _named(tables.find_rows(document, "receipt"), {})
        ]
        cases.append(Case(gold, found))
    return f"CORD {split}, preset", cases


def _is_right(row: Typed, name: str, field: Field | None) -> bool:
    kind: Kind = "amount" if name in _AMOUNTS else "text"
    return bool(field and name in row and key_of(field.value, kind) == key_of(row[name], kind))


def _score(cases: Sequence[Case]) -> list[int]:
    counts = collections.Counter[str]()
    for gold, found in cases:
        names, left = {name for row in gold for name in row}, [*gold]
        counts.update(rows=len(gold), found=len(found))
        for row in found:
            best = max(left, key=lambda x: sum(_is_right(x, n, row.get(n)) for n in x), default={})
            right = {name for name in best if _is_right(best, name, row.get(name))}
            sure = {name for name in names & row.keys() if row[name].confidence >= 0.9}
            counts.update(sure=len(sure), sure_right=len(sure & right))
            if len(right) > 1 or (best and right == best.keys()):
                left.remove(best)
                wrong = (best.keys() | (names & row.keys())) - right
                counts.update(right=not wrong, amounts=not wrong & _AMOUNTS)
    return [counts[x] for x in ("rows", "found", "right", "amounts", "sure", "sure_right")]


if __name__ == "__main__":
    main()
