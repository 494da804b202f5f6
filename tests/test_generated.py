import re
import shutil

import numpy as np
import pdfplumber
import pytest
from dateutil import parser
from hypothesis import given
from hypothesis import strategies as st
from ml_collections import ConfigDict

import layoutlm_jax
from layoutlm_jax.data_pipelines import chunk
from layoutlm_jax.data_pipelines.datasets import generated
from layoutlm_jax.data_pipelines.synthetic import documents, invoice, payslip
from layoutlm_jax.data_pipelines.synthetic.documents import generate
from layoutlm_jax.data_pipelines.synthetic.pdf import write_pdf
from layoutlm_jax.errors import LayoutLMError

seeds, indices = st.integers(0, 2**32), st.integers(0, 10**6)
kinds = st.sampled_from(["payslip", "invoice"])


def fields(document):
    page = document.pages[0]
    return {span.label: page.text(span) for span in page.gold}


def cents(text):
    return int(re.sub(r"\D", "", text))


def data(**changes):
    return ConfigDict({"kinds": ("payslip", "invoice"), "documents": 30} | changes)


def read(data, split):
    return [document for part in generated.chunks(data, split) for document in part.read()]


@given(seeds, indices)
def test_gross_less_tax_and_deductions_is_net(seed, index):
    found = fields(generate(seed, index, "payslip"))
    pre, post = (cents(found.get(label, "0")) for label in (payslip.PRE_TAX, payslip.POST_TAX))
    gross, tax, net = (cents(found[label]) for label in (payslip.GROSS, payslip.TAX, payslip.NET))
    assert gross - tax - pre - post == net > 0
    assert cents(found.get(payslip.TAXABLE, str(gross - pre))) == gross - pre


@given(seeds, indices)
def test_invoice_items_and_tax_add_up(seed, index):
    page = documents.compose(seed, index, "invoice").page({"line_item_amount_net"})
    found = fields(generate(seed, index, "invoice"))
    net, tax, gross = (cents(found[f"amount_total_{part}"]) for part in ("net", "tax", "gross"))
    assert sum(cents(page.text(span)) for span in page.gold) == net == gross - tax


@given(seeds, indices)
def test_pay_period_is_whole_weeks_and_ends_by_pay_day(seed, index):
    found = fields(generate(seed, index, "payslip"))

    def sound(dayfirst):
        end, paid, begin = (
            parser.parse(found[label], dayfirst=dayfirst) if label in found else None
            for label in (payslip.END, payslip.PAY_DATE, payslip.BEGIN)
        )
        return end <= paid and (begin is None or (end - begin).days in (6, 13, 27))

    assert sound(dayfirst=True) or sound(dayfirst=False)


@given(seeds, indices, kinds)
def test_words_stay_on_the_page_and_off_each_other(seed, index, kind):
    page = generate(seed, index, kind).pages[0]
    near, far = page.boxes[:, :2], page.boxes[:, 2:]
    overlaps = (np.maximum(near[:, None], near) < np.minimum(far[:, None], far)).all(axis=2)
    assert (overlaps == np.eye(len(page.words))).all()
    assert page.repaired_boxes == 0
    assert 45 <= len(page.words) <= 220


@given(seeds, indices, kinds)
def test_each_label_is_one_span_on_one_line(seed, index, kind):
    page = generate(seed, index, kind).pages[0]
    assert len({span.label for span in page.gold}) == len(page.gold) >= 5
    words = [index for span in page.gold for index in range(span.start, span.end)]
    assert len(set(words)) == len(words)
    assert all(len(set(page.boxes[span.start : span.end, 3])) == 1 for span in page.gold)


@pytest.mark.parametrize("kind", [payslip, invoice])
def test_firms_differ_in_layout_and_spelling_and_use_every_label(kind):
    name = kind.__name__.rpartition(".")[2]
    firms = [generate(0, index, name) for index in range(0, 180, 3)]
    assert len({firm.group for firm in firms}) == 60
    assert len({tuple(firm.pages[0].boxes[0]) for firm in firms}) == 60
    assert {label for firm in firms for label in fields(firm)} == set(kind.LABELS)
    dates = [fields(firm)[payslip.END if kind is payslip else "date_issue"] for firm in firms]
    assert len({re.sub(r"[A-Za-z]+", "a", re.sub(r"\d+", "0", date)) for date in dates}) >= 6


@given(seeds, st.integers(0, 10**5), kinds)
def test_a_firms_documents_share_their_letterhead_but_not_their_values(seed, firm, kind):
    first, second, again = (generate(seed, 3 * firm + offset, kind) for offset in (0, 1, 0))
    assert first.group == second.group
    assert first.pages[0].words[:8] == second.pages[0].words[:8]
    assert fields(again) == fields(first) != fields(second)


@pytest.mark.parametrize("kind", ["payslip", "invoice"])
@pytest.mark.parametrize("seed", range(6))
def test_another_pdf_reader_finds_every_word_on_its_box(tmp_path, seed, kind):
    document = generate(seed, 0, kind)
    page = document.pages[0]
    write_pdf(document, tmp_path / "page.pdf")
    with pdfplumber.open(tmp_path / "page.pdf") as pdf:
        words = pdf.pages[0].extract_words(use_text_flow=True)
    assert tuple(word["text"] for word in words) == page.words
    boxes = np.array([[word[edge] for edge in ("x0", "top", "x1", "bottom")] for word in words])
    error = boxes * 1000 / ([page.width, page.height] * 2) - page.boxes
    assert np.abs(error[:, [0, 2]]).max() < 1
    assert np.abs(error[:, 3]).max() < 2  # Readers differ on how far a line reaches upward.


def test_splits_have_their_sizes_and_share_no_firm():
    train, test, other = (read(data(), split) for split in ("train", "test", "dev"))
    assert [len(train), len(test), len(other)] == [30, 6, 6]
    assert sum(payslip.NET in fields(document) for document in train) == 15
    groups = [{document.group for document in split} for split in (train, test, other)]
    assert len(set.union(*groups)) == sum(map(len, groups))


def test_a_larger_corpus_keeps_its_full_chunks_and_caps_the_test_split():
    small, large = (generated.chunks(data(documents=count), "train") for count in (2500, 4001))
    assert len({part.fingerprint for part in large}) == 3
    assert small[0].fingerprint == large[0].fingerprint
    assert small[1].fingerprint != large[1].fingerprint
    assert len(read(data(documents=50_000), "test")) == 200


@pytest.mark.parametrize(
    "source",
    ["data_pipelines/synthetic/payslip.py", "readers/order.py", "parsing/dates.py", "labels.py"],
)
def test_records_are_built_again_when_their_code_changes(tmp_path, monkeypatch, source):
    def version():
        return generated.chunks(data(), "train")[0].fingerprint

    monkeypatch.setattr(chunk, "code_digest", chunk.code_digest.__wrapped__)
    before, copy = version(), tmp_path / "copy"
    shutil.copytree(layoutlm_jax.__path__[0], copy, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(layoutlm_jax, "__file__", str(copy / "__init__.py"))
    assert version() == before
    with (copy / source).open("a") as file:
        file.write("# edited\n")
    assert version() != before


@pytest.mark.parametrize(
    ("change", "field"),
    [({"kinds": ("receipt",)}, "kinds"), ({"kinds": ()}, "kinds"), ({"documents": 0}, "documents")],
)
def test_bad_options_are_named(change, field):
    with pytest.raises(LayoutLMError, match=f"data.{field}"):
        generated.chunks(data(**change), "train")
