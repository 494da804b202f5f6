"""The review app's routes, with no browser."""

import datetime
import io
import json
import sys

import openpyxl
import pytest
from starlette.testclient import TestClient

from benchmarks.service.running import settle
from layoutlm_jax.review.inbox import originals
from tests.served import add, app_on, invoice, until

# Stands in for `layoutlm-jax train`: its model is the table that it was given.
TRAIN = """
import shutil, sys, time
flags = dict(flag.split("=", 1) for flag in sys.argv[1:])
table = open(flags["--config.data.dir"] + "/values.csv").read()
time.sleep(600 * ("WAIT" in table))
if "FAIL" in table:
    sys.exit("error: No value was found.")
shutil.copytree(flags["--config.data.dir"], flags["--workdir"] + "/model")
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("inbox") / "store"


@pytest.fixture(scope="module")
def running(store):
    with app_on(store, [sys.executable, "-c", TRAIN]) as app:
        yield TestClient(app, "http://127.0.0.1")


@pytest.fixture
def client(running):
    definitions = running.get("/api/status").json()["definitions"]
    yield running
    for document in running.get("/api/documents?view=all").json():
        running.delete(f"/api/documents/{document['id']}")
    running.put("/api/fields", json={"definitions": definitions})


@pytest.fixture
def document(client, tmp_path):
    return add(client, invoice(tmp_path / "a.pdf"))


def change(client, document, action="set", who="Ada", status=200, **edit):
    address = f"/api/documents/{document['id']}/changes"
    answer = client.post(address, json={"action": action, **edit}, headers={"x-reviewer": who})
    assert answer.status_code == status, answer.text
    return answer.json()


def values(document, place=""):
    return {label: slot["text"] for label, slot in document["slots"][place].items()}


def failed(document):
    return [check["name"] for check in document["checks"] if check["passed"] is False]


def names(client, **query):
    return [each["name"] for each in client.get("/api/documents", params=query).json()]


def test_the_queue_has_the_doubtful_first_and_can_be_searched(client, tmp_path):
    add(client, invoice(tmp_path / "Crème.pdf"))
    add(client, invoice(tmp_path / "unsure.pdf", number="B?2"))
    add(client, invoice(tmp_path / "wrong.pdf", total="31.00"))
    (tmp_path / "cut.pdf").write_bytes(b"%PDF")
    assert add(client, tmp_path / "cut.pdf")["summary"].startswith("cut.pdf: the file is damaged")
    assert names(client) == ["cut.pdf", "wrong.pdf", "unsure.pdf", "Crème.pdf"]
    assert names(client, view="doubtful") == ["wrong.pdf", "unsure.pdf"]
    assert names(client, search="CREME") == ["Crème.pdf"]
    assert names(client, search="31.0") == ["wrong.pdf"]
    assert len(names(client, search="larkfield  tools")) == 3
    assert names(client, search="%' OR 1 --") == []
    counts = {"waiting": 0, "open": 4, "doubtful": 2, "unreadable": 1, "approved": 0, "all": 4}
    assert client.get("/api/status").json()["counts"] == counts


def test_a_copy_is_recognised_by_its_bytes_or_its_words(client, document, tmp_path):
    content = (tmp_path / "a.pdf").read_bytes()
    again = client.post("/api/documents", files={"file": ("b.pdf", content)}).json()
    assert again == {"id": document["id"], "name": "a.pdf", "copy": True}
    (tmp_path / "a.pdf").write_bytes(content + b"% saved again\n")
    resaved = add(client, tmp_path / "a.pdf")
    assert resaved["name"] == f"a ({document['id'] + 1}).pdf"
    assert resaved["warnings"] == ["It has the same words as a.pdf, which came earlier."]


def test_values_are_typed_or_picked_and_checked_at_once(client, document):
    now = change(client, document, label="total", text="€ 1.030,50")
    assert (values(now)["total"], failed(now)) == ("1030.50", ["sum(price) = total"])
    assert "no valid date" in change(client, now, label="issued", text="soon", status=422)["error"]
    now = change(client, now, label="issued", text="14.03.2024")
    assert values(now)["issued"] == "2024-03-14"
    assert len(now["slots"][""]["issued"]["places"]) == 1

    now = change(client, now, label="payee", words=[[2, index] for index in range(2, 7)])
    assert values(now)["payee"] == "Larkfield Tools Mill Lane 4"
    assert [place["page"] for place in now["slots"][""]["payee"]["places"]] == [2, 2]
    change(client, now, label="payee", words=[[2, 99]], status=422)

    # A required field that a person calls absent fails no check.
    now = change(client, now, label="total", seen=now["slots"][""]["total"]["version"])
    assert (values(now)["total"], failed(now), now["state"]) == ("", [], "clear")


def test_rows_are_added_moved_and_deleted_and_all_can_be_undone(client, document):
    first, second = document["rows"]
    changes = [
        change(client, document, "row", place="row-new", index=1, new=True),
        change(client, document, place="row-new", label="price", text="5"),
        change(client, document, "row", place=first, index=2),
        change(client, document, "row", place=second, index=None),
    ]
    assert changes[-1]["rows"] == ["row-new", first]
    assert changes[-1]["checks"][0]["detail"] == "15.00 against 30.00"
    change(client, document, "row", place=second, index=0, status=409)
    for each in reversed(changes):
        now = change(client, document, "undo", change=each["change"])
    assert (now["rows"], now["slots"]) == (document["rows"], document["slots"])


def test_a_links_value_is_corrected_and_stays_so(client, tmp_path):
    document = add(client, invoice(tmp_path / "form.pdf", number="linked"))
    change(client, document, place=document["links"][0], label="value", text="N-1")
    client.post("/api/models/0/use")
    settle(client)
    assert client.get("/api/export?format=links&view=all").text.endswith("Number,N-1,1.0000\n")


def test_two_people_lose_nothing(client, document):
    row = document["rows"][0]
    mine = change(client, document, label="number", text="A-2")
    change(client, document, who="Bo", label="payee", text="Larkfield")
    refusal = change(client, document, who="Bo", label="number", text="A-3", status=409)
    assert refusal["error"] == 'Meanwhile, Ada set this to "A-2".'
    change(client, document, place=row, label="item", text="Screws")
    stale = {"who": "Bo", "seen": document["version"], "status": 409}
    change(client, document, "row", place=row, index=None, **stale)
    change(client, document, "approve", **stale)
    now = change(client, document, who="Bo", label="number", text="A-3", seen=mine["version"])
    change(client, document, "undo", change=mine["change"], status=409)
    assert values(now) == {"number": "A-3", "total": "30.00", "payee": "Larkfield"}

    history = client.get(f"/api/documents/{document['id']}/changes").json()
    numbers = [(x["who"], x["before"], x["after"]) for x in history if x["label"] == "number"]
    assert numbers == [("Bo", "A-2", "A-3"), ("Ada", "A-1", "A-2")]
    assert datetime.datetime.fromisoformat(history[0]["at"]).tzinfo == datetime.UTC


def test_a_new_reading_leaves_peoples_values_alone(client, document):
    change(client, document, label="number", text="12")
    before = change(client, document, "row", place=document["rows"][0], index=None)
    fields = [{"label": "Number", "kind": "amount"}, {"label": "Due Date", "kind": "date"}]
    fields.append({"label": "item", "kind": "amount", "in_rows": True})
    assert client.put("/api/fields", json={"definitions": {"fields": fields}}).status_code == 204
    settle(client)
    now = change(client, document, label="due_date", text="1 May 2024")
    assert values(now) == {"number": "12", "due_date": "2024-05-01"}
    assert (now["rows"], failed(now)) == (before["rows"], ["item is readable"])


@pytest.mark.parametrize(
    ("labels", "rule", "cause"),
    [
        (["a b", "A-B"], "", "is taken"),
        (["file"], "", "is taken"),
        (["a,b"], "", "cannot name a field"),
        (["a"], "a = b", '"a" in "a = b" is neither an amount nor a date. Give that field its'),
    ],
)
def test_faulty_definitions_are_refused(client, labels, rule, cause):
    definitions = {"fields": [{"label": label} for label in labels], "rules": [rule]}
    assert cause in client.put("/api/fields", json={"definitions": definitions}).json()["error"]


def test_exports_have_the_approved_values(client, document, tmp_path):
    add(client, invoice(tmp_path / "open.pdf", number="B-1"))
    now = change(client, document, label="number", text="0012")
    change(client, document, "approve", seen=now["version"])
    book = openpyxl.load_workbook(io.BytesIO(client.get("/api/export").content))
    assert list(book["values"].values)[1:] == [("a.pdf", "0012", None, 30, None, 1, *[None] * 3)]
    assert [row[1:3] for row in book["lines"].values][1:] == [("Bolts", 10), ("Nuts", 20)]
    assert client.get("/api/export?format=csv").content.startswith("\ufefffile,number".encode())
    lines = client.get("/api/export?format=json&view=all").text.splitlines()
    assert [json.loads(line)["file"] for line in lines] == ["a.pdf", "open.pdf"]


def test_models_are_compared_on_documents_that_neither_saw(client, store, tmp_path):
    def trained():
        assert client.post("/api/training").status_code == 202
        until(lambda: not client.get("/api/status").json()["training"]["stage"])
        return client.get("/api/models").json()[0]

    def approved(number, payee="Larkfield"):
        document = add(client, invoice(tmp_path / f"{number}.pdf", number))
        now = change(client, document, label="payee", text=payee)
        return change(client, document, "approve", seen=now["version"])

    def unseen(model, numbers):
        table = (store / f"models/{model['id']}/values.csv").read_text()
        return {number for number in numbers if f",{number}," not in table}

    assert "at least 3" in client.post("/api/training").json()["error"]
    numbers = [f"N-{index}" for index in range(9)]
    [*map(approved, numbers[:4])]
    first = trained()
    scores = {x["label"]: x["new"] for x in first["comparison"]["scores"]}
    assert (scores["number"], scores["payee"], scores["whole rows"]) == ([1, 1], [0, 1], [2, 2])
    assert client.get("/api/status").json()["model"]["number"] == 0

    [*map(approved, numbers[4:])]
    client.post(f"/api/models/{first['id']}/use")
    second = trained()
    assert (second["comparison"]["old"], second["documents"]) == ("Model 1", 7)
    assert unseen(first, numbers[:4]) < unseen(second, numbers) <= unseen(first, numbers)

    document = approved("N-9", payee="WAIT")
    client.post("/api/training")
    assert client.post("/api/training").status_code == 409
    client.delete("/api/training")
    assert client.get("/api/status").json()["training"]["stage"] == ""
    change(client, document, label="payee", text="FAIL", seen=document["version"] - 1)
    assert trained() == second
    assert client.get("/api/status").json()["training"]["error"] == "No value was found."


def test_a_deleted_document_leaves_no_trace(client, store, tmp_path):
    def traces():
        files = (path for path in store.rglob("*") if path.is_file())
        return [path for path in files if b"zq-7781" in path.read_bytes().lower()]

    document = add(client, invoice(tmp_path / "ZQ-7781.pdf", number="ZQ-7781"))
    change(client, document, label="payee", text="ZQ-7781")
    assert traces()
    assert client.delete(f"/api/documents/{document['id']}").status_code == 204
    assert not traces()
    assert client.get(f"/api/documents/{document['id']}").status_code == 404


def test_a_full_inbox_refuses_more(client, monkeypatch):
    monkeypatch.setattr(originals, "MAX_WAITING", 0)
    assert client.post("/api/documents", files={"file": ("a.pdf", b"1")}).status_code == 429
