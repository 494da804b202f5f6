import datetime
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from layoutlm_jax.parsing.normalization import (
    Conventions,
    conventions_of,
    infer_kind,
    possible_values,
)

LOCALES = ["en_US", "en_GB", "de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pt_BR", "sv_SE"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1.234,56", "1234.56"),
        ("1 234,56", "1234.56"),
        ("1'234.56", "1234.56"),
        ("12,34,567.80", "1234567.80"),
        ("$ 1,200", "1200"),
        ("1,200", "1200"),
        ("(45.00)", "-45.00"),
        ("($45.00)", "-45.00"),
        ("45.00-", "-45.00"),
        ("-$45.00", "-45.00"),
        ("$ -45.00", "-45.00"),
        ("− 45,00 €", "-45.00"),
        ("Fr. 45.-", "45"),
        ("1.234,- €", "1234"),
        ("Rs. 1,200/-", "1200"),
        ("₹1,23,456/-", "123456"),
        ("45.50/-", "45.50"),
        ("1,200.00l", "1200.00"),
        ("1 200:-", "1200"),
        ("45,00 EUR-", "-45.00"),
        ("\u201145.00", "-45.00"),
        ("45.00CR", "45.00"),
        ("Total-45.00", "45.00"),
        ("Rs.500", "500"),
        ("$.75", "0.75"),
        ("0.125", "0.125"),
        ("1, 234. 56", "1234.56"),
        ("$5,950,00", "5950.00"),
        ("12345678901234567.89", "12345678901234567.89"),
    ],
)
def test_amounts_are_exact_and_signed(text, value):
    assert possible_values(text, "amount", Conventions()) == [value]


@pytest.mark.parametrize("text", ["", "Gross", "100.00 200.00", "15.04.2021", "1,2,3", "1.2E+05"])
def test_what_is_not_one_number_has_no_value(text):
    assert possible_values(text, "amount", Conventions()) == []


@pytest.mark.parametrize("text", ["l,200.00", "$I200.00", "$1,20O", "12O.", "4l"])
def test_an_amount_with_a_letter_for_a_digit_is_not_read_as_a_smaller_one(text):
    assert possible_values(text, "amount", Conventions()) == []


@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from([*LOCALES, "de_CH", "en_IN"]))
def test_reads_amounts_as_each_locale_prints_them(amount, locale):
    text = format_currency(amount, "EUR", locale=locale, format_type="accounting")
    assert [*map(Decimal, possible_values(text, "amount", Conventions()))] == [amount]


@pytest.mark.parametrize(
    ("others", "values"), [("", ["1234", "1.234"]), ("9,50", ["1234"]), ("9.50", ["1.234"])]
)
def test_three_digits_after_a_point_are_settled_by_other_amounts(others, values):
    assert possible_values("1.234", "amount", conventions_of([others])) == values
    assert possible_values("1.234,", "amount", conventions_of([others])) == values


@pytest.mark.parametrize(
    "text",
    [
        *("June 2, 2020", "2nd of June 2020", "02-JUN-20", "Jun02/20", "2020-06-02", "2020/6/2"),
        *("Tue, 2 Jun 2020", "2020-06-02T00:00:00", "20200602", "2020年6月2日", "2 J un 2020"),
    ],
)
def test_dates_with_one_reading_ignore_the_stated_order(text):
    for order in ("", "dmy", "mdy"):
        assert possible_values(text, "date", Conventions(order)) == ["2020-06-02"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3 DECEMBRE 2024", "2024-12-03"),
        ("3 aout 2024", "2024-08-03"),
        ("3. Mrz 2024", "2024-03-03"),
        ("3. Jänner 2024", "2024-01-03"),
        ("1º de marzo del 2024", "2024-03-01"),
        ("jeudi 25 avril 2024", "2024-04-25"),
        ("25–04–2024", "2024-04-25"),
    ],
)
def test_local_spellings_are_dates_on_a_page_and_in_a_column(text, value):
    assert (possible_values(text, "date", Conventions()), infer_kind([text])) == ([value], "date")


@pytest.mark.parametrize("text", ["06/08/2", "31/02/2020", "June 2020", "1/2/20 - 3/4/20", "12"])
def test_what_is_not_one_whole_date_has_no_value(text):
    assert possible_values(text, "date", Conventions()) == []


@pytest.mark.parametrize(
    ("others", "values"),
    [
        ("paid 25/04/2024", ["2024-04-03"]),
        ("paid 04/25/2024", ["2024-03-04"]),
        ("paid 2024-04-25", ["2024-03-04", "2024-04-03"]),
        ("25/04/2024 and 04/25/2024", ["2024-03-04", "2024-04-03"]),
    ],
)
def test_day_and_month_are_settled_by_other_dates(others, values):
    assert possible_values("03/04/2024", "date", conventions_of([others])) == values


@given(
    st.dates(datetime.date(1990, 1, 1), datetime.date(2060, 1, 1)),
    st.sampled_from(LOCALES),
    st.sampled_from(["short", "medium", "long", "full"]),
)
def test_reads_dates_as_each_locale_prints_them(date, locale, length):
    conventions = Conventions("mdy" if locale == "en_US" else "dmy")
    text = format_date(date, length, locale=locale)
    assert possible_values(text, "date", conventions) == [date.isoformat()]


@given(st.text("0123456789.,-/ ()$’٣²Mayİ"), st.sampled_from(["amount", "date"]))
def test_any_text_gives_valid_values_or_none(text, kind):
    for value in possible_values(text, kind, conventions_of([text])):
        assert (
            Decimal(value).is_finite() if kind == "amount" else datetime.date.fromisoformat(value)
        )


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        (["$2,155.00", "450", "EUR 12,50"], "amount"),
        (["06/02/20", "Apr16/20", "2020-06-02", "01/31/2"], "date"),
        (["9835743", "0014719", "2014330-1", "L120010032"], "text"),
        (["RM1,200.50", "R 1 200,50", "Rp 1.200.000", "120,00 lei", "1,200円"], "amount"),
        (["R1001", "R1002"], "text"),
        (["RM-1001", "CR-1002"], "text"),
        (["CR1001", "CR1002"], "text"),
        (["Steyer 2020", "Bernie 2020"], "text"),
    ],
)
def test_a_columns_kind_follows_from_its_cells(column, kind):
    assert infer_kind(column) == kind
