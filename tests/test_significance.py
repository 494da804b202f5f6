import itertools

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from layoutlm_jax import LayoutLMError, approximate_randomization
from layoutlm_jax.analysis.significance import bootstrap_interval, holm, pooled_randomization
from layoutlm_jax.evaluation import metrics

both_forms = pytest.mark.parametrize("paired", [False, True])
# Eighths add up without rounding and tie often.
few_scores = st.lists(st.integers(0, 8).map(lambda n: n / 8), min_size=2, max_size=7)


def scipy_p(a, b, paired, resamples=9_999):
    return scipy.stats.permutation_test(
        (a, b),
        lambda a, b, axis: np.abs(a.mean(axis) - b.mean(axis)),
        permutation_type="samples" if paired else "independent",
        alternative="greater",
        n_resamples=resamples,
        rng=0,
    ).pvalue


def within_sampling_error(p, trials=9_999):
    return pytest.approx(p, abs=4 * np.sqrt(2 * p * (1 - p) / trials) + 2 / trials)


def page_counts(random, pages):
    gold = random.integers(0, 9, pages)
    systems = [random.binomial(gold, share) for share in (0.7, 0.6)]
    return [np.stack([hit, hit + random.integers(0, 3, pages), gold], 1) for hit in systems]


@both_forms
@given(few_scores, few_scores)
def test_enumerated_p_is_scipys(paired, a, b):
    if paired:
        a, b = a[: len(b)], b[: len(a)]
    result = approximate_randomization(a, b, paired=paired)
    assert result.exact
    assert result.p_value == pytest.approx(scipy_p(np.array(a), np.array(b), paired), abs=1e-12)
    assert result.p_value >= result.smallest_p


@pytest.mark.parametrize(
    ("paired", "sizes", "shift"),
    [
        (False, (126, 126), 0.0),
        (False, (126, 126), 0.05),
        (False, (9, 70), 0.1),
        (True, (126, 126), 0.04),
        (True, (33, 33), 0.05),
    ],
)
def test_sampled_p_is_scipys_within_sampling_error(paired, sizes, shift):
    random = np.random.default_rng(1)
    a, b = random.beta(4, 2, sizes[0]) + shift, random.beta(4, 2, sizes[1])
    result = approximate_randomization(a, b, paired=paired)
    assert not result.exact
    assert result.difference == pytest.approx(a.mean() - b.mean())
    assert result.p_value == within_sampling_error(scipy_p(a, b, paired))


def test_shuffles_of_zeros_and_ones_follow_the_hypergeometric_law():
    # Sorted scores would show a bias for early or late items.
    a, b = np.repeat([1, 0], [1550, 1450]), np.repeat([1, 0], [1480, 1520])
    expected = 2 * scipy.stats.hypergeom.sf(1549, 6000, 3030, 3000)
    assert approximate_randomization(a, b).p_value == within_sampling_error(expected)


@both_forms
def test_no_trial_as_extreme_gives_one_in_ten_thousand(paired):
    a = np.linspace(0.8, 0.9, 50)
    assert approximate_randomization(a, a - 0.5, paired=paired).p_value == 1 / 10_000


@both_forms
def test_a_true_null_is_rejected_one_time_in_twenty(paired):
    random = np.random.default_rng(2)
    p_values = [
        approximate_randomization(
            *random.beta(4, 2, (2, 30)), paired=paired, trials=999, seed=seed
        ).p_value
        for seed in range(1000)
    ]
    low, high = scipy.stats.binom.interval(0.999, 1000, 0.05)
    assert low <= np.count_nonzero(np.array(p_values) <= 0.05) <= high


@both_forms
@pytest.mark.parametrize("items", [1, 5, 200])
def test_a_system_against_itself_or_its_rounded_self_gives_one(paired, items):
    a = np.random.default_rng(3).random(items)
    for b in (a, (a + 0.1) - 0.1, np.nextafter(a, 1), a.astype(np.float32)):
        assert approximate_randomization(a, b, paired=paired).p_value == 1


@both_forms
@pytest.mark.parametrize("items", [6, 40])
def test_ties_count_whatever_the_unit(paired, items):
    a, b = np.random.default_rng(4).integers(0, 4, (2, items))
    whole = approximate_randomization(a, b, paired=paired).p_value
    for scale, offset in [(0.1, 0), (1e-20, 0), (0.1, 1e6)]:
        scaled = approximate_randomization(a * scale + offset, b * scale + offset, paired=paired)
        assert scaled.p_value == whole


def test_five_pairs_cannot_go_below_one_in_sixteen():
    result = approximate_randomization([9, 8, 9, 7, 9], [1, 2, 1, 2, 3], paired=True)
    assert result.p_value == result.smallest_p == 0.0625


@pytest.mark.parametrize("pages", [10, 15])
def test_pooled_p_is_that_of_swapping_counts_in_every_way(pages):
    a, b = page_counts(np.random.default_rng(5), pages)
    b[:, 1] += (a == b).all(axis=1)
    swaps = np.array(list(itertools.product([False, True], repeat=pages)))[:, :, None]
    sides = np.where(swaps, b, a).sum(axis=1), np.where(swaps, a, b).sum(axis=1)
    gaps = np.abs(np.subtract(*(2 * side[:, 0] / (side[:, 1] + side[:, 2]) for side in sides)))
    expected = np.mean(gaps >= gaps[0] - 1e-12)

    result = pooled_randomization(a, b)
    assert result.exact == (2**pages <= 9_999)
    assert result.p_value == (expected if result.exact else within_sampling_error(expected))


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), min_size=1, max_size=12))
def test_weighted_f1_is_scikit_learns(blocks):
    gold, predicted = np.array(blocks).T
    counts = np.array([(gold * predicted).sum(), predicted.sum(), gold.sum(), len(gold)])
    expected = f1_score(gold, predicted, average="weighted", zero_division=0)
    assert metrics.weighted_f1(counts) == pytest.approx(expected)


@pytest.mark.parametrize("measure", [metrics.precision, metrics.recall, metrics.f1])
def test_an_empty_page_scores_one_only_if_nothing_is_predicted_or_missed(measure):
    assert measure(np.array([[0, 0, 0], [0, 2, 0], [0, 0, 2]])).tolist() == [1, 0, 0]


@both_forms
def test_bootstrap_interval_is_close_to_students(paired):
    random = np.random.default_rng(6)
    a = random.normal(0, 1, 800)
    b = a + random.normal(0.2, 0.3, 800)
    test = scipy.stats.ttest_rel if paired else scipy.stats.ttest_ind
    low, high = test(a, b).confidence_interval()
    interval = bootstrap_interval(a[:, None], b[:, None], lambda rows: rows[..., 0], paired=paired)
    assert interval == pytest.approx((low, high), abs=(high - low) / 15)


def test_holm_multiplies_by_the_tests_left_and_keeps_their_order():
    assert holm([0.04, 0.01, 0.03, 0.6, 0.7]) == pytest.approx([0.12, 0.05, 0.12, 1, 1])


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ([], [1], "not empty"),
        ([1, 2], [1, np.nan], r"b\[1\] is nan"),
        (["high"], [1], "list of numbers"),
        ([[1, 2]], [1], "shape"),
        ([1, 2], [1, 2, 3], "not 2 and 3"),
    ],
)
def test_scores_that_cannot_be_tested_are_refused(a, b, message):
    with pytest.raises(LayoutLMError, match=message):
        approximate_randomization(a, b, paired=True)
