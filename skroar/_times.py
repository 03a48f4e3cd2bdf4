"""Days and bouts from time stamps."""

import datetime
from typing import Any

import numpy as np
import pandas as pd

BOUT_GAP = 60.0  # seconds; the default longest silence within a bout

# As in recorders' file names, and as people write them.
_COMPACT = r"^(\d{4})-?(\d\d)-?(\d\d)[T_ -]?(\d\d)[-_.]?(\d\d)[-_.]?(\d\d)$"
_WRITTEN = r"\d{1,4}[-./ ]\w{1,9}[-./ ]\d{1,4},?[ T]+\d\d?:\d\d[\d:.]* ?([AP]M|Z|UTC|[+-][\d:]+)?"


def as_times(values: Any) -> pd.DatetimeIndex | None:
    """Return ``values`` as clock times if they are dates or time stamps, and None for ids."""
    series = pd.Series(np.asarray(values) if isinstance(values, pd.Categorical) else values)
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(series.cat.categories.dtype)
    if pd.api.types.is_datetime64_any_dtype(series):
        return pd.DatetimeIndex(series).tz_localize(None)
    kind = pd.api.types.infer_dtype(series)
    # Time stamps taken for ids would put each clip in a group of its own, which leaks.
    if kind in ("integer", "floating") and series.between(1e9, 2e9).all():
        return pd.DatetimeIndex(pd.to_datetime(series, unit="s"))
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
            "2024-03-31 23:58:00. Convert them with pandas.to_datetime, giving their format."
        ) from error
    return pd.DatetimeIndex(times).tz_localize(None)


def days_from_times(
    times: pd.DatetimeIndex, day_start: float | datetime.time | None = None
) -> np.ndarray:
    """Return each time's day as ISO text, with the day turning over at hour ``day_start``.

    The default is the quietest hour. A day is named for the date on which most calls fall.
    """
    hours = np.asarray((times - times.normalize()) / pd.Timedelta(hours=1))
    if isinstance(day_start, datetime.time):
        day_start = day_start.hour + day_start.minute / 60
    start = _quietest_hour(hours) if day_start is None else day_start
    if not 0 <= start < 24:
        raise ValueError(f"day_start must be an hour from 0 up to 24; got {day_start!r}.")
    early = hours < start
    shift = pd.to_timedelta(int(early.mean() > 0.5) - early.astype(int), unit="D")
    return np.asarray((times.normalize() + shift).strftime("%Y-%m-%d"))


def bouts_from_times(times: pd.DatetimeIndex, animals: Any, max_gap: float) -> np.ndarray:
    """Number the runs of one animal's calls that are at most ``max_gap`` seconds apart."""
    seconds = np.asarray((times - times.min()) / pd.Timedelta(seconds=1))
    codes = pd.factorize(np.asarray(animals))[0]
    order = np.lexsort((seconds, codes))
    starts = (np.diff(seconds[order]) > max_gap) | (np.diff(codes[order]) != 0)
    bouts = np.zeros(len(order), dtype=int)
    bouts[order[1:]] = np.cumsum(starts)
    return bouts


def _quietest_hour(hours: np.ndarray) -> int:
    """Find the hour with the fewest calls around it, and of those the furthest from any call."""
    distance = np.abs((hours - np.arange(24)[:, None] + 12) % 24 - 12)
    return int(np.lexsort((-distance.min(axis=1), (distance <= 0.5).sum(axis=1)))[0])
