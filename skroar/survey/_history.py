"""The table of which animal was heard on which occasion."""

from typing import Any

import numpy as np
import pandas as pd

from .._checks import check_positive
from .._times import BOUT_GAP
from ._bouts import find_captures
from ._effort import find_effort
from ._occasions import find_day_start, number_occasions


def detection_history(
    answers: pd.DataFrame,
    recordings: Any = None,
    *,
    period: int | str | None = None,
    min_calls: int = 1,
    max_gap: float = BOUT_GAP,
    time_zone: str | None = None,
    day_start: float | None = None,
) -> pd.DataFrame:
    """Tabulate which animals were heard on each occasion, for capture-recapture or occupancy.

    A bout is a run of calls at one place that got the same name, so two animals that call in turn
    make two bouts. A bout is a capture unless it looks like mistakes: a single call among others'
    calls, or alone and with a ``score`` below 0.8; a few unsure calls among three times as many of
    another's; or fewer calls than were rejected as ``"unknown"`` but nearest to the same animal.
    ``"unknown"`` and ``"unusable"`` are never animals.

    Parameters
    ----------
    answers : DataFrame
        As from :func:`~skroar.evaluation.identify`: a ``prediction``, a ``time`` or ``day``, and
        perhaps a ``site``.
    recordings : path, list of paths or DataFrame, optional
        All that were searched, with or without calls. They tell an occasion on which nothing was
        heard from one that was not recorded. Without them, one with no calls at all is missing.
    period : int or str, optional
        An occasion's length: by default a day. A number of days, "week", "month", "year", or a
        length such as "6h". Lengths count from the first day.
    min_calls : int, default=1
        The fewest calls in a bout that is a capture.
    max_gap : float, default=60
        The most seconds between the starts of neighbouring calls in a bout.
    time_zone, day_start : optional
        As for :func:`~skroar.datasets.load_calls`. By default the calls' own times and days show
        them.

    Returns
    -------
    DataFrame
        A row for each captured ``animal``, or for each ``animal`` and ``site``, and a column for
        each ``occasion``, named for its start. A cell is 1, 0, or missing if nothing was recorded.

    See Also
    --------
    capture_strings : Writes the table for MARK and its kin.
    skroar.plotting.HistoryDisplay : Draws it.

    Examples
    --------
    >>> times = ["2024-06-01 22:00:00", "2024-06-01 22:00:05", "2024-06-01 22:00:10"]
    >>> answers = pd.DataFrame({"prediction": ["Leo", "Zuri", "Leo"], "time": times})
    >>> answers.loc[3] = "Nala", "2024-06-04 03:00:00"
    >>> history = detection_history(answers)
    >>> list(history.columns), history.loc["Leo"].tolist(), history.loc["Nala"].tolist()
    (['2024-06-01', '2024-06-02', '2024-06-03'], [1, <NA>, 0], [0, <NA>, 1])
    """
    if not isinstance(answers, pd.DataFrame) or "prediction" not in answers:
        raise ValueError("answers must be a table with a 'prediction' column, as from identify.")
    check_positive("min_calls", min_calls, whole=True)
    check_positive("max_gap", max_gap)
    answers = answers.reset_index(drop=True)
    if "time" in answers:
        answers["time"] = pd.to_datetime(answers["time"], format="ISO8601").dt.tz_localize(None)
    if day_start is None:
        day_start = find_day_start(answers)
    elif "time" in answers and answers["time"].notna().all():
        answers = answers.drop(columns="day", errors="ignore")

    parts = [answers]
    if recordings is not None:
        parts.append(find_effort(recordings, answers, time_zone, day_start))
        if "site" not in answers and "path" in answers and parts[1]["site"].notna().any():
            answers["site"] = answers["path"].map(parts[1].groupby("path")["site"].first())
    columns = ["site", "day", "time", "until"]
    heard = pd.concat([p.reindex(columns=columns).astype(object) for p in parts], ignore_index=True)
    if heard.empty:
        raise ValueError("There are no calls, and no recordings to give the occasions.")
    firsts, lasts, occasions = number_occasions(heard, period, day_start)
    has_sites = "site" in answers and heard["site"].notna().any()
    if has_sites and heard["site"].isna().any():
        raise ValueError("Some calls or recordings have a 'site' and others have none.")
    site_of, sites = pd.factorize(heard["site"] if has_sites else np.zeros(len(heard)), sort=True)

    captures = find_captures(answers, max_gap, min_calls)
    animal_of, animals = pd.factorize(
        answers["prediction"].iloc[captures].astype(object), sort=True
    )
    cells = np.full((len(animals), len(sites), len(occasions)), np.nan)
    for site, first, last in set(zip(site_of, firsts, lasts, strict=True)):
        cells[:, site, first : last + 1] = 0
    cells[animal_of, site_of[captures], firsts[captures]] = 1
    index = pd.MultiIndex.from_product([animals, sites], names=["animal", "site"])
    return pd.DataFrame(
        cells.reshape(len(index), len(occasions)),
        index if has_sites else index.droplevel("site"),
        pd.Index(occasions, name="occasion"),
    ).astype("Int64")
