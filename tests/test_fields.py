import dataclasses
import json

import numpy as np
import pytest

from layoutlm_jax.configs import fields
from layoutlm_jax.data_pipelines.synthetic.documents import generate
from layoutlm_jax.data_pipelines.synthetic.payslip import LABELS
from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction import calibration
from layoutlm_jax.extraction.declared_fields import declared_schema, judged, with_calibration
from layoutlm_jax.extraction.fields import extraction_of
from layoutlm_jax.inference.decoding import settle_entities
from layoutlm_jax.inference.schema import Schema

PAYSLIPS = declared_schema(fields.payslips().to_dict(), LABELS)


def tagged(*items, gold=()):
    """A page with a word for each (label, text, confidence); a label of None leaves it untagged."""
    spans = [Span(label, i, i + 1, *rest) for i, (label, _, *rest) in enumerate(items) if label]
    words = [item[1] for item in items]
    return Document("a", [Page(words, np.ones((len(words), 4)), gold=gold, predicted=spans)])


def outcomes(document, schema):
    return [check.passed for check in extraction_of(document, schema).checks]


def perfectly_tagged(document, spoil=""):
    pages = []
    for page in document.pages:
        words = list(page.words)
        for span in page.gold:
            if span.label == spoil:
                words[span.start : span.end] = ["0.01"] + [""] * (span.end - span.start - 1)
        pages.append(dataclasses.replace(page, words=words, predicted=page.gold))
    return dataclasses.replace(document, pages=pages)


@pytest.mark.parametrize("index", range(0, 90, 3))
def test_generated_payslips_add_up_until_an_amount_is_changed(index):
    payslip = generate(0, index, "payslip")
    assert outcomes(perfectly_tagged(payslip), PAYSLIPS)[0] is True
    assert outcomes(perfectly_tagged(payslip, spoil="NET_PAY_PER_PERIOD"), PAYSLIPS)[0] is False


@pytest.mark.parametrize(
    ("taxes", "passed"),
    [(["30"], True), (["(30)"], True), (["15", "15"], True), (["30", "30"], True), ([], False)],
)
def test_a_sum_takes_deductions_as_items_or_totals_with_either_sign(taxes, passed):
    schema = Schema(amounts=["gross", "tax", "net"], checks=["gross - tax = net"])
    document = tagged(("gross", "100.10"), *(("tax", tax) for tax in taxes), ("net", "70.10"))
    assert outcomes(document, schema) == [passed]


@pytest.mark.parametrize(
    ("end", "passed"), [("14 Mar 2024", True), ("13 Mar 2024", False), (None, None)]
)
def test_a_period_may_not_end_before_it_starts(end, passed):
    ending = [("END_PAY_PERIOD", end)] if end else []
    assert outcomes(tagged(("BEGIN_PAY_PERIOD", "14/03/2024"), *ending), PAYSLIPS)[1] is passed


@pytest.mark.parametrize(
    ("other", "stated", "value", "flagged"),
    [
        ("25/04/2024", "", "2024-04-03", False),
        ("Paid", "dmy", "2024-04-03", False),
        ("04/25/2024", "dmy", "2024-03-04", False),
        ("Paid", "", "2024-03-04", True),
    ],
)
def test_an_ambiguous_date_is_settled_or_flagged(other, stated, value, flagged):
    schema = Schema(dates=["due"], date_order=stated)
    result = extraction_of(tagged(("due", "03/04/2024"), (None, other)), schema)
    assert (result.fields[0].text, result.fields[0].value) == ("03/04/2024", value)
    assert any("ambiguous" in check.detail for check in result.failed_checks) == flagged


def test_unreadable_and_missing_fields_are_flagged():
    schema = Schema(amounts=["total"], required=["total", "vendor"])
    result = extraction_of(tagged(("total", "n/a")), schema)
    assert result.fields[0].value == ""
    assert [c.name for c in result.failed_checks] == ["vendor is present", "total is readable"]


def test_a_rival_value_lowers_the_confidence_and_a_repeat_does_not():
    schema = Schema(amounts=["total"], once=["total"])

    def kept(second):
        items = ("total", "Total", 0.99), ("total", second, 0.75), ("total", "$9.00", 0.8)
        (field,) = extraction_of(settle_entities(tagged(*items), schema), schema).fields
        return field.text, field.confidence

    assert kept("9") == ("$9.00", pytest.approx(0.8, abs=1e-3))
    assert kept("8") == ("$9.00", pytest.approx(4 / (1 + 4 + 3), abs=1e-3))


def test_calibration_recovers_the_true_rate_of_an_overconfident_model():
    random = np.random.default_rng(0)
    odds = random.normal(1, 1.5, 4000)
    right = random.random(4000) < 1 / (1 + np.exp(-odds))
    curve = calibration.fit((1 / (1 + np.exp(-(3 * odds + 1)))).tolist(), right.tolist())
    assert curve == pytest.approx((1 / 3, -1 / 3), abs=0.07)


def test_saved_confidence_is_the_share_right_on_the_validation_pages():
    pages = [
        tagged(("name", "Ada", 0.99), (None, "Bob"), gold=[Span("name", wrong, wrong + 1)])
        for wrong in (0, 0, 0, 1) * 25
    ]
    schema = with_calibration(Schema(), [x for page in pages for x in judged(page, Schema())])
    saved = json.dumps(dataclasses.asdict(schema))
    (field,) = extraction_of(pages[0], Schema(**json.loads(saved))).fields
    assert field.confidence == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"amounts": ["totl"]}, "Did you mean total"),
        ({"amounts": ["total"], "checks": ["total = nett"]}, '"nett" in'),
        ({"amounts": ["total"], "checks": ["total"]}, "needs one of"),
        ({"amounts": ["total"], "dates": ["due"], "checks": ["total < due"]}, "one date with"),
        ({"amounts": ["total"], "dates": ["total"]}, "Choose one"),
        ({"date_order": "european"}, "dmy"),
    ],
)
def test_a_mistaken_declaration_is_refused_before_training(declared, message):
    with pytest.raises(LayoutLMError, match=message):
        declared_schema(fields.none().to_dict() | declared, ["total", "due"])


def test_declared_labels_may_be_lacking_or_in_another_letter_case():
    labels = ["gross_pay_per_period", "net_pay_per_period", "employer"]
    schema = declared_schema(fields.payslips().to_dict(), labels)
    assert outcomes(tagged((labels[0], "5.00"), (labels[1], "5")), schema) == [True]


def test_a_second_payslip_in_the_file_is_flagged_and_not_dropped_in_silence():
    first, second = (tagged(("net", text, 0.99)).pages[0] for text in ("10.00", "20.00"))
    document = Document("a", [first, dataclasses.replace(second, number=2)])
    schema = Schema(amounts=["net"], once=["net"])
    (check,) = extraction_of(settle_entities(document, schema), schema).failed_checks
    assert check.detail == 'page 2 also has "20.00"; if each page is a document, use --per-page'
