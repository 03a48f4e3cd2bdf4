"""Time the calls, and name the days and bouts that a table leaves unsaid."""

import warnings
from collections import Counter
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache

import numpy as np
import pandas as pd

from .._groups import column, resolve_groups
from .._messages import example
from .._times import bouts_from_times, days_from_times
from ._recorders import read_clock
from ._rows import Row
from ._values import as_text_column

_GIVE_ZONE = "Give the local zone, as in " + example("time_zone", "Africa/Harare")


def time_by_recordings(rows: list[Row]) -> None:
    """Time the calls of each table that gives no times, by their recordings' own clocks."""
    timed = {row.source for row in rows if row.time}
    clock_of = cache(read_clock)
    for row in rows:
        if not row.faults and row.source not in timed and (clock := clock_of(row.path)):
            row.time = clock.time_at(row.measures.get("start") or 0)


def find_mixed_clocks(rows: list[Row]) -> list[str]:
    """Return a doubt if only some times state their zone, so that they can't be compared."""
    places = {bool(row.time.tzinfo): row.place for row in rows if row.time and not row.faults}
    if len(places) < 2:
        return []
    return [
        f"{places[True]} is timed in UTC or another stated zone, as AudioMoth's files are, and "
        f"{places[False]} in local time. " + _GIVE_ZONE + "."
    ]


def add_times(
    calls: pd.DataFrame,
    times: list[datetime | None],
    zone: tzinfo | None,
    day_start: float | None,
) -> None:
    """Add ``time`` on one clock, and ``day`` where the table has none.

    Without a ``zone``, the clock is the one that most calls state. A call's day is by its own
    clock, so that it never depends on which others are loaded with it.
    """
    own = _on_clock(times, zone)
    offsets = Counter(time.utcoffset() for time in times if time)
    common = own
    if zone is None and len(offsets) > 1 and None not in offsets:
        common = _on_clock(times, timezone(offsets.most_common()[0][0] or timedelta(0)))
    if offsets and (zone or len(offsets) == 1 or None not in offsets):
        calls["time"] = common

    if column(calls, "day") is None and (offsets or column(calls, "date") is not None):
        days = _days(own, day_start)
        if not days.equals(_days(common, day_start)):
            warnings.warn(
                "The recordings state different time zones, and each call's day follows its own "
                "clock. " + _GIVE_ZONE + ", to put simultaneous calls in one day.",
                stacklevel=3,
            )
        calls["day"] = days.fillna(calls["date"]) if "date" in calls else days


def add_bouts(calls: pd.DataFrame, max_gap: float) -> None:
    """Add ``bout`` where the table has none, and times or long recordings give one."""
    if column(calls, "bout") is not None:
        return
    known = calls.reindex(columns=["path", "label", "day", "start", "time"])
    timed = known["time"].notna()
    # A long recording has a clock of its own. Nothing says that cut clips are not neighbours.
    starts = known["start"].fillna(0)
    in_file = starts.groupby(known["path"])
    is_long = (in_file.transform("nunique") > 1) | (in_file.transform("max") > max_gap)
    if not (timed | is_long).any():
        return
    offsets = pd.to_datetime(starts.where(is_long, 0), unit="s").dt.as_unit("us")
    times = known["time"].astype(offsets.dtype).fillna(offsets)
    labels, days = (known[name].astype(object).fillna("") for name in ("label", "day"))
    clocks = ("\n" + known["path"].where(is_long, days)).mask(timed, "")
    calls["bout"] = _names(bouts_from_times(times, labels + clocks, max_gap))


def separate_restarting_bouts(calls: pd.DataFrame) -> None:
    """Put the day in each bout's name, if one name stands for several of an animal's bouts."""
    bouts = pd.Series(resolve_groups("bout", calls))
    keys = [calls[name] for name in ("label", "bout") if name in calls]
    if (bouts.groupby(keys).nunique() > 1).any():
        calls["bout"] = (calls["day"] + "_" + calls["bout"]).groupby(bouts).transform("min")


def _on_clock(times: list[datetime | None], zone: tzinfo | None) -> pd.Series:
    """Return the times without zones, first converting those that have one to any ``zone``."""
    local = (time.astimezone(zone) if zone and time and time.tzinfo else time for time in times)
    return pd.Series([time and time.replace(tzinfo=None) for time in local], dtype="datetime64[us]")


def _days(times: pd.Series, day_start: float | None) -> pd.Series:
    days = np.where(times.notna(), days_from_times(times, day_start), "")
    return as_text_column(days)


def _names(bouts: np.ndarray) -> pd.Series:
    return as_text_column(f"bout{number + 1}" for number in pd.factorize(bouts)[0])
