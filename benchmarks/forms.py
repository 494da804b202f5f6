"""Captions and values of forms, with no training.

Example: python -m benchmarks.forms --split=test

Needs forms, funsd and xfund under $LAYOUTLM_JAX_DATA. The rules were written with the training
split at hand, which for the tax forms is the W-9; their test split is the W-8BEN.
"""

import argparse
import collections
import csv
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import pypdfium2 as pdfium
from ml_collections import ConfigDict
from tabulate import tabulate

from layoutlm_jax import files
from layoutlm_jax.data_pipelines.datasets import funsd, xfund
from layoutlm_jax.document import Document
from layoutlm_jax.extraction.forms import FormExtractor
from layoutlm_jax.extraction.result import Extraction, Link
from layoutlm_jax.parsing.normalization import letters_and_digits

_TICKS = ("☒", "☐")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    split = parser.parse_args().split
    print(tabulate(_tax_forms("w8" if split == "test" else "w9"), "keys", "github"), end="\n\n")
    options = {
        "word_order": "reading",
        "languages": ("de", "fr", "es", "it")[: 4 if split == "test" else 2],
    }
    scores = [
        {"": chunk.name if module is xfund else name} | _links(chunk.read())
        for name, module in (("funsd", funsd), ("xfund", xfund))
        for chunk in module.chunks(ConfigDict(options | {"dir": files.data_dir(name)}), split)
    ]
    print(tabulate(scores, "keys", "github", floatfmt=".1f"))


def _texts(result: Extraction) -> Iterator[Link]:
    return (link for link in result.links or () if link.value.text not in _TICKS)


def _links(documents: Iterable[Document]) -> dict[str, float]:
    """From words alone. A link is right if its question and its answer are both whole."""
    counts = collections.Counter[str]()
    for (result,) in FormExtractor().extract_documents(documents):
        assert result.document
        (page,) = result.document.pages
        whole = {
            run: "".join(map(page.text, runs)) for runs in page.gold_entities() for run in runs
        }
        gold = collections.Counter(
            (letters_and_digits(whole[key]), letters_and_digits(whole[value]))
            for key, value in page.gold_links
            if (key.label, value.label) == ("QUESTION", "ANSWER")
        )
        counts["gold"] += gold.total()
        for link in _texts(result):
            pair = letters_and_digits(link.key.text), letters_and_digits(link.value.text)
            right, sure = gold[pair] > 0, link.confidence >= 0.6
            gold[pair] -= right
            counts.update(found=1, right=right, sure=sure, sure_right=right and sure)
    return {
        "links": counts["gold"],
        "precision": 100 * counts["right"] / counts["found"],
        "recall": 100 * counts["right"] / counts["gold"],
        "F1": 200 * counts["right"] / (counts["found"] + counts["gold"]),
        "precision at 0.6+": 100 * counts["sure_right"] / counts["sure"],
    }


def _tax_forms(name: str) -> list[dict[str, object]]:
    """The first page with its fields, and flattened. The ticks' states are those of the fields."""
    folder, extractor = Path(files.data_dir("forms")) / name, FormExtractor()
    counts = {"fillable": collections.Counter[str](), "flattened": collections.Counter[str]()}
    with (folder / "values.csv").open(encoding="utf-8", newline="") as file:
        rows = [*csv.DictReader(file)]
    for row in rows:
        path = folder / row.pop("file")
        with tempfile.TemporaryDirectory() as scratch:
            results = extractor.extract(path), extractor.extract(_flattened(path, Path(scratch)))
        gold = collections.Counter(letters_and_digits(text) for text in row.values() if text)
        ticks = [
            {
                (link.key.text, link.value.value)
                for link in result.links or ()
                if link.value.text in _TICKS
            }
            for result in results
        ]
        for count, result, own in zip(counts.values(), results, ticks, strict=True):
            found = collections.Counter(letters_and_digits(x.value.text) for x in _texts(result))
            count.update(values=gold.total(), given=found.total(), whole=(gold & found).total())
            count.update({"boxes": len(own), "as in the fields": len(own & ticks[0])})
    return [{name: way, **count} for way, count in counts.items()]


def _flattened(path: Path, folder: Path) -> Path:
    with pdfium.PdfDocument(path) as form, pdfium.PdfDocument.new() as copy:
        form.init_forms()
        pdfium.raw.FPDFPage_Flatten(page := form[0], pdfium.raw.FLAT_NORMALDISPLAY)
        page.close()
        copy.import_pages(form, [0])
        copy.save(folder / path.name)
    return folder / path.name


if __name__ == "__main__":
    main()
