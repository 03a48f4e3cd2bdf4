"""Work out a table's bouts from their names, days and times.

Names are often numbers that start again each day, or for each animal. A name is one bout unless
the table proves otherwise, since a bout can run into the next day but no further.
"""

import numpy as np
import pandas as pd

from .._times import HOUR, bouts_from_times
from ._codes import join, number

_SURELY_ONE_BOUT = 1 * HOUR  # of silence between two calls that have the same bout's name
_SURELY_TWO_BOUTS = 12 * HOUR


def find_bouts(calls: pd.DataFrame, max_gap: float) -> np.ndarray:
    """Number the bouts of ``calls``, which has ``bout``, ``animal``, ``day`` and ``time``.

    Any cell may be blank. A call that nothing links to another gets a number of its own.
    """
    named = calls.bout.notna()
    runs = bouts_from_times(calls.time, calls.animal, max_gap)
    if not named.any():
        return runs
    calls = calls.assign(name=np.where(named, number(calls.bout), len(calls) + calls.index))
    bouts = number(calls.name, calls.day)  # on one day a name is one bout, or a chorus

    if bouts.max() >= calls.name.nunique():  # some name is on several days
        reused = calls.name.isin(calls.name[_is_reused(calls, number(calls.name, calls.animal))])
        bouts = join(bouts, number(calls.name, calls.animal), ~reused)
        all_unique = not (reused | _is_reused(calls, calls.name)).any()
        undated = calls.day.isna().groupby(calls.name).transform("any")
        bouts = join(bouts, number(calls.name), all_unique | undated)

    # Times link what the names leave open.
    bouts = join(bouts, bouts_from_times(calls.time, calls.name, _SURELY_ONE_BOUT))
    crosses_days = calls.day.groupby(runs).transform("nunique") > 1
    return join(bouts, runs, crosses_days | ~named.groupby(runs).transform("all"))


def _is_reused(calls: pd.DataFrame, names: np.ndarray | pd.Series) -> pd.Series:
    """Say whether each call's numbered name is found on days that no one bout could span."""
    days = pd.Series(number(calls.day)).where(calls.day.notna()).groupby(names)
    dates = pd.to_datetime(calls.day.astype(str), format="%Y-%m-%d", errors="coerce").groupby(names)
    stints = pd.Series(bouts_from_times(calls.time, names, _SURELY_TWO_BOUTS))
    far_apart = dates.transform("max") - dates.transform("min") > pd.Timedelta(days=1)
    far_apart |= stints.where(calls.time.notna()).groupby(names).transform("nunique") > 1
    # An animal is in only one bout at the moment when a day turns into the next.
    turns = number(calls.animal, days.transform("min"), days.transform("max"))
    two_at_once = calls.name.groupby(turns).transform("nunique") > 1
    n_days = days.transform("nunique")
    return (n_days > 2) | ((n_days == 2) & (far_apart | two_at_once))
