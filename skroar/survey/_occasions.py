"""Sort calls and recordings into a survey's occasions."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from .._messages import option
from .._times import days_from_times

_DAY, _INSTANT = pd.Timedelta(days=1), pd.Timedelta(milliseconds=1)
_CALENDAR = {"week": "W", "W": "W", "month": "M", "M": "M", "year": "Y", "Y": "Y"}
_MOST_OCCASIONS = 100_000


def find_day_start(answers: pd.DataFrame) -> float:
    """Return an hour at which the calls' days turn over: noon, unless they show otherwise."""
    timed = answers.reindex(columns=["time", "day"]).dropna()
    for hour in (12, *np.arange(0, 24, 0.5).tolist()):
        if (days_from_times(timed["time"], hour) == timed["day"].astype(str).to_numpy()).all():
            return hour
    return 12


def number_occasions(
    table: pd.DataFrame, period: Any, day_start: float
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Return each row's first and last occasion, and the names of all from the first to the last.

    A row has a ``day``, or a ``time`` and perhaps an ``until``.
    """
    step = as_step(period)
    is_brief = isinstance(step, pd.Timedelta) and bool(step % _DAY)
    turn = pd.Timedelta(hours=day_start)
    dates = pd.to_datetime(table["day"].astype(object), format="ISO8601", errors="coerce")
    if (dates.isna() & table["day"].notna()).any():
        if period is not None or table["day"].isna().any():
            raise ValueError(
                "Some days are names and not dates, so no period can be laid over them, nor can "
                "they be matched with times. Write each day as in 2024-03-31."
            )
        numbers, names = pd.factorize(table["day"], sort=True)
        return numbers, numbers, list(names)

    times, ends = (pd.to_datetime(table[name]) - turn for name in ("time", "until"))
    firsts = times if is_brief else dates.fillna(times)
    if firsts.isna().any():
        lacking = "a 'time'" if is_brief else "a 'day' or a 'time'"
        raise ValueError(
            f"Every call needs {lacking}, and {firsts.isna().sum()} have none. If the recordings' "
            "names don't give their times, search a table of them that has a 'time' column."
        )
    lasts = (ends - _INSTANT).where(is_brief | dates.isna()).fillna(firsts).clip(lower=firsts)
    if isinstance(step, str):
        starts = pd.period_range(firsts.min(), lasts.max(), freq=step).to_timestamp()
    else:
        origin = firsts.min().normalize()
        origin += (firsts.min() - origin) // step * step
        if (lasts.max() - origin) / step > _MOST_OCCASIONS:
            raise ValueError(f"That makes over {_MOST_OCCASIONS:,} occasions; use a longer period.")
        starts = pd.date_range(origin, lasts.max(), freq=step)
    names = (starts + turn).strftime("%Y-%m-%d %H:%M") if is_brief else starts.strftime("%Y-%m-%d")
    first, last = (
        starts.to_numpy().searchsorted(t.to_numpy(), "right") - 1 for t in (firsts, lasts)
    )
    return first, last, list(names)


def as_step(period: Any) -> pd.Timedelta | str:
    """Return an occasion's length, or pandas' name for a unit of the calendar."""
    if period is None or period in ("day", "D"):
        return _DAY
    if period in _CALENDAR:
        return _CALENDAR[period]
    try:
        step = int(period) * _DAY if isinstance(period, Integral) else pd.Timedelta(period)
    except ValueError:
        step = pd.NaT
    if not step >= pd.Timedelta(minutes=1):
        raise ValueError(
            option("period") + " must be a number of days, 'week', 'month', 'year', or a length "
            f"of a minute or more such as '3D' or '6h'; got {period!r}."
        )
    return step
