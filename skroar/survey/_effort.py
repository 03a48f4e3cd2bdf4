"""When and where the recorders were listening."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._messages import Message
from ..audio import AudioError, read_header
from ..datasets import list_recordings, time_calls


def find_effort(
    recordings: Any, answers: pd.DataFrame, time_zone: str | None, day_start: float
) -> pd.DataFrame:
    """Return each searched recording's ``time`` and ``until``, or its ``day``, and its ``site``."""
    listed = list_recordings(recordings, time_zone=time_zone, day_start=day_start)
    lengths = np.array([_length(path, answers.attrs.get("skipped", ())) for path in listed["path"]])
    listed, lengths = listed[lengths > 0].reset_index(drop=True), lengths[lengths > 0]
    if listed.empty:
        raise ValueError("None of the recordings can be read.")
    places = pd.DataFrame({"start": np.append(0 * lengths, lengths)})
    ends = time_calls(places, listed, np.tile(listed.index, 2), time_zone, day_start)
    effort = ends[: len(listed)].reindex(columns=["path", "site", "time"])
    effort["time"] = pd.to_datetime(effort["time"])
    effort["until"] = ends["time"].to_numpy()[len(listed) :] if "time" in ends else effort["time"]
    effort["day"] = listed.get("day")

    has_paths = "path" in answers and len(answers) > 0
    heard = list_recordings(answers) if has_paths else listed[:0]
    heard = heard.drop_duplicates("path").set_index("path").reindex(columns=["site", "time", "day"])
    _follow_clocks(effort, pd.to_datetime(effort["path"].map(heard["time"].to_dict())))
    effort["day"] = effort["day"].where(effort["day"].notna(), effort["path"].map(heard["day"]))
    if len(undated := effort["path"][effort["time"].isna() & effort["day"].isna()]):
        raise ValueError(
            f"Neither the name nor the header of {undated.iloc[0]} says when it was recorded. Give "
            "the recordings as a table with a 'time' or 'day' column."
        )
    if "site" in answers and "site" not in listed:
        effort["site"] = _sites(effort["path"], heard["site"])
    return effort


def _length(path: str, skipped: Any) -> float:
    """Return a recording's seconds, or 0 if it can't have been searched."""
    if any(cause.startswith(f"{path}:") or f" in {path}." in cause for cause in skipped):
        return 0.0
    try:
        return read_header(path).duration
    except AudioError as error:
        warnings.warn(f"Counted as not recorded: {error}", stacklevel=4)
        return 0.0


def _follow_clocks(effort: pd.DataFrame, began: pd.Series) -> None:
    """Put the recordings on the calls' clock, which may be in another zone than their own."""
    shifts = (began - effort["time"]).dt.round("s")
    shared = shifts.dropna().iloc[0] if shifts.nunique() == 1 else pd.Timedelta(0)
    for name in ("time", "until"):
        effort[name] = (effort[name] + shifts.fillna(shared)).fillna(began)


def _sites(paths: pd.Series, of_path: pd.Series) -> list[Any]:
    """Give a recording with no calls the site of its folder's calls, or its folder's name."""
    of_folder: dict[Path, set] = {}
    for path, site in of_path.items():
        of_folder.setdefault(Path(path).parent, set()).add(site)
    folders_are_sites = all(sites == {folder.name} for folder, sites in of_folder.items())
    sites = []
    for path in paths:
        folder = Path(path).parent
        found = of_folder.get(folder, {folder.name} if folders_are_sites else set())
        if path not in of_path and len(found) != 1:
            raise ValueError(
                f"The calls have sites, and that of {path} is not known. Give the recordings with "
                "theirs, as in "
                + Message(
                    "recordings=list_recordings('season', pattern='{site}/*').",
                    '--pattern "{site}/*".',
                )
            )
        sites.append(of_path[path] if path in of_path else next(iter(found)))
    return sites
