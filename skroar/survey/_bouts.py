"""Pool the answers of each animal's run of calls."""

from pathlib import Path

import numpy as np
import pandas as pd

from .._checks import NOBODY
from .._times import bouts_from_times

_SURE = 0.8  # a score
_SURE_CALLS = 3  # that show an animal, however many calls of another's are around them
_OUTNUMBERED = 3  # times as many calls, in which a bout's may well be the other's mistakes


def find_captures(answers: pd.DataFrame, max_gap: float, min_calls: int) -> np.ndarray:
    """Return the position of the first call of each bout that shows that its animal was there.

    A bout is a run of calls at one place that got one name, whatever other calls fall among them.
    """
    known = answers.reindex(columns=["score", "nearest", "problem"])
    calls = pd.DataFrame({"name": answers["prediction"].astype(str), **_clocks(answers)})
    calls["is_named"] = ~answers["prediction"].map(_is_nobody).astype(bool)
    calls["is_sure"] = pd.to_numeric(known["score"]).fillna(1) >= _SURE
    calls["nearest"] = known["nearest"].astype(str)
    calls.loc[~calls["is_named"], "name"] = ""
    # Noise and spoiled calls are evidence neither for an animal nor against it.
    is_void = known["problem"].notna() | (answers["prediction"].astype(str) == "unusable")
    calls = calls[calls["is_named"] | ~is_void].sort_values("time", kind="stable")

    gap, firsts = pd.Timedelta(seconds=max_gap), []
    for _, here in calls.groupby("place", sort=False):
        named = here[here["is_named"]]
        for _, bout in named.groupby(bouts_from_times(named["time"], named["name"], max_gap)):
            first = here["time"].searchsorted(bout["time"].iloc[0] - gap)
            last = here["time"].searchsorted(bout["time"].iloc[-1] + gap, side="right")
            if len(bout) >= min_calls and _stands(bout, here.iloc[first:last]):
                firsts.append(bout.index[0])
    return np.array(firsts, dtype=int)


def _stands(bout: pd.DataFrame, around: pd.DataFrame) -> bool:
    """Say whether a bout is more than a few mistakes among the calls around it."""
    name, n_sure = bout["name"].iloc[0], bout["is_sure"].sum()
    others = around[around["name"] != name]
    n_rivals = np.max(others["name"].value_counts().to_numpy(), initial=0)
    # Rejected calls that are nearest to this animal belong to the same voice, and vote against it.
    n_rejected = (~others["is_named"] & (others["nearest"] == name)).sum()
    if len(bout) == 1:
        return bool(n_sure and n_rivals < 2 and not n_rejected)
    is_heard = _OUTNUMBERED * len(bout) > n_rivals or n_sure >= _SURE_CALLS
    return bool(is_heard and len(bout) >= n_rejected)


def _clocks(answers: pd.DataFrame) -> dict[str, pd.Series]:
    """Return each call's time, and a ``place`` within which such times can be compared."""
    known = answers.reindex(columns=["path", "site", "day", "bout", "start", "time"])
    text = known.astype(object).fillna("").astype(str)
    folders = text["path"].map(lambda path: str(Path(path).parent))
    alone = "call " + answers.index.astype(str).to_series(index=answers.index)
    place = alone.mask(known["bout"].notna(), "bout " + text["day"] + "\n" + text["bout"])
    place = place.mask(known["start"].notna() & known["path"].notna(), text["path"])
    place = place.mask(known["time"].notna(), "" if "site" in answers else folders)
    offsets = pd.to_datetime(known["start"].astype(float).fillna(0), unit="s")
    times = pd.to_datetime(known["time"]).dt.as_unit("ns").fillna(offsets)
    return {"place": text["site"] + "\n" + place, "time": times}


def _is_nobody(name: object) -> bool:
    return pd.isna(name) or str(name) == "-1" or bool(NOBODY.fullmatch(str(name).strip()))
