"""Verification and identification scores."""

from typing import Any

import numpy as np
from sklearn.metrics import roc_curve
from sklearn.utils import check_array, check_consistent_length, column_or_1d

__all__ = ["as_trials", "class_scores", "eer_scorer", "equal_error_rate", "two_sided"]


def equal_error_rate(y_true: Any, y_score: Any, labels: Any = None) -> float:
    """Return the error rate at which false accepts and false rejects are equally common.

    It is where the ROC curve, linearly interpolated with tied scores merged, crosses FAR = FRR.
    Constant scores give 0.5, and perfectly separated ones 0.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Each clip's animal or, with one score for each, which trials are genuine.
    y_score : array-like of shape (n,) or (n, n_labels)
        One score for each trial, higher for the second label. Or a column for each animal: a
        clip's own column is then a genuine trial, and the others are impostor trials.
    labels : array-like, optional
        The columns' animals, such as a model's ``classes_``; by default those in ``y_true``,
        sorted. A clip of any other animal gives impostor trials only.

    Returns
    -------
    float
        From 0 to 1; lower is better.

    Examples
    --------
    >>> equal_error_rate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    0.5
    >>> equal_error_rate(["Leo", "Leo"], [[0.8, 0.2], [0.6, 0.4]], labels=["Leo", "Nala"])
    0.0
    """
    false_accepts, true_accepts, _ = roc_curve(*as_trials(y_true, y_score, labels))
    return float(np.interp(1, false_accepts + true_accepts, false_accepts))


def as_trials(
    y_true: Any, y_score: Any, labels: Any = None, *, skip_nan: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return which trials are genuine, and their scores, as `equal_error_rate` forms them."""
    y_true = column_or_1d(y_true)
    scores = check_array(
        y_score, ensure_2d=False, ensure_all_finite="allow-nan" if skip_nan else True
    )
    check_consistent_length(y_true, scores)
    labels = np.unique(y_true) if labels is None else np.asarray(labels)
    n_columns = 2 if scores.ndim == 1 else scores.shape[1]
    if len(labels) != n_columns:
        raise ValueError(
            f"y_score has scores for {n_columns} labels, but there are {len(labels)}. Pass the "
            "model's classes_ as labels, with a column of scores for each."
        )
    genuine = y_true.astype(object)[:, None] == labels.astype(object)
    genuine = genuine[:, 1] if scores.ndim == 1 else genuine.ravel()
    tried = ~np.isnan(scores.ravel())
    genuine, scores = genuine[tried], scores.ravel()[tried]
    if genuine.all() or not genuine.any():
        raise ValueError("The equal error rate needs both genuine and impostor trials.")
    return genuine, scores


def class_scores(estimator: Any, X: Any) -> np.ndarray:
    """Return a column of scores for each of ``classes_``: probabilities, or else decision values.

    Parameters
    ----------
    estimator : classifier
        A fitted one.
    X : object
        Whatever it takes.

    Returns
    -------
    ndarray of shape (n_clips, n_classes)
        Higher means more likely.
    """
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(X))
    return two_sided(estimator.decision_function(X))


def two_sided(decisions: Any) -> np.ndarray:
    """Give decision values a column for each class, which those of two classes lack."""
    scores = np.asarray(decisions, dtype=float)
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores


def eer_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Return the negated equal error rate of a fitted classifier, for use as ``scoring``.

    It reads the model's ``classes_``, so a test fold may hold a single animal. A mean over folds
    gives each fold a threshold of its own, and so is usually lower than the pooled EER that the
    lion paper and :func:`skroar.evaluation.evaluate` report.

    Parameters
    ----------
    estimator : classifier
        A fitted one, with ``predict_proba`` or ``decision_function``.
    X, y : object
        The test clips and their animals.

    Returns
    -------
    float
        From -1 to 0; greater is better. NaN if none of the test animals was trained on, as there
        is then no genuine trial.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> model = LogisticRegression().fit([[0], [1], [5], [6]], ["Leo", "Leo", "Nala", "Nala"])
    >>> eer_scorer(model, [[0.5], [2]], ["Leo", "Leo"])
    0.0
    """
    if not set(column_or_1d(y)) & set(estimator.classes_):
        return float("nan")
    return 0.0 - equal_error_rate(y, class_scores(estimator, X), estimator.classes_)
