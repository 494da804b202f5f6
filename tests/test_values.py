import datetime
import itertools
import random
import re
from decimal import Decimal

import pytest
from babel import Locale
from babel.dates import format_date
from babel.localedata import locale_identifiers
from babel.numbers import (
    format_currency,
    get_currency_precision,
    get_decimal_symbol,
    get_territory_currencies,
)
from hypothesis import given
from hypothesis import strategies as st

from layoutlm_jax.parsing import locales
from layoutlm_jax.parsing.normalization import (
    Conventions,
    conventions_of,
    infer_kind,
    possible_values,
    read_amount,
)

LOCALES = ["en_US", "en_GB", "de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pt_BR", "sv_SE"]
HARD_LOCALES = "ar_EG ar_KW fa he th vi eu lv mn ko pt_CV de_CH my_MM sq_MK".split()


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


@pytest.mark.parametrize(
    ("text", "values"),
    [
        *((text, ["-45.00"]) for text in ("<45.00>", "—45.00", "▲45.00", "△ 45.00", "<$45.00>")),
        *((text, ["1500.00"]) for text in ("Rs:-1,500.00", "Rs.:- 1,500.00", "INR :-1,500.00")),
        ("Balance:-45.00", ["-45.00", "45.00"]),
        ("$1.2 million", ["1200000"]),
        ("EUR 3 Mio.", ["3000000"]),
        ("1.5M", ["1500000"]),
        ("(£2.5bn)", ["-2500000000"]),
        ("2,5 Mrd. €", ["2500000000"]),
        ("TEUR 12", ["12000"]),
        ("Rs. 2.5 lakh", ["250000"]),
        ("120万円", ["1200000"]),
        ("45.00 B", ["45.00", "45000000000"]),
        ("KWD 1.250", ["1.250"]),
        ("BD 12,345.678", ["12345.678"]),
        ("1,250 TND", ["1.250", "1250"]),
        *((text, ["45.50"]) for text in ("45€50", "45 € 50", "$45⁵⁰")),
        ("1 234€50", ["1234.50"]),
        ("١٢٣٫٤٥", ["123.45"]),
        ("١٬٢٣٤٫٥٦٧", ["1234.567"]),
        ("45.00¹", ["45.00"]),
        ("$ -", ["0.00"]),
    ],
)
def test_signs_scales_and_currencies_are_part_of_an_amount(text, values):
    assert possible_values(text, "amount", Conventions()) == values


def test_a_scale_is_read_in_the_language_that_is_named():
    def read(text, *languages):
        return possible_values(text, "amount", Conventions(languages=languages))

    assert read("1,2 млн руб.", "ru") == ["1200000"]
    assert read("1 Billion") == ["1000000000"]
    assert read("1 Billion", "de") == ["1000000000000", "1000000000"]


def in_own_digits(text, locale):
    zero = {"arab": "٠", "arabext": "۰", "deva": "०", "beng": "০", "mymr": "၀"}.get(
        locale.default_numbering_system, "0"
    )
    return text.translate({ord("0") + digit: ord(zero) + digit for digit in range(10)})


@pytest.mark.parametrize("part", range(4))
def test_a_date_or_amount_printed_in_any_locales_format_reads_back_the_same(part):
    draw = random.Random(part)
    # Toki Pona groups digits in twos, and such an amount gets no value.
    names = sorted(name for name in locale_identifiers() if not name.startswith("tok"))
    for name in draw.sample(names, 30) + HARD_LOCALES[part::4]:
        assert not [*misread(Locale.parse(name), draw)], name


def misread(locale, draw):
    """The reader is told what a document's other values would show: its order and its mark."""
    languages = (str(locale),)
    for form in [*locale.date_formats.values()] * 3:
        date = datetime.date(1990, 1, 1) + datetime.timedelta(draw.randrange(25_000))
        order = "".join(
            dict.fromkeys(re.findall("[dmy]", re.sub("'.*?'", "", form.pattern).lower()))
        )
        text = in_own_digits(format_date(date, form.pattern, locale), locale)
        if possible_values(text, "date", Conventions(order, languages=languages)) != [str(date)]:
            yield text
    own = get_territory_currencies(locale.territory or "US")
    conventions = Conventions("", get_decimal_symbol(locale).replace("٫", "."), "", languages)
    for currency, style in itertools.product(["EUR", "KWD", *own], ("standard", "accounting")):
        size = 10 ** draw.randint(1, 10)
        amount = Decimal(draw.randint(-size, size)).scaleb(-get_currency_precision(currency))
        text = format_currency(amount, currency, locale=locale, format_type=style)
        read = read_amount(in_own_digits(text, locale), conventions)
        if [*map(Decimal, read.values)] != [amount] or read.stray:
            yield text


@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from([*LOCALES, "de_CH", "en_IN"]))
def test_amounts_in_common_locales_need_no_setting(amount, locale):
    text = format_currency(amount, "EUR", locale=locale, format_type="accounting")
    assert [*map(Decimal, possible_values(text, "amount", Conventions()))] == [amount]


@pytest.mark.parametrize(
    ("text", "language", "value"),
    [
        ("the 3rd day of March, 2024", "eng", "2024-03-03"),
        ("15 марта 2024", "eng+rus", "2024-03-15"),
        ("15 МАРТА 2024 г.", "ru", "2024-03-15"),
        ("2024. március 15.", "hun", "2024-03-15"),
        ("15 ΜΑΡΤΙΟΥ 2024", "ell", "2024-03-15"),
        ("15 NİSAN 2024", "tur", "2024-04-15"),
        ("15. listopada 2024.", "hrv", "2024-10-15"),
        ("15 listopada 2024", "osd", "2024-11-15"),
        ("١٥ مارس ٢٠٢٤", "ara", "2024-03-15"),
        ("2024年3月15日", "chi_sim", "2024-03-15"),
    ],
)
def test_dates_are_read_in_the_languages_that_are_named(text, language, value):
    languages = locales.named(language)
    assert possible_values(text, "date", Conventions(languages=languages)) == [value]
    assert infer_kind([text], languages) == "date"


def test_a_name_of_two_months_gives_no_date():
    assert possible_values("15 listopada 2024", "date", Conventions(languages=("hr", "pl"))) == []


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


@pytest.mark.parametrize(
    "text",
    [
        *("06/08/2", "31/02/2020", "June 2020", "1/2/20 - 3/4/20", "12", "1-15 July 2021"),
        *("Jul 1 - 15", "Jul 1-15", "1 Jul - 15 Jul", "Jul 15 - Aug 15", "15 марта 2024"),
    ],
)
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


@given(st.text("0123456789.,-/ ()<>$€’٣²Mayİ\u200f"), st.sampled_from(["amount", "date"]))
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
