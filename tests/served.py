"""A service on loopback, and an extractor whose answers a test can foresee."""

import contextlib
import ctypes
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx

from layoutlm_jax.extraction.checks import value_checks
from layoutlm_jax.extraction.file_extractor import FileExtractor
from layoutlm_jax.extraction.result import Extraction, Field, Row
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.readers import formats
from tests.pdf_files import text, write_pdf

ROOT = Path(__file__).parents[1]


def invoice(path, number="A-1", total="30.00", items=(("Bolts", "10.00"), ("Nuts", "20.00"))):
    lines = [f"Number {number}", "Issued 14.03.2024", *(f"Item {a} {b}" for a, b in items)]
    first = "".join(text(x, y=700 - 30 * n) for n, x in enumerate([*lines, f"Total {total}"]))
    return write_pdf(path, first, text("Pay to Larkfield Tools") + text("Mill Lane 4", y=680))


def read_or_misbehave(path):
    content = Path(path).read_bytes()
    if content == b"crash":
        ctypes.string_at(0)
    if content == b"hang":
        time.sleep(600)
    return formats.read(path)


class ByCaption(FileExtractor):
    """Takes the words after Number, Item and Total. A question mark makes it unsure."""

    labels = ("number", "issued", "total", "payee", "item", "price")
    schema = Schema(
        amounts=("total", "price"),
        dates=("issued",),
        required=("total",),
        rows=("item", "price"),
        row_checks=("sum(price) = total",),
    )

    def __init__(self):
        self.batches = []

    def reader(self, language="eng"):
        return read_or_misbehave

    def extract_documents(self, documents, *, per_page=False, language="eng"):
        self.batches.append(len(documents := list(documents)))
        return ([self._extraction(document)] for document in documents)

    def _extraction(self, document):
        page, fields, rows = document.pages[0], [], []

        def field(label, index):
            word = page.words[index]
            confidence = 0.4 if "?" in word else 0.99
            return Field(label, word, word, confidence, 1, page.boxes[index].tolist())

        for index, word in enumerate(page.words):
            if word == "fault":
                raise RuntimeError("a fault in the model")
            if word in ("Number", "Total"):
                fields.append(field(word.lower(), index + 1))
            if word == "Item":
                rows.append(Row([field("item", index + 1), field("price", index + 2)]))
        checks = value_checks(fields, rows, self.schema)
        return Extraction(document.id, fields, checks, document=document, rows=rows)


@contextlib.contextmanager
def command(*flags, cwd):
    """`layoutlm-jax serve` on a free port: its process, and a client of it."""
    arguments = [sys.executable, ROOT / "launch/serve.py", "--port=0", *flags]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, cwd=cwd) as process:
        try:
            said = ""
            while not (address := re.search(r"http://127\S+", said)):
                said += (line := process.stderr.readline())
                assert line, said
            with httpx.Client(base_url=address[0], timeout=120, trust_env=False) as client:
                yield process, client
        finally:
            process.kill()
