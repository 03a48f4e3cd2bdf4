"""A linear discriminant solved as a ridge regression, and calibrated in closed form."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import linalg, optimize, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .._checks import check_positive
from .._groups import find_groups

_LEAST_DEVIATION = 0.1  # of the median: a feature that was nearly constant must not blow up later
_LEAST_REACH = 2.0  # times a typical training clip's length
_USUAL_SHARPNESS = 10.0  # where the calibration starts, and stays if no group can be held out
_MOST_HELD_OUT = 2000  # clips: enough to fit one number
_RUNS = 3
_LARGE = 1000  # rows of the Gram matrix
_DTYPES = [np.float64, np.float32]


class RidgeDiscriminant(ClassifierMixin, BaseEstimator):
    """A closed-form linear classifier for many features and few clips.

    Features are standardised, then whitened by their scatter within animals, with a ridge
    penalty. An animal's score is a clip's projection on the unit vector from the centre of all
    animals to that animal's mean. Unit vectors keep an animal with few clips, whose mean is
    noisy, level with the rest. Scores fade to zero for a clip that lies far from all the training
    clips, such as silence or another species, where a linear score would be large by accident.

    Probabilities are a softmax of the scores. Its sharpness is fitted to the scores that each
    group gets when it is left out, which need no refit. With no groups, each third of an
    animal's clips is left out, which keeps most bouts whole only if their clips are consecutive.

    Parameters
    ----------
    alpha : float, default=0.1
        The penalty, as a share of a standardised clip's mean squared length.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The animals.
    coef_ : ndarray of shape (n_classes, n_features)
        The weights of the standardised features.
    mean_, factors_ : ndarray of shape (n_features,)
        What is subtracted from each feature, and what it is then multiplied by.
    reach_ : float
        The length of a standardised clip beyond which its scores fade.
    intercept_ : ndarray of shape (n_classes,)
        The scores' offsets. An animal's own mean scores about 1.
    sharpness_ : float
        What the scores are multiplied by before the softmax.

    Examples
    --------
    >>> X, y = [[0, 1], [1, 1], [8, 0], [9, 1]], ["Leo", "Leo", "Nala", "Nala"]
    >>> RidgeDiscriminant().fit(X, y, groups=[1, 2, 3, 4]).predict([[7, 0]]).tolist()
    ['Nala']
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(self, alpha: float = 0.1) -> None:
        self.alpha = alpha

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the discriminant, and calibrate it with each of ``groups`` left out in turn."""
        check_positive("alpha", self.alpha)
        X, y = validate_data(self, X, y, dtype=_DTYPES)
        check_classification_targets(y)
        self.classes_, animals = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(
                f"Telling animals apart needs at least two, but y has one class: {y[0]!s}."
            )
        groups = find_groups(X, y, groups)
        self.mean_ = X.mean(axis=0, dtype=float).astype(X.dtype)
        features = X - self.mean_
        self.factors_ = _factors(features)
        features *= self.factors_
        self.reach_ = max(_LEAST_REACH, float(_lengths(features).max()))

        ridge = _Ridge(features, np.eye(len(self.classes_))[animals], self.alpha)
        mixing, self.intercept_ = _discriminant(ridge.overlap, np.bincount(animals))
        self.coef_ = (mixing.T @ ridge.coef).astype(X.dtype)
        held_out = ridge.held_out_scores(_runs(animals) if groups is None else groups)
        self.sharpness_ = _fit_sharpness(list(held_out))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each animal's score or, with two animals, the second one's."""
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """Return each clip's label."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each clip's probabilities, in the order of ``classes_``."""
        return special.softmax(self._scores(X) * self.sharpness_, axis=1)

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=_DTYPES, reset=False)
        features = np.subtract(X, self.mean_, dtype=float) * self.factors_
        fading = (self.reach_ / _lengths(features).clip(self.reach_)) ** 4
        return (features @ self.coef_.T + self.intercept_) * fading[:, None]


class _Ridge:
    """Ridge regression of one-hot targets Y, through the smaller of the two Gram matrices.

    With H the hat matrix, ``residuals`` is (I - H) Y and ``overlap`` is Y' (I - H) Y.
    """

    def __init__(self, features: np.ndarray, targets: np.ndarray, alpha: float) -> None:
        self.features, self.targets, self.alpha = features, targets, alpha
        self.dual = len(features) <= features.shape[1]
        gram = (features @ features.T if self.dual else features.T @ features).astype(float)
        gram[np.diag_indices_from(gram)] += alpha
        try:
            self.root = root = _inverse_root(gram)
        except linalg.LinAlgError:
            raise ValueError(f"alpha={alpha!r} is too small for these features.") from None
        dtype = features.dtype  # a product with float64 would copy the features
        if self.dual:
            self.residuals = root.T @ (root @ targets) * alpha
            self.coef = self.residuals.T.astype(dtype) @ features / alpha
        else:
            self.coef = targets.T.astype(dtype) @ features @ root.T @ root
            self.residuals = targets - features @ self.coef.T.astype(dtype)
        self.overlap = targets.T @ self.residuals

    def held_out_scores(self, groups: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each group's scores from a fit without it, and its clips' one-hot targets.

        An animal heard in that group alone scores minus infinity, and its clips are skipped.
        """
        counts = self.targets.sum(axis=0)
        step = -(-len(groups) // _MOST_HELD_OUT)
        chosen = np.random.default_rng(0).permutation(np.unique(groups))[::step]
        members = [np.flatnonzero(groups == group) for group in chosen]
        for rows, block in zip(members, self._residual_blocks(members), strict=True):
            targets = self.targets[rows]
            left = counts - targets.sum(axis=0)
            known = left > 0
            scored = targets[:, known].any(axis=1)
            if known.sum() < 2 or not scored.any():
                continue
            errors = np.linalg.solve(block, self.residuals[rows])
            overlap = (self.overlap - self.residuals[rows].T @ errors)[np.ix_(known, known)]
            mixing, intercept = _discriminant(overlap, left[known])
            scores = np.full(targets.shape, -np.inf)
            scores[:, known] = (targets - errors)[:, known] @ mixing + intercept
            yield scores[scored], targets[scored]

    def _residual_blocks(self, members: list[np.ndarray]) -> Iterator[np.ndarray]:
        """Yield each group's rows and columns of I - H."""
        rows, ends = np.concatenate(members), np.cumsum([len(m) for m in members])
        factors = self.root.T[rows] if self.dual else self.features[rows] @ self.root.T
        for factor in np.split(factors, ends[:-1]):
            product = factor @ factor.T
            yield self.alpha * product if self.dual else np.eye(len(factor)) - product


def _inverse_root(gram: np.ndarray) -> np.ndarray:
    """Return the inverse of a matrix's Cholesky factor, which may take the matrix's place."""
    if len(gram) < _LARGE:  # waking SciPy's BLAS threads beside NumPy's would cost more than this
        return np.linalg.inv(np.linalg.cholesky(gram))
    factor = linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
    return linalg.lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]


def _lengths(features: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", features, features))


def _factors(centred: np.ndarray) -> np.ndarray:
    """Return the factors that standardise features and give clips a mean squared length of 1."""
    deviations = _lengths(centred.T) / len(centred) ** 0.5
    if not deviations.any():
        return deviations
    factors = 1 / deviations.clip(_LEAST_DEVIATION * np.median(deviations[deviations > 0]))
    return factors / np.linalg.norm(factors * deviations)


def _runs(animals: np.ndarray) -> np.ndarray:
    """Cut each animal's clips into runs, which stand in for bouts: those are listed together."""
    order = pd.Series(animals).groupby(animals).cumcount().to_numpy()
    return animals * _RUNS + order * _RUNS // np.bincount(animals)[animals]


def _discriminant(overlap: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrix and the offsets that turn the ridge's predictions into scores.

    Let M hold the animals' means, and W be the inverse of the penalised scatter within animals.
    By Woodbury's identity, x' W M is the ridge's prediction times the inverse of ``overlap``, and
    M' W M is that inverse less diag(1 / counts).
    """
    inverse = np.linalg.inv(overlap)
    products = inverse - np.diag(1 / counts)
    # Equal shares in the centre would favour common animals, and shares by count rare ones.
    shares = np.sqrt(counts) / np.sqrt(counts).sum()
    centring = np.eye(len(counts)) - shares[:, None]
    lengths = np.sqrt(np.diag(centring.T @ products @ centring).clip(1e-9))
    directions = centring / (lengths * lengths.mean())
    return inverse @ directions, -shares @ products @ directions


def _fit_sharpness(held_out: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """Return the likeliest factor, under a log-normal prior that keeps it finite with no errors."""
    if not held_out:
        return _USUAL_SHARPNESS
    scores, targets = map(np.concatenate, zip(*held_out, strict=True))
    own = scores[targets > 0].sum()

    def loss(change: float) -> float:
        sharpness = _USUAL_SHARPNESS * np.exp(change)
        total = np.logaddexp.reduce(sharpness * scores, axis=1).sum()
        return total - sharpness * own + change**2 / 2

    best = optimize.minimize_scalar(loss, bounds=(-8, 4), method="bounded")
    return float(_USUAL_SHARPNESS * np.exp(best.x))
