"""Scores fields with no training on real documents, with accuracy against coverage.

The `development` parts were looked at while the method was written, and the `unseen` ones were not.

Example: python -m benchmarks.fields.by_name --part=unseen invoices receipts orders
"""

import argparse
import collections
import csv
import dataclasses
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import layoutlm_jax
from benchmarks.fields import sroie
from layoutlm_jax import files
from layoutlm_jax.data_pipelines import read_cache
from layoutlm_jax.document import Document, Page
from layoutlm_jax.evaluation import coverage, value_scores
from layoutlm_jax.parsing.normalization import Conventions
from layoutlm_jax.readers.reorder import in_reading_order
from layoutlm_jax.readers.table import column_name

ORDER_FIELDS = {
    "contract_num": "contract number",
    "advertiser": "advertiser",
    "gross_amount": "gross amount:amount",
    "flight_from": "flight start date:date",
    "flight_to": "flight end date:date",
}
_PAYSLIP_LABELS = {
    "BEGIN_PAY_PERIOD": "period_start",
    "END_PAY_PERIOD": "period_end",
    "PAY_DATE": "pay_date",
    "GROSS_PAY_PER_PERIOD": "gross_pay",
    "NET_PAY_PER_PERIOD": "net_pay",
    "PAYG_TAX_PER_PERIOD": "tax",
}
_PRODUCERS_SEEN = ("intarsys", "fnfe")


class Case(NamedTuple):
    """Any one of a label's `gold` texts is right. With none, the field must be left empty."""

    fields: str
    document: Document
    gold: Mapping[str, Sequence[str]]
    date_order: str = "dmy"  # Of the gold texts. The extractor is not told.


def invoices(unseen: bool) -> Iterator[Case]:
    folder = Path(files.data_dir("invoices-de"))
    for name, gold in _table(folder / "values.csv"):
        if name.startswith(_PRODUCERS_SEEN) != unseen:
            yield Case("invoice", _read(folder / name), gold)


def receipts(unseen: bool) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        sroie.write_folder(Path(files.data_dir("sroie")), Path(folder))
        for name, gold in _table(Path(folder, "test.csv" if unseen else "train.csv")):
            yield Case("receipt", layoutlm_jax.read(Path(folder, name)), gold)


def orders(unseen: bool) -> Iterator[Case]:
    folder = Path(files.data_dir("fcc-invoices"), "test" if unseen else "train")
    labels = {x: column_name(name.partition(":")[0]) for x, name in ORDER_FIELDS.items()}
    for name, typed in _table(folder.with_suffix(".csv")):
        gold = {labels[column]: texts for column, texts in typed.items()}
        yield Case(",".join(ORDER_FIELDS.values()), _read(folder / name), gold, "mdy")


def payslips(unseen: bool) -> Iterator[Case]:
    folder = Path(files.data_dir("payslips"), "test" if unseen else "train", "annotations")
    for document in map(layoutlm_jax.read, sorted(folder.glob("*.json"))):
        gold = collections.defaultdict(list)
        for span in (page := document.pages[0]).gold:
            if span.label in _PAYSLIP_LABELS:
                gold[_PAYSLIP_LABELS[span.label]].append(page.text(span))
        yield Case("payslip", document, gold)


def forms(unseen: bool) -> Iterator[Case]:
    """Asks for each of FUNSD's questions that is short and unique, and has one answer or none."""
    folder = Path(files.data_dir("funsd"), "testing_data" if unseen else "training_data")
    for path in sorted(folder.glob("annotations/*.json")):
        entities = {entity["id"]: entity for entity in files.read_json(path)["form"]}
        asked = collections.defaultdict(list)
        for index, entity in entities.items():
            name = " ".join(re.findall(r"[A-Za-z]+|#", entity["text"]))
            if entity["label"] == "question" and re.search(r"\w{4}", name) and name.count(" ") < 4:
                linked = (entities[to] for start, to in entity["linking"] if start == index)
                asked[name.lower()].append([x["text"] for x in linked if x["label"] == "answer"])
        gold = {x: own[0] for x, own in asked.items() if len(own) == 1 and len(own[0]) < 2}
        words = [x for entity in entities.values() for x in entity["words"] if x["text"].strip()]
        boxes = [word["box"] for word in words]
        width = max(780, *(box[2] for box in boxes))
        page = Page.from_pixels([word["text"] for word in words], boxes, width, 1000)
        if gold:
            document = Document(path.name, [in_reading_order(page, path.name)])
            fields = ",".join(f"{name}:text" for name in gold)
            yield Case(fields, document, {column_name(name): x for name, x in gold.items()})


def report(cases: Sequence[Case], by_label: bool) -> str:
    right, outcomes = collections.defaultdict(list), []
    extractors = {}
    for case in cases:
        if case.fields not in extractors:
            extractors[case.fields] = layoutlm_jax.load(fields=case.fields)
        extractor = extractors[case.fields]
        pages = [dataclasses.replace(page, gold=()) for page in case.document.pages]
        ((result,),) = extractor.extract_documents([Document(case.document.id, pages)])
        given = {field.label: field for field in result.fields}
        for label, texts in case.gold.items():
            kind, field = extractor.schema.kind(label), given.get(label)
            gold = value_scores.meanings(texts, kind, Conventions(case.date_order))
            found = value_scores.meanings(
                [field.value] if field else [], kind, Conventions("", ".")
            )
            is_right = bool(found & gold) if texts else not field
            right[label if by_label else "filled" if texts else "blank"].append(is_right)
            outcomes += [(field.confidence, is_right)] if field else []
    lines = [f"  {x:20}{sum(own) / len(own):7.1%} of {len(own)}" for x, own in right.items()]
    mean = sum(sum(own) / len(own) for own in right.values()) / len(right)
    table = coverage.format_coverage(coverage.coverage(outcomes))
    return "\n".join([f"{len(cases)} documents", *lines, f"  {'mean':20}{mean:7.1%}", table])


def _table(path: Path) -> Iterator[tuple[str, dict[str, list[str]]]]:
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            yield row.pop("file"), {label: [text] for label, text in row.items() if text.strip()}


def _read(path: Path) -> Document:
    (document,) = read_cache.read_all([str(path)], {"language": "eng", "word_order": "reading"})
    return document if isinstance(document, Document) else Document(str(path), [])


if __name__ == "__main__":
    sets = {each.__name__: each for each in (invoices, receipts, orders, payslips, forms)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", choices=sets)
    parser.add_argument("--part", choices=("development", "unseen"), default="development")
    options = parser.parse_args()
    for name in options.sets:
        cases = list(sets[name](options.part == "unseen"))
        print(f"{name}: {report(cases, name != 'forms')}\n", flush=True)
