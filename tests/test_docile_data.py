import functools
import http.server
import json
import pickle
import shutil
import threading
import zipfile

import pytest
from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines.datasets import docile
from layoutlm_jax.data_pipelines.datasets.docile import published
from layoutlm_jax.data_pipelines.synthetic.docile import write_labeled, write_unlabeled
from layoutlm_jax.errors import LayoutLMError

TOKEN = "t0ken-0f-the-user"


def chunks(folder, split, **options):
    data = {"dir": str(folder), "chunks": 0, "word_order": "given"} | options
    return docile.chunks(ConfigDict(data), split)


def read(folder, split, **options):
    return [document for chunk in chunks(folder, split, **options) for document in chunk.read()]


def content(documents):
    return [
        (document.id, document.group, page.words, page.boxes.tolist(), page.gold)
        for document in documents
        for page in document.pages
    ]


def fingerprints(folder, split, **options):
    return [chunk.fingerprint for chunk in chunks(folder, split, **options)]


@pytest.fixture
def labeled(tmp_path):
    write_labeled(tmp_path / "docile", {"train": 4, "val": 2})
    return tmp_path / "docile"


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Stands in for DocILE's bucket, and lists the files that were asked of it."""
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *arguments):
            asked.append(self.path.rpartition("/")[2])

        def log_error(self, *arguments):
            pass

    write_unlabeled(tmp_path / "host" / TOKEN, 6, per_chunk=2)
    write_labeled(tmp_path / "host" / TOKEN / "labeled-trainval.zip", {"train": 3, "val": 1})
    handler = functools.partial(Handler, directory=tmp_path / "host")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(published, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DOCILE_TOKEN", f"{TOKEN}\n")
        yield asked
        server.shutdown()


def test_folder_and_zips_give_the_same_documents(labeled, tmp_path):
    write_labeled(tmp_path / "zips/labeled-trainval.zip", {"train": 4, "val": 2})
    by_hand = shutil.make_archive(tmp_path / "mine", "zip", tmp_path, "docile")
    expected = content(read(labeled, "train"))
    assert [id_ for id_, *_ in expected] == json.loads((labeled / "train.json").read_text())
    for source in (tmp_path / "zips", tmp_path / "zips/labeled-trainval.zip", by_hand):
        assert content(read(source, "train")) == expected


def test_layout_clusters_are_groups(labeled):
    groups = [document.group for document in read(labeled, "train")]
    assert groups[0] == groups[1] == groups[2] != groups[3]


def test_unlabelled_chunks_are_the_same_zipped_and_unzipped(tmp_path):
    write_unlabeled(tmp_path / "zips", 5, per_chunk=2)
    write_unlabeled(tmp_path / "folder", 5, per_chunk=2, zipped=False)
    for folder in (tmp_path / "zips", tmp_path / "folder"):
        assert [len(list(chunk.read())) for chunk in chunks(folder, "unlabeled")] == [2, 2, 1]
        assert len(read(folder, "unlabeled", chunks=2)) == 4
        with pytest.raises(LayoutLMError, match=r"holds 3 .*data\.chunks=3"):
            chunks(folder, "unlabeled", chunks=4)
    zipped, unzipped = (read(tmp_path / name, "unlabeled") for name in ("zips", "folder"))
    assert content(zipped) == content(unzipped)


def test_whole_index_with_only_some_chunks_unzipped_reads_those(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("layoutlm_jax.readers.docile_store.DOCUMENTS_PER_CHUNK", 2)
    write_unlabeled(tmp_path, 6, per_chunk=2, zipped=False)
    ids = json.loads((tmp_path / "unlabeled.json").read_text())
    for file in [*tmp_path.glob("*chunk*"), *(tmp_path / f"ocr/{id_}.json" for id_ in ids[:3])]:
        file.unlink()
    assert [document.id for document in read(tmp_path, "unlabeled")] == ids[3:]
    assert "Skipped 1 document(s) of unlabeled-01" in caplog.text


def test_fingerprint_changes_with_an_edit_or_the_word_order_and_nothing_else(labeled):
    before, val = fingerprints(labeled, "train"), fingerprints(labeled, "val")
    assert fingerprints(labeled, "train", word_order="reading") != before
    file = labeled / f"annotations/{read(labeled, 'train')[0].id}.json"
    file.write_text(file.read_text().replace("date_issue", "date_due"))
    assert fingerprints(labeled, "train") != before
    assert fingerprints(labeled, "val") == val


@pytest.mark.parametrize(
    ("folder", "damage", "cause"),
    [
        ("ocr", lambda text: None, "is missing"),
        ("ocr", lambda text: text[:500], "is damaged"),
        ("ocr", lambda text: "[]", '"pages"'),
        ("ocr", lambda text: text.replace('"value"', '"text"', 1), '"value"'),
        ("ocr", lambda text: text.replace('_geometry": [[0.', '_geometry": [[9', 1), "0 to 1"),
        ("annotations", lambda text: None, "is missing"),
        ("annotations", lambda text: "null", '"metadata"'),
        ("annotations", lambda text: text.replace('"page": 0', '"page": 3'), "has 1 page"),
        ("annotations", lambda text: text.replace('"bbox": [0.', '"bbox": [9'), "0 to 1"),
        ("annotations", lambda text: text.replace("date_issue", "day"), '"day"'),
    ],
)
def test_damaged_document_is_reported_and_skipped(labeled, caplog, folder, damage, cause):
    ids = json.loads((labeled / "train.json").read_text())
    file = labeled / folder / f"{ids[1]}.json"
    if text := damage(file.read_text()):
        file.write_text(text)
    else:
        file.unlink()
    assert [document.id for document in read(labeled, "train")] == [ids[0], *ids[2:]]
    assert str(file) in caplog.text
    assert cause in caplog.text


def test_flipped_bits_in_a_zip_cost_one_document_and_a_cut_off_zip_is_an_error(tmp_path, caplog):
    write_unlabeled(tmp_path, 3)
    archive = tmp_path / "unlabeled-chunk-ocr-only-00.zip"
    with zipfile.ZipFile(archive) as opened:
        member = opened.infolist()[1]
    raw = bytearray(archive.read_bytes())
    raw[member.header_offset + 300] ^= 0xFF
    archive.write_bytes(raw)
    assert len(read(tmp_path, "unlabeled")) == 2
    assert member.filename in caplog.text
    archive.write_bytes(raw[:-200])
    with pytest.raises(LayoutLMError, match=r"-00\.zip is not a whole zip"):
        read(tmp_path, "unlabeled")


@pytest.mark.parametrize("split", ["dev", "unlabeled"])
def test_missing_split_lists_the_others_and_the_fields_to_set(labeled, split):
    with pytest.raises(LayoutLMError, match=r"only train, val\..*train_split.*eval_split"):
        chunks(labeled, split)


@pytest.mark.parametrize("split", ["train", "unlabeled"])
def test_no_data_and_no_token_says_how_to_get_it_and_what_to_run_meanwhile(tmp_path, split):
    with pytest.raises(LayoutLMError) as raised:
        chunks(tmp_path / "nothing", split)
    for hint in ("docile.rossum.ai", "DOCILE_TOKEN", "=pretrain_folder ", "quickstart_pretrain"):
        assert hint in str(raised.value)


def test_a_job_fetches_only_its_own_chunk_and_records_stay_valid(host, tmp_path, monkeypatch):
    folder = tmp_path / "data"
    assert len(chunks(folder, "unlabeled")) == 94
    wanted = chunks(folder, "unlabeled", chunks=3)
    assert not host
    assert TOKEN.encode() not in pickle.dumps(wanted)
    assert len(list(wanted[1].read())) == 2
    assert host == ["unlabeled-chunk-ocr-only-01.zip"]
    assert len(read(folder, "unlabeled", chunks=3)) == 6
    assert len(host) == 3
    monkeypatch.delenv("DOCILE_TOKEN")
    assert fingerprints(folder, "unlabeled") == [chunk.fingerprint for chunk in wanted]


def test_chunks_that_the_user_has_are_not_fetched(host, tmp_path):
    write_unlabeled(tmp_path / "data", 2, zipped=False)
    assert len(read(tmp_path / "data", "unlabeled", chunks=2)) == 4
    assert host == ["unlabeled-chunk-ocr-only-01.zip"]


@pytest.mark.parametrize("name", ["labeled-trainval.zip", "annotated-trainval.zip"])
def test_labelled_archive_is_fetched_once_under_either_name(host, tmp_path, name):
    (tmp_path / "host" / TOKEN / "labeled-trainval.zip").rename(tmp_path / "host" / TOKEN / name)
    assert [len(read(tmp_path / "data", split)) for split in ("train", "val")] == [3, 1]
    assert host.count(name) == 1


@pytest.mark.parametrize("split", ["train", "unlabeled"])
def test_wrong_token_is_blamed_but_not_shown(host, tmp_path, monkeypatch, split):
    monkeypatch.setenv("DOCILE_TOKEN", "mistyped t0ken")
    with pytest.raises(LayoutLMError, match="your token") as raised:
        read(tmp_path / "data", split)
    assert "t0ken" not in f"{raised.value} {raised.value.__context__}"


def test_real_sample_has_a_span_for_each_of_its_51_fields(real_data):
    (document,) = read(real_data("docile-sample"), "dev")
    (page,) = document.pages
    found = {(span.label, page.text(span)) for span in page.gold}
    assert len(page.gold) == 51
    assert {("document_id", "99999999"), ("payment_reference", "99999999")} <= found
    assert ("customer_billing_name", "Philip Morris Valued Customer") in found
    assert page.height > page.width
