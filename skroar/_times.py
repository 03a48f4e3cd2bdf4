"""Days and bouts from time stamps."""

import datetime
from typing import Any

import numpy as np
import pandas as pd

from ._messages import Message, option

BOUT_GAP = 60.0  # seconds; the default longest silence within a bout
HOUR = 3600.0  # seconds
AS_STAMPS = "write them as 2024-03-31 23:58:00, in a 'time' column"  # advice
_NOON = 12  # neither a night nor a dawn chorus runs through it
_SESSION_GAP = 6 * HOUR  # calls that are closer should not be parted by noon

# As in recorders' file names, and as people write them.
_COMPACT = r"^(\d{4})-?(\d\d)-?(\d\d)[T_ -]?(\d\d)[-_.]?(\d\d)[-_.]?(\d\d)$"
_WRITTEN = r"\d{1,4}[-./ ]\w{1,9}[-./ ]\d{1,4},?[ T]+\d\d?:\d\d[\d:.]* ?([AP]M|Z|UTC|[+-][\d:]+)?"


def as_times(values: Any) -> pd.DatetimeIndex | None:
    """Return ``values`` as times if they are dates or time stamps, and None for ids.

    Numbers are ids, whatever their size.
    """
    series = pd.Series(np.asarray(values) if isinstance(values, pd.Categorical) else values)
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(series.cat.categories.dtype)
    if pd.api.types.is_datetime64_any_dtype(series):
        return pd.DatetimeIndex(series)
    kind = pd.api.types.infer_dtype(series)
    long_numbers = kind in ("integer", "floating") and series.min() >= 1e9
    if long_numbers and series.value_counts().median() == 1:
        raise ValueError(
            f"The groups are long numbers that seldom repeat ({series.iloc[0]}), so as ids they "
            "keep few calls together. If they are time stamps, "
            + Message("convert them, as with pandas.to_datetime(groups, unit='s')", AS_STAMPS)
            + ". If they are ids, give them as text."
        )
    if kind == "string":
        series = series.str.strip().str.replace(_COMPACT, r"\1-\2-\3 \4:\5:\6", regex=True)
    stamped = kind == "string" and series.str.fullmatch(_WRITTEN, case=False).any()
    if not (stamped or kind in ("datetime", "datetime64", "date")):
        return None
    try:
        times = pd.to_datetime(series, format="ISO8601", utc=True)
    except ValueError as error:
        raise ValueError(
            f"The groups look like time stamps ({series.iloc[0]!r}) but are not all written as "
            "2024-03-31 23:58:00."
            + Message(" Convert them with pandas.to_datetime, giving their format.", "")
        ) from error
    return pd.DatetimeIndex(times).tz_localize(None)


def is_dates(times: pd.DatetimeIndex) -> bool:
    """Say whether these are whole dates, with no time of day."""
    return times.equals(times.normalize())


def days_from_times(times: Any, day_start: float | datetime.time | None = None) -> np.ndarray:
    """Return each time's day as ISO text, which depends on no other time.

    A day begins at hour ``day_start`` of the date that it is named for; by default at noon.
    """
    if isinstance(day_start, datetime.time):
        day_start = day_start.hour + day_start.minute / 60
    start = _NOON if day_start is None else day_start
    if not 0 <= start < 24:
        raise ValueError(option("day_start") + f" must be an hour from 0 up to 24; got {start!r}.")
    clock = pd.DatetimeIndex(times).tz_localize(None)
    return np.asarray((clock - pd.Timedelta(hours=start)).strftime("%Y-%m-%d"), dtype=object)


def days_to_hold_out(
    values: Any, times: pd.Series | None, day_start: float | datetime.time | None
) -> np.ndarray:
    """Return the day of each of ``values``, which are ids, dates or time stamps.

    Time stamps turn over at ``day_start``, by default their quietest hour. So do days that run
    from noon to noon by the calls' ``times``, if calling goes on through noon.
    """
    stamps = as_times(values)
    if stamps is not None and is_dates(stamps):
        return days_from_times(stamps, 0)
    if stamps is None:
        days = pd.Series(values).to_numpy(dtype=object, na_value=None)
        if times is None or not _are_cut_at_noon(days, times):
            return days
        stamps = pd.DatetimeIndex(times)
    return days_from_times(stamps, _quietest_hour(stamps) if day_start is None else day_start)


def bouts_from_times(times: Any, animals: Any, max_gap: float) -> np.ndarray:
    """Number the runs of one animal's calls that are at most ``max_gap`` seconds apart.

    A call with no time is a run of its own.
    """
    seconds = np.asarray((times - times.min()) / pd.Timedelta(seconds=1), dtype=float)
    codes = pd.factorize(np.asarray(animals))[0]
    order = np.lexsort((seconds, codes))
    goes_on = (np.diff(seconds[order]) <= max_gap) & (np.diff(codes[order]) == 0)
    bouts = np.zeros(len(order), dtype=int)
    bouts[order[1:]] = np.cumsum(~goes_on)
    return bouts


def _are_cut_at_noon(days: np.ndarray, times: pd.Series) -> bool:
    if times.isna().any() or not np.array_equal(days, days_from_times(times)):
        return False
    sessions = bouts_from_times(times, np.zeros(len(times)), _SESSION_GAP)
    return bool(pd.Series(days).groupby(sessions).nunique().max() > 1)


def _quietest_hour(times: pd.DatetimeIndex) -> int:
    """Find the hour with the fewest calls around it, and of those the furthest from any call."""
    clock = times.dropna().tz_localize(None)
    hours = np.asarray((clock - clock.normalize()) / pd.Timedelta(hours=1))
    distance = np.abs((hours - np.arange(24)[:, None] + 12) % 24 - 12)
    return int(np.lexsort((-distance.min(axis=1), (distance <= 0.5).sum(axis=1)))[0])
