"""`POST /extract`: its answers, its limits, and who may ask."""

import concurrent.futures
import contextlib
import threading
import time
from pathlib import Path

import pytest
from starlette.testclient import TestClient

import layoutlm_jax
from benchmarks.service import running
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.review.service import api, guard, uploads
from layoutlm_jax.review.service.batcher import Batcher
from layoutlm_jax.review.service.workers import Workers
from tests import served
from tests.pdf_files import write_pdf

TOKEN = "0123456789abcdef"


@pytest.fixture(scope="module")
def batcher():
    with contextlib.closing(Batcher("eng", seconds=60)) as batcher:
        yield batcher


@pytest.fixture
def pdf(tmp_path):
    return served.invoice(tmp_path / "a.pdf").read_bytes()


def client_of(batcher, extractor=None, **access):
    extractor = extractor or served.ByCaption()
    app = api.create(lambda: extractor, batcher, guard.Access(**access))
    return TestClient(app, "http://127.0.0.1:8000")


def post(client, content, name="a.pdf", **options):
    return client.post("/extract", files={"file": (name, content)}, **options)


def test_the_command_gives_the_answers_of_extract(tmp_path, monkeypatch):
    model = served.ROOT / "tests/format1/stored/from-values"
    monkeypatch.chdir(served.ROOT / "tests/format1/inputs/invoices")
    names = [f"{index:02}.pdf" for index in range(8)]
    expected = [result.to_json() for result in layoutlm_jax.load(model).extract_all(names)]
    with running.service(f"--model={model}", cwd=tmp_path) as (process, client):

        def answer(name):
            return post(client, Path(name).read_bytes(), name).json()

        with concurrent.futures.ThreadPoolExecutor(4) as threads:
            assert list(threads.map(answer, names)) == expected
        pages = post(client, Path(names[0]).read_bytes(), params={"per_page": True}).json()
        assert [page["page"] for page in pages] == [1]
        assert client.get("/health").json()["status"] == "ok"
        assert "post" in client.get("/openapi.json").json()["paths"]["/extract"]
        process.terminate()
        assert process.wait() == 0
        assert "Traceback" not in process.stderr.read()


def test_files_that_wait_share_a_batch_and_a_fault_costs_only_its_own(batcher, tmp_path):
    started, release = threading.Event(), threading.Event()

    class Held(served.ByCaption):
        def extract_documents(self, documents, **options):
            documents = list(documents)
            started.set()
            release.wait()
            return super().extract_documents(documents, **options)

    extractor = Held()
    paths = [served.invoice(tmp_path / f"{x}.pdf", x) for x in ("a", "b", "fault", "c")]
    answers = [batcher.submit(extractor, paths[0], "a")]
    started.wait()
    answers += [batcher.submit(extractor, path, path.stem) for path in paths[1:]]
    while batcher._reading:
        time.sleep(0.01)
    release.set()
    errors = [answer.result()[0].error for answer in answers]
    assert errors == ["", "", "fault: RuntimeError: a fault in the model", ""]
    assert extractor.batches[:2] == [1, 3]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", b"", "the file is empty"),
        ("../../a.pdf", b"%PDF-1.7", "the file is damaged"),
        ("a.docx", b"PK", "only these kinds of file"),
        ("a.pdf", b"crash", "reading it crashed"),
    ],
)
def test_a_bad_file_says_why_and_fails_alone(batcher, pdf, name, content, cause):
    client = client_of(batcher)
    answer = post(client, content, name)
    assert answer.status_code == 422
    assert answer.json()["error"].startswith(f"{name}: {cause}")
    assert post(client, pdf, "Mär z.PDF").json()["file"] == "Mär z.PDF"


def test_a_file_that_hangs_holds_up_no_other(tmp_path):
    (tmp_path / "hang.pdf").write_bytes(b"hang")
    paths, extractor = (
        [tmp_path / "hang.pdf", served.invoice(tmp_path / "a.pdf")],
        served.ByCaption(),
    )
    with contextlib.closing(Batcher("eng", seconds=600)) as batcher:
        hung, sound = (batcher.submit(extractor, path, path.name) for path in paths)
        assert sound.result(120)[0].fields
        assert not hung.done()


def test_work_that_hangs_is_ended_and_its_place_taken():
    with contextlib.closing(Workers(1, seconds=0.5)) as workers:
        with pytest.raises(LayoutLMError, match=r"more than 0\.5 seconds"):
            workers.submit(time.sleep, 600).result()
        assert workers.submit(abs, -1).result() == 1


def test_requests_past_a_limit_are_refused(batcher, pdf, tmp_path, monkeypatch):
    client = client_of(batcher)
    long = write_pdf(tmp_path / "long.pdf", *[""] * 2001).read_bytes()
    assert "2,001 pages; the limit is 2,000" in post(client, long).json()["error"]
    assert 'multipart field "file"' in client.post("/extract", content=pdf).json()["error"]
    assert client.post("/extract", files=[("file", pdf)] * 2).status_code == 422

    monkeypatch.setattr(guard, "MAX_FILE_BYTES", len(pdf))
    assert post(client, pdf).status_code == 413
    request = client.build_request("POST", "/extract", files={"file": pdf})
    kind = {"content-type": request.headers["content-type"]}
    assert client.post("/extract", content=iter([request.read()]), headers=kind).status_code == 413

    monkeypatch.setattr(guard, "MAX_UPLOADS", 0)
    assert post(client, b"").status_code == 429


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:8000", "origin": "http://localhost:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "pages.example:8000"}, 403),
        ({"host": "127.0.0.1.pages.example"}, 403),
        ({"origin": "http://pages.example"}, 403),
        ({"origin": "http://127.0.0.1:9000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(batcher, pdf, headers, status):
    assert post(client_of(batcher), pdf, headers=headers).status_code == status


def test_any_other_address_needs_a_token(batcher, pdf):
    with pytest.raises(LayoutLMError, match="needs a token"):
        guard.Access("0.0.0.0")
    # The client calls the app directly, so nothing listens on that address.
    client = client_of(batcher, host="0.0.0.0", token=TOKEN, names=["desk.example"])
    assert client.get("/health").status_code == 200
    assert post(client, pdf).status_code == 401
    assert post(client, pdf, headers={"authorization": "Bearer wrong"}).status_code == 401
    for host, status in {"desk.example": 200, "192.0.2.7": 200, "pages.example": 403}.items():
        headers = {"authorization": f"Bearer {TOKEN}", "host": host}
        assert post(client, pdf, headers=headers).status_code == status


@pytest.mark.parametrize(
    ("name", "suffix"), [("Invoice No.A1", ".pdf"), ("blob", ".pdf"), ("scan.PNG", ".png")]
)
def test_the_media_type_speaks_for_a_name_with_no_known_extension(name, suffix):
    assert uploads.suffix_of(name, "application/pdf") == suffix
