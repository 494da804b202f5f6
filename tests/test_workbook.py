"""The workbook and the CSVs of rows and links, as other programs read them."""

import csv
import datetime
import io

import openpyxl
import pytest
from hypothesis import example, given, settings, strategies
from python_calamine import CalamineWorkbook

from layoutlm_jax.extraction.result import Check, Extraction, Field, Link, Row
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.review.writers import Writer

LABELS = ("number", "issued", "total", "page", "item", "price")
SCHEMA = Schema(amounts=("total", "price"), dates=("issued",), rows=("item", "price"))


def fields(**values):
    return [Field(label, x, x, 0.9, 1, [0, 0, 1, 1]) for label, x in values.items()]


INVOICE = Extraction(
    "März.pdf",
    fields(number="0012", issued="2024-03-01", total="-1234.50"),
    [Check("quantity * price = amount", False, "row 2: 1 against 2", row=2)],
    rows=[Row(fields(item="Crème", price="3.10")), Row(fields(item="=1+1"))],
    links=[Link(*fields(question="Name", answer="Ada"), 0.75)],
)


def written(form, *extractions):
    writer, stream = Writer(form, LABELS, False, SCHEMA), io.BytesIO()
    writer.write(map(writer.section, extractions), stream)
    return stream.getvalue()


def sheets(*extractions):
    book = openpyxl.load_workbook(io.BytesIO(written("xlsx", *extractions)))
    assert all(cell.data_type != "f" for sheet in book for row in sheet.rows for cell in row)
    return {sheet.title: list(sheet.values) for sheet in book}


def records(form, *extractions):
    return list(csv.reader(io.StringIO(written(form, *extractions).decode(), newline="")))


def test_cells_have_their_types_and_rows_a_sheet_of_their_own():
    book = sheets(INVOICE, Extraction("b.pdf", error="it needs a password"))
    assert list(book) == ["values", "lines", "links"]
    assert [row[:5] for row in book["values"]] == [
        ("file", "number", "issued", "total", "page_field"),
        ("März.pdf", "0012", datetime.datetime(2024, 3, 1), -1234.5, None),
        ("b.pdf", None, None, None, None),
    ]
    assert book["lines"] == [
        ("file", "item", "price", "confidence", "review"),
        ("März.pdf", "Crème", 3.1, 0.9, None),
        ("März.pdf", "=1+1", None, 0.9, "quantity * price = amount: row 2: 1 against 2"),
    ]
    assert book["links"][1] == ("März.pdf", "Name", "Ada", 0.75)


def test_a_forms_dates_and_amounts_have_their_types():
    texts = ("2024-03-01", "2024-99-01", "12.50", "012.50")
    links = [Link(*fields(key="a", answer=text), 1) for text in texts]
    values = [row[2] for row in sheets(Extraction("a", links=links))["links"][1:]]
    assert values == [datetime.datetime(2024, 3, 1), "2024-99-01", 12.5, "012.50"]


@pytest.mark.parametrize(
    ("label", "value"), [("total", "12345678901234567.89"), ("issued", "1899-12-31")]
)
def test_what_a_spreadsheet_would_change_stays_text(label, value):
    assert value in sheets(Extraction("a", fields(**{label: value})))["values"][1]


@settings(max_examples=15)
@given(strategies.text("=+-@'\"<>&_x01é€合", min_size=1))
@example("<r><t>a</t></is></c><c><f>1+1</f></c><c><is></r>")
@example("{=SUM(A1)}")
@example("https://example.com/_x0041_")
def test_any_text_comes_back_as_it_was(text):
    content = io.BytesIO(written("xlsx", Extraction("a", fields(number=text))))
    book = CalamineWorkbook.from_filelike(content)
    assert book.get_sheet_by_index(0).to_python()[1][1] == text


def test_rows_and_links_have_csv_files_of_their_own():
    assert records("csv", INVOICE)[1][:4] == ["März.pdf", "0012", "2024-03-01", "-1234.50"]
    assert [row[:3] for row in records("lines", INVOICE)] == [
        ["file", "item", "price"],
        ["März.pdf", "Crème", "3.10"],
        ["März.pdf", "'=1+1", ""],
    ]
    assert records("links", INVOICE)[1:] == [["März.pdf", "Name", "Ada", "0.7500"]]


@pytest.mark.parametrize(
    ("form", "labels", "rows", "advice"),
    [
        ("csv", (), (), "--format=links"),
        ("csv", ("item",), ("item",), "--format=lines"),
        ("lines", ("total",), (), "gives no rows"),
        ("csv", ("total", "item"), ("item",), "Line items are not in this table"),
        ("csv", ("total",), (), ""),
    ],
)
def test_a_table_with_no_values_says_where_they_are(caplog, form, labels, rows, advice):
    caplog.set_level("INFO", "layoutlm_jax")
    Writer(form, labels, False, Schema(rows=rows)).write([], io.BytesIO())
    assert advice in caplog.text if advice else not caplog.text


def test_a_line_break_in_a_name_starts_no_record():
    assert [row[0] for row in records("csv", Extraction("a\r=1+1"))] == ["file", "a\r=1+1"]
