import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skroar.classifiers import RidgeDiscriminant
from skroar.classifiers._ridge import _Ridge


def bouts(n_features, seed=0, n_animals=4, n_bouts=20, voice=1.0, drift=1.0):
    """Return bouts of five clips that share a drift, with their animals and bouts."""
    rng = np.random.default_rng(seed)
    groups = np.arange(5 * n_bouts) // 5
    y = groups % n_animals
    voices = voice * rng.normal(size=(n_animals, n_features))
    drifts = drift * rng.normal(size=(n_bouts, n_features))
    return voices[y] + drifts[groups] + rng.normal(size=(len(y), n_features)), y, groups


def textbook_scores(X, y, test, alpha=0.1):
    """Whiten by the scatter within animals, then project on unit vectors to their means."""
    classes, animals, counts = np.unique(y, return_inverse=True, return_counts=True)
    means = np.array([X[y == animal].mean(axis=0) for animal in classes])
    within = X - means[animals]
    values, vectors = np.linalg.eigh(within.T @ within + alpha * np.eye(X.shape[1]))
    whiten = vectors / np.sqrt(values)
    centre = np.average(means, axis=0, weights=np.sqrt(counts))
    directions = (means - centre) @ whiten
    lengths = np.linalg.norm(directions, axis=1)
    return (test - centre) @ whiten @ directions.T / lengths / lengths.mean()


@given(st.sampled_from([6, 60]), st.integers(3, 5), st.integers(0, 999))
def test_scores_follow_the_textbook_formula(n_features, n_animals, seed):
    X, y, _ = bouts(n_features, seed, n_animals, n_bouts=8)
    train = slice(3, None)
    Z = (X - X[train].mean(axis=0)) / X[train].std(axis=0) / np.sqrt(n_features)
    scores = RidgeDiscriminant().fit(X[train], y[train]).decision_function(X)
    near = np.linalg.norm(Z, axis=1) < 2
    expected = textbook_scores(Z[train], y[train], Z)
    np.testing.assert_allclose(scores[near], expected[near], atol=1e-7)


@pytest.mark.parametrize("n_features", [6, 60])
def test_held_out_scores_equal_those_of_refits(n_features):
    X, y, groups = bouts(n_features, n_animals=3, n_bouts=8)
    y[:2] = 3  # heard in one group only, beside another animal
    found = list(_Ridge(X, np.eye(4)[y], 0.1).held_out_scores(groups))
    assert len(found) == 8
    for group in range(8):
        train = groups != group
        expected = textbook_scores(X[train], y[train], X[~train & np.isin(y, y[train])])
        finite = [scores[:, np.isfinite(scores[0])] for scores, _ in found]
        assert any(s.shape == expected.shape and np.allclose(s, expected) for s in finite)


def test_probabilities_are_calibrated_on_unseen_bouts_with_groups_or_clips_in_order():
    X, y, groups = bouts(300, n_bouts=400, voice=0.17)
    train, new = np.flatnonzero(groups < 40), groups >= 40
    shuffled = np.random.default_rng(0).permutation(train)
    gaps = []
    for rows, known in [(shuffled, groups[shuffled]), (train, None), (shuffled, None)]:
        model = RidgeDiscriminant().fit(X[rows], y[rows], groups=known)
        gaps.append(model.predict_proba(X[new]).max(axis=1).mean() - model.score(X[new], y[new]))
    assert abs(gaps[0]) < 0.08 and abs(gaps[1]) < 0.12
    assert gaps[2] > 0.2


def test_labels_that_mean_nothing_give_no_confidence():
    X, y, groups = bouts(300, n_bouts=80, voice=0)
    model = RidgeDiscriminant().fit(X[:300], y[:300], groups=groups[:300])
    assert model.predict_proba(X[300:]).max(axis=1).mean() < 0.4


def test_a_rare_animal_and_a_common_one_are_both_recognised():
    X, y, groups = bouts(300, n_animals=2, n_bouts=140, voice=0.4)
    train = (groups < 4) | ((groups < 40) & (y == 0))
    right = RidgeDiscriminant().fit(X[train], y[train]).predict(X[200:]) == y[200:]
    assert min(right[y[200:] == animal].mean() for animal in (0, 1)) > 0.75


def test_one_bout_for_each_animal_still_fits():
    X, y, groups = bouts(30, n_animals=2, n_bouts=2)
    probabilities = RidgeDiscriminant().fit(X, y, groups=groups).predict_proba(X)
    assert np.array_equal(probabilities.argmax(axis=1), y)


def test_constant_features_are_harmless():
    X, y, _ = bouts(30)
    padded = np.c_[X, np.zeros(len(X)), np.r_[1e-9, np.zeros(len(X) - 1)]]
    model = RidgeDiscriminant().fit(padded, y)
    padded[:, -2:] = 0.1
    expected = RidgeDiscriminant().fit(X, y).decision_function(X)
    np.testing.assert_allclose(model.decision_function(padded), expected, atol=1e-5)
    np.testing.assert_allclose(RidgeDiscriminant().fit(0 * X, y).predict_proba(X), 0.25)


def test_a_clip_unlike_any_in_training_gets_no_confidence():
    X, y, groups = bouts(300)
    model = RidgeDiscriminant().fit(X, y, groups)
    assert model.predict_proba(20 * X).max() < 0.3
    assert np.array_equal(model.predict(20 * X), y)


def test_float32_agrees_with_float64():
    X, y, groups = bouts(500)
    single = RidgeDiscriminant().fit(X.astype(np.float32), y, groups).predict_proba(X)
    double = RidgeDiscriminant().fit(X, y, groups).predict_proba(X)
    np.testing.assert_allclose(single, double, atol=1e-4)


def test_one_animal_is_refused():
    with pytest.raises(ValueError, match=r"at least two.*Leo"):
        RidgeDiscriminant().fit([[0], [1]], ["Leo", "Leo"])


def test_the_solver_for_large_sets_gives_the_same_answer(monkeypatch):
    X, y, groups = bouts(300)
    small = RidgeDiscriminant().fit(X, y, groups).predict_proba(X)
    monkeypatch.setattr("skroar.classifiers._ridge._LARGE", 0)
    np.testing.assert_allclose(RidgeDiscriminant().fit(X, y, groups).predict_proba(X), small)
