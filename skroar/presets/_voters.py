"""The cat paper's SVM, made to work where an animal has few clips or one bout."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .._checks import check_positive
from .._groups import find_groups, pack_groups, split_folds
from ..metrics import two_sided
from ..voices import fit_sharpness

_N_FOLDS = 5


class CalibratedSVM(ClassifierMixin, BaseEstimator):
    """An RBF SVM whose probabilities are a softmax, at a temperature fitted on held-out groups.

    ``CalibratedClassifierCV`` needs every class on both sides of every split. One temperature
    serves all classes, so a class with a single group just takes no part in choosing it.

    Parameters
    ----------
    C : float, default=10
        As for :class:`sklearn.svm.SVC`.
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(self, C: float = 10.0) -> None:
        self.C = C

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit on all rows, and calibrate in five folds; with no ``groups``, each row is one."""
        check_positive("C", self.C)
        groups = find_groups(X, y, groups)
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.rows_, self.gamma_ = X.copy(), 1 / float(X.shape[1] * X.var() or 1)
        kernel = rbf_kernel(X, gamma=self.gamma_)  # once, for all six fits
        self.svm_ = SVC(C=self.C, kernel="precomputed").fit(kernel, codes)

        folds = pack_groups(np.arange(len(y)) if groups is None else groups, codes, _N_FOLDS)
        scores = np.full((len(y), len(self.classes_)), -np.inf)
        for train, test in split_folds(folds):
            if len(np.unique(codes[train])) > 1:
                svm = clone(self.svm_).fit(kernel[np.ix_(train, train)], codes[train])
                scores[np.ix_(test, svm.classes_)] = _scores(svm, kernel[np.ix_(test, train)])
        known = np.isfinite(scores[np.arange(len(y)), codes])
        self.temperature_ = _fit_temperature(scores[known], codes[known]) if known.any() else 1.0
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's probabilities, in the order of ``classes_``."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        scores = _scores(self.svm_, rbf_kernel(X, self.rows_, gamma=self.gamma_))
        return softmax(scores / self.temperature_, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's label."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


def _scores(svm: SVC, kernel: np.ndarray) -> np.ndarray:
    scores = svm.decision_function(kernel)
    return scores if scores.ndim == 2 else two_sided(scores / 2)


def _fit_temperature(scores: np.ndarray, codes: np.ndarray) -> float:
    """Minimise the log loss. A score of minus infinity marks a class that a fold had not seen."""
    seen = np.isfinite(scores)
    doubt = 2 / (len(codes) + 2)  # as in Platt's method, so that no errors do not mean certainty
    targets = doubt * seen / seen.sum(axis=1, keepdims=True)
    targets[np.arange(len(codes)), codes] += 1 - doubt

    return 1 / fit_sharpness(scores, targets, np.exp([-5, 5]))[0]
