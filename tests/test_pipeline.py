"""Records, splits, updates and masks."""

import functools
import http.server
import itertools
import json
import threading
import uuid
import zipfile

import numpy as np
import pytest

from layoutlm_jax.data_pipelines import records, splits
from layoutlm_jax.data_pipelines.batching import MaskingBatcher, TaggingBatcher
from layoutlm_jax.data_pipelines.chunk import Chunk
from layoutlm_jax.data_pipelines.datasets import payslips
from layoutlm_jax.data_pipelines.feed import PageStream
from layoutlm_jax.data_pipelines.statistics import measure
from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.launch import prepare
from layoutlm_jax.tasks import config_files
from layoutlm_jax.training.objectives import IGNORED
from tests import small

TOKENIZER = small.tokenizer()
RUN = uuid.uuid4().hex  # Keeps made-up fingerprints new, even in a cache that is reused.


def test_records_return_pages_whole_and_in_order():
    spans = [Span("NET", 0, 2), Span("TAX", 1, 2, well_formed=False)]
    full = Page(["a\0", "그"], [[1, 2, 3, 4], [9, 9, 1005, 9]], spans, number=2, width=612.5)
    documents = [Document("a", [small.page([]), full], "firm")]
    chunks = [Chunk("0", f"{RUN}0", list), Chunk("1", RUN, lambda: documents)]
    blank, second = records.Pages(records.prepare(chunks))
    (page,) = second.pages
    assert (blank.pages[0].words, second.id, second.group) == ((), "a", "firm")
    assert (page.words, page.gold, page.number, page.width) == (full.words, spans, 2, 612.5)
    assert (page.boxes.tolist(), page.repaired_boxes) == (full.boxes.tolist(), 1)


def test_an_interrupted_preparation_redoes_only_what_is_unfinished():
    reads = []

    def read(name):
        reads.append(name)
        yield Document(name, [small.page(["net"])])
        if reads == ["a", "b"]:
            raise KeyboardInterrupt

    chunks = [Chunk(name, RUN + name, functools.partial(read, name)) for name in "ab"]
    with pytest.raises(KeyboardInterrupt):
        records.prepare(chunks)
    assert [document.id for document in records.Pages(records.prepare(chunks))] == ["a", "b"]
    assert reads == ["a", "b", "b"]


def test_records_are_built_again_after_a_source_file_is_edited(tmp_path):
    data = small.config(tmp_path).data
    for word in ("old", "new"):
        (tmp_path / "a.json").write_text(json.dumps({"words": [word], "boxes": [[0, 0, 5, 5]]}))
        assert records.pages(data, "train")[0].pages[0].words == (word,)


def test_validation_holds_out_whole_groups_near_the_share():
    groups = [f"customer {n}" for n in range(40) for _ in range(1 + n % 7)] + ["giant"] * 100
    held = splits.held_out(groups, 0.15)
    assert not {*np.array(groups)[held]} & {*np.array(groups)[~held]}
    assert held.mean() == pytest.approx(0.15, abs=0.02)


def numbered_pages(count):
    """The left edge of a page's boxes is its number."""
    lengths = [3 + 5 * (n % 9) for n in range(count)]
    pages = [Page(["net"] * size, [[n, 1, 99, 2]] * size) for n, size in enumerate(lengths)]
    return [Document(str(n), [page]) for n, page in enumerate(pages)]


def updates(batcher, start, count, **options):
    feed = PageStream(numbered_pages(11), batcher, 4, seed=0, rows_per_device=2).feed(**options)
    return list(itertools.islice(feed.from_step(start), count))


def test_an_update_holds_the_batch_size_and_an_epoch_every_word_once():
    batcher = TaggingBatcher(TOKENIZER, PipelineConfig("tagging", 32, 4, labels=("NET",)))
    seen = [
        np.concatenate([b.inputs.bbox[b.tags[..., 0] != IGNORED][:, 0] for b in u.micro_batches])
        for u in updates(batcher, 0, 6)
    ]
    assert [len({*pages}) for pages in seen] == [4, 4, 3] * 2
    words = [len(document.pages[0].words) for document in numbered_pages(11)]
    for epoch in (seen[:3], seen[3:]):
        assert np.bincount(np.concatenate(epoch)).tolist() == words
    assert {*seen[0]} != {*seen[3]}


def test_an_update_depends_only_on_its_step_with_or_without_workers():
    batcher = MaskingBatcher(TOKENIZER, PipelineConfig("masked_lm", 32, 0))
    np.testing.assert_equal(updates(batcher, 0, 7)[4:], updates(batcher, 4, 3, workers=2))


def test_a_small_last_micro_batch_takes_what_is_left_over_and_no_token_is_lost():
    batcher = MaskingBatcher(TOKENIZER, PipelineConfig("masked_lm", 32, 0))
    stream = PageStream(numbered_pages(11), batcher, 4, seed=0, rows_per_device=4)
    feeds = (itertools.islice(stream.feed(last_rows=rows).from_step(0), 12) for rows in (1, 0))
    seen = set()
    for needed, tight, loose in zip(stream.needed_rows(12), *feeds, strict=True):
        sizes = [batch.targets.shape[1] for batch in tight.micro_batches]
        assert sizes == [4] * (needed // 4) + [[], [1], [4], [4]][needed % 4]
        ours, theirs = (
            np.concatenate([b.inputs.input_ids[b.inputs.segment_ids > 0] for b in u.micro_batches])
            for u in (tight, loose)
        )
        np.testing.assert_equal(ours, theirs)
        seen |= {*sizes}
    assert seen == {1, 4}


def test_masks_are_drawn_afresh_each_epoch():
    batcher = MaskingBatcher(TOKENIZER, PipelineConfig("masked_lm", 64, 0))
    feed = PageStream(numbered_pages(9)[-1:], batcher, 1, seed=0, rows_per_device=1).feed()
    first, second = (u.micro_batches[0] for u in itertools.islice(feed.from_step(0), 2))
    assert (first.positions != second.positions).any()
    assert (first.inputs.bbox == second.inputs.bbox).all()


def test_masking_rates_are_right_and_spare_special_tokens_and_padding():
    batcher = MaskingBatcher(TOKENIZER, PipelineConfig("masked_lm", 512, 0))
    generator, (net,) = np.random.default_rng(0), TOKENIZER.pieces(["net"])[0]
    page = small.page(["net"] * 230 + [""] * 5)
    batch = batcher.rows([e for _ in range(600) for e in batcher.examples(page, generator)], 1)

    chosen = batch.targets != IGNORED
    shown = np.take_along_axis(batch.inputs.input_ids, batch.positions, axis=1)[chosen]
    assert (batch.targets[chosen] == net).all()
    assert len(shown) / (600 * 230) == pytest.approx(0.15, abs=0.001)
    assert np.mean(shown == TOKENIZER.mask) == pytest.approx(0.8, abs=0.01)
    assert np.mean(shown == net) == pytest.approx(0.1, abs=0.01)
    for special, count in ((TOKENIZER.cls, 600), (TOKENIZER.sep, 600), (TOKENIZER.unknown, 3000)):
        assert np.sum(batch.inputs.input_ids == special) == count
    assert ((batch.inputs.input_ids == TOKENIZER.pad) == (batch.inputs.segment_ids == 0)).all()


def test_prepare_reports_repeats_and_repairs(tmp_path, capsys):
    small.write_pages(tmp_path / "train", 3)
    small.write_pages(tmp_path / "test", 2)
    (tmp_path / "test/z.json").write_text('{"words": ["a"], "boxes": [[9, 9, 2, 2]]}')
    prepare.main(small.flags(tmp_path))
    rows = {line[:37].strip(): line.split()[-2:] for line in capsys.readouterr().out.splitlines()}
    assert rows["pages"] == ["3", "3"]
    assert rows["repaired boxes"] == ["0", "1"]
    assert rows["pages repeated from an earlier split"] == ["0", "2"]
    assert rows["NET_PAY_PER_PERIOD"] == ["3", "2"]


def test_an_unknown_outside_label_gets_an_error_that_says_how_to_name_it(tmp_path):
    page = {"words": ["a", "b"], "boxes": [[0, 0, 5, 5]] * 2, "labels": ["NONE", "TOTAL"]}
    (tmp_path / "a.json").write_text(json.dumps(page))
    with pytest.raises(LayoutLMError, match="outside_label"):
        prepare.main(small.flags(tmp_path))
    prepare.main(small.flags(tmp_path, data__outside_label="none"))


def real_statistics(name, folder):
    data = config_files.load(name).data
    data.dir = str(folder)
    return measure(splits.for_run(data), TOKENIZER, PipelineConfig("tagging"))


def test_payslips_has_the_papers_label_counts(real_data):
    sizes = real_statistics("payslips", real_data("payslips"))
    order = ["BEGIN", "END", "PAY_DATE", "GROSS_PAY", "GROSS_TAX", "NET", "PAYG", "PRE", "POST"]
    paper = {
        "train": [236, 388, 461, 481, 245, 444, 499, 278, 243, 60596],
        "test": [85, 100, 101, 117, 90, 109, 119, 68, 67, 23228],
    }
    for name, size in sizes.items():
        counts = [
            n for start in order for label, n in size.labels.items() if label.startswith(start)
        ]
        assert [*counts, size.outside_words] == paper[name]
    assert [(size.pages, size.groups) for size in sizes.values()] == [(485, 77), (126, 22)]


def test_funsd_has_its_forms_and_three_labels(real_data):
    train, test = real_statistics("funsd", real_data("funsd")).values()
    assert (train.pages, test.pages) == (149, 50)
    assert list(test.labels) == ["ANSWER", "HEADER", "QUESTION"]


def test_the_payslips_digest_is_that_of_the_published_pages(real_data):
    root = real_data("payslips")
    files = root.glob("*/annotations/*.json")
    pages = {file.relative_to(root).as_posix(): file.read_bytes() for file in files}
    assert payslips.digest(pages) == payslips.DIGEST


def test_payslips_is_downloaded_and_checked_when_absent(tmp_path, monkeypatch):
    name, page = "train/annotations/Customer_01_0_.json", b'{"words": ["a"], "boxes": [[0,0,5,5]]}'
    with zipfile.ZipFile(tmp_path / "payslips.zip", "w") as archive:
        archive.writestr(f"payslips-commit/{name}", page)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    monkeypatch.setenv("LAYOUTLM_JAX_DATA", str(tmp_path / "empty"))
    monkeypatch.setenv("LAYOUTLM_JAX_CACHE", str(tmp_path / "cache"))
    data = config_files.load("payslips").data
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(payslips, "URL", f"http://127.0.0.1:{server.server_port}/payslips.zip")
        with pytest.raises(LayoutLMError, match="did not hold the published"):
            records.pages(data, "train")
        monkeypatch.setattr(payslips, "DIGEST", payslips.digest({name: page}))
        assert records.pages(data, "train")[0].group == "Customer_01"
        server.shutdown()
    assert len(records.pages(data, "train")) == 1

    data.dir = str(tmp_path / "mistyped")
    with pytest.raises(LayoutLMError, match="not a folder"):
        records.pages(data, "train")
