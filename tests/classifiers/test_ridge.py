import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg

from skroar.classifiers import RidgeDiscriminant
from skroar.voices import Copies, VoiceSpace
from skroar.voices._held_out import new_bouts, strangers
from skroar.voices._ridge import Ridge
from skroar.voices._rows import make_rows
from skroar.voices._space import gram_of


def bouts(n_features, seed=0, n_animals=4, n_bouts=20, voice=1.0, drift=1.0):
    """Return bouts of five clips that share a drift, with their animals and bouts."""
    rng = np.random.default_rng(seed)
    groups = np.arange(5 * n_bouts) // 5
    y = groups % n_animals
    voices = voice * rng.normal(size=(n_animals, n_features))
    drifts = drift * rng.normal(size=(n_bouts, n_features))
    return voices[y] + drifts[groups] + rng.normal(size=(len(y), n_features)), y, groups


def textbook_scores(X, y, test, alpha=0.1, nuisance=None):
    """Whiten by the scatter within animals, then project on unit vectors to their means."""
    classes, animals, counts = np.unique(y, return_inverse=True, return_counts=True)
    means = np.array([X[y == animal].mean(axis=0) for animal in classes])
    within = np.vstack([X - means[animals], X[:0] if nuisance is None else nuisance])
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


@pytest.mark.parametrize("n_features", [6, 200])
@pytest.mark.parametrize("hold_out", [new_bouts, strangers])
def test_held_out_scores_equal_those_of_refits_without_the_clips_and_their_copies(
    n_features, hold_out
):
    X, y, groups = bouts(n_features, n_animals=3, n_bouts=8)
    y[:2] = 3  # heard in one group only, beside another animal
    origins = np.repeat(np.arange(40), 2)
    altered = X[origins] + np.random.default_rng(1).normal(size=(80, n_features))
    rows = make_rows(
        X, y, groups, np.ones(40), Copies(altered, origins, np.arange(80) % 2 == 1, X[:0])
    )
    gram, everything = gram_of(rows.values), np.vstack([X, altered[::2], altered[1::2]])
    ridges = [Ridge(rows.values, gram, rows.targets[:n], 0.1) for n in (80, 120)]
    found = hold_out(rows, ridges)
    assert len(found.rows) == (114 if hold_out is new_bouts else 40)
    for row, scores in zip(found.rows[::7], found.scores.swapaxes(0, 1)[::7], strict=True):
        kept = rows.groups != rows.groups[row]
        if hold_out is strangers:
            kept &= rows.animals != rows.animals[row]
        for view, n_rows in enumerate((80, 120)):
            nuisance = rows.values[40:n_rows][kept[40:n_rows]]
            expected = textbook_scores(X[kept[:40]], y[kept[:40]], everything[[row]], 0.1, nuisance)
            np.testing.assert_allclose(scores[view][np.isfinite(scores[view])], expected[0])


@given(st.sampled_from([6, 300]), st.integers(0, 999))
def test_a_weight_counts_as_repeats(n_features, seed):
    X, y, groups = bouts(n_features, seed, n_bouts=12)
    weights = np.random.default_rng(seed).integers(0, 4, len(y))
    weights[::5] = 1
    rows = np.repeat(np.arange(len(y)), weights)
    weighted = RidgeDiscriminant().fit(X, y, groups, sample_weight=weights)
    repeated = RidgeDiscriminant().fit(X[rows], y[rows], groups[rows])
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-5)
    np.testing.assert_allclose(weighted.transform(X), repeated.transform(X), atol=1e-7)


@pytest.mark.parametrize("n_features", [6, 300])
def test_the_voice_space_is_the_inverse_root_of_the_scatter(n_features):
    X, y, groups = bouts(n_features)
    Z = (X - X.mean(axis=0)) / X.std(axis=0) / np.sqrt(n_features)
    within = Z - np.array([Z[y == animal].mean(axis=0) for animal in y])
    expected = Z @ np.linalg.inv(linalg.sqrtm(within.T @ within / 0.1 + np.eye(n_features)))
    np.testing.assert_allclose(VoiceSpace().fit_transform(X, y), expected, atol=1e-7)
    voices = RidgeDiscriminant().fit(X, y, groups).transform(X)
    np.testing.assert_allclose(voices, expected, atol=1e-7)


def test_a_large_voice_space_shrinks_the_directions_that_vary_most():
    rng = np.random.default_rng(0)
    y, loud = np.arange(600) % 3, np.linalg.qr(rng.normal(size=(700, 20)))[0].T
    space = VoiceSpace().fit(
        rng.normal(size=(600, 700)) + 30 * rng.normal(size=(600, 20)) @ loud, y
    )
    np.testing.assert_allclose(space.components_ @ space.components_.T, np.eye(256), atol=1e-6)
    assert np.linalg.norm(space.whiten(loud * space.factors_)) < 0.1 * np.linalg.norm(
        loud * space.factors_
    )


def test_clips_past_the_limit_still_count_towards_their_animals_mean(monkeypatch):
    X, y, groups = bouts(300, n_bouts=60, voice=0.3)
    exact = RidgeDiscriminant().fit(X[:200], y[:200], groups[:200])
    monkeypatch.setattr("skroar.voices._rows._MOST_CLIPS", 62)
    bounded = RidgeDiscriminant().fit(X[:200], y[:200], groups[:200])
    np.testing.assert_allclose(bounded.gallery_.means, exact.gallery_.means, atol=1e-9)
    assert bounded.score(X[200:], y[200:]) > exact.score(X[200:], y[200:]) - 0.15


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
    monkeypatch.setattr("skroar.voices._ridge._LARGE", 0)
    np.testing.assert_allclose(RidgeDiscriminant().fit(X, y, groups).predict_proba(X), small)


def test_holding_out_more_rows_than_features_gives_the_same_answer(monkeypatch):
    X, y, groups = bouts(3)
    by_rows = RidgeDiscriminant().fit(X, y, groups)
    monkeypatch.setattr("skroar.voices._ridge._COMPARED", 4)
    by_features = RidgeDiscriminant().fit(X, y, groups)
    np.testing.assert_allclose(by_features.trials_.known, by_rows.trials_.known)
    np.testing.assert_allclose(by_features.trials_.strangers, by_rows.trials_.strangers)
