import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skroar.classifiers import RidgeDiscriminant
from skroar.evaluation import calls_needed, compare, embed, evaluate, permutation_test
from skroar.evaluation._permutation import _shuffles
from skroar.features import SummaryFeatures
from skroar.pipeline import GroupedPipeline
from skroar.representations import MFCC
from skroar.voices import _learn


def herd(gap=1.0, n_bouts=16, n_features=6, seed=0):
    """Return a sorted table of four animals, whose bouts differ as much as their calls do."""
    rng, bouts = np.random.default_rng(seed), np.arange(n_bouts).repeat(4)
    y = bouts * 4 // n_bouts
    X = gap * np.eye(4, n_features)[y] + rng.normal(size=(n_bouts, n_features))[bouts]
    return X + rng.normal(size=X.shape), y, bouts


class Refitted(RidgeDiscriminant):
    """A subclass gets no shortcut."""


def test_a_perfect_model_gets_the_least_p_value():
    found = permutation_test(GaussianNB(), *herd(gap=50), n_permutations=19, cv=4)
    assert (found.score, found.p_value, len(found.null_scores)) == (1, 0.05, 19)
    assert "p = 0.05" in repr(found).replace("\n", " ") and found.null_scores.mean() < 0.4


@pytest.mark.parametrize("n_features", [6, 200])
def test_relabelling_in_closed_form_equals_refitting(n_features):
    data = herd(3, n_features=n_features)
    quick, slow = (permutation_test(m(0.3), *data, 6, cv=4) for m in (RidgeDiscriminant, Refitted))
    assert quick.score == slow.score and quick.null_scores.tolist() == slow.null_scores.tolist()


def test_relabelling_with_copies_equals_refitting_with_an_untuned_gate(roars, monkeypatch):
    monkeypatch.setattr(_learn, "calibrate", lambda start, *_: start)
    calls = roars.groupby("bout").head(1).groupby("label").head(4)
    found = []
    for last in (RidgeDiscriminant(), Refitted()):
        steps = [("mfcc", MFCC(size=None)), ("summary", SummaryFeatures()), ("ridge", last)]
        model = GroupedPipeline(steps, n_copies=4)
        found.append(permutation_test(model, calls, calls.label, calls.bout, 3, cv=3))
    assert found[0].score == found[1].score
    assert found[0].null_scores.tolist() == found[1].null_scores.tolist()


def test_p_values_are_uniform_if_bouts_differ_and_animals_do_not():
    tests = [
        permutation_test(RidgeDiscriminant(), *herd(0, seed=seed), 19, cv=3, random_state=seed)
        for seed in range(60)
    ]
    p_values = np.array([found.p_value for found in tests])
    assert np.mean(p_values <= 0.1) <= 0.2 and p_values.mean() == pytest.approx(0.55, abs=0.1)


def test_shuffles_keep_each_days_company():
    animals, days = np.array([0, 1, 2, 0, 3, 1, 2, 3]), np.array([0, 0, 0, 1, 1, 2, 3, 4])
    shuffles = np.array(list(_shuffles(animals, days, 200, np.random.default_rng(0))))
    for part, n_orders in [(slice(0, 3), 6), (slice(3, 5), 2), (slice(5, 8), 6)]:
        assert (np.sort(shuffles[:, part]) == np.sort(animals[part])).all()
        assert len(np.unique(shuffles[:, part], axis=0)) == n_orders


def by_columns(columns):
    return make_pipeline(FunctionTransformer(lambda X: X[:, columns]), GaussianNB())


@pytest.mark.parametrize("n_bouts", [12, 32])
def test_compare_is_the_sign_flip_test_of_groups(n_bouts):
    X, y, bouts = herd(4, n_bouts)
    a, b = (evaluate(by_columns(c), X, y, groups=bouts) for c in ([0, 1, 2, 3], [0, 1, 4]))
    gains = (a.predictions.prediction == y) * 1 - (b.predictions.prediction == y)
    gains = gains.groupby(bouts).mean().to_numpy()

    def scipy_p(null):
        shift = gains.mean() + (null - gains.mean()) / 1.3**0.5  # with refitting's share
        flips = {"permutation_type": "samples", "random_state": 0}
        return stats.permutation_test([gains - shift], np.mean, **flips).pvalue

    found = compare(a, b)
    assert found.difference == pytest.approx(a["accuracy"] - b["accuracy"])
    assert found.p_value == pytest.approx(scipy_p(0), abs=1e-9 if n_bouts == 12 else 0.01)
    assert scipy_p(found.low - 0.01) < 0.06 and scipy_p(found.low + 0.01) > 0.04
    assert scipy_p(found.high + 0.01) < 0.06 and scipy_p(found.high - 0.01) > 0.04
    assert found.summary.difference["eer"] == pytest.approx(a["eer"] - b["eer"])
    assert compare(b, a).high == pytest.approx(-found.low) and "Macro F1" in repr(found)


def test_compare_pairs_only_the_same_calls_and_never_claims_certainty():
    X, y, bouts = herd(4)
    a = evaluate(GaussianNB(), X, y, groups=bouts)
    same = compare(a, a)
    assert (same.difference, same.p_value) == (0, 1) and same.low < -0.1 and same.high > 0.1
    few = compare(a, evaluate(DummyClassifier(), X, y, groups=bouts % 4))
    assert (few.n_groups, few.low, few.high) == (4, -1, 1) and few.p_value == 2 / 16
    with pytest.raises(ValueError, match="same calls"):
        compare(a, evaluate(GaussianNB(), X[::-1], y[::-1], groups=bouts))


def test_calls_needed_works_on_a_sorted_table_and_shows_that_bouts_matter():
    X, y, bouts = herd(3, n_bouts=40)
    found = calls_needed(NearestCentroid(), X, y, bouts, n_repeats=3)
    table = found.table.set_index(["bouts", "calls"])
    assert list(table.index[:3]) == [(1, 2), (1, 4), (2, 2)] and table.index[-1] == (8, 32)
    assert table.accuracy[8, 32] > table.accuracy[4, 4] > table.accuracy[1, 4]
    assert ((table.low < table.accuracy) & (table.accuracy < table.high)).all()
    assert found.per_animal.mean(axis=1).tolist() == pytest.approx(table.accuracy.tolist())
    whole = evaluate(NearestCentroid(), X, y, groups=bouts, cv=5)
    assert table.accuracy[8, 32] == pytest.approx(whole["accuracy"])
    assert len(found.plot().ax_.lines) == 4 + 1 and "mean_calls" in repr(found)


class Auditor(ClassifierMixin, BaseEstimator):
    """Needs 6 calls from 3 bouts of each animal, and must not be tested on those bouts."""

    def fit(self, X, y):
        sizes = pd.Series(X[:, 0]).groupby(y).value_counts()
        if set(sizes) != {2} or set(sizes.groupby(level=0).size()) != {3}:
            raise ValueError("Wrong sizes.")
        self.bouts_ = set(X[:, 0])
        return self

    def predict(self, X):
        assert self.bouts_.isdisjoint(X[:, 0])
        return np.zeros(len(X))


def test_calls_needed_draws_what_is_asked_and_leaves_out_what_cant_be_fitted():
    _, y, bouts = herd(n_bouts=20)
    with pytest.warns(UserWarning, match=r"left out: \(3, 3\)\. Wrong sizes"):
        found = calls_needed(Auditor(), bouts[:, None], y, bouts, n_bouts=[3], n_calls=[2, 3, 6])
    assert found.table.iloc[:, :5].values.tolist() == [[3, 6, 3, 6, 0.25]]
    with pytest.raises(ValueError, match="Wrong sizes"):
        calls_needed(Auditor(), bouts[:, None], y, bouts, n_bouts=[1], n_calls=[2])


def test_voice_vectors_are_a_projection_that_depends_on_the_call_alone():
    X, y, bouts = herd(80, n_bouts=48, n_features=150)
    model = RidgeDiscriminant().fit(X[::2], y[::2], bouts[::2])
    vectors = embed(model, X).to_numpy()
    assert vectors.shape == (192, 3 + 92)
    np.testing.assert_allclose(embed(model, X[7:8], n_dimensions=5), vectors[7:8, :5], atol=1e-9)
    # The training calls span these axes, so their distances are kept whole.
    whole = model.transform(X[::2])
    np.testing.assert_allclose(pdist(vectors[::2]), pdist(whole), atol=1e-6)
    first = vectors[:, :3]
    assert KNeighborsClassifier(1).fit(first[::2], y[::2]).score(first[1::2], y[1::2]) == 1
    with pytest.raises(ValueError, match="no voice space"):
        embed(GaussianNB().fit(X, y), X)
