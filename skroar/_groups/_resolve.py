"""The one answer to which clips belong together, for splitters and estimators alike."""

import datetime
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length

from .._messages import Message
from .._times import BOUT_GAP, as_times, bouts_from_times, days_to_hold_out, is_dates
from ._bouts import find_bouts
from ._codes import check_filled, column, encode, join, number
from ._duplicates import Duplicates

_STAND_INS = 3  # for each animal


def resolve_groups(
    unit: str,
    X: Any,
    y: Any = None,
    groups: Any = None,
    *,
    day_start: float | datetime.time | None = None,
    max_gap: float = BOUT_GAP,
    per_animal: bool = False,
) -> np.ndarray | None:
    """Number the clips by their "day" or "bout", or return None if nothing says what it is.

    ``groups`` come first: ids are taken as they are, and time stamps are put into days or bouts.
    Otherwise X's ``day``, ``bout`` and ``time`` columns decide. No bout of X is ever cut.
    """
    calls = _describe(X, y, day_start)
    if groups is None and unit == "day":
        groups = column(X, "day")
        if groups is None and calls is not None and calls.time.notna().any():
            groups = X["time"]
    if groups is None:
        return None if calls is None or unit == "day" else _whole_bouts(X, calls, max_gap)

    check_consistent_length(X, groups)
    check_filled(groups, X)
    times = as_times(groups)
    if unit == "day":
        numbers = number(days_to_hold_out(groups, None if calls is None else calls.time, day_start))
    elif times is None or is_dates(times):
        numbers = number(groups)
    else:
        numbers = bouts_from_times(times, _animals(X, y, len(times)), max_gap)
    bouts = np.arange(len(numbers)) if calls is None else find_bouts(calls, max_gap)
    if per_animal:
        numbers, bouts = encode(numbers, y), encode(bouts, y)
    return join(numbers, bouts)


def _whole_bouts(X: Any, calls: pd.DataFrame, max_gap: float) -> np.ndarray | None:
    """Number the bouts. A call whose bout is unknown might be in any of its animal's that day."""
    source = next((name for name in ("bout", "time") if calls[name].notna().any()), None)
    if source is None:
        return resolve_groups("day", X)
    unknown = calls[source].isna()
    check_filled(calls[source].astype(object).mask(calls.day.notna(), ""), X)
    bouts, animal_days = find_bouts(calls, max_gap), number(calls.animal, calls.day)
    if (stamps := as_times(calls.bout.infer_objects())) is not None:
        bouts = join(bouts, bouts_from_times(stamps, calls.animal, max_gap))
    return join(bouts, animal_days, np.isin(animal_days, animal_days[unknown]))


def _describe(X: Any, y: Any, day_start: Any) -> pd.DataFrame | None:
    """Return each clip's ``animal``, ``bout``, ``day`` and ``time``, if X gives any of the last."""
    bouts, days, times = column(X, "bout"), column(X, "day"), None
    if column(X, "time") is not None:
        with suppress(ValueError):  # a column of that name may hold anything
            times = as_times(X["time"])
    if bouts is None and days is None and times is None:
        return None
    calls = pd.DataFrame({"animal": _animals(X, y, len(X))})
    calls["bout"] = None if bouts is None else bouts.to_numpy(dtype=object)
    calls["bout"] = calls.bout.mask(calls.bout.astype(str).str.strip() == "")
    calls["time"], calls["day"] = pd.NaT if times is None else times, None
    with suppress(ValueError):  # days that can't be read are unknown, until they are held out
        calls["day"] = days_to_hold_out(calls.time if days is None else days, calls.time, day_start)
    return calls


def _animals(X: Any, y: Any, n_clips: int) -> np.ndarray:
    """Number the callers. The table's ``label`` comes first, as y may be something else."""
    labels = column(X, "label")
    if np.shape(y) == (n_clips,) and (labels is None or labels.isna().any()):
        labels = np.asarray(y)
    return np.zeros(n_clips, dtype=int) if labels is None else number(labels)


def find_groups(X: Any, y: Any = None, groups: Any = None, estimator: Any = None) -> Any:
    """Number the groups that an inner split must keep whole, or return None if there are none.

    They are bouts, or days for an ``estimator`` that holds out days, and are merged where they
    share a duplicate. If only duplicates are known, `stand_in_groups` keeps those together.
    """
    found = _inner_groups(X, y, groups, estimator)
    if found is not None or np.asarray(y).ndim != 1:
        return found
    check_consistent_length(X, y)
    n_clips = len(np.asarray(y))
    sounds = Duplicates(X, n_clips).merge(np.arange(n_clips))
    return stand_in_groups(y, sounds) if len(np.unique(sounds)) < n_clips else None


def require_groups(X: Any, y: Any, groups: Any, estimator: Any) -> np.ndarray:
    """Do as `find_groups`, for an estimator that can't work without bouts or days."""
    found = _inner_groups(X, y, groups, estimator)
    if found is None:
        python = (
            f"{type(estimator).__name__} holds out whole bouts, so it must know which clips belong "
            "together. Give X a 'bout' or 'day' column, or a 'time' column of time stamps (a "
            "pipeline's later steps see these only in a skroar.pipeline.GroupedPipeline), or call "
            "fit(X, y, groups=...). In cross_validate, call "
            "sklearn.set_config(enable_metadata_routing=True) and pass params={'groups': ...}."
        )
        command = (
            "A threshold for strangers is set on held-out bouts, so the calls need a 'bout', "
            "'day' or 'time' column."
        )
        raise ValueError(Message(python, command))
    return found


def _inner_groups(X: Any, y: Any, groups: Any, estimator: Any) -> np.ndarray | None:
    splitters = (getattr(part, "cv", None) for part in parts_of(estimator))
    by_day = any(getattr(cv, "unit", None) == "day" for cv in splitters)
    found = resolve_groups("day", X, y, groups) if by_day else None
    if found is None:
        found = resolve_groups("bout", X, y, groups)
    return None if found is None else Duplicates(X, len(found)).merge(found)


def stand_in_groups(y: Any, sounds: np.ndarray | None = None) -> np.ndarray:
    """Cut each animal's clips into runs, which stand in for bouts: those are listed together.

    Clips with one number in ``sounds`` go where the first of them does.
    """
    sounds = np.arange(len(y)) if sounds is None else sounds
    _, firsts, codes = np.unique(sounds, return_index=True, return_inverse=True)
    animals = _animals(None, y, len(sounds))[firsts]
    order = pd.Series(animals).groupby(animals).cumcount().to_numpy()
    return number(animals, order * _STAND_INS // np.bincount(animals)[animals])[codes]


def parts_of(estimator: Any) -> list[Any]:
    """Return an estimator and all the estimators inside it."""
    inside = estimator.get_params().values() if isinstance(estimator, BaseEstimator) else ()
    return [part for part in (estimator, *inside) if isinstance(part, BaseEstimator)]
