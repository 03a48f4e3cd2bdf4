"""Leave whole days or whole bouts out."""

import datetime
import warnings
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length

from .._checks import check_positive
from .._groups import Duplicates, column, encode, pack_groups, resolve_groups, split_folds
from .._messages import Message
from .._times import AS_STAMPS, BOUT_GAP

_MANY = 30  # days


class _LeaveGroupsOut(BaseCrossValidator):
    __metadata_request__split: ClassVar = {"groups": True}

    unit: ClassVar[str]
    n_splits: int | None

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the positions of each fold's training and test clips."""
        numbers = self.find_groups(X, y, groups)
        folds = self._folds(numbers, y)
        if self.unit == "day":
            unnamed = X.drop(columns="bout", errors="ignore") if isinstance(X, pd.DataFrame) else X
            _warn_of_odd_days(self.find_groups(unnamed, y, groups), numbers)
        _warn_of_lone_animals(folds, y, column(X, "label"), self.unit)
        duplicates = Duplicates(X, len(folds))
        for train, test in split_folds(folds):
            yield duplicates.leave_out(train, test), test

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return self.n_splits or int(self._folds(self.find_groups(X, y, groups), y).max()) + 1

    def find_groups(self, X: Any, y: Any = None, groups: Any = None) -> np.ndarray:
        """Number the groups that this splitter keeps whole."""
        check_consistent_length(X, y, groups)
        numbers = self._resolve(X, y, groups)
        if numbers is None:
            python = (
                f"{type(self).__name__} needs each clip's {self.unit}: pass groups=... (with "
                f"metadata routing, params={{'groups': ...}}), or give X a '{self.unit}' column, "
                "or a 'time' column of time stamps, as from pandas.to_datetime."
            )
            command = f"To hold out {self.unit}s, the calls need a '{self.unit}' or 'time' column."
            raise ValueError(Message(python, command))
        return numbers

    @abstractmethod
    def _resolve(self, X: Any, y: Any, groups: Any) -> np.ndarray | None: ...

    def _folds(self, numbers: np.ndarray, y: Any) -> np.ndarray:
        check_positive("n_splits", self.n_splits, whole=True, optional=True)
        if self.n_splits == 1:
            raise ValueError("n_splits must be 2 or more, or None for a fold for each group.")
        found, needed = numbers.max() + 1, self.n_splits or 2
        if found < needed:
            raise ValueError(
                f"{needed} folds need at least {needed} {self.unit}s, but there are only {found}. "
                "Groups that share a bout count as one. If bouts are numbered afresh each day, "
                "put the day in their names."
            )
        return numbers if self.n_splits is None else pack_groups(numbers, y, self.n_splits)


class LeaveOneDayOut(_LeaveGroupsOut):
    """Test on each day in turn, training on the others.

    ``groups`` are dates, time stamps or ids; by default X's ``day`` column, else its ``time``
    column. Days that share a bout are tested together. A duplicate of a test clip (the same audio,
    or an overlapping stretch of its file) is left out of training.

    Read more in :doc:`/evaluation`.

    Parameters
    ----------
    n_splits : int, optional
        Pack whole days into this many folds, spreading each animal evenly.
    day_start : float or datetime.time, optional
        The hour at which the day turns over, for time stamps. By default it is the quietest hour
        in the data, so that a night of calling stays together.
    per_animal : bool, default=False
        Test on one animal's day at a time, as the lion paper did. Other animals' calls from that
        day are then trained on.

    See Also
    --------
    LeaveOneBoutOut : For calls from too few days.
    skroar.evaluation.evaluate : Chooses a splitter, and pools the folds' scores.

    References
    ----------
    Trapanotto, Nanni, Brahnam and Guo (2022), doi:10.3390/jimaging8040096.

    Examples
    --------
    >>> times = ["2024-03-01 23:58", "2024-03-02 00:01", "2024-03-02 22:30"]
    >>> [test.tolist() for _, test in LeaveOneDayOut().split(times, groups=times)]
    [[0, 1], [2]]
    """

    unit = "day"

    def __init__(
        self,
        n_splits: int | None = None,
        *,
        day_start: float | datetime.time | None = None,
        per_animal: bool = False,
    ) -> None:
        self.n_splits = n_splits
        self.day_start = day_start
        self.per_animal = per_animal

    def _resolve(self, X: Any, y: Any, groups: Any) -> np.ndarray | None:
        if self.per_animal and y is None:
            raise ValueError("per_animal=True needs y, each clip's animal.")
        return resolve_groups(
            "day", X, y, groups, day_start=self.day_start, per_animal=self.per_animal
        )


class LeaveOneBoutOut(_LeaveGroupsOut):
    """Test on each bout in turn, training on the others.

    ``groups`` are ids or time stamps; by default X's ``bout`` column, else its ``time`` column,
    else whole days. A duplicate of a test clip (the same audio, or an overlapping stretch of its
    file) is left out of training.

    Read more in :doc:`/evaluation`.

    Parameters
    ----------
    n_splits : int, optional
        Pack whole bouts into this many folds, spreading each animal evenly.
    max_gap : float, default=60
        For time stamps: an animal's calls that are at most this many seconds apart are one bout.

    See Also
    --------
    LeaveOneDayOut : The stricter test, where there are several days.

    References
    ----------
    Trapanotto, Nanni, Brahnam and Guo (2022), doi:10.3390/jimaging8040096, section 4.2.

    Roberts and others (2017), Cross-validation strategies for data with temporal, spatial,
    hierarchical, or phylogenetic structure, doi:10.1111/ecog.02881.

    Examples
    --------
    >>> times = ["2024-03-01 22:00:00", "2024-03-01 22:00:20", "2024-03-01 23:10:00"]
    >>> [test.tolist() for _, test in LeaveOneBoutOut().split(times, ["Leo"] * 3, times)]
    [[0, 1], [2]]
    """

    unit = "bout"

    def __init__(self, n_splits: int | None = None, *, max_gap: float = BOUT_GAP) -> None:
        self.n_splits = n_splits
        self.max_gap = max_gap

    def _resolve(self, X: Any, y: Any, groups: Any) -> np.ndarray | None:
        check_positive("max_gap", self.max_gap)
        return resolve_groups("bout", X, y, groups, max_gap=self.max_gap)


def _warn_of_odd_days(given: np.ndarray, joined: np.ndarray) -> None:
    n_given, n_joined = given.max() + 1, joined.max() + 1
    if n_given >= max(_MANY, 0.9 * len(given)):
        message: str = (
            "Nearly every call has a day of its own. If the groups are time stamps, "
            + Message("convert them with pandas.to_datetime", AS_STAMPS)
            + ": taken for ids, they keep no calls together."
        )
    elif n_given - n_joined > max(1, n_given // 4):
        message = (
            f"{n_given} days make only {n_joined} groups, because days that share a bout are "
            "joined. If bouts are numbered afresh each day, put the day in their names."
        )
    else:
        return
    warnings.warn(message, stacklevel=3)


def _warn_of_lone_animals(folds: np.ndarray, y: Any, names: pd.Series | None, unit: str) -> None:
    if y is None:
        return
    animals = encode(y)
    # cross_val_predict numbers the labels before it splits; the table still has their names.
    named = names is not None and names.notna().all() and np.array_equal(encode(names), animals)
    spread = pd.Series(folds).groupby(np.asarray(names if named else y)).nunique()
    lone = spread.index[spread == 1]
    if len(lone):
        warnings.warn(
            f"All the calls of {', '.join(map(str, lone))} fall in one fold (one {unit} only?), so "
            "no model that is tested on them has heard that animal. They can't be named rightly.",
            stacklevel=3,
        )
