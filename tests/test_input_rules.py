"""A saved model is shown the input that it was trained on, whatever the parsers learn later."""

import hashlib
import json
import random

import pytest

from layoutlm_jax.document import Document, Page
from layoutlm_jax.encoding import input_rules
from layoutlm_jax.encoding.layout_features import layout_features
from layoutlm_jax.encoding.number_tokens import with_number_tokens
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.pipeline import PipelineConfig

# Version 1's is from the first release's own code. Never change one: add a version.
DIGESTS = {1: "b7e3b33686403b51", 2: "ab8b1d051e38cbe9"}

PERIOD_PIECES = (
    ("Jul 1", "Dec 28", "1", "28.", "1st", "1 Jul", "01-Dec", "07/01", "01.07.", "Jun 30, 11"),
    ("-", " - ", "–", " to ", " bis ", "- ", " "),
    ("15", "Jan 3", "15 July", "3. Jan.", "15-Jul", "07/15", "15.07", "15 de julio de"),
    (", 2021", " 2022", "-21", " 21", "/2021", ".21", ""),
)


def corpus(version):
    """Seeded lines of the pieces that dates and amounts are made of, in any order."""
    draw = random.Random(0)
    pieces = (
        "1 15 28 2021 24 3rd Jul July J ul März août марта of de - – to Total EUR KWD CR DR Rs:- "
        "million 1.5M $ € (45.00) <45.00> 45.00- —45.00 1,200.50 1.200,50 1'200 1.250 45€50 ١٢٣٫٤٥ "
        "03/04/2024 2024-03-04 1.2.24 O2/03/2024 6:30a TV0175545 No.:12 06/09/20-06/15/20"
    ).split()
    lines = [
        draw.choice(("", " ", " ", " ")).join(draw.choices(pieces, k=draw.randint(1, 6))).split()
        for _ in range(3000)
    ]
    periods = ["".join(map(draw.choice, PERIOD_PIECES)).split() for _ in range(1000)]
    return lines if version == 1 else lines[:1000] + periods


def line_of(words):
    return Page(words, [[40 * index, 0, 40 * index + 36, 10] for index in range(len(words))])


@pytest.mark.parametrize("version", range(1, input_rules.LATEST + 1))
def test_a_version_of_the_rules_never_changes(version):
    pipeline = PipelineConfig(
        "tagging", input_rules=version, upright=True, split_joined=True, mark_largest_amount=True
    )
    digest = hashlib.sha256()
    for words in corpus(version):
        (page,) = pipeline.model_input(pipeline.split_words(Document("d", [line_of(words)]))).pages
        shown = with_number_tokens(page, input_rules.of(version))
        columns = shown.texts, shown.sources, layout_features(shown)
        digest.update(json.dumps([column.tolist() for column in columns]).encode())
    assert digest.hexdigest()[:16] == DIGESTS[version]


@pytest.mark.parametrize(
    "period",
    [
        "Jul 1 - 15, 2021",
        "Jul 1-15, 2021",
        "1-15 July 2021",
        "1.-15. Juli 2021",
        "Dec 28 - Jan 3, 2022",
        "28 Dec - 3 Jan 22",
        "01.07.-15.07.2021",
        "12/28 - 01/03/2022",
    ],
)
def test_a_new_model_is_shown_both_ends_of_a_period(period):
    pipeline = PipelineConfig("tagging", split_joined=True)
    (page,) = pipeline.split_words(Document("d", [line_of(period.split())])).pages
    shown = with_number_tokens(page, input_rules.of(0))
    assert (shown.texts.tolist(), shown.ranks.tolist()) == (["1999", "-", "1999"], [-1, 0, -2])


@pytest.mark.parametrize(
    "text",
    ["30 Jun 11 - 15 Jul 2011", "31-Jul-21 Aug 2021", "Week 7 - 15/07/2021", "12.05- 15.07.2021"],
)
def test_what_only_resembles_a_period_is_shown_as_before(text):
    old, new = (with_number_tokens(line_of(text.split()), input_rules.of(n)) for n in (1, 2))
    assert (old.texts.tolist(), old.sources.tolist()) == (new.texts.tolist(), new.sources.tolist())


def test_every_setting_survives_saving():
    pipeline = PipelineConfig("tagging", input_rules=1, upright=True, decoder="one_value")
    assert PipelineConfig.from_json(json.loads(json.dumps(pipeline.to_json()))) == pipeline


@pytest.mark.parametrize("newer", ["input_rules", "format_version"])
def test_a_model_from_a_later_release_asks_for_an_upgrade(newer):
    with pytest.raises(LayoutLMError, match=r"[Uu]pgrade"):
        PipelineConfig.from_json(PipelineConfig("tagging").to_json() | {newer: 99})
