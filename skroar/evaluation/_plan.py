"""Decide what is held out, and find and close the leaks in it."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, check_cv
from sklearn.utils import check_consistent_length

from .._checks import NOBODY
from .._groups import Duplicates, audio_in, column, encode, find_groups, resolve_groups
from .._routing import takes_groups, ungrouped_splits
from .._times import as_times
from ..model_selection import LeaveOneBoutOut, LeaveOneDayOut

_MOST_GROUPS, _PACKED_FOLDS = 100, 10
_UNGROUPED = "No days or bouts were given", "Give each call a 'day' or 'bout'"
_CUT = "These folds cut through groups", "Split with LeaveOneDayOut or LeaveOneBoutOut"

Splits = list[tuple[np.ndarray, np.ndarray]]  # each fold's training and test positions


@dataclass(frozen=True)
class Plan:
    """The folds of an evaluation, and what a reader should know about them."""

    splits: Splits
    folds: np.ndarray  # each clip's; -1 if none tests it
    groups: np.ndarray | None  # those held out
    inner_groups: np.ndarray | None  # those for the estimator
    unit: str
    cuts_groups: bool
    duplicates: pd.DataFrame
    warnings: list[str]

    @property
    def protocol(self) -> str:
        """What is held out, in words."""
        return name_protocol(int(self.folds.max()) + 1, None if self.cuts_groups else self.unit)

    @property
    def units(self) -> np.ndarray:
        """The groups that are held out or, if there are none, a number for each clip."""
        return np.arange(len(self.folds)) if self.groups is None else self.groups

    def usable_splits(self, y: np.ndarray) -> Splits:
        """Return the folds that train on two animals or more, and give the plan's warnings."""
        usable = [(train, test) for train, test in self.splits if len(set(y[train])) > 1]
        if not any(np.isin(y[test], y[train]).any() for train, test in usable):
            raise ValueError(
                f"With {self.protocol}, no animal is both trained and tested on. Each animal needs "
                "calls from at least two days; failing that, hold out bouts."
            )
        for note in self.warnings:
            warnings.warn(note, stacklevel=3)
        return usable


def known_only(splits: Splits, y: np.ndarray) -> Splits:
    """Keep the test clips whose animal their fold trains on."""
    return [(train, test[np.isin(y[test], y[train])]) for train, test in splits]


def name_protocol(n_folds: int, unit: str | None) -> str:
    """Say what is held out. With no ``unit``, the folds cut through groups."""
    kind = "that ignore bouts" if unit is None else f"of whole {unit}s"
    return f"{n_folds} fold{'s' * (n_folds > 1)} {kind}"


def make_plan(
    estimator: Any, X: Any, y: np.ndarray, groups: Any, cv: Any, most_folds: int | None = None
) -> Plan:
    """Split the clips, taking out of each training set any copy of the fold's test clips.

    With no ``cv``, more groups than ``most_folds`` are packed into that many folds.
    """
    check_consistent_length(X, y, groups)
    for label in set(y.tolist()):
        if isinstance(label, str) and NOBODY.fullmatch(label.strip()):
            raise ValueError(f"{label!r} is no animal. Leave out the calls with that label.")
    if encode(pd.Series(y, name="label"), X=X).max() == 0:
        raise ValueError(f"There is only one animal ({y[0]}), so there is nothing to tell apart.")
    if (clips := audio_in(X)) is not None:
        clips.describe()  # reports all unreadable files together
    numbers: np.ndarray | None
    notes = []
    if cv is None or isinstance(cv, Integral):
        if groups is None and (flaw := _flaw_of_days(X, y)):
            notes.append(
                f"{flaw}, so bouts are held out, and not days. A model may then score by "
                "recognising the day."
            )
        cv = _default_splitter(X, y, groups, cv, most_folds, by_day=not notes)
    if isinstance(cv, LeaveOneDayOut | LeaveOneBoutOut):
        unit = cv.unit if _says_when(groups) else "group"
        numbers, splits = cv.find_groups(X, y, groups), list(cv.split(X, y, groups))
    else:
        cv = check_cv(cv)
        grouped = takes_groups(cv, "split")
        by_day = grouped and _several_days(X, y, groups)
        unit, numbers = "group", resolve_groups("day" if by_day else "bout", X, y, groups)
        splits = list(cv.split(X, y, numbers if grouped else None))
    splits = [(np.arange(len(y))[train], np.arange(len(y))[test]) for train, test in splits]

    folds = np.full(len(y), -1)
    for fold, (train, test) in enumerate(splits):
        if (folds[test] >= 0).any() or np.isin(test, train).any():
            raise ValueError("cv must test each clip at most once, and never train on a test clip.")
        folds[test] = fold

    cut = numbers is None or any(np.isin(numbers[te], numbers[tr]).any() for tr, te in splits)
    if cut:
        cause, advice = _UNGROUPED if numbers is None else _CUT
        notes.append(
            f"{cause}, so calls made moments apart can be both trained and tested on. The scores "
            f"are likely to be far too high, and the intervals too narrow. {advice}."
        )
    twins = Duplicates(X, len(y))
    splits = [(twins.leave_out(train, test), test) for train, test in splits]
    duplicates = twins.pairs()
    duplicates = duplicates[folds[duplicates["first"]] != folds[duplicates["second"]]]
    duplicates = duplicates.reset_index(drop=True)
    if len(duplicates):
        notes.append(
            f"{len(duplicates)} pairs of clips in different folds are duplicates: the same audio, "
            "or overlapping stretches of one file. Each was left out of training while its twin "
            "was tested, but check their days and bouts."
        )
    inner = None if numbers is None else find_groups(X, y, groups, estimator)
    if inner is not None and (ungrouped := ungrouped_splits(estimator)):
        notes.append(
            f"{ungrouped[0]} cuts bouts within the training clips. The scores are still honest, "
            "but the model may tune itself to recognise bouts. Split it with "
            "LeaveOneBoutOut(n_splits=5)."
        )
    return Plan(splits, folds, numbers, inner, unit, cut, duplicates, notes)


def named_bouts(X: Any, y: np.ndarray) -> np.ndarray | None:
    """Number the bouts, if X gives every call a bout or every call a time."""
    columns = (column(X, name) for name in ("bout", "time"))
    known = any(values is not None and values.notna().all() for values in columns)
    return resolve_groups("bout", X, y) if known else None


def n_recurring(y: np.ndarray, groups: np.ndarray) -> int:
    """Count the animals that are heard in more than one group."""
    return int((pd.Series(groups).groupby(y).nunique() > 1).sum())


def _flaw_of_days(X: Any, y: np.ndarray) -> str | None:
    """Say why X's days can't be held out, if its bouts can."""
    given = next((c for c in (column(X, "day"), column(X, "time")) if c is not None), None)
    if given is None or (bouts := named_bouts(X, y)) is None:
        return None
    if given.isna().any():
        return f"{given.isna().sum()} of the {len(y)} calls have no day"
    days = resolve_groups("day", X, y)
    if days is not None and days.max() > 0 and n_recurring(y, days) == 0 < n_recurring(y, bouts):
        return "No animal was heard on two days"
    return None


def _default_splitter(
    X: Any, y: np.ndarray, groups: Any, n_splits: Any, most_folds: int | None, by_day: bool
) -> Any:
    """Hold out days, or else bouts."""
    cv: LeaveOneDayOut | LeaveOneBoutOut
    if by_day and _several_days(X, y, groups):
        cv = LeaveOneDayOut()
    elif groups is not None or any(column(X, name) is not None for name in ("bout", "time", "day")):
        cv = LeaveOneBoutOut()
    else:
        most = int(np.bincount(encode(y)).max())
        return StratifiedKFold(n_splits or max(2, min(5, most)), shuffle=True, random_state=0)
    many = cv.find_groups(X, y, groups).max() >= (most_folds or _MOST_GROUPS)
    return type(cv)(n_splits or ((most_folds or _PACKED_FOLDS) if many else None))


def _several_days(X: Any, y: np.ndarray, groups: Any) -> bool:
    days = resolve_groups("day", X, y, groups) if _says_when(groups) else None
    return days is not None and days.max() > 0


def _says_when(groups: Any) -> bool:
    """Say whether days can be told from bouts, which the user's own ids don't allow."""
    return groups is None or as_times(groups) is not None
