"""Choose where to cut the tree of calls, and say how many animals there may be.

The constants are one compromise for all the sets in benchmarks/counting.py and their subsets.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from ._axes import principal_axes, without_scatter
from ._tree import FEWEST_CALLS, Tree, means, silhouette

OVERLAP = 0.45  # the silhouette below which voices are said to overlap
_AXES, _FEWEST_AXES = 50, 5
_FIRST_HEIGHT, _USUAL_HEIGHT, _LOWEST_HEIGHT = 0.52, 0.8, 0.62
_STIFFNESS = 3.5  # the cost, in log silhouette, of a cut's squared log distance from the usual one
_ONE_CLOUD = 0.15  # the silhouette that is granted to a single cluster
_LOOSE_HEIGHTS = ((0.38, 0.52), (0.3, 0.5))  # silhouettes, and the range's upper cut at each
_FEW_CALLS = 3 * FEWEST_CALLS  # among fewer, each call may be from another animal
_REMOTE = 3.0  # times the usual squared distance from a cluster's centre


class Count(NamedTuple):
    clusters: np.ndarray
    axes: np.ndarray  # from points to voices, but for their lengths
    range: tuple[int, int]
    silhouette: float  # NaN for one cluster


class _Attempt(NamedTuple):
    rough: Tree
    clusters: np.ndarray
    axes: np.ndarray


def count(points: np.ndarray, groups: np.ndarray) -> Count:
    """Cluster the principal components of some calls' voices, keeping each group whole."""
    attempts = [_cluster_twice(points, groups, _AXES)]
    rough, clusters, axes = attempts[0]
    # In a small set most axes are noise. Fewer part animals better, but also one animal's bouts.
    if (n_axes := max(_FEWEST_AXES, len(points) // 3)) < _AXES:
        attempts.append(_cluster_twice(points, groups, n_axes))
    found = [attempt.clusters for attempt in attempts]
    if clusters.max():
        _, clusters, axes = max(attempts, key=lambda a: _distinctness(rough.voices, a.clusters))
    distinct = silhouette(normalize(points @ axes), clusters) if clusters.max() else np.nan

    # The range comes from the rough tree, as the second was taught to confirm its clusters.
    loose = np.interp(OVERLAP if np.isnan(distinct) else distinct, *_LOOSE_HEIGHTS)
    found += [rough.clusters(rough.level_at(height)) for height in (_USUAL_HEIGHT, loose)]
    if len(points) < _FEW_CALLS:
        found.append(groups)
    counts = [int(labels.max()) + 1 for labels in found]
    return Count(clusters, axes, (min(counts), max(counts)), distinct)


def place(points: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the labels by falling size, with -1 for remote calls, and each call's typicality."""
    distances = np.square(points - means(points, labels)[labels]).sum(axis=1)
    sizes = np.bincount(labels)[labels]
    distances *= (sizes / (sizes - 1).clip(1)) ** 2  # from the centre of the other calls
    calls = pd.DataFrame({"label": labels, "group": groups, "distance": distances})
    # A cluster of faint calls is wide, and keeps them all.
    usual = calls.groupby("label").distance.transform("median").clip(np.median(distances))
    remote = (calls.distance > _REMOTE * usual).groupby(calls.group).transform("all")
    placed = calls[~remote]
    by_size = placed.label.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    nearness = placed.groupby("label").distance.rank(ascending=False, pct=True)
    labels = np.where(remote, -1, by_size.index.get_indexer(labels))
    return labels, nearness.reindex(calls.index).to_numpy()


def _cluster_twice(points: np.ndarray, groups: np.ndarray, n_axes: int) -> _Attempt:
    """Cluster roughly, shrink whatever varies within those clusters, and cluster again."""
    rough = Tree.grow(normalize(points[:, :n_axes]), groups)
    labels = rough.clusters(rough.level_at(_FIRST_HEIGHT))
    shrinking = without_scatter(points - means(points, labels)[labels])
    axes = shrinking @ principal_axes(points @ shrinking, _AXES)
    return _Attempt(rough, _cut(Tree.grow(normalize(points @ axes[:, :n_axes]), groups)), axes)


def _cut(tree: Tree) -> np.ndarray:
    """Cut near the usual height, leaving it as far as that makes the clusters more distinct."""
    usual = tree.level_at(_USUAL_HEIGHT)
    if usual == len(tree.levels) - 1:
        return tree.clusters(usual)

    def merit(level: int) -> float:
        distinct = _distinctness(tree.voices, tree.clusters(level))
        height = np.clip(_USUAL_HEIGHT, *np.append(0, tree.heights)[level : level + 2])
        return np.log(max(distinct, 1e-3)) - _STIFFNESS * np.log(height / _USUAL_HEIGHT) ** 2

    return tree.clusters(max(range(tree.level_at(_LOWEST_HEIGHT), len(tree.levels)), key=merit))


def _distinctness(voices: np.ndarray, labels: np.ndarray) -> float:
    return silhouette(voices, labels) if labels.max() else _ONE_CLOUD
