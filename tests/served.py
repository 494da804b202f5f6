"""A service on loopback, and an extractor whose answers a test can foresee."""

import contextlib
import ctypes
import time
from pathlib import Path
from unittest import mock

from benchmarks.service.running import settle
from layoutlm_jax.extraction.checks import value_checks
from layoutlm_jax.extraction.file_extractor import FileExtractor
from layoutlm_jax.extraction.result import Extraction, Field, Link, Row
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.readers import formats
from layoutlm_jax.review.app import desk, site
from layoutlm_jax.review.inbox import models
from layoutlm_jax.review.inbox.database import Database
from layoutlm_jax.review.service import api
from layoutlm_jax.review.service.batcher import Batcher
from layoutlm_jax.review.service.guard import Access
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
        links = [Link(field("key", 0), field("answer", 1), 0.9)] if "linked" in page.words else None
        return Extraction(document.id, fields, checks, document=document, rows=rows, links=links)


@contextlib.contextmanager
def app_on(store, train=("false",), watch=None, **access):
    """The review app with ByCaption as its model. It runs here, so nothing listens."""
    options = {"date_order": "", "negative_mark": ""}
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(models, "load", lambda *_, **__: ByCaption()))
        stack.callback((database := Database(store)).close)
        stack.callback((batcher := Batcher("eng", seconds=60)).close)
        in_use = models.Models(database, "by-caption", "", "eng", options)
        app = api.create(lambda: in_use.in_use.extractor, batcher, Access(**access))
        work = stack.enter_context(desk.working(database, in_use, batcher, train, watch))
        site.add_to(app, work, Access(**access))
        yield app


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def add(client, path):
    """The document, once it has been read."""
    added = client.post("/api/documents", files={"file": (path.name, path.read_bytes())}).json()
    settle(client)
    return client.get(f"/api/documents/{added['id']}").json()
