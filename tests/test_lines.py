"""Line items typed in lines.csv or a workbook."""

import datetime

import pytest
import xlsxwriter

import layoutlm_jax
from layoutlm_jax.configs import own_documents
from layoutlm_jax.data_pipelines import read_cache, records
from layoutlm_jax.data_pipelines.alignment.row_rules import rules_that_hold
from layoutlm_jax.data_pipelines.synthetic import itemised
from layoutlm_jax.data_pipelines.typed_tables import load_split
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation import structure
from layoutlm_jax.evaluation.metrics import Counts
from layoutlm_jax.readers import formats, workbook
from layoutlm_jax.tasks.evaluate import score_files
from layoutlm_jax.tasks.train import run_experiment
from tests.test_own_documents import tiny_config

VALUES = "file,date\na.pdf,2024-03-01\nb.pdf,2024-03-02\n"
LINES = "file,name,amount\na.pdf,Pen,1.5\na.pdf,Pen,1.5\nb.pdf,Ink,20\n"
ITEMS = {"a.pdf": [["Pen", "1.5"]] * 2, "b.pdf": [["Ink", "20"]]}


def data_in(folder, **tables):
    for name, content in {"a.pdf": "", "b.pdf": "", **tables}.items():
        (folder / name).write_text(content)
    data = own_documents.get_config().data
    data.dir = str(folder)
    return data


def items(data):
    examples = load_split(data, "train").examples
    return {
        x.id: [[cell for (cell,) in line.values.values()] for line in x.lines] for x in examples
    }


@pytest.mark.parametrize(
    "tables",
    [
        {"values.csv": VALUES, "lines.csv": LINES},
        {"values.csv": "file\na.pdf\nb.pdf\n", "Lines.CSV": LINES.replace(",", ";")},
        {"lines.csv": f"Items\n\n{LINES}Total,,23\n"},
        {"out.csv": VALUES, "out.lines.csv": LINES.replace("5\na.pdf", "5\n")},
        {"values.csv": VALUES, "lines.csv": LINES.replace("5\na.pdf", "5\nA")},
    ],
)
def test_line_items_as_people_save_them(tmp_path, tables):
    assert items(data_in(tmp_path, **tables)) == ITEMS


def test_a_workbook_gives_what_its_csv_files_would(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "values.xlsx", {"default_date_format": "d/m/y"}) as book:
        values, lines = book.add_worksheet("Values"), book.add_worksheet("Lines")
        values.write_row(0, 0, ["file", "date", "code", "sum"])
        values.write_row(1, 0, ["a.pdf", datetime.date(2024, 3, 1), "007", 0.1 + 0.2])
        values.write_row(2, 0, ["b.pdf"])
        rows = [["File", "Name", "Amount"], *[["a.pdf", "Pen", 1.5]] * 2, ["b.pdf", "Ink", 20]]
        for number, row in enumerate(rows, 2):
            lines.write_row(number, 1, row)
    data = data_in(tmp_path)
    assert items(data) == ITEMS
    first = load_split(data, "train").examples[0].row
    assert first.values == {"date": ["2024-03-01"], "code": ["007"], "sum": ["0.3"]}


@pytest.mark.parametrize("last", ["2,0,7.00", "1,0,7.00", "3,0,5.00"])
def test_a_last_item_is_no_total_because_one_column_adds_up(tmp_path, last):
    lines = f"file,name,n,discount,amount\na.pdf,Pen,1,0,2.00\n,Ink,1,0,3.00\n,Pad,{last}\n"
    for content in (lines, f"{lines},Yhteensä,,,{5 + float(last[4:]):.2f}\n"):
        found = items(data_in(tmp_path, **{"lines.csv": content}))
        assert [name for name, *_ in found["a.pdf"]] == ["Pen", "Ink", "Pad"]


def test_an_item_with_no_file_is_of_the_file_and_page_above(tmp_path):
    values = "file,page,date\na.pdf,2,2024-03-01\nb.pdf,1,2024-03-02\n"
    lines = "file,page,name,amount\na.pdf,2,Pen,1.5\n,,Pen,1.5\nb.pdf,1,,\n,,Ink,20\n"
    found = items(data_in(tmp_path, **{"values.csv": values, "lines.csv": lines}))
    assert found == {"a.pdf#page=2": ITEMS["a.pdf"], "b.pdf#page=1": ITEMS["b.pdf"]}


def test_typed_values_that_go_unused_get_a_note(tmp_path):
    tables = {"values.csv": "file,n\na.pdf,1\n", "lines.csv": LINES, "values.xlsx": ""}
    split = load_split(data_in(tmp_path, **tables), "train")
    assert "values.xlsx is not" in split.table.notes[0]
    assert "line 4: values.csv has no row for b.pdf" in split.lines.notes[0]


def write_workbook(path, sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, content in sheets.items():
            sheet = book.add_worksheet(name)
            for number, line in enumerate(content.splitlines()):
                sheet.write_row(number, 0, line.split(","))
            sheet.hide() if name == "Hidden" else sheet.activate()


@pytest.mark.parametrize(
    "sheets",
    [
        {"Lines": LINES},
        {"Lines": LINES, "Sheet1": VALUES},
        {"Hidden": "file,x\nc.pdf,1", "Sheet1": VALUES, "lines": LINES},
        {"Read me": "Type what you see.", "lines": LINES, "Values": VALUES},
    ],
)
def test_sheets_in_any_order(tmp_path, sheets):
    write_workbook(tmp_path / "typed.xlsx", sheets)
    assert items(data_in(tmp_path)) == ITEMS


def test_an_empty_sheet_of_lines_gives_way_to_a_file(tmp_path):
    write_workbook(tmp_path / "values.xlsx", {"values": VALUES, "lines": "file,name"})
    assert items(data_in(tmp_path, **{"lines.csv": LINES})) == ITEMS


def test_a_workbooks_cells_are_read_as_they_are_shown(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "values.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, ["Tax\nrate", "Number", "Share", "File"])
        for column, cell in enumerate([(0.19, "0%"), (12, "0000"), (7, '0"%"'), ("a.pdf", "@")], 1):
            sheet.write(2, column, cell[0], book.add_format({"num_format": cell[1]}))
    (example,) = load_split(data_in(tmp_path), "train").examples
    assert example.row.values == {"tax_rate": ["19%"], "number": ["0012"], "share": ["7"]}
    assert example.row.line == 3


def test_a_workbook_that_expands_hugely_is_refused(tmp_path, monkeypatch):
    for cell in ("XFD1048576", "XFD6000"):
        with xlsxwriter.Workbook(tmp_path / f"{cell}.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write("A1", "file")
            sheet.write(cell, "x")
        with pytest.raises(LayoutLMError, match="far from the table"):
            workbook.as_csv(tmp_path / f"{cell}.xlsx", "values")
    monkeypatch.setattr(workbook, "MAX_BYTES", 2**17)
    write_workbook(tmp_path / "packed.xlsx", {"a": "x\n" * 5000})
    write_workbook(tmp_path / "shared.xlsx", {"a": ("x" * 30_000 + "\n") * 9})
    for name, cause in {"packed": "unpacked, it is over", "shared": "its text is over"}.items():
        with pytest.raises(LayoutLMError, match=cause):
            workbook.as_csv(tmp_path / f"{name}.xlsx", "values")


def test_workbooks_are_scored_as_csv_files_are(tmp_path):
    write_workbook(book := tmp_path / "a.xlsx", {"values": VALUES.replace("-02", "-03")})
    (gold := tmp_path / "gold.csv").write_text(VALUES)
    assert score_files(str(gold), str(book), "utf-8", None)[0]["accuracy"] == 0.5
    with pytest.raises(LayoutLMError, match="must be one too"):
        score_files(str(book), "a.jsonl", "utf-8", None)


@pytest.mark.parametrize(("read", "is_noted"), [(10, False), (30, True)])
def test_scores_say_why_a_table_that_was_typed_in_part_has_a_low_precision(read, is_noted):
    scores = {"by_value": {"rows": Counts(10, read, 10).ratios()}}
    assert ("left out count as wrong" in structure.format_scores(scores)) == is_noted


def test_faults_of_the_tables_are_named(tmp_path):
    with pytest.raises(LayoutLMError, match="no readable workbook"):
        items(data_in(tmp_path, **{"values.xlsx": "file,date"}))
    with pytest.raises(LayoutLMError, match="has no row for any file"):
        items(data_in(tmp_path, **{"values.csv": VALUES, "lines.csv": "file,name\nc.pdf,Pen\n"}))


def test_a_column_of_both_tables_gets_another_name_in_the_rows(tmp_path):
    data = data_in(tmp_path, **{"values.csv": VALUES, "lines.csv": "file,date\na.pdf,2024-02-01\n"})
    assert load_split(data, "train").lines.labels == ["line_date"]


@pytest.mark.parametrize(
    ("kind", "rules"),
    [
        ("invoice", ["quantity * unit_price = amount", "sum(amount) = subtotal"]),
        ("statement", ["previous(balance) + credit - debit = balance"]),
    ],
)
def test_the_sums_that_hold_in_the_table_become_checks(tmp_path, kind, rules):
    itemised.write_folder(tmp_path, kind, 3, items=5)
    amounts = "quantity unit_price amount subtotal tax total debit credit balance".split()
    data = own_documents.get_config().data
    data.dir = str(tmp_path)
    assert rules_that_hold(load_split(data, "train"), amounts) == rules


def test_pages_whose_rows_were_not_typed_are_not_trained_on(tmp_path):
    (made,) = itemised.write_folder(tmp_path, "statement", 1, items=90)
    on_first = sum(row[0][0] == 0 for row in made.rows)
    assert on_first < 90
    lines = (tmp_path / "lines.csv").read_text().splitlines()
    (tmp_path / "lines.csv").write_text("\n".join(lines[: 1 + on_first]))
    pages = records.pages(tiny_config(tmp_path).data, "train")
    assert [len(document.pages[0].gold_rows) for document in pages] == [on_first]


def test_a_file_is_read_again_only_once_it_changes(tmp_path, monkeypatch):
    file, read, reads = tmp_path / "a.json", formats.read, []
    monkeypatch.setattr(formats, "read", lambda path: reads.append(path) or read(path))
    for word in ("one", "", "other"):
        if word:
            file.write_text(f'{{"words": ["{word}"], "boxes": [[1, 2, 30, 14]]}}')
        (document,) = read_cache.read_all([str(file)], {})
    assert (document.pages[0].words, len(reads)) == (("other",), 2)


def test_a_model_trained_from_typed_rows_gives_checked_rows_of_a_new_document(tmp_path):
    itemised.write_folder(tmp_path / "data", "invoice", 21, items=4, firms=1, language="en")
    new = (tmp_path / "data/invoice-0-20.pdf").rename(tmp_path / "new.pdf")
    config = tiny_config(tmp_path / "data", checks=())
    config.data.empty_window_share, config.model.linker_steps = 1.0, 60
    config.train.update(epochs=100, max_steps=200)
    scores = run_experiment(config, tmp_path / "run")
    assert scores["structure"]["by_value"]["cells"]["f1"] > 0.8
    result = layoutlm_jax.load(tmp_path / "run").extract(new)
    typed = itemised.generate(0, 20, "invoice", items=4, firms=1, language="en").lines
    amounts = [x.value for row in result.rows for x in row.fields if x.label == "amount"]
    assert amounts == [line["amount"] for line in typed]
    assert ("quantity * unit_price = amount", True) in [(x.name, x.passed) for x in result.checks]


def test_two_tables_of_line_items_are_scored_by_value(tmp_path):
    (tmp_path / "lines.csv").write_text(LINES)
    found = "file,name,amount\nin/a.pdf,PEN,1.50\nin/a.pdf,Pen,7.50\nin/c.pdf,Ink,20.00\n"
    (tmp_path / "found.csv").write_text(found)
    scores, text = score_files(f"{tmp_path}/lines.csv", f"{tmp_path}/found.csv", "utf-8", None)
    cells, rows = scores["structure"]["by_value"].values()
    assert (cells["precision"], cells["recall"], rows["recall"]) == (3 / 4, 3 / 6, 1 / 3)
    assert "whole rows" in text
