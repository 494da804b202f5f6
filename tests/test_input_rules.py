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
DIGESTS = {1: "b7e3b33686403b51"}


def corpus():
    """Seeded lines of the pieces that dates and amounts are made of, in any order."""
    draw = random.Random(0)
    pieces = (
        "1 15 28 2021 24 3rd Jul July J ul März août марта of de - – to Total EUR KWD CR DR Rs:- "
        "million 1.5M $ € (45.00) <45.00> 45.00- —45.00 1,200.50 1.200,50 1'200 1.250 45€50 ١٢٣٫٤٥ "
        "03/04/2024 2024-03-04 1.2.24 O2/03/2024 6:30a TV0175545 No.:12 06/09/20-06/15/20"
    ).split()
    return [
        draw.choice(("", " ", " ", " ")).join(draw.choices(pieces, k=draw.randint(1, 6))).split()
        for _ in range(3000)
    ]


@pytest.mark.parametrize("version", range(1, input_rules.LATEST + 1))
def test_a_version_of_the_rules_never_changes(version):
    pipeline = PipelineConfig(
        "tagging", input_rules=version, upright=True, split_joined=True, mark_largest_amount=True
    )
    digest = hashlib.sha256()
    for words in corpus():
        line = Page(words, [[40 * index, 0, 40 * index + 36, 10] for index in range(len(words))])
        (page,) = pipeline.model_input(pipeline.split_words(Document("d", [line]))).pages
        shown = with_number_tokens(page, input_rules.of(version))
        columns = shown.texts, shown.sources, layout_features(shown)
        digest.update(json.dumps([column.tolist() for column in columns]).encode())
    assert digest.hexdigest()[:16] == DIGESTS[version]


def test_every_setting_survives_saving():
    pipeline = PipelineConfig("tagging", input_rules=1, upright=True, decoder="one_value")
    assert PipelineConfig.from_json(json.loads(json.dumps(pipeline.to_json()))) == pipeline


@pytest.mark.parametrize("newer", ["input_rules", "format_version"])
def test_a_model_from_a_later_release_asks_for_an_upgrade(newer):
    with pytest.raises(LayoutLMError, match=r"[Uu]pgrade"):
        PipelineConfig.from_json(PipelineConfig("tagging").to_json() | {newer: 99})
