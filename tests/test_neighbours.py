"""Whatever part of a value a model tags, the result is the right value or a failed check."""

import dataclasses
import re

import numpy as np
import pytest

from layoutlm_jax.document import GRID, Document, Page, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.fields import extraction_of
from layoutlm_jax.inference.decoding import decode
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.readers.order import turned

DATES = ("start", "end", "period", "issued", "due")
SCHEMA = Schema(["total"], DATES, once=("start", "end"), split_brackets=True)


def tagged(line):
    """A line in a fixed-width font. [due|1 May] tags those words; [45.00] is a total."""
    words, boxes, spans, column = [], [], [], 0
    for part in re.split(r"(\[.*?\])", line):
        label, _, text = part.strip("[]").rpartition("|")
        first = len(words)
        for word in re.finditer(r"\S+", text):
            words.append(word[0])
            boxes.append([10 * (column + word.start()), 0, 10 * (column + word.end()), 10])
        column += len(text)
        if part.startswith("["):
            spans.append(Span(label or "total", first, len(words)))
    return Page(words, np.array(boxes), predicted=spans)


def extracted(line, **changes):
    """Through the decoder, from the scores of a model that is sure of its tags."""
    page, schema = tagged(line), dataclasses.replace(SCHEMA, **changes)
    pipeline = PipelineConfig("tagging", labels=("total", *DATES), schema=schema)
    tags = pipeline.scheme.encode(page.predicted, len(page.words))[:, 0]
    scores = np.log(np.eye(len(pipeline.scheme.names))[tags] + 1e-9)
    return extraction_of(decode(Document("a", [page]), [scores], pipeline), schema)


@pytest.mark.parametrize(
    ("line", "text", "value"),
    [
        ("Cover [$1.2] million in all", "$1.2 million", "1200000"),
        ("Summe EUR [3] Mio.", "3 Mio.", "3000000"),
        ("Total KWD [1.250]", "KWD 1.250", "1.250"),
        ("Total ( [45.00] )", "( 45.00 )", "-45.00"),
        ("Total [(45,00] €)", "(45,00 €)", "-45.00"),
        ("Total < [45.00] >", "< 45.00 >", "-45.00"),
        ("Total ▲ [45.00]", "▲ 45.00", "-45.00"),
        ("Total -$ [45.00]", "-$ 45.00", "-45.00"),
        ("Rs:- [1,500.00] only", "1,500.00", "1500.00"),
        ("Total: [45,00] €", "45,00", "45.00"),
        ("Total [45.00] Net pay 40.00", "45.00", "45.00"),
        ("Total [45.00] Credit limit", "45.00", "45.00"),
        ("Total [45.00]     million", "45.00", "45.00"),
        ("12.00 CR [45.00] -$ 3.00", "45.00", "45.00"),
    ],
)
def test_an_amount_is_read_with_the_signs_and_units_beside_it(line, text, value):
    result = extracted(line)
    assert [(field.text, field.value) for field in result.fields] == [(text, value)]
    assert not result.failed_checks


@pytest.mark.parametrize(
    "line",
    [
        *("[45.00X]", "[45.00%]", "[▼45.00]", "[~45.00]", "[45.00¹]", "[(45.00]", "[4.99T]"),
        *("[45.00] %", "[45,00] S", "[1,25] млн руб", "[1.2] zillion in all", "[45.00] -"),
        *("Total - [45.00]", "minus [45.00]", "< [45.00]", "1 [234,56]", "[1] 234,56", "[45] .50"),
        *("[45.00] B", "[45.00] CR", "[45.00DR]", "[45¢]", "[Rs.-45.00]"),
    ],
)
def test_anything_else_that_could_change_an_amount_fails_a_check(line):
    assert len(extracted(line).failed_checks) == 1


@pytest.mark.parametrize("form", ["[45.00 {}]", "[45.00{}]", "[45.00]    {}", "[45.00] ({})"])
@pytest.mark.parametrize("mark", ["CR", "DR", "Dr"])
@pytest.mark.parametrize("negative", ["CR", "DR"])
def test_the_mark_is_kept_and_a_setting_says_which_is_negative(form, mark, negative):
    result = extracted(form.format(mark), negative_mark=negative)
    (field,) = result.to_json()["fields"]
    value = "-45.00" if mark.upper() == negative else "45.00"
    assert (field["value"], field["mark"], result.failed_checks) == (value, mark.upper(), [])


@pytest.mark.parametrize("line", ["[₹1.25] Cr", "[-45.00] CR"])
def test_a_mark_that_may_mean_something_else_fails_a_check(line):
    assert extracted(line, negative_mark="DR").failed_checks


def test_an_earlier_model_keeps_its_value_for_split_brackets_and_warns():
    result = extracted("[(45,00] €)", split_brackets=False)
    assert (result.fields[0].value, result.checks) == ("45.00", [])
    assert result.warnings == [
        'page 1: total is given without the minus that "(45,00 €)" stands for.'
    ]


def test_neighbours_are_found_on_a_sideways_page():
    page = tagged("Cover [$1.2] million")
    page = dataclasses.replace(page, boxes=turned(page.boxes, 1, GRID, GRID), turns=[1] * 3)
    assert extraction_of(Document("a", [page]), SCHEMA).fields[0].value == "1200000"


@pytest.mark.parametrize(
    "line",
    [
        "[start|Jul 1] - [end|15, 2021]",
        "[start|Jul 1 - 15,] 2021",
        "[start|Jul 1 - 15,] [end|2021]",
        "[end|Jul 1 - 15, 2021]",
        "[start|Jul] 1-15, 2021",
        "Period [end|1-15 July 2021]",
        "1 - [start|15 July 2021]",
        "from [start|1st] to the 15th of July 2021",
        "[start|Thu, Jul 1] – Thu, Jul 15, 2021",
        "vom [start|1.] bis [end|15. Juli 2021]",
        "[start|01.07.-15.07.2021]",
        "[start|07/01] - [end|07/15/2021]",
        "с [start|1] – 15 июля 2021 г.",
        "[start|2021年7月1日～15日]",
        "[start|1.–15. 7. 2021]",
        "[start|2021/07/01] - [end|07/15]",
    ],
)
def test_any_tagged_part_of_a_period_gives_both_ends(line):
    result = extracted(line, languages=("ru",))
    assert {x.label: x.value for x in result.fields} == {"start": "2021-07-01", "end": "2021-07-15"}
    assert (len(result.fields), result.failed_checks) == (2, [])


@pytest.mark.parametrize(
    "text",
    ["Dec 28 - Jan 3, 2022", "28 Dec - 3 Jan 22", "12/28/21 - 1/3/22", "2021年12月28日～1月3日"],
)
def test_a_period_as_one_field_has_two_values_and_may_cross_new_year(text):
    fields = extracted(f"[period|{text}]").fields
    assert [field.value for field in fields] == ["2021-12-28", "2022-01-03"]


def test_a_rule_between_two_dates_tells_which_end_each_is():
    fields = extracted("[due|1-15 July 2021]", checks=("due >= issued",)).fields
    assert {x.label: x.value for x in fields} == {"issued": "2021-07-01", "due": "2021-07-15"}


def test_a_number_before_a_date_opens_no_period_if_the_other_end_stands_elsewhere():
    fields = extracted("Week 12 - [start|15 July 2021]     Ends [end|21 July 2021]").fields
    assert [field.value for field in fields] == ["2021-07-15", "2021-07-21"]


@pytest.mark.parametrize(
    "line", ["[start|Jul 1 - 15]", "[period|1-15 July 2021]", "[due|28 - 3 Jan 2022]"]
)
def test_a_period_that_is_unclear_or_stands_for_one_date_fails_a_check(line):
    assert len(extracted(line, once=DATES).failed_checks) == 1


def test_a_page_without_words_is_a_warning():
    assert extraction_of(Document("a", [Page([], [])]), SCHEMA).warnings == ["No text was found."]


@pytest.mark.parametrize("mistake", [{"languages": ["russian"]}, {"negative_mark": "minus"}])
def test_a_mistaken_setting_is_refused(mistake):
    with pytest.raises(LayoutLMError, match=f"fields.{next(iter(mistake))}"):
        Schema(**mistake)
