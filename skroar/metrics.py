"""Scores of verification, of identification and of individuality."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import roc_curve
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from ._checks import check_positive
from ._groups import encode, resolve_groups

__all__ = [
    "as_trials",
    "beecher_information",
    "class_scores",
    "eer_scorer",
    "equal_error_rate",
    "two_sided",
    "variance_ratios",
]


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


def beecher_information(
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    n_components: int | None = None,
    significance: float | None = None,
) -> float:
    """Return Beecher's information statistic H_S: the bits of identity that a call carries.

    The measurements are standardised and turned into principal components. Each adds
    ``log2(sqrt((F + n - 1) / n))``, where F is its one-way ANOVA statistic over the animals, and n
    is the mean number of calls for each animal. About ``2 ** H_S`` animals can be told apart.

    Parameters
    ----------
    X : array-like of shape (n_calls, n_measurements) or (n_calls,)
        Measurements that were not fitted to these labels, such as pitch, duration or MFCCs.
    y : array-like of shape (n_calls,)
        The animals.
    groups : array-like of shape (n_calls,), optional
        The bouts. Calls of one bout are alike, which passes for identity. With groups, the ANOVA
        is the one to be expected from a single call of each bout, and n counts bouts.
    n_components : int, optional
        Sum over only this many leading components.
    significance : float, optional
        Sum over only the components whose ANOVA has a p-value below this, such as 0.05.

    Returns
    -------
    float
        In bits. It is near 0, on either side, if the animals do not differ.

    See Also
    --------
    skroar.plotting.IdentityMapDisplay : Where in the call that identity lies.

    References
    ----------
    Beecher (1989), doi:10.1016/S0003-3472(89)80087-9, in the form that Linhart and others (2019)
    give as ``calcHS``, after ``calcPCA``, in the R package IDmeasurer.

    Examples
    --------
    >>> round(beecher_information([149, 151, 169, 171], ["Leo", "Leo", "Nala", "Nala"]), 2)
    3.33
    """
    check_positive("n_components", n_components, whole=True, optional=True)
    check_positive("significance", significance, optional=True)
    values = check_array(X, ensure_2d=False, dtype=float, ensure_min_samples=2, input_name="X")
    values = values.reshape(len(values), -1)
    values = values[:, np.ptp(values, axis=0) > 0]
    left, spreads, _ = np.linalg.svd(stats.zscore(values), full_matrices=False)
    components = left[:, spreads > 1e-7 * spreads.max(initial=0)][:, :n_components]
    if components.shape[1] >= len(values) - 1 > 1:
        warnings.warn(
            f"{len(values)} calls are too few for {values.shape[1]} measurements, so H_S is mostly "
            "noise. Set n_components to far fewer than the calls.",
            stacklevel=2,
        )
    bouts = None if groups is None else resolve_groups("bout", values, y, groups)
    ratios, p_values = variance_ratios(components, y, bouts)
    counted = ratios if significance is None else ratios[p_values < significance]
    return float(np.log2(counted).sum() / 2)


def variance_ratios(
    values: np.ndarray, y: Any, bouts: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's total variance over that within animals, and the ANOVA's p-value.

    The sums of squares are those to be expected if one call were drawn from each bout.
    """
    y = column_or_1d(y)
    check_consistent_length(values, y)
    animals = encode(pd.Series(y, name="label"))
    units = np.arange(len(y)) if bouts is None else encode(bouts, animals)
    animals = animals[np.unique(units, return_index=True)[1]]
    counts = np.bincount(animals)
    n_units, n_animals = len(animals), len(counts)
    if not 1 < n_animals < n_units:
        what = "calls" if bouts is None else "bouts"
        raise ValueError(f"This takes at least two animals, one of them with two {what} or more.")
    by_unit = pd.DataFrame(values).groupby(units)
    means, spreads = by_unit.mean().to_numpy(), by_unit.var(ddof=0).to_numpy()
    centres = pd.DataFrame(means).groupby(animals).mean().to_numpy()
    own_share = 1 / counts[animals]
    within = np.square(means - centres[animals]).sum(axis=0) + (1 - own_share) @ spreads
    between = counts @ np.square(centres - means.mean(axis=0)) + (own_share - 1 / n_units) @ spreads
    with np.errstate(divide="ignore", invalid="ignore"):
        f_values = between / (n_animals - 1) / (within / (n_units - n_animals))
    f_values[np.ptp(values, axis=0) == 0] = 1
    n = n_units / n_animals
    return (f_values + n - 1) / n, stats.f.sf(f_values, n_animals - 1, n_units - n_animals)
