"""The lion paper's verification protocol: each animal against the rest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import column_or_1d

from .._groups import find_groups
from ..metrics import equal_error_rate
from ._out_of_fold import map_folds, score_fold
from ._splitters import LeaveOneDayOut


class OneVsRestSplit(BaseCrossValidator):
    """Repeat a grouped split with each animal in turn as the target.

    Every group is tested for every target, apart from folds whose training clips hold none of the
    target's calls, or only those.

    Read more in :doc:`/lion-paper`.

    Parameters
    ----------
    cv : splitter, optional
        By default ``LeaveOneDayOut()``.

    See Also
    --------
    cross_verify : Fits and scores these folds.
    LeaveOneDayOut : The split that is repeated.

    References
    ----------
    Trapanotto, Nanni, Brahnam and Guo (2022), doi:10.3390/jimaging8040096, section 4.3.

    Examples
    --------
    >>> y, days = ["Leo", "Nala", "Leo", "Nala"], [1, 1, 2, 2]
    >>> [(target, test.tolist()) for target, _, test in OneVsRestSplit().targets(y, y, days)]
    [('Leo', [0, 1]), ('Leo', [2, 3]), ('Nala', [0, 1]), ('Nala', [2, 3])]
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(self, cv: Any = None) -> None:
        self.cv = cv

    def targets(
        self, X: Any, y: Any, groups: Any = None
    ) -> Iterator[tuple[Any, np.ndarray, np.ndarray]]:
        """Yield each fold's target, and the positions of its training and test clips."""
        y = column_or_1d(y)
        cv = LeaveOneDayOut() if self.cv is None else self.cv
        splits = list(cv.split(X, y, groups) if hasattr(cv, "split") else cv)
        for target in np.unique(y).tolist():
            for train, test in splits:
                if 0 < np.sum(y[train] == target) < len(train):
                    yield target, np.asarray(train), np.asarray(test)

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the folds of `targets`, without the targets."""
        return ((train, test) for _, train, test in self.targets(X, y, groups))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds over all targets."""
        return sum(1 for _ in self.targets(X, y, groups))


@dataclass(frozen=True)
class Verification:
    """The result of `cross_verify`.

    Read more in :doc:`/lion-paper`.

    Attributes
    ----------
    trials : DataFrame
        A row for each clip and target: ``clip`` (its position), ``label``, ``target``, ``genuine``
        and ``score``.

    See Also
    --------
    cross_verify : Makes one.
    skroar.plotting.DETDisplay : Draws the errors of such trials.

    References
    ----------
    Trapanotto, Nanni, Brahnam and Guo (2022), doi:10.3390/jimaging8040096, section 4.3.
    """

    trials: pd.DataFrame

    @property
    def eer(self) -> float:
        """The equal error rate over all trials, with one threshold."""
        return _eer(self.trials)

    @property
    def per_animal(self) -> pd.Series:
        """Each target's equal error rate; NaN for one with no genuine trial."""
        rates = {target: _eer(trials) for target, trials in self.trials.groupby("target")}
        return pd.Series(rates, name="eer")


def cross_verify(
    estimator: Any, X: Any, y: Any, *, groups: Any = None, cv: Any = None, n_jobs: int | None = None
) -> Verification:
    """Train each animal against the rest, and pool the trials (section 4.3 of the lion paper).

    This fits one model for each animal and fold. :func:`skroar.evaluation.evaluate` takes its
    trials from multi-class scores instead, at one model for each fold.

    Parameters
    ----------
    estimator : classifier
        It is fitted on labels 1 (the target) and 0 (the rest).
    X, y : object
        The clips and their animals.
    groups : array-like, optional
        For the splitter, and for an estimator that splits its training data.
    cv : splitter, optional
        `LeaveOneDayOut` (the default), `LeaveOneBoutOut`, or a `OneVsRestSplit` of either.
    n_jobs : int, optional
        How many models to fit at once.

    Returns
    -------
    Verification
        The ``trials``, with ``eer`` and ``per_animal``.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[0], [5], [1], [6]], ["Leo", "Nala", "Leo", "Nala"]
    >>> cross_verify(LogisticRegression(), X, y, groups=[1, 1, 2, 2]).eer
    0.0
    """
    y = column_or_1d(y)
    splitter = cv if isinstance(cv, OneVsRestSplit) else OneVsRestSplit(cv)
    folds = list(splitter.targets(X, y, groups))
    if not folds:
        raise ValueError("No fold trains on two animals, so nothing can be verified.")
    inner = find_groups(X, y, groups, estimator)
    jobs = [
        (estimator, X, (y == who).astype(int), inner, train, test) for who, train, test in folds
    ]
    tables = [
        pd.DataFrame(
            {"clip": test, "label": y[test], "target": who, "genuine": y[test] == who}
        ).assign(score=scores[:, 1])
        for (who, _, test), scores in zip(folds, map_folds(score_fold, jobs, n_jobs), strict=True)
    ]
    return Verification(pd.concat(tables, ignore_index=True))


def _eer(trials: pd.DataFrame) -> float:
    return (
        equal_error_rate(trials.genuine, trials.score) if trials.genuine.nunique() == 2 else np.nan
    )
