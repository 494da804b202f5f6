import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation.value_scores import format_scores, score_tables
from layoutlm_jax.extraction.file_names import FileNames
from layoutlm_jax.extraction.result import Extraction, Field
from layoutlm_jax.extraction.value_table import read_values
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.review.writers import Writer

EXTRACTED = """file,vendor,total,due,confidence,review,error
inbox/a.pdf,ACME INC,2155.00,2020-06-02,0.9,,
inbox/b.pdf,Zenith,-45.00,2020-06-25,0.9,,
inbox/c.pdf,,,,0,,damaged
"""


def written(*values, warnings=()):
    fields = [Field("name", value, value, 0.5, 1, [0, 0, 1, 1]) for value in values]
    extraction = Extraction("=a.pdf", fields, warnings=warnings)
    writer, stream = Writer("csv", ["name"], False, Schema()), io.BytesIO()
    writer.write([writer.section(extraction)], stream)
    return stream.getvalue().decode()


def scores(tmp_path, gold, predicted=EXTRACTED):
    (tmp_path / "gold.csv").write_text(gold)
    (tmp_path / "predicted.csv").write_text(predicted)
    return score_tables(tmp_path / "gold.csv", tmp_path / "predicted.csv")


@pytest.mark.parametrize(
    ("value", "cell"),
    [("=1+1", "'=1+1"), ("@SUM(A1)", "'@SUM(A1)"), ("-2+3", "'-2+3"), ("-45.00", "-45.00")],
)
def test_a_formula_stays_text_and_a_negative_amount_a_number(value, cell):
    (row,) = csv.DictReader(io.StringIO(written(value)))
    assert (row["file"], row["name"]) == ("'=a.pdf", cell)


@given(st.lists(st.text("=+-@'\",;1aé", min_size=1).filter(lambda t: t != "-"), max_size=3))
def test_what_extract_writes_reads_back_as_the_same_values(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("values") / "values.csv"
    path.write_text(written(*values), encoding="utf-8")
    (row,) = read_values(path, "utf-8").rows
    assert (row.file, row.values) == ("=a.pdf", {"name": values})


@pytest.mark.parametrize(
    "gold",
    [
        'file,vendor,total,due\na.pdf,"Acme, Inc.","$2,155.00",06/02/20\n'
        "b.pdf,Zenith,(45),06/25/20",
        "June\n\nFile;Due;Total;Vendor\nA.PDF;02.06.2020;2.155;Acme Inc\n;;;\n"
        "C:\\inbox\\b.pdf;25.06.2020;45,00-;zenith",
        'file,vendor,total,due\na,Acme Inc,2155,"June 2, 2020"\nb,Zenith,-45,25-Jun-20',
    ],
)
def test_values_are_compared_by_meaning(tmp_path, gold):
    result = scores(tmp_path, gold)
    assert (result["accuracy"], result["f1"], result["support"]) == (1, 1, 6)


def test_wrong_missing_and_extra_values_are_counted(tmp_path):
    result = scores(tmp_path, "file,vendor,total\na.pdf,,2155\nb.pdf,Zenith,45\nc.pdf,Nadir,7\n")
    assert result["per_label"]["vendor"]["accuracy"] == 1 / 2
    assert result["per_label"]["total"]["accuracy"] == 1 / 3
    assert result["accuracy"] == pytest.approx((1 / 2 + 1 / 3) / 2)
    assert (result["precision"], result["recall"]) == (2 / 4, 2 / 5)
    assert "41.67" in format_scores(result)


def test_placeholders_are_empty_cells_and_an_unreadable_date_is_named(tmp_path, caplog):
    result = scores(tmp_path, "file,total,due\na.pdf,N/A,6/2/2\nb.pdf,-４５,-\n")
    assert (result["support"], result["recall"]) == (2, 1 / 2)
    assert 'line 2: "6/2/2" is no valid date' in caplog.text


def test_a_failed_formula_is_no_value_and_the_file_column_may_be_a_file_name(tmp_path):
    result = scores(tmp_path, "File name,total\na.pdf,2155\nb.pdf,#DIV/0!\n")
    assert (result["support"], result["accuracy"]) == (1, 1)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("resaved", [False, True])
def test_the_gold_tables_encoding_does_not_garble_what_extract_wrote(tmp_path, encoding, resaved):
    gold, predicted, table = tmp_path / "gold.csv", tmp_path / "out.csv", "file,fällig\na,Müller\n"
    gold.write_text(table, encoding)
    predicted.write_text(table, encoding if resaved else "utf-8")
    assert score_tables(gold, predicted, encoding)["accuracy"] == 1


def test_a_row_does_not_borrow_the_file_of_that_name_in_another_rows_folder(tmp_path):
    gold = "file,total\njan/a.pdf,1\nfeb/a.pdf,1\nold/b.pdf,2\n"
    result = scores(tmp_path, gold, "file,total\nfeb/a.pdf,1\nmoved/b.pdf,2\n")
    assert result["recall"] == 2 / 3


def test_a_file_that_two_rows_name_differently_counts_once(tmp_path):
    assert scores(tmp_path, "file,total\na,2155\ninbox/a.pdf,2155\n")["support"] == 1


def test_identifiers_keep_their_leading_zeros(tmp_path):
    assert scores(tmp_path, "file,number\na,0012\n", "file,number\na,12\n")["accuracy"] == 0


def test_zeros_that_a_spreadsheet_dropped_are_named(tmp_path, caplog):
    assert scores(tmp_path, "file,number\na,12\n", "file,number\na,0012\n")["accuracy"] == 0
    assert "number: values such as 0012 (1) count as wrong" in caplog.text


def test_a_table_of_ambiguous_dates_is_read_in_one_order_and_says_so(tmp_path, caplog):
    predicted = "file,due\na,2020-06-02\nb,2020-03-07\n"
    assert scores(tmp_path, "file,due\na,06/02/20\nb,07/03/20\n", predicted)["accuracy"] == 0.5
    assert "06/02/20 are ambiguous" in caplog.text


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ("file,total\na.pdf,1\na.pdf,2\n", "lines 2 and 3 give different values"),
        ("file,total\na.pdf,1\ninbox/a.pdf,2\n", "lines 2 and 3 give different values"),
        ("file,total\n,1\n", "line 2 names no file"),
        ("file,page,total\na.pdf,one,1\n", 'line 2: the page is "one"'),
        ("file,sum\na.pdf,1\n", "same names"),
        ("file,total\nz.pdf,1\n", "no file and page in common"),
    ],
)
def test_a_table_that_cannot_be_scored_is_refused(tmp_path, gold, message):
    with pytest.raises(LayoutLMError, match=message):
        scores(tmp_path, gold)


def test_folders_tell_files_of_one_name_apart():
    names = FileNames(["jan/a.pdf", "feb/a.pdf", "feb/a.png"])
    assert names.matches("/home/feb/a.pdf") == ["feb/a.pdf"]
    assert names.matches("a.pdf") == ["jan/a.pdf", "feb/a.pdf"]
    assert names.matches("a.tif") == []


def table(tmp_path, content, **options):
    (tmp_path / "values.csv").write_text(content)
    return read_values(tmp_path / "values.csv", "utf-8", **options)


def test_warnings_have_a_column_that_training_passes_over(tmp_path):
    content = written("Ada", warnings=["=one", "two"])
    assert next(csv.DictReader(io.StringIO(content)))["warnings"] == "'=one | two"
    assert table(tmp_path, content).rows[0].values == {"name": ["Ada"]}


@pytest.mark.parametrize("second", ["44007", "44007.5", "25.06.2020"])
def test_day_numbers_are_scored_as_their_dates(tmp_path, second):
    assert scores(tmp_path, f"file,due\na,43984\nb,{second}\n")["accuracy"] == 1


@pytest.mark.parametrize(
    ("cell", "texts"),
    [
        *((zero, ["0.00"]) for zero in (" -   € ", " $-   ", "CHF -", "-\xa0zł")),
        ("-", []),
        ("1.23456E+03", ["1234.56"]),
        ("-1,23456E+03", ["-1234.56"]),
        ("1.234E+00", ["1.2340"]),
        ("12E45", ["12E45"]),
    ],
)
def test_a_spreadsheets_zero_and_exponent_are_numbers(tmp_path, cell, texts):
    read = table(tmp_path, f"file;total\na.pdf;{cell}\n")
    assert (read.column("total"), read.notes) == (texts, [])


def test_an_exponent_that_hides_digits_is_named(tmp_path):
    (note,) = table(tmp_path, "file,number\na.pdf,7\nb.pdf,1.2E+11\n").notes
    assert 'line 3: "1.2E+11" under number may have lost digits' in note


@pytest.mark.parametrize("last", ["Total;;3,75", ";;3,75", "Yhteensä;;3,75 €", ";Summe:;9"])
def test_a_last_row_of_totals_is_left_out_with_a_note(tmp_path, last):
    read = table(tmp_path, f"file;vendor;total\na.pdf;A;1,50\nb.pdf;B;2,25\n\n{last}\n")
    assert [row.file for row in read.rows] == ["a.pdf", "b.pdf"]
    assert "line 5 is a row of totals" in read.notes[0]


@pytest.mark.parametrize("names", [("a", "b", "c"), ("a.pdf", "b.pdf", "total.pdf")])
def test_a_file_whose_amount_is_the_sum_of_the_others_stays(tmp_path, names):
    assert len(table(tmp_path, "file,total\n{},1\n{},2\n{},3\n".format(*names)).rows) == 3


@pytest.mark.parametrize(
    "content",
    [
        "Datei;Betrag\na.pdf;1,5\nb.pdf;2\n",
        "Rechnungen, März\n\nBetrag;Datei\n1,5;a.pdf\nBetrag;Datei\n2;b.pdf\n",
        'Fichier,Betrag\na,"1,5"\nb,2\n',
    ],
)
def test_the_column_that_names_files_is_found_under_any_heading(tmp_path, content):
    read = table(tmp_path, content, files=["in/a.pdf", "in/b.pdf"])
    assert [(row.file[0], row.values) for row in read.rows] == [
        ("a", {"betrag": ["1,5"]}),
        ("b", {"betrag": ["2"]}),
    ]
