"""Find the few directions in which a set's voices differ most."""

import numpy as np
from scipy import linalg

from ..voices import Copies, VoiceSpace
from ..voices._rows import make_rows
from ..voices._space import gram_of

_MOST_AXES = 200
_ALPHA = 1e-3  # for each call, as a share of the calls' and their copies' variance
_COPIES_WEIGHT = 5.0  # of all the copies against all the calls, in setting that variance
_LEAST_SCATTER = 0.005  # of all the scatter within animals: a direction with less is hardly shrunk


def learn_space(
    features: np.ndarray, shares: np.ndarray | None, copies: Copies | None
) -> VoiceSpace:
    """Learn what to ignore without labels: whatever copies change."""
    n_calls, space = len(features), VoiceSpace(_ALPHA * len(features))
    if copies is None:
        calls = space.fit_scale(features, np.ones(n_calls), shares)
    else:
        # One animal's calls differ too little to set the features' scales by themselves.
        weight = _COPIES_WEIGHT * n_calls / len(copies.features)
        weights = np.append(np.ones(n_calls), np.full(len(copies.features), weight))
        both = space.fit_scale(np.vstack([features, copies.features]), weights, shares)
        calls, copies = both[:n_calls], copies._replace(features=both[n_calls:], noises=both[:0])
    each_alone = np.arange(n_calls)
    rows = make_rows(calls, each_alone, each_alone, np.ones(n_calls), copies)
    return space.fit_directions(rows, gram_of(rows.values))


def voice_axes(space: VoiceSpace, features: np.ndarray) -> np.ndarray:
    """Return the matrix that takes centred features to the principal components of their voices."""
    voices = space.whiten((features - features.mean(axis=0)) * space.factors_)
    return (space.whiten(principal_axes(voices, _MOST_AXES).T) * space.factors_).T


def principal_axes(centred: np.ndarray, most: int) -> np.ndarray:
    """Return up to ``most`` unit columns, from the most variable direction down."""
    is_tall = len(centred) > centred.shape[1]
    products = centred.T @ centred if is_tall else centred @ centred.T
    variances, vectors = linalg.eigh(products, driver="evd")
    kept = np.flatnonzero(variances > 1e-6 * variances[-1].clip(0))[::-1][:most]
    if not len(kept):  # the points are all the same
        return np.zeros((centred.shape[1], 1), dtype=centred.dtype)
    if is_tall:
        return vectors[:, kept]
    return centred.T @ (vectors[:, kept] / np.sqrt(variances[kept]))


def without_scatter(residuals: np.ndarray) -> np.ndarray:
    """Return the matrix that shrinks the few directions in which these residuals are large."""
    scatter, directions = linalg.eigh(residuals.T @ residuals, driver="evd")
    return directions / np.sqrt(1 + scatter.clip(0) / (_LEAST_SCATTER * scatter.sum() or 1))
