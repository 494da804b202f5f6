import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from layoutlm_jax.data_pipelines.synthetic import itemised
from layoutlm_jax.data_pipelines.synthetic.pdf import write_pdf
from layoutlm_jax.data_pipelines.synthetic.table_terms import LANGUAGES
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction import tables
from layoutlm_jax.extraction.row_checks import row_checks
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.readers import formats
from tests.text_pages import typed


def values(document, table):
    return [{x.label: x.value for x in row.fields} for row in tables.find_rows(document, table)]


def cells(document, table, labels):
    return [tuple(row.get(x) for x in labels.split()) for row in values(document, table)]


def checks(document, kind):
    schema = tables.KINDS[kind].added_to(Schema())
    return row_checks((), tables.find_rows(document, kind), schema)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("kind", itemised.COLUMNS)
def test_table_over_page_breaks_is_read_from_its_pdf(tmp_path, kind, language):
    made = itemised.generate(LANGUAGES.index(language), 0, kind, language=language, items=45)
    write_pdf(made.document, tmp_path / "a.pdf")
    assert len(made.document.pages) > 1
    assert values(formats.read(tmp_path / "a.pdf"), kind) == made.lines


INVOICE = """
    Invoice no.    Date           Amount due
    2041           3 May 2024     1,197.60

    Item    Description              Qty   Rate     Disc.   Amount
    A-1     Total care plan, for     2     100.00   10%     180.00
            two sites
    B-22    Oak shelf                4 m   200.00           800.00
            Serial: 99812
            Delivery                                         18.00
                                           Subtotal         998.00
                                           VAT 20%          199.60
    Rate    Base       Tax
    20%     998.00     199.60
"""


def test_invoice_has_its_items_and_not_its_sums():
    assert cells(typed(INVOICE), "invoice", "code description details quantity unit amount") == [
        ("A-1", "Total care plan, for two sites", None, "2", None, "180.00"),
        ("B-22", "Oak shelf", "Serial: 99812", "4", "m", "800.00"),
        (None, "Delivery", None, None, None, "18.00"),
    ]
    assert cells(typed(INVOICE), "invoice", "discount_rate discount")[0] == ("10", "20.00")
    assert [check.passed for check in checks(typed(INVOICE), "invoice")] == [True]


def test_wrapped_cell_has_a_part_for_each_line():
    (description,) = (
        x for x in tables.find_rows(typed(INVOICE), "invoice")[0].fields if x.label == "description"
    )
    upper, lower = (part.box for part in description.parts)
    assert upper[3] <= lower[1] and description.box == [*upper[:3], lower[3]]


def test_header_at_the_foot_of_a_page_serves_the_next():
    header, rows = INVOICE.split("Amount\n")
    assert cells(typed(header + "Amount", rows), "invoice", "code")[:2] == [("A-1",), ("B-22",)]


def test_wrong_amount_fails_its_check_and_loses_confidence():
    document = typed(INVOICE.replace("800.00", "300.00"))
    (failed,) = checks(document, "invoice")
    assert (failed.passed, failed.row) == (False, 2)
    sure = [row.fields[-1].confidence for row in tables.find_rows(document, "invoice")]
    assert sure[0] > 0.9 > sure[1]


def test_columns_in_an_unknown_language_are_told_by_arithmetic():
    page = """
        Nimike            Hinta      Kpl      Yhteensä
        Kahvi             4,50       10       45,00
        Tee               3,20       5        16,00
        Loppu                                 61,00
    """
    assert cells(typed(page), "invoice", "description quantity unit_price amount") == [
        ("Kahvi", "10", "4.50", "45.00"),
        ("Tee", "5", "3.20", "16.00"),
    ]


def test_list_in_a_letter_counts_only_if_it_adds_up():
    page = "Dear tenant,\nRent for May   700.00\nParking         50.00\nTo pay         {}"
    assert cells(typed(page.format("750.00")), "invoice", "amount") == [("700.00",), ("50.00",)]
    assert values(typed(page.format("811.00")), "invoice") == []


@pytest.mark.parametrize(
    "page",
    [
        """
        Menge   Bezeichnung   Einzelpreis     Gesamt
        2.500   Mehl          4,00 €/kg        10,00
        3       Salz          1,50€/kg          4,50
        """,
        """
        Description     Qty     Price        Total
        Mehl            2.5     4.00
                                             10.00
        Salz            3       1.50
                                              4.50
        """,
        """
        Amount    Product    Price    Total
        2.50      Mehl       4.00     10.00
        3.00      Salz       1.50      4.50
        """,
        """
        Item name: Mehl
        Quantity: 2.5     Unit price: 4.00
        Line total: 10.00

        Item name: Salz
        Quantity: 3       Unit price: 1.50
        Line total: 4.50
        Total: 14.50
        """,
        """
        Art.-Nr.      Menge     Preis     Wert
        Bezeichnung
        4711          2,5       4,00     10,00
        Mehl
        4712          3         1,50      4,50
        Salz
        """,
    ],
)
def test_other_ways_to_set_out_the_same_items(page):
    found = cells(typed(page), "invoice", "description quantity unit_price amount")
    assert [(name, *map(float, figures)) for name, *figures in found] == [
        ("Mehl", 2.5, 4, 10),
        ("Salz", 3, 1.5, 4.5),
    ]


STATEMENT = (
    """
    Statement date  5 January 2024
    Date     Details                 Paid out    Paid in     Balance
    28 Dec   Balance brought forward                          100.00
    29 Dec   Card payment
             NEW BALANCE LONDON         40.00
             Salary                                500.00     560.00
             Balance carried forward                          560.00
    """,
    """
    Larkfield Bank                                        Page 2 of 2
             Balance brought forward                          560.00
    2 Jan    Rent                      300.00                 260.00
             Closing balance                                  260.00
             Overdraft limit                                  900.00
    """,
)


def test_statement_dates_get_their_year_and_carry_down():
    assert cells(typed(*STATEMENT), "statement", "transaction_date description debit credit") == [
        ("2023-12-29", "Card payment NEW BALANCE LONDON", "40.00", None),
        ("2023-12-29", "Salary", None, "500.00"),
        ("2024-01-02", "Rent", "300.00", None),
    ]
    assert [check.passed for check in checks(typed(*STATEMENT), "statement")] == [True]


def test_misread_amount_keeps_its_row_without_a_value():
    document = typed(STATEMENT[0], STATEMENT[1].replace("300.00", "3O0.00"))
    assert cells(document, "statement", "description debit")[-1] == ("Rent", "")
    assert [check.passed for check in checks(document, "statement")] == [False]


def test_balance_tells_which_mark_takes_away():
    page = """
        Buchung      Text            Umsatz        Saldo
        14.03.2024   Miete         700,00 S     300,00 H
        15.03.2024   Strom         400,00 S     100,00 S
        18.03.2024   Lohn        2.000,00 H   1.900,00 H
    """
    assert cells(typed(page), "statement", "amount balance") == [
        ("-700.00", "300.00"),
        ("-400.00", "-100.00"),
        ("2000.00", "1900.00"),
    ]


def test_statement_with_no_header_finds_debit_and_credit_by_its_balance():
    page = """
        2024-03-01   Palkka        900.00                1,000.00
        2024-03-02   Vuokra                    600.00      400.00
        2024-03-04   Kauppa                     25.50      374.50
        2024-03-05   Palautus        5.50                  380.00
    """
    assert cells(typed(page), "statement", "credit debit")[:2] == [
        ("900.00", None),
        (None, "600.00"),
    ]


def test_titles_tell_deposits_from_withdrawals():
    page = """
        Statement of 01/31/2024
        Deposits and other credits
        Date      Description      Amount
        01/05     Payroll        2,000.00

        Withdrawals and other debits
        Date      Description      Amount
        01/07     Rent             900.00

        Date      Amount     Date      Amount
        01/05     2,100.00   01/07     1,200.00
    """
    assert cells(typed(page), "statement", "transaction_date credit debit") == [
        ("2024-01-05", "2000.00", None),
        ("2024-01-07", None, "900.00"),
    ]


def test_day_with_a_point_is_no_amount_among_decimal_commas():
    page = """
        Relevé au 31/03/2024
        Date    Libellé          Valeur      Débit     Crédit
        05.03   TOTAL STATION    06.03       40,00
                TOTAL DES OPERATIONS         40,00       0,00
    """
    assert cells(typed(page), "statement", "value_date debit") == [("2024-03-06", "40.00")]


def test_year_to_date_is_an_amount():
    page = "Earnings     This pay       YTD\nSalary       900.00    8,100.00"
    assert cells(typed(page), "payslip", "amount year_to_date") == [("900.00", "8100.00")]
    assert tables.KINDS["payslip"].columns["year_to_date"] == "amount"


def test_receipt_figures_may_stand_on_any_side_of_a_name():
    page = """
        CORNER SHOP
        Tel 020 7946 0000
        12/03/2024 10:25
        2 Croissant              3.00 A
        Milk                     3.30 A
           3 x 1.10
        Coupon                  -0.50
        Apples
        0.500 kg @ 2.40          1.20B
        SUMME                    7.00
        Cash                    10.00
    """
    assert cells(typed(page), "receipt", "description quantity unit_price amount discount") == [
        ("Croissant", "2", None, "3.00", None),
        ("Milk", "3", "1.10", "3.30", "-0.50"),
        ("Apples", "0.500", "2.40", "1.20", None),
    ]


def test_payslip_has_earnings_beside_deductions():
    page = """
        Earnings      Hours    Rate     Amount     Deductions     Amount
        Basic pay     160.00   12.00  1,920.00     Income tax     210.00
        Overtime        5.00   18.00     90.00     Pension         80.00
        Total                         2,010.00     Total          290.00
    """
    assert cells(typed(page), "payslip", "description quantity amount deduction") == [
        ("Basic pay", "160.00", "1920.00", None),
        ("Overtime", "5.00", "90.00", None),
        ("Income tax", None, None, "210.00"),
        ("Pension", None, None, "80.00"),
    ]


def test_payslip_with_a_column_for_deductions():
    page = """
        Rubrique              Base       Taux     Gains      Retenues
        Salaire de base       151,67     12,00    1 820,04
        Retraite              1 820,04   6,90                  125,58
        Net à payer                               1 694,46
    """
    assert cells(typed(page), "payslip", "description amount deduction") == [
        ("Salaire de base", "1820.04", None),
        ("Retraite", None, "125.58"),
    ]


_PIECES = (
    "Date Description Qty Price Amount Balance Debit Total Earnings Deductions Tax Pos 0 1 2x "
    "3x4.00 12.00 -4,50 (7.00) 1,2O0.00 10% $ - CR 29/02 31.12.2023 Jan 1.2.3 tea Übertrag : "
    "999999999999999"
).split()
_LINES = st.lists(st.sampled_from([*_PIECES, "", "", ""]), max_size=7).map("  ".join)


@settings(max_examples=60)
@given(
    st.sampled_from(["", *INVOICE.splitlines()[4:6], *STATEMENT[0].splitlines()[2:3]]),
    st.lists(_LINES, max_size=8),
)
def test_any_page_gives_only_its_own_words(header, lines):
    document = typed("\n".join(line[:95] for line in [header[4:], *lines]))
    for kind, table in tables.KINDS.items():
        for field in (field for row in tables.find_rows(document, kind) for field in row.fields):
            assert field.label in table.columns and 0 <= field.confidence <= 1
            assert {*field.text.split()} <= {*document.pages[0].words}
        checks(document, kind)


@pytest.mark.parametrize("kind", itemised.COLUMNS)
def test_three_typed_rows_teach_the_users_columns(kind):
    first, second = (itemised.generate(3, index, kind, firms=1, items=50) for index in (0, 1))
    renamed = [{f"My {name}": cell for name, cell in line.items()} for line in first.lines[:3]]
    table = tables.learn([(first.document, renamed)])
    table = tables.Table.from_json(json.loads(json.dumps(table.to_json())))
    expected = [
        {f"my_{x}": line[x] for x in line if f"my_{x}" in table.columns} for line in second.lines
    ]
    assert values(second.document, table) == expected


def test_taught_amount_may_be_credit_less_debit():
    rows = [
        {"Wer": "Salary", "Sum": "500"},
        {"Wer": "Card payment NEW BALANCE LONDON", "Sum": "-40"},
    ]
    table = tables.learn([(typed(STATEMENT[0]), rows)])
    assert values(typed(*STATEMENT), table)[-1] == {"wer": "Rent", "sum": "-300.00"}


def test_taught_table_with_headings_of_its_own():
    header = "Claim     Insured         Loss on       Reserve      Settled\n"
    first = header + (
        "K-1001    Tam Orrlox      03/14/2023   1,500.00       820.00\n"
        "K-1002    Kel Fenwyn      04/02/2023     900.00       900.00\n"
    )
    rows = [
        {"id": "K-1001", "who": "Tam Orrlox", "day": "2023-03-14", "held": "1500", "out": "820.00"},
        {"id": "K-1002", "who": "Kel Fenwyn", "day": "2023-04-02", "held": "900.00", "out": "900"},
    ]
    table = tables.learn([(typed(first), rows)])
    second = header + "K-2040    Ros Dunith      05/21/2023      75.00        10.00\n"
    assert values(typed("Claims for May\n\n" + second), table) == [
        {"id": "K-2040", "who": "Ros Dunith", "day": "2023-05-21", "held": "75.00", "out": "10.00"}
    ]


def test_rule_is_kept_only_if_the_typed_rows_obey_it():
    made = itemised.generate(3, 0, "invoice", items=5)
    assert tables.learn([(made.document, made.lines)]).row_checks == (
        "quantity * unit_price = amount",
    )
    doubled = [line | {"quantity": "7777"} for line in made.lines]
    assert tables.learn([(made.document, doubled)]).row_checks == ()


def test_quantities_that_a_spreadsheet_shortened_are_amounts():
    counts = ["6", "2", "3", "4", "5", "1.5"]
    page = "Description    Qty     Amount\n"
    page += "".join(f"Tea no. {x:3}    {float(x):.2f}    {float(x) * 7:6.2f}\n" for x in counts)
    rows = [{"n": x, "sum": f"{float(x) * 7:.2f}"} for x in counts]
    table = tables.learn([(typed(page), rows)])
    assert (table.columns["n"], table.agreement["n"]) == ("amount", 1)


def test_typed_rows_that_teach_nothing_are_counted(caplog):
    made = itemised.generate(3, 0, "invoice", items=5)
    tables.learn([(made.document, made.lines)])
    assert not caplog.text
    tables.learn([(made.document, [*made.lines, {"description": "Piano", "amount": "5.55"}])])
    assert "1 of 6 typed rows" in caplog.text
    assert "Piano, 5.55" in caplog.text


def test_an_empty_column_has_the_type_that_its_name_suggests():
    made = itemised.generate(3, 0, "invoice", items=5)
    empty = {"discount_rate": "amount", "value_date": "date", "remark": "text"}
    rows = [line | dict.fromkeys(empty, "") for line in made.lines]
    assert empty.items() <= tables.learn([(made.document, rows)]).columns.items()


def test_rows_that_are_not_on_the_page_are_refused():
    with pytest.raises(LayoutLMError, match="None of the typed rows"):
        tables.learn([(typed(INVOICE), [{"name": "Piano", "amount": "5.55"}])])
    with pytest.raises(LayoutLMError, match="damaged"):
        tables.Table.from_json({"kind": "invoice"})


def test_tables_need_no_jax():
    code = "import sys, layoutlm_jax.extraction.tables; sys.exit('jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
