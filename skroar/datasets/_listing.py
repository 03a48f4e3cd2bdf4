"""List whole recordings, and time the calls that are found in them."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._times import days_from_times
from ..audio import AudioError
from ._faults import report
from ._folders import read_file
from ._formats import Options
from ._grouping import add_times
from ._load import as_frame, locate
from ._patterns import NamePattern
from ._recorders import Clock, read_clock
from ._recordings import Recordings, is_audio, walk
from ._rows import Row
from ._stamps import as_zone, read_stamps

_OF_CALLS = ("label", "bout", "score", "start", "end", "low", "high", "box_low", "box_high")
_OF_RECORDINGS = ("path", "channel", "site", "time", "day")


def list_recordings(
    recordings: Any,
    *,
    pattern: str | None = None,
    time_zone: str | None = None,
    day_start: float | None = None,
) -> pd.DataFrame:
    """List whole recordings, of any length, without reading them.

    Parameters
    ----------
    recordings : path, list of paths or DataFrame
        Audio files; folders, which are searched at every depth; or tables, loaded or not. A table
        may list recordings or calls in them, and its ``time`` takes the place of their own clocks.
    pattern : str, optional
        Takes columns from the end of each path, as in ``"{site}/*"``.
    time_zone, day_start : optional
        As for `load_calls`.

    Returns
    -------
    DataFrame
        A row for each recording, or each of its channels that a table names. It has the absolute
        ``path``, and what the pattern or a table says of the whole recording.

    See Also
    --------
    skroar.detection.CallDetector : Finds the calls in them.

    Examples
    --------
    >>> import tempfile
    >>> from skroar.datasets import make_nights
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = make_nights(folder, n_nights=2)
    ...     list_recordings(folder, pattern="{site}_*_*").site.tolist()
    ['synthetic', 'synthetic']
    """
    zone = None if time_zone is None else as_zone(time_zone)
    days_from_times([], day_start)  # refuses a bad hour before any work is done
    names = None if pattern is None else NamePattern(pattern)
    if isinstance(recordings, pd.DataFrame):
        tables = [_whole(recordings, day_start)]
    else:
        sources = [recordings] if isinstance(recordings, str | os.PathLike) else list(recordings)
        if not all(isinstance(source, str | os.PathLike) for source in sources):
            raise ValueError("The recordings must be files, folders or a table with their paths.")
        files = {Path(source): Row("", path=_absolute(source)) for source in sources}
        rows = [row for path, own in files.items() for row in _rows(path, own, names)]
        report(rows, read_stamps(rows, None), "raise")
        tables = []
        for source in dict.fromkeys(row.source for row in rows):
            own = [row for row in rows if row.source == source]
            table = as_frame(own, labelled=False)
            add_times(table, [row.time for row in own], zone, day_start)
            tables.append(_whole(table, day_start))
    if not any(map(len, tables)):
        raise ValueError("No recordings are given.")
    listed = pd.concat(tables)
    return listed.drop_duplicates(
        listed.columns.intersection(["path", "channel"]), ignore_index=True
    )


def time_calls(
    calls: pd.DataFrame,
    listed: pd.DataFrame,
    rows: np.ndarray,
    time_zone: str | None,
    day_start: float | None,
) -> pd.DataFrame:
    """Give calls the columns of their ``rows`` of the listed recordings, and times and days."""
    facts = listed.iloc[rows].reset_index(drop=True)
    given = listed.get("time", pd.Series(pd.NaT, listed.index)).tolist()
    clocks = {k: _clock(listed["path"].iloc[k], given[k]) for k in set(rows.tolist()) or {0}}
    pairs = zip(rows.tolist(), calls["start"].tolist(), strict=True)
    times = [(clock := clocks[k]) and clock.time_at(start) for k, start in pairs]
    table = pd.concat([facts[["path"]], calls], axis=1)
    if "day" in facts:
        table["day"] = facts["day"]
    add_times(table, times, None if time_zone is None else as_zone(time_zone), day_start)
    if table.empty and any(clocks.values()):
        table = table.assign(time=pd.Series(dtype="datetime64[us]"), day=pd.Series(dtype=str))
    if "day" in facts and "time" in table:
        derived = pd.Series(days_from_times(table["time"], day_start))
        table["day"] = table.pop("day").fillna(derived)
    return table.join(facts.drop(columns=[*table.columns, "time"], errors="ignore"))


def _absolute(path: Any) -> str:
    """Make a path absolute, leaving links their own names."""
    return os.path.abspath(Path(path).expanduser())  # noqa: PTH100


def _rows(path: Path, own: Row, names: NamePattern | None) -> list[Row]:
    if is_audio(path) and not Path(own.path or "").is_dir():
        rows = [own]  # if it is missing, that is reported with the damaged ones
    elif (found := locate(path)).is_dir():
        rows = [Row("", path=str(file)) for file in walk(found) if is_audio(file)]
        if not rows:
            raise ValueError(f"There are no audio files in {found}.")
    else:
        rows = read_file(found, Recordings(None, is_given=False), Options({}, False, None, None))
    for row in rows:
        if names and row.path is not None:
            names.fill(row, None)
    return rows


def _whole(table: pd.DataFrame, day_start: float | None) -> pd.DataFrame:
    """Return what a table of recordings, or of calls in them, says of each whole recording."""
    if "path" not in table or not all(isinstance(p, str | os.PathLike) for p in table["path"]):
        raise ValueError("A table of recordings needs a 'path' column, with a file in every row.")
    table = table.assign(path=table["path"].map(_absolute)).reset_index(drop=True)
    if "time" in table:
        table["time"] = pd.to_datetime(table["time"])
    if "day" in table and "time" in table:  # a day that follows from the time may change in a file
        derived = days_from_times(table["time"], day_start) == table["day"].to_numpy(
            object, na_value=""
        )
        table = table.drop(columns="day") if derived.all() else table
    if "start" in table and table["start"].notna().any():
        if "day" in table and (table.groupby("path")["day"].transform("nunique") > 1).any():
            table = table.drop(columns="day")
        if "time" in table:
            table = table.sort_values("start", kind="stable")
            firsts = table.drop_duplicates("path")
            began = map(_began, firsts["path"], firsts["time"], firsts["start"].fillna(0))
            table["time"] = table["path"].map(dict(zip(firsts["path"], began, strict=True)))
        table = table.sort_index().filter(_OF_RECORDINGS)
    return table.drop(columns=list(_OF_CALLS), errors="ignore")


def _began(path: str, time: Any, start: float) -> Any:
    """Return when a recording began, given the time of a call in it."""
    clock = _clock(path, time)
    return pd.NaT if clock is None or pd.isna(time) else time - (clock.time_at(start) - clock.began)


def _clock(path: str, began: Any) -> Clock | None:
    """Return a recording's clock, set to the time at which a table says that it began."""
    own = None
    with suppress(AudioError, OSError):
        own = read_clock(path)
    if pd.isna(began):
        return own
    time = pd.Timestamp(began).round("us").to_pydatetime()
    return Clock(time) if own is None else own._replace(began=time)
