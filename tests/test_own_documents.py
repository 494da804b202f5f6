"""The whole loop on small PDFs: train from values, extract, score, and train from the result."""

import contextlib
import csv
import dataclasses
import datetime
import io
import json
import os
import random
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

import layoutlm_jax
from layoutlm_jax import files
from layoutlm_jax.configs import own_documents
from layoutlm_jax.data_pipelines.synthetic.pdf import write_pdf
from layoutlm_jax.document import Document, Page, Style
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation.value_scores import score_tables
from layoutlm_jax.inference import tagger
from layoutlm_jax.launch import extract
from layoutlm_jax.readers import formats, prefetch
from layoutlm_jax.tasks import distant_supervision
from layoutlm_jax.tasks.train import run_experiment


def invoice(seed, number=1):
    """A page, and its values as someone would type them."""
    draw = random.Random(seed)
    total, order = draw.randrange(1000, 9000), draw.randrange(10**5, 10**6)
    start = datetime.date(2024, draw.randint(1, 12), draw.randint(13, 20))
    end = start + datetime.timedelta(7)
    lines = [
        f"Order#:{order}",
        f"Account {draw.randrange(10**5, 10**6)}",
        f"Period {start:%d/%m/%y}-{end:%d/%m/%y}",
        f"Tax ${total // 10}.50",
        f"Total ${total:,}.00",
    ]
    draw.shuffle(lines)
    words, boxes = [], []
    for row, line in enumerate(lines):
        for column, word in enumerate(line.split()):
            left, top = 100 + 100 * column, 100 + 50 * row
            words.append(word)
            boxes.append([left, top, left + 10 * len(word), top + 14])
    styles = [Style("Helvetica", 10, False, False)] * len(words)
    page = Page(words, np.array(boxes), styles=styles, number=number, width=600, height=800)
    return page, [str(order), f"{start:%B %d, %Y}", end.isoformat(), str(total)]


def write_folder(folder, seeds):
    rows = [["File", "Order", "Start", "End", "Total"]]
    for seed in seeds:
        page, typed = invoice(seed)
        write_pdf(Document("", [page]), folder / f"{seed}.pdf")
        rows.append([f"{seed}.pdf", *typed])
    with (folder / "values.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    return folder


def tiny_config(folder, checks=("start <= end",)):
    config = own_documents.get_config()
    config.data.update(dir=str(folder), window=32, overlap=8, validation_share=0.2)
    config.model.update(init="", vocabulary="", num_layers=1, hidden_size=32, num_heads=2)
    config.model.dtype = "float32"
    config.train.update(max_steps=200, batch_size=4, learning_rate=1e-2)
    config.fields.checks = checks
    return config


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = write_folder(tmp_path_factory.mktemp("invoices"), range(60))
    page, typed = invoice(60)
    write_pdf(Document("", [page]), folder / "slip.pdf")
    with (folder / "values.csv").open("a") as file:
        file.write(f"slip.pdf;{';'.join(typed[:3])};17\nlost.pdf;1;;;\n")
    workdir = tmp_path_factory.mktemp("run")
    run_experiment(tiny_config(folder), workdir)
    return workdir


@pytest.fixture(scope="module")
def inbox(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("inbox"), range(100, 106))


def test_a_student_learns_the_values_from_unlabelled_documents_too(run, inbox, tmp_path):
    config = tiny_config(files.read_json(run / "config.json")["data"]["dir"])
    config.model.teachers, config.data.unlabelled_dir = (str(run / "model"),), str(inbox)
    assert run_experiment(config, tmp_path)["accuracy"] > 0.9


def test_types_are_inferred_and_saved_with_a_calibration(run):
    schema = layoutlm_jax.load(run / "model").schema
    assert (schema.amounts, schema.dates) == (("total",), ("start", "end"))
    assert schema.once == schema.required == ("order", "start", "end", "total")
    assert (len(schema.calibration), schema.usual_date_order) == (2, "dmy")


def test_the_run_is_scored_by_value_on_held_out_documents(run):
    scores = files.read_json(run / "scores.json")
    assert (scores["split"], scores["documents"]) == ("validation", 12)
    assert scores["accuracy"] > 0.9
    assert len(list(files.read_json_lines(run / "predictions.jsonl"))) == 12


def test_what_was_not_found_is_reported_with_its_line(run):
    assert (run / "not_found.csv").read_text().splitlines()[1:] == [
        "62,slip.pdf,total,17,not on the pages",
        "63,lost.pdf,,,no such file",
    ]


def test_a_field_has_the_pages_text_its_value_and_its_place(run, inbox):
    page, typed = invoice(100)
    result = layoutlm_jax.load(run / "model").extract(inbox / "100.pdf")
    (total,) = (field for field in result.fields if field.label == "total")
    index = page.words.index("Total") + 1
    assert (total.text, total.value, total.page) == (page.words[index], f"{typed[3]}.00", 1)
    assert total.box == pytest.approx(page.boxes[index].tolist(), abs=6)
    assert [(check.name, check.passed) for check in result.checks] == [("start <= end", True)]


def test_the_same_page_with_its_words_in_another_order_gives_the_same_fields(run, tmp_path):
    page, _ = invoice(100)
    for name, step in (("forward", 1), ("backward", -1)):
        content = {"words": page.words[::step], "boxes": page.boxes[::step].tolist()}
        files.write_json(tmp_path / f"{name}.json", content)
    first, second = layoutlm_jax.load(run / "model").extract_all(tmp_path)
    assert len(first.fields) == 4
    assert [(f.label, f.value, f.box) for f in first.fields] == [
        (f.label, f.value, f.box) for f in second.fields
    ]


def test_the_csv_that_extract_writes_scores_and_trains(run, inbox, tmp_path):
    table = tmp_path / "extracted.csv"
    assert extract.main([f"--model={run}/model", str(inbox), f"--output={table}"]) == 0
    assert score_tables(inbox / "values.csv", table)["accuracy"] == 1
    config = tiny_config(inbox)
    config.data.values_csv = str(table)
    assert distant_supervision.describe(config).count("found 6 of 6") == 4


def test_a_pdf_of_several_documents_gets_a_row_a_page(run, tmp_path, capfd):
    pages, typed = zip(invoice(100), invoice(101, number=2), strict=True)
    write_pdf(Document("", pages), tmp_path / "both.pdf")
    extract.main([f"--model={run}/model", str(tmp_path), "--per-page", "--format=csv"])
    output = capfd.readouterr().out
    rows = [(row["page"], row["order"]) for row in csv.DictReader(io.StringIO(output))]
    assert rows == [("1", typed[0][0]), ("2", typed[1][0])]
    (tmp_path / "values.csv").write_text(output)
    assert distant_supervision.describe(tiny_config(tmp_path)).count("found 2 of 2") == 4


def test_the_review_page_carries_its_own_pictures(run, inbox, tmp_path):
    extract.main([f"--model={run}/model", f"{inbox}/100.pdf", f"--output={tmp_path}/page.html"])
    page = (tmp_path / "page.html").read_text()
    assert (page.count('href="data:image/'), page.count("href="), page.count("<rect")) == (1, 1, 4)


def test_a_bad_file_costs_its_own_row_and_no_training_library_is_loaded(run, inbox, tmp_path):
    (tmp_path / "empty.pdf").touch()
    paths = [inbox / "100.pdf", tmp_path / "empty.pdf", inbox / "101.pdf"]
    command = ["-X", "importtime", "-m", "layoutlm_jax.launch.extract", f"--model={run}/model"]
    result = subprocess.run([sys.executable, *command, *paths], capture_output=True, text=True)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [line["file"] for line in lines] == list(map(str, paths))
    assert [set(line) - {"file"} for line in lines[:2]] == [
        {"fields", "rows", "checks", "warnings"},
        {"error"},
    ]
    assert (len(lines[2]["fields"]), result.returncode) == (4, 1)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {
        "tensorflow_datasets",
        "grain",
        "ml_collections",
        "transformers",
        "torch",
    }


def test_a_model_without_a_tagging_head_is_refused_with_the_command(run, tmp_path):
    description = files.read_json(run / "model/config.json")
    del description["layoutlm_jax"]
    files.write_json(tmp_path / "config.json", description)
    with pytest.raises(LayoutLMError, match="layoutlm-jax train"):
        layoutlm_jax.load(tmp_path)


def test_a_model_that_reads_number_tokens_is_not_taken_for_a_plain_layoutlm(run):
    assert files.read_json(run / "model/config.json")["model_type"] == "layoutlm-jax"


def test_prepare_shows_the_declared_types(inbox):
    config = tiny_config(inbox)
    config.fields.amounts = ("order",)
    report = distant_supervision.describe(config)
    assert "order (amount)" in report
    assert "total (text)" in report


def test_a_workbooks_name_is_not_given_to_json_lines(inbox, tmp_path):
    with pytest.raises(LayoutLMError, match=r"End the name in \.csv"):
        extract.main(["--model=unused", str(inbox), f"--output={tmp_path}/fields.ods"])


def test_the_output_may_not_replace_a_document(run, inbox):
    with pytest.raises(LayoutLMError, match="one of the documents"):
        extract.main([f"--model={run}/model", str(inbox), f"--output={inbox}/100.pdf"])


def test_a_table_as_a_spreadsheet_saved_it_trains(tmp_path):
    lines, total = ["Datei;Beginn;Betrag"], 0
    for seed in range(4):
        page, typed = invoice(seed)
        write_pdf(Document("", [page]), tmp_path / f"r{seed}.pdf")
        day = datetime.datetime.strptime(typed[1], "%B %d, %Y") - datetime.datetime(1899, 12, 30)
        lines.append(f"r{seed};{day.days};{int(typed[3]):.5E}")
        total += int(typed[3])
    (tmp_path / "values.csv").write_text("\n".join([*lines, f"Gesamt;;{total}"]))
    report = distant_supervision.describe(tiny_config(tmp_path, checks=()))
    assert "beginn (date): found 4 of 4" in report
    assert "betrag (amount): found 4 of 4" in report
    assert "line 6 is a row of totals" in report


def test_warnings_reach_the_results_of_their_document_and_page(run, tmp_path, monkeypatch):
    first, second = invoice(100)[0], invoice(101, number=2)[0]
    pages = [first, dataclasses.replace(second, warnings=["A picture was not read."])]
    document = Document("a.pdf", pages, warnings=["Page 3 is missing."])
    monkeypatch.setattr(formats, "read", lambda *_, **__: document)
    extractor = layoutlm_jax.load(run)
    both = ["Page 3 is missing.", "page 2: A picture was not read."]
    assert extractor.extract("a.pdf").to_json()["warnings"] == both
    assert [x.warnings for x in extractor.extract_all("a.pdf", per_page=True)] == [both[:1], both]


def test_a_file_whose_name_starts_with_a_dash(run, inbox, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    shutil.copy(inbox / "100.pdf", "-a.pdf")
    assert extract.main([f"--model={run}", "--", "-a.pdf"]) == 0
    assert json.loads(capfd.readouterr().out)["file"] == "-a.pdf"


@pytest.fixture
def stoppable(run, inbox, tmp_path, monkeypatch):
    """Extracts from a copy of the inbox, with SIGTERM at one file. Gives the files it read."""
    folder, read = shutil.copytree(inbox, tmp_path / "inbox"), formats.read
    monkeypatch.setattr(prefetch, "default_workers", lambda _: 0)
    monkeypatch.setattr(tagger, "PAGES_AT_ONCE", 1)

    def command(output, *flags, stop_at=None):
        names = []

        def reading(file, **options):
            if file.endswith(f"{stop_at}.pdf"):
                os.kill(os.getpid(), signal.SIGTERM)
            names.append(int(file[-7:-4]))
            return read(file, **options)

        monkeypatch.setattr(formats, "read", reading)
        with pytest.raises(SystemExit, match="143") if stop_at else contextlib.nullcontext():
            extract.main([f"--model={run}", str(folder), f"--output={output}", *flags])
        return names

    return command


@pytest.mark.parametrize("name", ["out.csv", "out.html", "inbox/out.json"])
def test_a_stopped_run_keeps_its_documents_and_goes_on(stoppable, tmp_path, name):
    output, before = tmp_path / name, {*tmp_path.rglob("*")}
    stoppable(output, stop_at=103)
    assert {*tmp_path.rglob("*")} - before == {output}
    assert ("102.pdf" in output.read_text(), "103.pdf" in output.read_text()) == (True, False)
    os.utime(tmp_path / "inbox/101.pdf", (0, 0))
    assert stoppable(output) == [101, 103, 104, 105]
    resumed = output.read_text()
    output.unlink()
    assert len(stoppable(output)) == 6
    assert output.read_text() == resumed


def test_a_stopped_run_spares_earlier_results_and_other_options_start_anew(stoppable, tmp_path):
    output = tmp_path / "out.csv"
    output.write_text("earlier")
    stoppable(output, stop_at=103)
    assert output.read_text() == "earlier"
    assert len(stoppable(output, "--date-order=mdy")) == 6
