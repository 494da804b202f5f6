import csv
from decimal import Decimal

import pdfplumber
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from layoutlm_jax.data_pipelines.synthetic import itemised
from layoutlm_jax.errors import LayoutLMError

seeds = st.integers(0, 10**6)


@settings(max_examples=15)
@given(seeds)
def test_invoice_sums_hold(seed):
    _, values, lines, _ = itemised.generate(seed, 0, "invoice")
    for line in lines:
        product = Decimal(line["quantity"]) * Decimal(line["unit_price"])
        assert abs(product - Decimal(line["amount"])) <= Decimal("0.005")
    net = sum(Decimal(line["amount"]) for line in lines)
    assert net == Decimal(values["subtotal"]) == Decimal(values["total"]) - Decimal(values["tax"])


@settings(max_examples=15)
@given(seeds)
def test_balance_runs_on(seed):
    _, values, lines, _ = itemised.generate(seed, 0, "statement")
    balance = Decimal(values["opening_balance"])
    for line in lines:
        balance += Decimal(line.get("amount", line.get("credit", 0))) - Decimal(
            line.get("debit", 0)
        )
        assert Decimal(line.get("balance", balance)) == balance
    assert balance == Decimal(values["closing_balance"])


@pytest.mark.parametrize("kind", itemised.COLUMNS)
def test_folder_has_every_line_on_its_pages(tmp_path, kind):
    (made,) = itemised.write_folder(tmp_path, kind, 1, language="fr", items=70)
    with (tmp_path / "lines.csv").open(encoding="utf-8", newline="") as file:
        lines = list(csv.DictReader(file))
    with pdfplumber.open(tmp_path / lines[0]["file"]) as pdf:
        printed = [" ".join(page.extract_text().split()) for page in pdf.pages]
    assert len(lines) == 70 and len(printed) > 1
    for line, runs in zip(lines, made.rows, strict=True):
        parts = [(i, made.document.pages[i].text(x)) for i, x in runs if x.label == "description"]
        assert " ".join(words for _, words in parts) == line["description"]
        assert all(words in printed[index] for index, words in parts)


def test_unknown_language_is_refused():
    with pytest.raises(LayoutLMError, match="language"):
        itemised.generate(0, 0, "invoice", language="xx")
