"""How fast PDFs are read, how well scans are, and how well the order keeps fields together.

python -m benchmarks.reading speed FOLDER_OR_PDF... [--files=40] [--rounds=3]
python -m benchmarks.reading order --data=$LAYOUTLM_JAX_DATA
python -m benchmarks.reading ocr --data=$LAYOUTLM_JAX_DATA [--files=16]
"""

import argparse
import collections
import dataclasses
import math
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from layoutlm_jax.document import GRID, Page, Span
from layoutlm_jax.files import read_json
from layoutlm_jax.readers import formats, geometry, mixed_pages, order, pdf

Words = list[list[str]]


def pdfplumber_words(path: Path) -> Words:
    """Its fastest way: no layout analysis, no font attributes, each page freed after use."""
    import pdfplumber

    pages = []
    with pdfplumber.open(path) as document:
        for page in document.pages:
            pages.append([word["text"] for word in page.extract_words()])
            page.close()
    return pages


READERS: dict[str, Callable[[Path], Words]] = {
    "pdfplumber extract_words": pdfplumber_words,
    "layoutlm_jax.read": lambda path: [list(page.words) for page in formats.read(path).pages],
    "text layer alone": lambda path: [list(page.words) for page in pdf.read_pages(path)],
}


def speed(paths: list[Path], rounds: int) -> None:
    seconds: dict[str, list[float]] = {name: [] for name in READERS}
    words: dict[str, Words] = {}
    for reader in READERS.values():
        reader(min(paths, key=lambda path: path.stat().st_size))
    for _ in range(rounds):
        for name, reader in READERS.items():
            mixed_pages.recent_pictures.clear()  # No round gains from the one before.
            start = time.perf_counter()
            words[name] = [page for path in paths for page in reader(path)]
            seconds[name].append(time.perf_counter() - start)

    peer = next(iter(READERS))
    print(f"{len(paths)} files, {len(words[peer])} pages; median of {rounds} rounds\n")
    print(
        "| Reader | Pages a second | Ratio | Words | pdfplumber's words found |\n"
        + "|---" * 5
        + "|"
    )
    for name, pages in words.items():
        median = statistics.median(seconds[name])
        found = [
            word in ours
            for ours, theirs in zip(map(set, pages), words[peer], strict=True)
            for word in theirs
        ]
        ratio = statistics.median(seconds[peer]) / median
        print(
            f"| {name} | {len(pages) / median:.1f} | {ratio:.1f}x "
            f"| {sum(map(len, pages)):,} | {statistics.mean(found):.1%} |"
        )


def funsd_pages(folder: Path) -> Iterator[Page]:
    from PIL import Image

    for file in sorted((folder / "annotations").glob("*.json")):
        words: list[dict] = []
        gold = []
        for entity in read_json(file)["form"]:
            start = len(words)
            words += [word for word in entity["words"] if word["text"].strip()]
            if entity["label"] != "other" and len(words) > start:
                gold.append(Span(entity["label"], start, len(words)))
        with Image.open(folder / "images" / f"{file.stem}.png") as scan:
            texts, boxes = [word["text"] for word in words], [word["box"] for word in words]
            yield Page.from_pixels(texts, boxes, *scan.size, gold=gold)


def ocr_quality(folder: Path, files: int) -> None:
    """Words of real scans that are read exactly, wherever on the page."""
    scans = sorted((folder / "images").glob("*.png"))[:files]
    right = given = wanted = 0
    for scan, page in zip(scans, funsd_pages(folder), strict=False):
        found = collections.Counter(formats.read(scan).pages[0].words)
        right += (found & collections.Counter(page.words)).total()
        given, wanted = given + found.total(), wanted + len(page.words)
    print(f"{len(scans)} scans: recall {right / wanted:.1%}, precision {right / given:.1%}")


def tilted(page: Page, degrees: float) -> Page:
    """The page as a crooked scanner would give it, shrunk a little so that its corners fit."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    size = np.array([page.width, page.height])
    corners = (page.boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2) / GRID - 0.5) * size
    moved = (0.9 * corners @ [[cos, sin], [-sin, cos]] / size + 0.5) * GRID
    return dataclasses.replace(page, boxes=np.hstack([moved.min(axis=1), moved.max(axis=1)]))


def sideways(page: Page, quarters: int) -> Page:
    boxes = geometry.turned(page.boxes, quarters, GRID, GRID)
    return dataclasses.replace(page, boxes=boxes, width=page.height, height=page.width)


def whole_share(pages: list[Page], arrange: Callable[[Page], list[int]]) -> tuple[float, int]:
    """Of the spans of several words, the share that stay together and in their order."""
    whole = []
    for page in pages:
        places = np.argsort(arrange(page))
        steps = (np.diff(places[span.start : span.end]) for span in page.gold)
        whole += [bool((step == 1).all()) for step in steps if len(step)]
    return statistics.mean(whole), len(whole)


def order_quality(data: Path) -> None:
    payslips = formats.find_files([data / "payslips" / "train"])
    sets = {
        "PAYSLIPS": [formats.read(file, word_order="given").pages[0] for file in payslips],
        "FUNSD": list(funsd_pages(data / "funsd" / "training_data")),
    }
    orders: dict[str, Callable[[Page], list[int]]] = {
        "Sorted by top, then left": lambda page: np.lexsort(page.boxes.T[:2]).tolist(),
        "Reading order": order.reading_order,
        "Reading order, tilted by 3 degrees": lambda page: order.reading_order(tilted(page, 3)),
        "Reading order, turned left": lambda page: order.reading_order(sideways(page, 3)),
        "Reading order, turned right": lambda page: order.reading_order(sideways(page, 1)),
    }
    print(f"| Order | {' | '.join(sets)} |\n|---|---|---|")
    for name, arrange in orders.items():
        shares = (whole_share(pages, arrange) for pages in sets.values())
        print(f"| {name} | {' | '.join(f'{share:.1%} of {spans:,}' for share, spans in shares)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    timing = commands.add_parser("speed")
    timing.add_argument("paths", nargs="+")
    timing.add_argument("--files", type=int, default=40)
    timing.add_argument("--rounds", type=int, default=3)
    commands.add_parser("order").add_argument("--data", type=Path, required=True)
    ocr = commands.add_parser("ocr")
    ocr.add_argument("--data", type=Path, required=True)
    ocr.add_argument("--files", type=int, default=16)
    arguments = parser.parse_args()
    if arguments.command == "order":
        order_quality(arguments.data)
    elif arguments.command == "ocr":
        ocr_quality(arguments.data / "funsd" / "training_data", arguments.files)
    else:
        files = [Path(file) for file in formats.find_files(arguments.paths)]
        pdfs = [file for file in files if file.suffix.lower() == ".pdf"]
        speed(pdfs[: arguments.files], arguments.rounds)


if __name__ == "__main__":
    main()
