"""Load a table of calls from whatever lists them."""

import codecs
import os
import unicodedata
import warnings
from datetime import timedelta, tzinfo
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from .._checks import NOBODY, check_choice, check_positive
from .._times import BOUT_GAP
from ..audio import AudioError, Header, Stretch, read_header
from ._folders import NamePattern, read_folder
from ._grouping import add_groups, separate_restarting_bouts
from ._headers import MEANINGS, Columns
from ._recordings import Recordings, is_audio
from ._rows import MEASURES, TEXTS, Row
from ._stamps import as_zone, on_one_clock, read_stamps, time_from_name
from ._tables import TableReader
from ._values import as_column, as_name, as_text_column

_MOST_FAULTS = 100  # listed in one message
_ORDER = ("path", "label", "day", "bout", "time", *MEASURES)


def load_calls(
    source: str | os.PathLike[str],
    *,
    labelled: bool = True,
    columns: Columns | None = None,
    pattern: str | None = None,
    audio: str | os.PathLike[str] | None = None,
    band: bool = False,
    time_zone: str | None = None,
    date_order: str | None = None,
    day_start: float | None = None,
    max_gap: float = BOUT_GAP,
    sheet: str | None = None,
    encoding: str | None = None,
    on_error: str = "raise",
) -> pd.DataFrame:
    """Read a table of calls, checking every row against the header of its audio file.

    Parameters
    ----------
    source : str or path
        A CSV, TSV or xlsx table, with paths relative to itself; a Raven selection table or an
        Audacity label file; a folder of such files and their recordings; a folder that holds a
        ``calls.csv``, or a folder for each animal; or one audio file.
    labelled : bool, default=True
        Whether every call must name its animal. If False, blank and "unknown" labels become
        missing values, and the names of folders are not taken for labels.
    columns : dict, optional
        Your own headers, as in ``{"path": "Recording", "label": "Lion"}``. The keys are the
        columns listed below, and ``date``. None in place of a header means "there is none".
    pattern : str, optional
        Takes columns from the end of each path, as in ``"{label}/{day}/{bout}_*.wav"``.
    audio : str or path, optional
        The folder of recordings, or a selection table's recording, if not beside the table.
    band : bool, default=False
        Fill ``low`` and ``high`` from each selection's box, so that only that band is heard.
    time_zone : str, optional
        The local zone, such as ``"Africa/Harare"`` or ``"UTC+2"``. AudioMoth names and times
        that state a zone are converted to it; other times are taken to be local already.
    date_order : {"dmy", "mdy"}, optional
        How to read ``03/04/2020``, where no other date settles it.
    day_start : float, optional
        The hour at which a derived ``day`` turns over. By default, the quietest hour.
    max_gap : float, default=60
        The most seconds between the starts of neighbouring calls in a derived ``bout``.
    sheet : str, optional
        The sheet to read, if several in a workbook list calls.
    encoding : str, optional
        The encoding of text that is not Unicode, such as ``"cp1252"``.
    on_error : {"raise", "skip"}, default="raise"
        With "skip", bad rows and files are left out, counted in one warning, and listed with
        their causes in ``calls.attrs["skipped"]``.

    Returns
    -------
    DataFrame
        A row for each call: the absolute ``path``; where known, ``label``, ``day`` and ``bout``
        as text, ``time``, ``start`` and ``end`` in seconds, ``channel`` from 1, ``low`` and
        ``high`` (the band to keep) and ``box_low`` and ``box_high`` in hertz; then any others.

    Raises
    ------
    ValueError
        One error for all bad rows and files, each with its cause.

    Examples
    --------
    >>> import tempfile
    >>> from skroar.datasets import make_roars
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = make_roars(folder)
    ...     calls = load_calls(f"{folder}/calls.csv")
    >>> list(calls.columns), len(calls)
    (['path', 'label', 'day', 'bout', 'time'], 164)
    """
    check_choice("on_error", on_error, ("raise", "skip"))
    check_choice("date_order", date_order, (None, "dmy", "mdy"))
    check_positive("max_gap", max_gap)
    for name in columns or {}:
        check_choice("Each key of columns", name, MEANINGS)
    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError:
        raise ValueError(f"encoding must read like 'cp1252'; got {encoding!r}.") from None
    zone = None if time_zone is None else as_zone(time_zone)
    names = None if pattern is None else NamePattern(pattern)
    path = _locate(source)
    if names is None and (path / "calls.csv").is_file():
        path /= "calls.csv"
    folder = path if path.is_dir() else None

    recordings = Recordings(folder if audio is None else _locate(audio))
    needs_labels = labelled and not (names and "label" in names.fields)
    tables = TableReader(recordings, columns or {}, labelled, needs_labels, encoding, sheet)
    if folder is not None:
        rows = read_folder(folder, tables)
    else:
        rows = [Row("", cells={"path": str(path)})] if is_audio(path) else tables.read(path)

    for row in rows:
        if names and "path" in row.cells:
            names.fill(row, folder)
        _check_label(row, labelled)
    if band:
        _use_boxes(rows)
    _check_audio(rows)
    doubts = read_stamps(rows, date_order) or _set_times(rows, zone, labelled)
    doubts += _find_near_twins(rows) if labelled else []
    skipped = _report(rows, doubts, on_error)

    calls = _as_frame([row for row in rows if not row.faults], labelled)
    if names and {"day", "bout"} <= {*names.fields} and len(calls):
        separate_restarting_bouts(calls)
    add_groups(calls, day_start, max_gap)
    calls = calls[
        [name for name in _ORDER if name in calls] + [c for c in calls if c not in _ORDER]
    ]
    calls.attrs["skipped"] = skipped
    return calls.copy()


def _locate(source: str | os.PathLike[str]) -> Path:
    path = Path(source).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder {path.absolute()}.")
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _check_label(row: Row, labelled: bool) -> None:
    label = as_name(row.cells.get("label", ""))
    if not NOBODY.fullmatch(label):
        return
    if labelled and ("label" in row.cells or not row.faults):
        row.faults.append(
            f"its label is {repr(label) if label else 'blank'}, and each call to learn from must "
            "name its animal (labelled=False loads calls to identify)"
        )
    elif label:
        row.cells["label"] = ""


def _use_boxes(rows: list[Row]) -> None:
    boxed = [row.cells for row in rows if {"box_low", "box_high"} & row.cells.keys()]
    if not boxed and any(not row.faults for row in rows):
        raise ValueError("band=True needs selections with frequencies, and these have none.")
    for cells in boxed:
        cells.update(low=cells.get("box_low"), high=cells.get("box_high"))


def _check_audio(rows: list[Row]) -> None:
    @cache
    def header_or_fault(path: str) -> Header | str:
        try:
            return read_header(path)
        except AudioError as error:
            return str(error)

    for row in rows:
        if "path" not in row.cells:
            continue
        header = header_or_fault(row.cells["path"])
        try:
            if isinstance(header, str):
                row.faults.append(header)
            elif not row.faults or None not in map(row.cells.get, ("start", "end")):
                Stretch(row.cells["path"], *map(row.cells.get, Stretch._fields[1:])).locate(header)
        except AudioError as error:
            row.faults.append(str(error))


def _set_times(rows: list[Row], zone: tzinfo | None, labelled: bool) -> list[str]:
    """Time calls by their files' names where no column does, and put all on one clock."""
    good = [row for row in rows if not row.faults]
    began = cache(time_from_name)
    times = [row.cells.get("time") for row in good]
    if not any(times):
        for i, row in enumerate(good):
            if start := began(row.cells["path"]):
                times[i] = start + timedelta(seconds=row.cells.get("start") or 0)
    local = on_one_clock(times, zone)
    if local is not None:
        for row, time in zip(good, local, strict=True):
            row.cells.update({"time": time} if time else {})
        return []
    grouped = all(row.cells.get("day") and row.cells.get("bout") for row in good)
    if (grouped or not labelled) and not any(row.cells.get("time") for row in good):
        return []  # nothing depends on the names' times
    places = {bool(t.tzinfo): row.place for row, t in zip(good, times, strict=True) if t}
    return [
        f"{places[True]} is timed in UTC or another stated zone, as AudioMoth's files are, and "
        f"{places[False]} in local time. Give the local zone, as in time_zone='Africa/Harare'."
    ]


def _find_near_twins(rows: list[Row]) -> list[str]:
    """Find names that differ only in case or spacing, which would part one animal or group."""
    doubts = []
    for column in ("label", "bout", "day"):
        spellings: dict[str, dict[str, Row]] = {}
        for row in rows:
            name = as_name(row.cells.get(column, ""))
            if not NOBODY.fullmatch(name):
                plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
                spellings.setdefault("".join(plain.split()), {}).setdefault(name, row)
        for twins in spellings.values():
            if len(twins) > 1:
                listed = " and ".join(f"{name!r} ({row.place})" for name, row in twins.items())
                doubts.append(
                    f"The {column}s {listed} differ only in case, spacing or a full stop. Spell "
                    "them alike if they are the same, or rename one."
                )
    return doubts


def _report(rows: list[Row], doubts: list[str], on_error: str) -> list[str]:
    """Raise or warn, and return the bad rows. Skipping rows can't settle ``doubts``."""
    bad = [row.describe() for row in rows if row.faults]
    count = f"{len(bad)} of {len(rows)} rows and files"
    if doubts or (bad and (on_error == "raise" or len(bad) == len(rows))):
        lines = doubts + ([f"{count} can't be used:"] if len(bad) > 1 else [])
        lines += [f"  {line}" if len(bad) > 1 else line for line in bad[:_MOST_FAULTS]]
        lines += [f"  ... and {len(bad) - _MOST_FAULTS} more."] * (len(bad) > _MOST_FAULTS)
        if on_error == "raise" and 0 < len(bad) < len(rows):
            lines.append("Correct what is listed, or leave it out with on_error='skip'.")
        raise ValueError("\n".join(lines))
    if bad:
        warnings.warn(
            f"Skipped {count}, listed in calls.attrs['skipped']. The first is {bad[0]}",
            stacklevel=3,
        )
    return bad


def _as_frame(rows: list[Row], labelled: bool) -> pd.DataFrame:
    names = dict.fromkeys(["path", *["label"] * labelled, *(k for row in rows for k in row.cells)])
    marks = [row.decimal_mark for row in rows]
    table = {}
    for name in names:
        typed = name == "time" or name in MEASURES
        cells: list[Any] = [row.cells.get(name, None if typed else "") for row in rows]
        if name == "path":
            table[name] = pd.Series(cells, dtype=str)
        elif name == "time":
            table[name] = pd.Series(cells, dtype="datetime64[us]")
        elif typed:
            whole = name == "channel" and None not in cells
            table[name] = pd.Series(cells, dtype=int if whole else float)
        else:
            table[name] = as_text_column(cells) if name in TEXTS else as_column(cells, marks)
    return pd.DataFrame(table)
