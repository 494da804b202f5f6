"""What every command shares: its output's encoding, and errors that name the user's own mistake."""

import json

import pytest

from layoutlm_jax import files
from layoutlm_jax.configs import payslips
from layoutlm_jax.data_pipelines import splits
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.launch import compare, report, toc
from tests.pdf_files import text, write_pdf


def test_output_is_utf8_whatever_the_locale(command, tmp_path):
    body = "".join(text("The fund holds shares and bonds.", y=y) for y in range(660, 500, -12))
    heading = text(r"Fees \261 charges", font="B", size=16)  # An en dash, in the font's encoding.
    report = write_pdf(tmp_path / "report.pdf", heading + body)
    printed = command("toc", report, env={"PYTHONIOENCODING": "ascii"}).stdout
    assert "Fees \N{EN DASH} charges" in printed


def test_failed_write_names_the_file_that_was_asked_for(tmp_path):
    target = tmp_path / ("long" * 100)
    with pytest.raises(OSError, match="too long") as caught:
        files.write_file(target, "text")
    assert caught.value.filename == str(target)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "advice"),
    [("generated", "quickstart"), ("values", "own_documents"), ("docile", "docile_ner")],
)
def test_data_set_that_needs_other_fields_names_a_config_with_them(name, advice):
    data = payslips.get_config().data
    data.name = name
    with pytest.raises(LayoutLMError, match=f"--config={advice}"):
        splits.load(data, "train")


def test_two_dashes_end_the_options(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, scores in (("a.txt", "1\n2\n3\n"), ("--json", "4\n5\n6\n")):
        (tmp_path / name).write_text(scores)
    compare.main(["a.txt", "--json", "--", "--json"])
    assert json.loads(capsys.readouterr().out)["p_value"] == pytest.approx(0.1, abs=0.01)
    for command in (toc, report):
        with pytest.raises(LayoutLMError, match="-missing"):
            command.main(["--", "-missing.pdf"])
