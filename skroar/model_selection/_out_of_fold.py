"""Fit on each fold's training clips and score its test clips."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed

from .._progress import progress
from .._routing import fit_with_groups
from ..metrics import class_scores

Split = tuple[np.ndarray, np.ndarray]


def fit_fold(estimator: Any, X: Any, y: np.ndarray, groups: Any, train: np.ndarray) -> Any:
    """Fit a copy of ``estimator`` on the clips at ``train``, with their groups."""
    inner = None if groups is None else np.asarray(groups)[train]
    return fit_with_groups(clone(estimator), _safe_indexing(X, train), y[train], inner)


def aligned(scores: np.ndarray, known: Any, classes: Any, fill: float) -> np.ndarray:
    """Spread the columns of the animals ``known`` over those of all ``classes``."""
    position = {label: column for column, label in enumerate(classes)}
    table = np.full((len(scores), len(classes)), fill, dtype=float)
    table[:, [position[label] for label in known]] = scores
    return table


def map_folds(function: Callable[..., Any], jobs: Sequence[tuple], n_jobs: int | None) -> list[Any]:
    """Call ``function`` on each job's arguments, in parallel and under one progress bar."""

    def results() -> Iterator[Any]:  # starts no job until the bar is open
        yield from Parallel(n_jobs, return_as="generator")(delayed(function)(*job) for job in jobs)

    return list(progress(results(), len(jobs), "Folds"))


def out_of_fold_scores(
    estimator: Any,
    X: Any,
    y: np.ndarray,
    groups: Any,
    splits: Sequence[Split],
    *,
    score: Callable[[Any, Any], np.ndarray] = class_scores,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Return each clip's scores, for the sorted animals, from the fold that tests it.

    A score is NaN where the fold was not trained on that animal, or no fold tests the clip.
    """
    table = np.full((len(y), len(np.unique(y))), np.nan)
    jobs = [(estimator, X, y, groups, train, test, score) for train, test in splits]
    for (_, test), scores in zip(splits, map_folds(score_fold, jobs, n_jobs), strict=True):
        table[test] = scores
    return table


def score_fold(
    estimator: Any,
    X: Any,
    y: np.ndarray,
    groups: Any,
    train: np.ndarray,
    test: np.ndarray,
    score: Callable[[Any, Any], np.ndarray] = class_scores,
) -> np.ndarray:
    """Return one fold's scores, in a column for each of the sorted animals in ``y``."""
    model = fit_fold(estimator, X, y, groups, train)
    return aligned(score(model, _safe_indexing(X, test)), model.classes_, np.unique(y), np.nan)
