import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers.table import read_table

CLEAN = [{"file": "a.pdf", "net_pay": "1,5"}, {"file": "é.pdf", "net_pay": ""}]


def cells(tmp_path, content, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [row.cells for row in read_table(path, expected=["file"], **options).rows]


@pytest.mark.parametrize(
    "content",
    [
        'file,net_pay\na.pdf,"1,5"\né.pdf,\n',
        '\ufefffile,net_pay\r\na.pdf,"1,5"\r\né.pdf,',
        "sep=;\nFile;Net Pay\na.pdf;1,5\né.pdf\n",
        "FILE\tNET-PAY\ra.pdf\t1,5\ré.pdf\t\r",
        'Payroll, March,,\n\n,file , net_pay,\n,a.pdf , "1,5",\n,,,\n\n,é.pdf,,\n',
        'net_pay,file\n"1,5",a.pdf\nnet_pay,file\n,é.pdf\n',
    ],
)
def test_saved_forms_read_as_the_clean_file(tmp_path, content):
    assert cells(tmp_path, content) == CLEAN


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_needs_the_option_that_the_error_names(tmp_path, encoding):
    content = "file;net_pay\na.pdf;1,5\né.pdf;\n".encode(encoding)
    with pytest.raises(LayoutLMError, match="--encoding=cp1252"):
        cells(tmp_path, content)
    assert cells(tmp_path, content, encoding=encoding) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column named file"),
        ("name,total\na,1\n", "no column named file"),
        ("file,total,Total\n", "two columns named total"),
        ("Title\nfile,total\na.pdf,1\nb.pdf,2,155.00\n", "line 4: 3 cells under 2 headings"),
        ('file,total\na.pdf,"1\nb.pdf,2\n', "line 2: .* double quote"),
    ],
)
def test_a_broken_table_is_refused_with_its_place_and_cause(tmp_path, content, message):
    with pytest.raises(LayoutLMError, match=message):
        cells(tmp_path, content)


@given(st.lists(st.text('ab ,;"\n\té'), min_size=1), st.sampled_from(",;\t"))
def test_reads_back_what_the_csv_module_writes(tmp_path_factory, texts, separator):
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows(
        [("file", "text"), *(("a.pdf", text) for text in texts)]
    )
    read = cells(tmp_path_factory.mktemp("table"), content.getvalue())
    assert [row["text"] for row in read] == [text.strip() for text in texts]


def test_quotes_are_text_in_a_tab_separated_file_that_quotes_nothing(tmp_path):
    rows = cells(tmp_path, 'file\ttext\na\t"Fund" means\nb\t"Unit\n')
    assert [row["text"] for row in rows] == ['"Fund" means', '"Unit']


def test_any_of_a_columns_names_finds_the_header(tmp_path):
    (tmp_path / "table.csv").write_text("Blocks\nText;Label\na;1\n")
    table = read_table(tmp_path / "table.csv", expected=[("text_blocks", "text"), "label"])
    assert table == (["text", "label"], [(3, {"text": "a", "label": "1"})])
