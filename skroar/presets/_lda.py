"""The cat paper's linear discriminant, made to work with few clips and many features."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils.validation import check_is_fitted, validate_data

from ..metrics import two_sided


class ShrunkLDA(ClassifierMixin, BaseEstimator):
    """Linear discriminant analysis with a shrunk covariance, for more features than clips.

    Parameters
    ----------
    shrinkage : "auto" or float, default="auto"
        From 0 to 1; by default by Ledoit and Wolf's rule.
    """

    def __init__(self, shrinkage: str | float = "auto") -> None:
        self.shrinkage = shrinkage

    def fit(self, X: Any, y: Any) -> Self:
        """Fit, counting a class's only row twice: one row has no covariance."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        rows = np.repeat(np.arange(len(y)), 1 + (counts[codes] == 1))
        lda = LinearDiscriminantAnalysis("lsqr", self.shrinkage).fit(X[rows], y[rows])
        self.classes_, self.coef_, self.intercept_ = lda.classes_, lda.coef_, lda.intercept_
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each class's score; with two classes, the log odds of the second."""
        check_is_fitted(self)
        scores = validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_
        return scores.ravel() if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's probabilities, in the order of ``classes_``."""
        scores = self.decision_function(X)
        return softmax(two_sided(scores / 2) if scores.ndim == 1 else scores, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's label."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
