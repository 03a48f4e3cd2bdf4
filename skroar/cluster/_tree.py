"""Merge calls into ever fewer clusters. Voices are unit vectors, and distances are squared."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import coo_array
from scipy.spatial.distance import squareform
from sklearn.metrics import pairwise_distances_chunked
from sklearn.preprocessing import normalize

FEWEST_CALLS = 3  # that can show an animal
_NEIGHBOURS = 10
_BOUT = 3.0  # calls: so few are often one bout, which stands further off than its animal does
_ROUNDS = 2
_MOST_CLUSTERS = 600
_MOST_LINKED = 8000  # calls or groups, whose distances must fit in memory; the rest join them


def means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the mean of the rows that have each label from 0 up."""
    shares = 1 / np.bincount(labels)[labels]
    return coo_array((shares, (labels, np.arange(len(labels))))).tocsr() @ values


def renumber(labels: np.ndarray) -> np.ndarray:
    """Number the labels from 0, with no gaps."""
    return np.unique(labels, return_inverse=True)[1]


@dataclass(frozen=True)
class Tree:
    """Clusterings from many clusters to one, none of which parts a group.

    A merge's height is the mean distance between the two clusters' calls, less those calls'
    distances from their own neighbours. So a noisy call, which is far from all, is no new animal.
    """

    voices: np.ndarray
    groups: np.ndarray
    levels: list[np.ndarray]  # each call's cluster
    heights: np.ndarray  # of the merge that ends each level

    @classmethod
    def grow(cls, voices: np.ndarray, groups: np.ndarray) -> "Tree":
        """Merge by average linkage."""
        spreads = _spreads(voices)
        labels = _first_clusters(voices, spreads, groups)
        levels, heights = [labels], []
        sizes = np.bincount(labels).astype(float)
        gaps = _gaps(means(voices, labels), means(spreads, labels))
        np.fill_diagonal(gaps, np.inf)
        for _ in range(labels.max()):
            doubted = gaps / (1 + _BOUT / sizes + _BOUT / sizes[:, None])
            kept, gone = np.unravel_index(doubted.argmin(), gaps.shape)
            heights.append(doubted[kept, gone])
            merged = np.average(gaps[[kept, gone]], axis=0, weights=sizes[[kept, gone]])
            gaps[kept] = gaps[:, kept] = merged
            gaps[gone] = gaps[:, gone] = np.inf
            sizes[kept] += sizes[gone]
            levels.append(np.where(levels[-1] == gone, kept, levels[-1]))
        return cls(voices, groups, levels, np.maximum.accumulate([*heights, np.inf]))

    def level_at(self, height: float) -> int:
        """Return the level that is reached by all the merges below this height."""
        return int(self.heights.searchsorted(height))

    def clusters(self, level: int) -> np.ndarray:
        """Return a level's clusters, once each group has moved to the one that it is most like."""
        labels, shared = renumber(self.levels[level]), means(self.voices, self.groups)
        for _ in range(_ROUNDS):
            likeness = shared @ normalize(means(self.voices, labels)).T
            labels = renumber(likeness.argmax(axis=1)[self.groups])
        sizes = np.bincount(labels)
        large = np.flatnonzero(sizes >= min(FEWEST_CALLS, sizes.max()))
        nearest = large[(shared @ normalize(means(self.voices, labels))[large].T).argmax(axis=1)]
        return renumber(np.where(np.isin(labels, large), labels, nearest[self.groups]))


def silhouette(voices: np.ndarray, labels: np.ndarray) -> float:
    """Return the mean silhouette by cosine distance, in time linear in the calls."""
    sizes, calls = np.bincount(labels), np.arange(len(labels))
    distances = 1 - voices @ means(voices, labels).T
    own = distances[calls, labels] * (sizes / (sizes - 1).clip(1))[labels]
    distances[calls, labels] = np.inf
    other = distances.min(axis=1)
    return float(np.mean((other - own) / np.maximum(own, other).clip(1e-9) * (sizes[labels] > 1)))


def _spreads(voices: np.ndarray) -> np.ndarray:
    """Return each call's mean distance from its nearest neighbours."""
    k = min(max(1, len(voices) // 6), _NEIGHBOURS, len(voices) - 1)

    def nearest(distances: np.ndarray, _: int) -> np.ndarray:
        return np.partition(distances, k, axis=1)[:, : k + 1].sum(axis=1) / max(k, 1)

    chunks = pairwise_distances_chunked(
        voices, reduce_func=nearest, squared=True, working_memory=128
    )
    return np.concatenate(list(chunks))


def _gaps(centres: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Return the mean distances between clusters' calls, less their spreads."""
    gaps = -2 * centres @ centres.T
    gaps += 1 - spreads / 2
    gaps += 1 - spreads[:, None] / 2
    return gaps


def _first_clusters(voices: np.ndarray, spreads: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Make many more clusters than there can be animals."""
    n_clusters = min(max(1, len(voices) // FEWEST_CALLS), _MOST_CLUSTERS)
    if groups.max() < n_clusters:
        return groups
    centres, spreads = means(voices, groups), means(spreads, groups)
    linked = np.random.default_rng(0).permutation(len(centres))[:_MOST_LINKED]
    gaps = squareform(_gaps(centres[linked], spreads[linked]), checks=False)
    gaps -= gaps.min()
    found = renumber(fcluster(linkage(gaps, "average"), n_clusters, "maxclust"))
    labels = (centres @ normalize(means(centres[linked], found)).T).argmax(axis=1)
    labels[linked] = found
    return labels[groups]
