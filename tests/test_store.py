"""What the store keeps across restarts and kills."""

import contextlib
import sqlite3

import pytest
from starlette.testclient import TestClient

from benchmarks.service import kills
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.result import Check, Extraction, Field, Link, Offer
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing.normalization import Conventions
from layoutlm_jax.review.inbox import watcher
from layoutlm_jax.review.inbox.content import Content
from layoutlm_jax.review.inbox.database import Database
from layoutlm_jax.review.inbox.definitions import Definitions
from layoutlm_jax.review.inbox.models import Models
from tests.served import app_on, invoice, until


def names(client):
    return [each["name"] for each in client.get("/api/documents").json()]


def test_links_and_the_models_doubts_and_offers_come_back_from_the_store():
    def field(label, text):
        return Field(label, text, text, 0.5, 1, [1, 2, 3, 4])

    schema = Schema(amounts=("NET", "GROSS"), checks=("NET = GROSS",))
    offer = Check("NET = GROSS", False, "1 against 2; it holds if…", offer=Offer("NET", "2"))
    checks = [offer, Check("NET is read whole", False, "%"), Check("pages", False, "one lacks")]
    links = [Link(field("question", "Name"), field("answer", "Ada"), 0.5)]
    found = Extraction("a", [field("NET", "1"), field("GROSS", "2")], checks, links=links)
    stored = Content.found(found, schema, Conventions()).model_dump_json()
    again = Content.model_validate_json(stored).extraction("a", ["NET", "GROSS"], schema)
    assert again.to_json() == found.to_json()


def test_a_watched_folder_brings_each_file_once(tmp_path, monkeypatch):
    monkeypatch.setattr(watcher, "_SECONDS", 0.02)
    (folder := tmp_path / "in/march").mkdir(parents=True)
    invoice(folder / "a.pdf")
    with app_on(tmp_path / "store", watch=folder.parent) as app:
        client = TestClient(app, "http://127.0.0.1")
        assert until(lambda: names(client)) == ["march/a.pdf"]
        client.delete("/api/documents/1")
    invoice(folder / "b.pdf", number="B-1")
    (folder / "empty.pdf").touch()
    with app_on(tmp_path / "store", watch=folder.parent) as app:
        client = TestClient(app, "http://127.0.0.1")
        (trouble,) = until(lambda: client.get("/api/status").json()["watching"]["troubles"])
        assert trouble.startswith("march/empty.pdf: the file is empty")
        assert until(lambda: names(client)) == ["march/b.pdf"]


def test_what_was_acknowledged_survives_kills(tmp_path):
    result = kills.run(tmp_path, kills=2)
    assert min(result["uploads"], result["edits"]) >= 2
    assert (result["lost"], result["integrity"]) == (0, "ok")


def test_only_a_store_of_a_known_format_that_is_free_opens(tmp_path):
    with (
        contextlib.closing(Database(tmp_path / "later")),
        pytest.raises(LayoutLMError, match="Another service"),
    ):
        Database(tmp_path / "later")
    sqlite3.connect(tmp_path / "later/store.sqlite").execute("PRAGMA user_version = 2").close()
    with pytest.raises(LayoutLMError, match="format 2"):
        Database(tmp_path / "later")
    with pytest.raises(LayoutLMError, match="holds other files"):
        Database(tmp_path)


def test_a_store_keeps_its_fields_and_settings_until_other_flags_are_given(tmp_path):
    def started(fields=""):
        return Models(database, "", fields, "eng", {"date_order": "", "negative_mark": ""})

    with contextlib.closing(database := Database(tmp_path)):
        defined = Definitions(fields=[{"label": "Due date", "kind": "date"}], date_order="mdy")
        started("total").define(defined, preset="")
        for again in (started(), started("total")):
            extractor = again.in_use.extractor
            assert (extractor.labels, extractor.schema.date_order) == (("due_date",), "mdy")
        assert started("customer").in_use.definitions.labels == ["customer"]
