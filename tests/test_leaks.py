"""No wording of ours may be one that only a test split has."""

import ast
import calendar
import itertools
import json
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
# All that holds wordings which reach a model, or word lists by which pages are read.
WORDED = ("layoutlm_jax/parsing/*.py", "layoutlm_jax/encoding/*.py")
GENERATORS = "data_pipelines/synthetic/[phn]*.py"


def words_of(text):
    return " ".join(re.findall("[a-z]+", text.lower()))


def wordings(*patterns):
    """Each alternative in each string but the docstrings, and each of its words and pairs."""
    for file in (file for pattern in patterns for file in ROOT.glob(pattern)):
        nodes = list(ast.walk(ast.parse(file.read_text())))
        prose = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        prose |= {
            id(part)
            for node in nodes
            for root in (
                node if isinstance(node, ast.Raise) else getattr(node, "annotation", None),
            )
            if root
            for part in ast.walk(root)
        }
        for node in nodes:
            if isinstance(getattr(node, "value", 0), str) and id(node) not in prose:
                for wording in map(words_of, node.value.split("|")):
                    words = wording.split()
                    parts = {wording, *words, *map(" ".join, itertools.pairwise(words))}
                    yield from (part for part in parts if len(part) > 3)


def only_in_test(candidates, training, test):
    training, test = (f" {' | '.join(map(words_of, pages))} " for pages in (training, test))
    return sorted(x for x in {*candidates} if f" {x} " in test and f" {x} " not in training)


def test_the_audit_finds_a_wording_that_only_test_pages_have():
    found = only_in_test(
        ["period dates", "net pay", "period"], ["Period Net pay"], ["Period Dates:"]
    )
    assert found == ["period dates"]
    assert "taxable gross" in wordings(GENERATORS)


def test_payslips_test_pages_gave_no_wording(real_data):
    def pages(split):
        files = (real_data("payslips") / split).rglob("*.json")
        return [" ".join(json.loads(file.read_text())["words"]) for file in files]

    # The calendar is no leak, and "text" names a kind of field.
    ours = {*wordings(GENERATORS, *WORDED)} - {"text", *map(str.lower, calendar.month_name)}
    assert only_in_test(ours, pages("train"), pages("test")) == []
