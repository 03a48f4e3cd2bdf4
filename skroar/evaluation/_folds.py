"""Fit a model on each fold, and take its answers: for known animals, and for strangers."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing

from .._groups import TRAINED_BOUTS, Duplicates, parts_of
from ..classifiers import OpenSetClassifier
from ..metrics import class_scores
from ..model_selection import aligned, fit_fold, map_folds
from ._plan import Plan, n_recurring

_STRANGER_FITS = 5


def is_open_set(estimator: Any) -> bool:
    """Say whether an estimator is, or holds, one that can answer "unknown"."""
    return any(isinstance(part, OpenSetClassifier) for part in parts_of(estimator))


def closed_set(estimator: Any) -> Any:
    """Return the classifier inside an `OpenSetClassifier`, and any other as it is."""
    return estimator.estimator if isinstance(estimator, OpenSetClassifier) else estimator


def has_two_groups(y: np.ndarray, groups: np.ndarray | None, train: np.ndarray) -> bool:
    """Say whether some animal at ``train`` has a group to hold out, and another to learn from."""
    return groups is None or n_recurring(y[train], groups[train]) > 0


def answer_fold(
    estimator: Any, X: Any, y: np.ndarray, groups: Any, train: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a fold's scores for the sorted animals, and what its model's ``predict`` says."""
    with warnings.catch_warnings():
        # The result says both once, for all the folds.
        warnings.filterwarnings("ignore", f"{TRAINED_BOUTS}|These voices can't be told")
        model, clips = fit_fold(estimator, X, y, groups, train), _safe_indexing(X, test)
        scores = class_scores(model, clips)
        said = (
            model.predict(clips) if hasattr(model, "predict") else model.classes_[scores.argmax(1)]
        )
    return aligned(scores, model.classes_, np.unique(y), np.nan), np.asarray(said)


def try_strangers(
    estimator: Any, X: Any, y: np.ndarray, plan: Plan, n_jobs: int | None
) -> pd.Series:
    """Return the answers, by position, for clips of animals that their model was not trained on.

    The animals take turns in a few parts. Each part is taken out of the training clips of the
    fold that tests it most, and is then tested on all its groups that are no longer trained on.
    """
    animals, twins = np.unique(y, return_inverse=True)[1], Duplicates(X, len(y))
    jobs, tests = [], []
    for part in range(_STRANGER_FITS):
        strange = animals % _STRANGER_FITS == part
        train, _ = max(plan.splits, key=lambda split: strange[split[1]].sum())
        train = train[~strange[train]]
        test = np.flatnonzero(strange & ~np.isin(plan.units, plan.units[train]))
        train = twins.leave_out(train, test)
        if (
            len(test)
            and len(set(animals[train])) > 1
            and has_two_groups(y, plan.inner_groups, train)
        ):
            jobs.append((estimator, X, y, plan.inner_groups, train, test))
            tests += test.tolist()
    said = [
        label for _, labels in map_folds(answer_fold, jobs, n_jobs) for label in labels.tolist()
    ]
    return pd.Series(said, tests, dtype=object).sort_index()
