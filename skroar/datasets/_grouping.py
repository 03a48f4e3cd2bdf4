"""Work out the days and bouts that a table leaves unsaid."""

import numpy as np
import pandas as pd

from .._groups import column
from .._times import bouts_from_times, days_from_times
from ._values import as_text_column


def add_groups(calls: pd.DataFrame, day_start: float | None, max_gap: float) -> None:
    """Add ``day`` and ``bout`` where the table has none and there is a way to know them."""
    timed = calls["time"].notna().to_numpy() if "time" in calls else np.zeros(len(calls), bool)
    animals = calls["label"].fillna("") if "label" in calls else pd.Series("", calls.index)
    times = pd.DatetimeIndex(calls["time"][timed] if timed.any() else [])

    if column(calls, "day") is None:
        if column(calls, "date") is not None and not timed.all():
            calls["day"] = calls["date"]
        elif timed.any():
            calls["day"] = _spread(days_from_times(times, day_start).tolist(), timed)

    if column(calls, "bout") is not None:
        return
    if timed.any():
        calls["bout"] = _spread(_names(bouts_from_times(times, animals[timed], max_gap)), timed)
    elif column(calls, "start") is not None and calls["path"].duplicated(keep=False).mean() > 0.5:
        # Long recordings have a clock of their own. Cut clips don't: each would be a "bout".
        offsets = pd.DatetimeIndex(pd.to_datetime(calls["start"].fillna(0), unit="s"))
        bouts = bouts_from_times(offsets, calls["path"] + "\n" + animals, max_gap)
        calls["bout"] = as_text_column(_names(bouts))


def separate_restarting_bouts(calls: pd.DataFrame) -> None:
    """Put the day in each bout's name, if bouts are evidently numbered anew each day."""
    keys = [calls[name] for name in ("label", "bout") if name in calls]
    dates = pd.to_datetime(calls["day"], format="%Y-%m-%d", errors="coerce").groupby(keys)
    far_apart = dates.max() - dates.min() > pd.Timedelta(days=1)
    # Two days in a row may be one bout that ran through midnight.
    if far_apart.any() or (calls["day"].groupby(keys).nunique() > 2).any():
        calls["bout"] = calls["day"] + "_" + calls["bout"]


def _names(bouts: np.ndarray) -> list[str]:
    return [f"bout{number + 1}" for number in pd.factorize(bouts)[0]]


def _spread(values: list[str], where: np.ndarray) -> pd.Series:
    cells = np.full(len(where), "", dtype=object)
    cells[where] = values
    return as_text_column(cells)
