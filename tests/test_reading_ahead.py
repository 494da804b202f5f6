import os
import runpy

from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers import prefetch
from layoutlm_jax.readers.prefetch import Unreadable, read_all


def test_a_file_that_kills_its_process_costs_only_itself(tmp_path):
    # Each "file" is a script, so that a reader which other processes can import does the crashing.
    scripts = {"a": "", "b": "import os; os._exit(1)", "c": "1 / 0", "d": ""}
    for name, code in scripts.items():
        (tmp_path / name).write_text(f"{code}\nglobals().clear()")
    files = [os.fspath(tmp_path / name) for name in scripts]
    results = list(read_all(files, runpy.run_path, workers=1))
    assert [isinstance(result, Unreadable) for result in results] == [False, True, True, False]
    assert "crashed" in results[1].error
    assert "ZeroDivisionError" in results[2].error


def test_a_readers_own_message_is_passed_on_in_order():
    def read(file):
        if file == "bad":
            raise LayoutLMError("bad: it needs a password.")
        return Document(file, [])

    first, second = read_all(["bad", "good"], read, workers=0)
    assert (first, second.id) == (("bad", "bad: it needs a password."), "good")


def test_pdfs_get_every_core_and_a_little_ocr_output_gets_none(monkeypatch):
    monkeypatch.setattr(prefetch, "cores", lambda: 4)
    assert prefetch.workers_for(["a.PDF"] * 9) == 4
    assert prefetch.workers_for(["a.json"] * 200) == 0
    assert prefetch.workers_for(["a.json"] * 200 + ["b.png"]) == 1
    assert prefetch.workers_for(["a.json"] * 100_000) == 4
