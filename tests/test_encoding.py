"""Words to windows, windows to rows, and scores back to spans."""

import itertools
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from layoutlm_jax.data_pipelines.synthetic.documents import generate
from layoutlm_jax.document import Span
from layoutlm_jax.encoding.packing import Packing
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.encoding.windows import NO_WORD, encode
from layoutlm_jax.inference.tag_scheme import TagScheme
from tests import small

TOKENIZER = small.tokenizer()
AWKWARD = ["", "\x96", "\u200b", "\uf0b7", "그", "x" * 2000, "1." * 1000, "[SEP]", "[MASK]", "a b"]


@given(
    st.lists(st.sampled_from([*AWKWARD, "net", "12.50"]) | st.text(max_size=5), max_size=40),
    st.integers(8, 64),
    st.integers(0, 5),
)
def test_every_word_is_tagged_once_in_order_and_no_window_is_too_long(words, length, overlap):
    windows = encode(small.page(words), TOKENIZER, length, overlap)
    assert [w for window in windows for w in window.words if w != NO_WORD] == [*range(len(words))]
    assert all(len(window.tokens) <= length for window in windows)


def test_a_word_is_tagged_in_the_window_where_it_has_most_context():
    tokens = 1137
    page = small.page([str(word) for word in range(tokens)])
    counting = SimpleNamespace(cls=0, sep=0, pieces=lambda words: [[int(w)] for w in words])
    windows = encode(page, counting, 512, 128)
    assert len(windows) == 3

    def context(window, word):
        return min(word - window.tokens[1], window.tokens[-2] - word)

    for window in windows:
        for word in window.words[window.words != NO_WORD]:
            assert context(window, word) == max(context(other, word) for other in windows)


def test_special_tokens_on_a_page_are_ordinary_text_even_in_a_worker():
    for tokenizer in (TOKENIZER, pickle.loads(pickle.dumps(TOKENIZER))):
        (window,) = encode(small.page(["[SEP]", "[MASK]"]), tokenizer, 64, 0)
        assert not {*window.tokens[1:-1]} & {tokenizer.sep, tokenizer.mask}
        assert window.boxes[[0, 1, -1]].tolist() == [[0] * 4, [10, 20, 30, 40], [1000] * 4]


def test_the_same_words_give_the_same_learned_vocabulary():
    words = [word for index in range(20) for word in generate(0, index, "invoice").pages[0].words]
    first, *others = (Tokenizer.learn(words, 500) for _ in range(4))
    assert first.size == 500
    assert all(other.definition == first.definition for other in others)


@given(st.lists(st.integers(1, 30), max_size=20), st.integers(1, 4))
def test_packing_keeps_every_window_whole_with_its_own_segment(sizes, multiple):
    windows = [encode(small.page(["net"] * size), TOKENIZER, 32, 0)[0] for size in sizes]
    packing = Packing(windows, 32, multiple)
    inputs = packing.inputs()
    assert len(inputs.input_ids) % multiple == 0
    for number, window in enumerate(windows, 1):
        own = inputs.segment_ids == number
        assert own.any(axis=1).sum() == 1
        assert inputs.input_ids[own].tolist() == window.tokens.tolist()
        assert inputs.position_ids[own].tolist() == [*range(len(window.tokens))]


@pytest.mark.parametrize("seed", range(20))
def test_decoding_finds_the_best_valid_sequence(seed):
    scheme = TagScheme(("A", "B"))
    scores = np.log(np.random.default_rng(seed).dirichlet(np.ones(5), size=4))

    def is_valid(path):
        tags = ["O", *(scheme.names[tag] for tag in path)]
        return all(b[0] != "I" or a[1:] == b[1:] for a, b in itertools.pairwise(tags))

    paths = filter(is_valid, itertools.product(range(5), repeat=4))
    best = max(paths, key=lambda path: scores[range(4), path].sum())
    assert tuple(scheme.encode(scheme.decode(scores), 4)[:, 0]) == best


def test_overlapping_fields_survive_encoding_and_decoding():
    scheme, spans = TagScheme(("A", "B"), overlapping=True), [Span("A", 0, 3), Span("B", 1, 2)]
    scores = np.log(np.eye(3)[scheme.encode(spans, 4)] * 0.97 + 0.01).reshape(4, 6)
    first, second = scheme.decode(scores)
    assert [first[:3], second[:3]] == [span[:3] for span in spans]
    assert first.confidence == pytest.approx(0.98**3 * 0.99)
