"""The space in which only the differences between animals are large."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .._checks import as_weights, check_positive
from ._ridge import is_dual
from ._rows import Rows, make_rows

DTYPES = [np.float64, np.float32]
_LEAST_DEVIATION = 0.1  # of the median: a feature that was nearly constant must not blow up later
MOST_DIRECTIONS = 256


class VoiceSpace(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Standardise features, and whiten away what varies between one animal's calls.

    The result has as many columns as X, so that it has room for animals that were not trained on.
    Only the 256 directions that vary most within animals are shrunk.

    Read more in :doc:`/choosing-a-model`.

    Parameters
    ----------
    alpha : float, default=0.1
        A direction is shrunk by the root of ``alpha / (alpha + scatter)``, where the scatter is
        summed over the clips, and a standardised clip has a mean squared length of 1.

    Attributes
    ----------
    mean_, factors_ : ndarray of shape (n_features,)
        What is subtracted from each feature, and what it is then multiplied by.
    components_ : ndarray of shape (n_directions, n_features)
        The directions that are shrunk, from the most variable down.
    kept_ : ndarray of shape (n_directions,)
        The share of each that is left.

    See Also
    --------
    skroar.classifiers.RidgeDiscriminant : Fits this space, and names the animals in it.

    References
    ----------
    Hatch, Kajarekar and Stolcke (2006), Within-class covariance normalization for SVM-based
    speaker recognition, Interspeech.

    Examples
    --------
    >>> X, y = [[0, -9], [0, 9], [1, -9], [1, 9]], ["Leo", "Leo", "Nala", "Nala"]
    >>> VoiceSpace().fit_transform(X, y).round(1).tolist()
    [[-0.7, -0.2], [-0.7, 0.2], [0.7, -0.2], [0.7, 0.2]]
    """

    def __init__(self, alpha: float = 0.1) -> None:
        self.alpha = alpha

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the space from calls, and from which animal or bout each belongs to."""
        X, y = validate_data(self, X, y, dtype=DTYPES)
        check_classification_targets(y)
        weights = as_weights(sample_weight, len(y))
        X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        animals = np.unique(y, return_inverse=True)[1]
        rows = make_rows(self.fit_scale(X, weights), animals, animals, weights, None)
        return self.fit_directions(rows, gram_of(rows.values))

    def fit_scale(self, X: np.ndarray, weights: np.ndarray, shares: Any = None) -> np.ndarray:
        """Learn the standardisation, which gives features these ``shares``, and apply it to X."""
        check_positive("alpha", self.alpha)
        parts = (weights / weights.sum()).astype(X.dtype)
        self.n_features_in_ = X.shape[1]
        self.mean_ = X[0] + parts @ (X - X[0])  # exact for a feature that is constant
        centred = X - self.mean_
        deviations = np.sqrt(np.einsum("i,ij,ij->j", parts, centred, centred))
        self.factors_ = deviations.copy()
        shares = np.ones(X.shape[1]) if shares is None else np.asarray(shares)
        for share in np.unique(shares):  # each block of features has a scale of its own
            block = deviations[shares == share]
            least = _LEAST_DEVIATION * np.median(block[block > 0]) if block.any() else np.inf
            self.factors_[shares == share] = share**0.5 / block.clip(least)
        self.factors_ /= np.linalg.norm(self.factors_ * deviations) or 1
        centred *= self.factors_
        return centred

    def fit_directions(self, rows: Rows, gram: np.ndarray) -> Self:
        """Learn the directions of most scatter within animals, given `gram_of` the rows."""
        values = rows.values
        means = csr_array(rows.targets / np.linalg.norm(rows.targets, axis=0), dtype=values.dtype)
        if is_dual(values):

            def centred(mixes: np.ndarray) -> np.ndarray:
                return mixes - means @ (means.T @ mixes)

            scatter, mixes = _leading(centred(centred(gram).T))
            self.components_ = (centred(mixes) / np.sqrt(scatter)).T @ values
        else:
            centres = means.T @ values
            scatter, directions = _leading(gram - centres.T @ centres)
            self.components_ = np.ascontiguousarray(directions.T)
        self.kept_ = np.sqrt(self.alpha / (self.alpha + scatter))
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return each call's voice."""
        check_is_fitted(self)
        return self.whiten(self.standardise(validate_data(self, X, dtype=DTYPES, reset=False)))

    def standardise(self, X: np.ndarray) -> np.ndarray:
        """Return the features with the training clips' mean and scale taken out."""
        return (X - self.mean_) * self.factors_

    def whiten(self, features: np.ndarray) -> np.ndarray:
        """Shrink standardised features along the directions that vary within animals."""
        return features - (features @ self.components_.T * (1 - self.kept_)) @ self.components_

    def remoteness(self, features: np.ndarray, n_usual: int) -> np.ndarray:
        """Return standardised features' lengths, leaving out the most variable directions."""
        usual = features @ self.components_[:n_usual].T
        squares = np.einsum("ij,ij->i", features, features) - np.einsum("ij,ij->i", usual, usual)
        return np.sqrt(squares.clip(0))

    @property
    def _n_features_out(self) -> int:
        return len(self.mean_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def gram_of(values: np.ndarray) -> np.ndarray:
    """Return the products of a matrix's rows or, if those are far more, of its columns."""
    return values @ values.T if is_dual(values) else values.T @ values


def _leading(square: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a scatter matrix's largest eigenvalues and their vectors, by subspace iteration."""
    if len(square) <= 2 * MOST_DIRECTIONS:
        values, vectors = np.linalg.eigh(square)
    else:
        basis = np.random.default_rng(0).standard_normal((len(square), MOST_DIRECTIONS + 16))
        basis = basis.astype(square.dtype)
        for _ in range(2):
            basis = np.linalg.qr(square @ basis)[0]
        values, vectors = np.linalg.eigh(basis.T @ square @ basis)
        vectors = basis @ vectors
    kept = np.flatnonzero(values > 1e-5 * max(values[-1], 1))[::-1][:MOST_DIRECTIONS]
    return values[kept], vectors[:, kept]
