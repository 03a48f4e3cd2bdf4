"""One hidden Markov model for each animal."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from .._checks import as_matrices, check_positive
from ._markov import fit_markov, log_likelihoods


class HMMClassifier(ClassifierMixin, BaseEstimator):
    """Fit a Gaussian hidden Markov model to each animal's calls, and pick the likeliest.

    X holds a matrix of shape (rows, frames) for each clip, such as a
    :class:`~skroar.features.PitchContour` or an ``MFCC(size=None)``. States start as equal
    stretches of the calls, so fitting involves no chance.

    Read more in :doc:`/lion-paper`.

    Parameters
    ----------
    n_states : int, default=5
        The hidden states of each model.
    max_iter : int, default=20
        The most rounds of expectation-maximisation.

    Attributes
    ----------
    classes_ : ndarray
        The animals.

    See Also
    --------
    skroar.features.PitchContour : The contour that the lion paper's baseline models.
    RidgeDiscriminant : The default identifier's classifier.

    References
    ----------
    Rabiner (1989), A tutorial on hidden Markov models, doi:10.1109/5.18626.

    Examples
    --------
    >>> rising, falling = np.linspace(100, 200, 50), np.linspace(200, 100, 50)
    >>> model = HMMClassifier(n_states=3).fit([rising, falling], ["Leo", "Nala"])
    >>> model.predict([np.linspace(190, 110, 30)]).tolist()
    ['Nala']
    """

    def __init__(self, n_states: int = 5, *, max_iter: int = 20) -> None:
        self.n_states = n_states
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any) -> Self:
        """Fit one model for each animal."""
        check_positive("n_states", self.n_states, whole=True)
        check_positive("max_iter", self.max_iter, whole=True)
        matrices, y = as_matrices(X), column_or_1d(y, warn=True)
        check_classification_targets(y)
        check_consistent_length(matrices, y)
        self.classes_ = np.unique(y)
        frames = np.hstack(matrices).astype(float)
        self.mean_, self.scale_ = frames.mean(axis=1), frames.std(axis=1)
        self.scale_[self.scale_ == 0] = 1
        calls = self._standardise(matrices)
        fitted = [
            fit_markov(
                [calls[i] for i in np.flatnonzero(y == animal)], self.n_states, self.max_iter
            )
            for animal in self.classes_
        ]
        self.models_, self.n_iter_ = [m for m, _ in fitted], max(n for _, n in fitted)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the softmax of each model's log-likelihood for each frame."""
        check_is_fitted(self)
        calls = self._standardise(as_matrices(X))
        totals = np.column_stack([log_likelihoods(model, calls) for model in self.models_])
        return softmax(totals / [[len(call)] for call in calls], axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """Return each clip's likeliest animal."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _standardise(self, matrices: list[np.ndarray]) -> list[np.ndarray]:
        if any(len(matrix) != len(self.mean_) for matrix in matrices):
            raise ValueError(f"Every matrix must have {len(self.mean_)} rows, as in fit.")
        return [(matrix.T - self.mean_) / self.scale_ for matrix in matrices]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
