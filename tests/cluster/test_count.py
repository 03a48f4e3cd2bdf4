"""The rule that groups voices, on points whose animals are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import normalize

from skroar.cluster._axes import principal_axes
from skroar.cluster._count import OVERLAP, count, place
from skroar.cluster._tree import Tree, renumber, silhouette


def voices(n_animals, n_calls, spread=0.7, seed=0):
    """Return principal components of calls, and their animals."""
    rng, truth = np.random.default_rng(seed), np.arange(n_animals).repeat(n_calls)
    points = rng.normal(size=(n_animals, 100))[truth] + rng.normal(0, spread, (len(truth), 100))
    points -= points.mean(axis=0)
    return points @ principal_axes(points, 100), truth


@pytest.mark.parametrize("n_animals, n_calls", [(1, 20), (1, 1000), (2, 400), (5, 8), (60, 12)])
def test_distinct_animals_are_counted_whatever_their_number(n_animals, n_calls):
    points, truth = voices(n_animals, n_calls)
    found = count(points, np.arange(len(truth)))
    assert adjusted_rand_score(truth, found.clusters) > 0.98
    assert found.range[0] <= n_animals <= found.range[1]


def test_overlapping_voices_widen_the_range():
    clear, blurred = (count(voices(10, 30, spread)[0], np.arange(300)) for spread in (0.7, 1.7))
    assert clear.range == (10, 10) and clear.silhouette > OVERLAP > blurred.silhouette
    assert blurred.range[0] <= 10 <= blurred.range[1] and np.ptp(blurred.range) > 2


def test_calls_past_the_linkages_limit_join_their_animals(monkeypatch):
    monkeypatch.setattr("skroar.cluster._tree._MOST_LINKED", 100)
    points, truth = voices(6, 50)
    assert adjusted_rand_score(truth, count(points, np.arange(300)).clusters) == 1


@given(st.integers(1, 4), st.integers(1, 15), st.integers(1, 60), st.integers(0, 99))
def test_no_group_is_parted_and_the_range_holds_the_count(n_animals, n_calls, n_groups, seed):
    points, truth = voices(n_animals, n_calls, seed=seed)
    groups = renumber(np.random.default_rng(seed).integers(n_groups, size=len(truth)))
    found = count(points, groups)
    labels, typicality = place(points, found.clusters, groups)
    assert len(set(zip(groups, labels, strict=True))) == groups.max() + 1
    assert 1 <= found.range[0] <= labels.max() + 1 <= found.range[1] <= groups.max() + 1
    sizes = np.bincount(labels[labels >= 0])
    assert sizes.all() and (np.diff(sizes) <= 0).all()
    assert (np.isnan(typicality) == (labels < 0)).all()


def test_the_silhouette_is_scikit_learns():
    points = normalize(voices(3, 7, spread=2)[0])
    labels = np.append(np.arange(20) // 7, 3)
    expected = silhouette_score(points, labels, metric="cosine")
    assert silhouette(points, labels) == pytest.approx(expected)


def test_a_merges_height_follows_its_definition():
    points, truth = voices(2, 12)
    points = normalize(points)
    distances = cdist(points, points, "sqeuclidean")
    spreads = np.sort(distances)[:, 1:5].mean(axis=1)
    gap = distances[np.ix_(truth == 0, truth == 1)].mean() - spreads.mean()
    assert Tree.grow(points, np.arange(24)).heights[-2] == pytest.approx(
        gap / (1 + 3 / 12 + 3 / 12)
    )


@given(st.integers(2, 12), st.integers(1, 12))
def test_principal_axes_are_singular_vectors_for_any_shape(n_calls, n_features):
    points = np.random.default_rng(0).normal(size=(n_calls, n_features))
    axes = principal_axes(points, 1)
    assert abs(np.linalg.svd(points)[2][0] @ axes[:, 0]) == pytest.approx(1)
