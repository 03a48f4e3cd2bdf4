import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from skroar.metrics import beecher_information, eer_scorer, equal_error_rate

scores = st.lists(st.integers(0, 6), min_size=1, max_size=12)


def by_thresholds(genuine, impostor):
    thresholds = [np.inf, *sorted({*genuine, *impostor}, reverse=True)]
    points = [
        (np.mean(np.array(impostor) >= t), np.mean(np.array(genuine) < t)) for t in thresholds
    ]
    k = next(k for k, (far, frr) in enumerate(points) if far >= frr)
    (far0, frr0), (far1, frr1) = points[k - 1], points[k]
    return far0 + (far1 - far0) * (frr0 - far0) / (frr0 - far0 + far1 - frr1)


@given(genuine=scores, impostor=scores)
def test_eer_matches_a_sweep_of_thresholds_and_depends_on_order_alone(genuine, impostor):
    y, values = [1] * len(genuine) + [0] * len(impostor), np.array(genuine + impostor)
    rate = equal_error_rate(y, values)
    assert rate == pytest.approx(by_thresholds(genuine, impostor))
    assert equal_error_rate(y, np.exp(values)) == pytest.approx(rate)
    assert equal_error_rate(y, -values) == pytest.approx(1 - rate)


@pytest.mark.parametrize(
    "values, expected",
    [([3, 3, 3, 3], 0.5), ([1, 2, 3, 4], 0), ([4, 3, 2, 1], 1), ([1, 2, 2, 3], 0.25)],
)
def test_constant_separated_and_tied_scores(values, expected):
    assert equal_error_rate([0, 0, 1, 1], values) == expected


def test_columns_follow_labels_and_strangers_are_impostors():
    table = [[0.1, 0.9], [0.6, 0.4], [0.7, 0.3]]
    rate = equal_error_rate(["a", "b", "stranger"], table, labels=["b", "a"])
    assert rate == pytest.approx(by_thresholds([0.9, 0.6], [0.1, 0.4, 0.7, 0.3]))


@pytest.mark.parametrize("model", [LogisticRegression(), SVC()])
@pytest.mark.parametrize("n_animals", [2, 3])
def test_the_scorer_takes_a_fold_of_one_animal(model, n_animals):
    model.fit(np.eye(n_animals).repeat(3, axis=0), np.repeat(["a", "b", "c"][:n_animals], 3))
    X = np.eye(n_animals)[[0, 0]]
    assert eer_scorer(model, X, ["a", "a"]) == 0
    assert eer_scorer(model, X, ["b", "b"]) <= -0.5
    assert np.isnan(eer_scorer(model, X, ["z", "z"]))


def test_unusable_scores_are_refused():
    with pytest.raises(ValueError, match="classes_"):
        equal_error_rate(["a", "a"], [[1, 0], [1, 0]])
    with pytest.raises(ValueError, match="both genuine and impostor"):
        equal_error_rate([1, 1], [0.2, 0.3], labels=[0, 1])
    with pytest.raises(ValueError, match="NaN"):
        equal_error_rate([0, 1], [np.nan, 1])


@given(seed=st.integers(0, 99))
def test_beechers_statistic_is_the_sum_over_components_of_an_anova(seed):
    rng = np.random.default_rng(seed)
    y = np.r_[np.arange(6).repeat(2), rng.integers(6, size=30)]
    X = (rng.normal(size=(6, 4))[y] * [3, 1, 0, 0] + rng.normal(size=(42, 4))) @ rng.random((4, 4))
    components = PCA().fit_transform(scale(X))
    f, p = stats.f_oneway(*(components[y == animal] for animal in range(6)))
    bits = np.log2(np.sqrt((f + 7 - 1) / 7))
    padded = np.c_[X, np.ones(42)]
    assert beecher_information(padded, y) == pytest.approx(bits.sum())
    assert beecher_information(X, y, np.arange(42)) == pytest.approx(bits.sum())
    assert beecher_information(X, y, n_components=2) == pytest.approx(bits[:2].sum())
    assert beecher_information(X, y, significance=0.05) == pytest.approx(bits[p < 0.05].sum())


@pytest.mark.parametrize("spread", [0, 3])
def test_beechers_statistic_does_not_take_bouts_for_identity(spread):
    rng, bouts = np.random.default_rng(0), np.arange(8000) // 8
    x = spread * rng.normal(size=500)[bouts // 2] + rng.normal(size=1000)[bouts]
    x += rng.normal(size=8000)
    true = np.log2(1 + spread**2 / 2) / 2
    assert beecher_information(x, bouts // 2, bouts) == pytest.approx(true, abs=0.08)
    assert beecher_information(x, bouts // 2) > true + 0.15


def test_beechers_statistic_needs_repeats_and_more_calls_than_measurements():
    X, y = np.random.default_rng(0).normal(size=(8, 20)), [0, 1] * 4
    with pytest.warns(UserWarning, match="8 calls are too few"):
        beecher_information(X, y)
    with pytest.raises(ValueError, match="two bouts"):
        beecher_information(X[:, :2], y, groups=y)
