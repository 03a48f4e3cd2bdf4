"""95% intervals that take groups, and not calls, for the independent observations."""

from typing import Any

import numpy as np
from scipy import stats

TAIL = 0.025
_RESAMPLES = 1000
# One fold's test groups train the other folds' models, which resampling fixed answers leaves out.
# In simulation the true variance is 1.2 to 1.5 times the resampled one.
REFITTING = 1.3


def resamples(used: np.ndarray, random_state: Any) -> np.ndarray:
    """Return how often each resample draws each ``used`` group. The first row is the data."""
    draws = np.zeros((_RESAMPLES, len(used)))
    shares = np.full(used.sum(), 1 / used.sum())
    draws[:, used] = np.random.default_rng(random_state).multinomial(used.sum(), shares, _RESAMPLES)
    return np.vstack([np.ones(len(used)), draws])


def unseen_loss(n_groups: int, figure: str = "accuracy") -> float:
    """Return what a figure loses if as many new groups fail as could, though none of these did."""
    share = 1 - TAIL ** (1 / n_groups)
    return share / 2 if figure == "auc" else share  # a group that fails has an AUC of one half


def interval(
    value: float, variance: float, n_groups: int, n_counted: int, figure: str = "accuracy"
) -> tuple[float, float]:
    """Return a share's Clopper-Pearson interval, at the sample size that its variance implies.

    That size is at most ``n_counted``. The interval also reaches `unseen_loss` from 0 and from 1.
    """
    if n_groups < 2:
        return 0.0, 1.0
    variance *= REFITTING
    size = min(n_counted, value * (1 - value) / variance) if variance > 1e-15 else n_counted
    size *= (stats.norm.isf(TAIL) / stats.t.isf(TAIL, n_groups - 1)) ** 2
    good, bad = value * size, (1 - value) * size
    low = stats.beta.ppf(TAIL, good, bad + 1) if good > 1e-9 else 0
    high = stats.beta.isf(TAIL, good + 1, bad) if bad > 1e-9 else 1
    unseen = unseen_loss(n_groups, figure)
    return float(min(low, 1 - unseen)), float(max(high, unseen))


def share_with_interval(hits: np.ndarray, groups: np.ndarray) -> tuple[float, float, float]:
    """Return the mean of the clips' ``hits``, and its interval over their groups."""
    if not len(hits):
        return np.nan, np.nan, np.nan
    value, groups = float(hits.mean()), np.unique(groups, return_inverse=True)[1]
    residuals = np.bincount(groups, hits - value) / len(hits)
    variance = float(residuals @ residuals) * len(residuals) / max(1, len(residuals) - 1)
    return value, *interval(value, variance, len(residuals), len(hits))
