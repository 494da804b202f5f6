import collections
import itertools
import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2

from layoutlm_jax.document import Document, Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation.scores import score
from layoutlm_jax.inference.tag_scheme import TagScheme
from layoutlm_jax.labels import tag_names, to_spans, to_tags
from layoutlm_jax.launch import evaluate

TAGS = tag_names(["NET", "TAX", "PAY-DATE"])


def document(gold, predicted):
    page = Page(["w"] * len(gold), [[0, 0, 1, 1]] * len(gold), to_spans(gold), to_spans(predicted))
    return Document("page", [page])


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_seqeval_on_random_tags(seed, strict):
    draw = random.Random(seed)
    gold = [draw.choices(TAGS, k=draw.randint(1, 30)) for _ in range(40)]
    predicted = [[t if draw.random() < 0.7 else draw.choice(TAGS) for t in page] for page in gold]
    mode = {"mode": "strict", "scheme": IOB2} if strict else {}
    expected = classification_report(gold, predicted, output_dict=True, **mode)

    scores = score(map(document, gold, predicted))
    scores = scores["strict"] if strict else scores
    assert len(scores["per_label"]) == 3
    for name, ours in [*scores["per_label"].items(), ("micro avg", scores)]:
        assert [ours[k] for k in ("precision", "recall", "f1", "support")] == pytest.approx(
            [expected[name][k] for k in ("precision", "recall", "f1-score", "support")]
        )


@given(st.lists(st.sampled_from(TAGS)))
def test_any_bio_tags_survive_the_trip_through_spans(tags):
    assert to_tags(to_spans(tags), len(tags)) == tags


def test_an_entity_does_not_run_on_into_the_next_page():
    pages = [document(["O", "B-NET"], ["O", "B-NET"]), document(["I-NET"], ["O"])]
    assert (score(pages)["support"], score(pages)["recall"]) == (2, 0.5)


def test_nothing_to_find_scores_zero_not_nan():
    assert score([document(["O"], ["O"]), document([], [])])["f1"] == 0


def test_evaluate_scores_predictions_against_a_folder_of_pages(tmp_path, capsys):
    page = {"words": ["a", "b"], "boxes": [[0, 0, 5, 5]] * 2}
    (tmp_path / "gold").mkdir()
    (tmp_path / "gold/one.json").write_text(json.dumps(page | {"labels": ["B-NET", "B-TAX"]}))
    answers = tmp_path / "predictions.jsonl"
    flags = [f"--gold={tmp_path / 'gold'}", f"--predicted={answers}", "--json"]

    answers.write_text(json.dumps(page | {"id": "one", "predicted": ["B-NET", "O"]}))
    evaluate.main([*flags, f"--html={tmp_path / 'review.html'}"])
    scores = json.loads(capsys.readouterr().out)
    assert (scores["precision"], scores["recall"]) == (1, 0.5)
    assert "TAX" in (tmp_path / "review.html").read_text()

    answers.write_text(json.dumps(page | {"id": "two", "predicted": ["O", "O"]}))
    with pytest.raises(LayoutLMError, match="same pages"):
        evaluate.main(flags)


@given(st.integers(0, 10**6), st.integers(0, 4))
def test_the_majority_decoder_gives_the_spans_of_over_half_of_all_valid_paths(seed, words):
    scheme, random = TagScheme(("A", "B"), majority=True), np.random.default_rng(seed)
    scores = np.log(random.dirichlet([0.3] * 5, words) + 1e-9)
    own = [word for word in range(words) if word == 0 or random.random() < 0.8]
    for word in sorted({*range(words)} - {*own}):
        scores[word] = scheme.continued(scores[word - 1])
    weights, total, edges = collections.Counter(), 0.0, [*own, words]
    for path in itertools.product(range(5), repeat=len(own)):
        spans = to_spans([scheme.names[tag] for tag in path])
        if all(span.well_formed for span in spans):
            total += (weight := np.exp(scores[own, list(path)].sum()))
            weights.update({(x.label, edges[x.start], edges[x.end]): weight for x in spans})
    expected = {span: weight / total for span, weight in weights.items() if weight > total / 2}
    assert {span[:3]: span.confidence for span in scheme.decode(scores)} == pytest.approx(expected)
