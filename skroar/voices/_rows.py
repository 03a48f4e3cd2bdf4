"""Lay training clips and their copies out as the rows of one least-squares problem."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import coo_array

from .._groups import encode

_MOST_CLIPS = 4000  # that keep a row of their own, if there are more features than that too
_RECUT_WEIGHT, _DEGRADED_WEIGHT = 0.3, 1.0  # of all such copies, against all the clips


class Copies(NamedTuple):
    """Altered copies of training clips."""

    features: np.ndarray
    origins: np.ndarray  # the position of each one's clip
    degraded: np.ndarray  # whether it is noisier or duller, and not just cut differently
    noises: np.ndarray  # the features of clips that hold noise and no call


class Upstream(Protocol):
    """What a pipeline can tell its last step about the fitted steps before it."""

    def feature_weights(self) -> np.ndarray | None:
        """Return each feature's share in a distance, or None if all are equal."""

    def audible(self) -> np.ndarray | bool:
        """Say which training clips hold any sound."""

    def copies(self) -> Copies | None:
        """Return the features of altered copies of the training clips, if there are any."""


@dataclass(frozen=True)
class Rows:
    """Standardised clips, then what each copy adds to its clip, then clips of mere noise.

    A clip's row stands for its animal. The others stand for nobody, so a fit learns to ignore them.
    """

    values: np.ndarray  # each multiplied by its scale
    scales: np.ndarray  # the roots of the rows' weights
    animals: np.ndarray  # -1 for noise
    groups: np.ndarray  # -1 for a row that is never held out
    origins: np.ndarray  # the row of each one's clip
    n_clips: int
    n_plain: int  # the rows before those of degraded copies
    n_calls: int  # the rows before those of noise

    @property
    def targets(self) -> np.ndarray:
        """A column for each animal, with the scales of its clips."""
        targets = np.zeros((len(self.values), self.animals.max() + 1))
        clips = np.arange(self.n_clips)
        targets[clips, self.animals[clips]] = self.scales[clips]
        return targets

    def restore(self, products: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Turn a linear function of these sorted rows into that of their clips and copies."""
        unscaled = products / self.scales[rows, None].astype(products.dtype)
        is_copy = rows >= self.n_clips
        unscaled[is_copy] += unscaled[rows.searchsorted(self.origins[rows[is_copy]])]
        return unscaled


def make_rows(
    clips: np.ndarray,
    animals: np.ndarray,
    groups: np.ndarray,
    weights: np.ndarray,
    copies: Copies | None,
) -> Rows:
    """Lay out standardised clips and copies."""
    if copies is None:
        copies = Copies(clips[:0], np.empty(0, dtype=int), np.empty(0, dtype=bool), clips[:0])
    order = np.argsort(copies.degraded, kind="stable")
    origins, degraded = copies.origins[order], copies.degraded[order]
    changes = copies.features[order] - clips[origins]
    kinds = np.where(degraded, _DEGRADED_WEIGHT / max(1, degraded.sum()), 0)
    kinds += np.where(degraded, 0, _RECUT_WEIGHT / max(1, (~degraded).sum()))
    copy_weights = kinds * len(clips) * weights[origins]

    if min(clips.shape) > _MOST_CLIPS:
        merged, groups = _merge_surplus(animals, groups, origins)
        sums = coo_array((weights.astype(clips.dtype), (merged, np.arange(len(merged)))))
        firsts, weights = np.unique(merged, return_index=True)[1], np.bincount(merged, weights)
        clips = sums.tocsr() @ clips / weights[:, None].astype(clips.dtype)
        animals, groups, origins = animals[firsts], groups[firsts], merged[origins]

    origins = np.append(np.arange(len(clips)), origins)
    nobody = np.full(len(copies.noises), -1)
    scales = np.sqrt(np.r_[weights, copy_weights, np.ones(len(nobody))])
    values = np.vstack([clips, changes, copies.noises])
    values *= scales[:, None].astype(values.dtype)
    animals, groups = np.append(animals[origins], nobody), np.append(groups[origins], nobody)
    n_plain = len(origins) - int(degraded.sum())
    return Rows(values, scales, animals, groups, origins, len(clips), n_plain, len(origins))


def _merge_surplus(
    animals: np.ndarray, groups: np.ndarray, copied: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give each clip's row, where those past the limit share one for each animal, and its group.

    They still count towards their animal's mean, but not towards the scatter around it.
    """
    places = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
    first = np.argsort(places, kind="stable")[: _MOST_CLIPS - len(np.unique(copied))]
    own_row = np.isin(np.arange(len(groups)), np.append(first, copied))
    groups = np.where(np.isin(groups, groups[first]), groups, -1)
    return encode(np.where(own_row, np.arange(len(groups)), -1), groups, animals), groups
