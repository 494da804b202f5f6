"""Makes a folder for `own_documents` out of SROIE: a page's JSON a receipt, and tables of values.

SROIE gives boxes of lines, which are cut into words by their lengths. A hash of its name puts a
receipt in train.csv or, one in four, in test.csv.

Example: python -m benchmarks.fields.sroie data/sroie runs/sroie-folder
"""

import argparse
import csv
import io
import re
import zlib
from pathlib import Path
from typing import Any

from layoutlm_jax import files

LABELS = ("company", "date", "address", "total")


def write_folder(source: Path, target: Path) -> None:
    tables: dict[str, list[list[str]]] = {"train": [], "test": []}
    for path in sorted((source / "entities").glob("*.txt")):
        values, name = files.read_json(path), f"{path.stem}.json"
        files.write_json(target / name, _page(source / "box" / path.name))
        split = "train" if zlib.crc32(path.stem.encode()) % 4 else "test"
        tables[split].append([name, *(values.get(label, "") for label in LABELS)])
    for split, rows in tables.items():
        content = io.StringIO()
        csv.writer(content).writerows([["file", *LABELS], *rows])
        files.write_file(target / f"{split}.csv", content.getvalue())


def _page(path: Path) -> dict[str, Any]:
    words, boxes = [], []
    for line in filter(None, path.read_text(encoding="utf-8", errors="replace").splitlines()):
        *corners, text = line.split(",", 8)
        xs, ys = [*map(int, corners[::2])], [*map(int, corners[1::2])]
        letter = (max(xs) - min(xs)) / max(len(text), 1)
        for word in re.finditer(r"\S+", text):
            left, right = (round(min(xs) + letter * edge) for edge in word.span())
            words.append(word[0])
            boxes.append([left, min(ys), right, max(ys)])
    # The scans' sizes are not given, so the margins are taken to be even.
    width, height = (
        max(b[i + 2] for b in boxes) + max(min(b[i] for b in boxes), 0) for i in (0, 1)
    )
    return {"words": words, "boxes": boxes, "page_width": width, "page_height": height}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    write_folder(**vars(parser.parse_args()))
