"""Load a table of calls from whatever lists them."""

import codecs
import os
import warnings
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from .._checks import check_choice, check_positive
from .._messages import Message, option
from .._times import BOUT_GAP
from ._faults import check_audio, check_repeats, find_near_twins, report
from ._folders import read_file, read_folder
from ._formats import MEANINGS, Chosen, Options
from ._grouping import (
    add_bouts,
    add_times,
    find_mixed_clocks,
    separate_restarting_bouts,
    time_by_recordings,
)
from ._labels import check_label
from ._patterns import NamePattern
from ._recordings import Recordings, is_audio
from ._rows import MEASURES, TEXTS, Row
from ._stamps import as_zone, read_stamps
from ._values import as_column, as_name, as_text_column

_ORDER = ("path", "label", "day", "bout", "time", *MEASURES)


def load_calls(
    source: str | os.PathLike[str],
    *,
    labelled: bool = True,
    columns: Chosen | None = None,
    pattern: str | None = None,
    audio: str | os.PathLike[str] | None = None,
    band: bool = False,
    time_zone: str | None = None,
    date_order: str | None = None,
    day_start: float | None = None,
    max_gap: float = BOUT_GAP,
    sheet: str | None = None,
    encoding: str | None = None,
    allow_labels: Collection[str] = (),
    on_error: str = "raise",
    whole_recordings: bool = False,
) -> pd.DataFrame:
    """Read a table of calls, checking that every one can be read from its audio file.

    Parameters
    ----------
    source : str or path
        A CSV, TSV or xlsx table, with paths relative to itself; the marks or results of Raven,
        Audacity, Praat, Sonic Visualiser, Kaleidoscope, warbleR or BirdNET; a folder of such
        files and their recordings; a folder that holds a ``calls.csv``, or a folder for each
        animal; or one audio file.
    labelled : bool, default=True
        Whether every call must name its animal. If False, blank and "unknown" labels become
        missing values, and the names of folders are not taken for labels.
    columns : dict, optional
        Your own headers, as in ``{"path": "Recording", "label": "Lion"}``. The keys are the
        columns listed below, ``date`` and ``duration``. None in place of a header means "there
        is none". For a TextGrid, ``label`` names a tier.
    pattern : str, optional
        Takes columns from the end of each path, as in ``"{label}/{day}/{bout}_*.wav"``.
    audio : str or path, optional
        The folder of recordings, or a selection table's recording, if not beside the table.
    band : bool, default=False
        Fill ``low`` and ``high`` from each selection's box, so that only that band is heard.
    time_zone : str, optional
        The local zone, such as ``"Africa/Harare"`` or ``"UTC+2"``. Times that state a zone,
        in a cell, a name or a header, are converted to it; others are taken to be local already.
    date_order : {"dmy", "mdy"}, optional
        How to read ``03/04/2020``, where no other date settles it.
    day_start : float, optional
        The hour at which a derived ``day`` turns over. By default, noon.
    max_gap : float, default=60
        The most seconds between the starts of neighbouring calls in a derived ``bout``.
    sheet : str, optional
        The sheet to read, if several in a workbook list calls.
    encoding : str, optional
        The encoding of text that is neither Unicode nor Windows-1252, such as ``"cp1251"``.
    allow_labels : list of str, optional
        Labels that are animals' names, though they read as doubt, such as ``"None"``.
    on_error : {"raise", "skip"}, default="raise"
        With "skip", bad rows and files are left out, counted in one warning, and listed with
        their causes in ``calls.attrs["skipped"]``.
    whole_recordings : bool, default=False
        Also give a row, with no ``start`` or ``end``, to each recording that is too long for one
        call or has no marks beside others that do. A ``CallDetector`` can search those rows.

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

    See Also
    --------
    save_calls : Write such a table.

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
    check_positive(option("max_gap"), max_gap)
    for name in columns or {}:
        check_choice(Message("Each key of columns", "Each NAME in --columns"), name, MEANINGS)
    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError:
        raise ValueError(
            option("encoding") + f" must read like 'cp1252'; got {encoding!r}."
        ) from None
    zone = None if time_zone is None else as_zone(time_zone)
    names = None if pattern is None else NamePattern(pattern)
    path = locate(source)
    if names is None and (path / "calls.csv").is_file():
        path /= "calls.csv"
    folder = path if path.is_dir() else None

    recordings = Recordings(folder if audio is None else locate(audio), is_given=audio is not None)
    named = names is not None and "label" in names.fields
    chosen = {**(columns or {}), **({"label": None} if named else {})}
    options = Options(chosen, labelled and not named, encoding, sheet)
    unmarked: list[Path] = []
    if folder is not None:
        rows, unmarked = read_folder(folder, recordings, options)
    else:
        rows = [Row("", path=str(path))] if is_audio(path) else read_file(path, recordings, options)
    if whole_recordings:
        rows, unmarked = rows + [Row("", path=str(path)) for path in unmarked], []

    allowed = set(map(as_name, [allow_labels] if isinstance(allow_labels, str) else allow_labels))
    for row in rows:
        if names and row.path is not None:
            names.fill(row, folder)
        check_label(row, labelled, allowed)
    if band:
        _use_boxes(rows)
    check_audio(rows, whole_recordings)
    check_repeats(rows)
    doubts = read_stamps(rows, date_order)
    # Times from cells are the user's own, and those from recordings matter only for grouping.
    grouped = all(row.texts.get("day") and row.texts.get("bout") for row in rows if not row.faults)
    needs_times = any(row.time for row in rows) or (labelled and not grouped)
    time_by_recordings(rows)
    doubts += find_mixed_clocks(rows) if zone is None and needs_times else []
    doubts += find_near_twins(rows) if labelled else []
    skipped = report(rows, doubts, on_error)
    _warn_of_unmarked(unmarked, rows, labelled)

    good = [row for row in rows if not row.faults]
    calls = as_frame(good, labelled)
    add_times(calls, [row.time for row in good], zone, day_start)
    add_bouts(calls, max_gap)
    if names and {"day", "bout"} <= {*names.fields} and len(calls):
        separate_restarting_bouts(calls)
    calls = calls[
        [name for name in _ORDER if name in calls] + [c for c in calls if c not in _ORDER]
    ]
    calls.attrs.update(skipped=skipped, n_unmarked=len(unmarked))
    if sequence := _raven_sequence(good):
        calls.attrs["sequence"] = sequence
    return calls.copy()


def locate(source: str | os.PathLike[str]) -> Path:
    path = Path(source).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder {path.absolute()}.")
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _use_boxes(rows: list[Row]) -> None:
    boxed = [row.measures for row in rows if {"box_low", "box_high"} & row.measures.keys()]
    if not boxed and any(not row.faults for row in rows):
        raise ValueError(
            Message("band=True", "--band")
            + " needs selections with frequencies, and these have none."
        )
    for measures in boxed:
        measures.update(low=measures.get("box_low"), high=measures.get("box_high"))


def _warn_of_unmarked(unmarked: list[Path], rows: list[Row], labelled: bool) -> None:
    """Warn of recordings that are left out, unless marking some of a folder's explains it."""
    if labelled:
        marked_folders = {Path(path).parent for path in {row.path for row in rows} if path}
        unmarked = [path for path in unmarked if path.parent not in marked_folders]
    if unmarked:
        warnings.warn(
            f"Left out {len(unmarked)} of the recordings, starting with {unmarked[0]}: others "
            "here have tables of marks, and these have none.",
            stacklevel=3,
        )


def _raven_sequence(rows: list[Row]) -> dict[str | None, float | None]:
    """Return where each recording begins, if the calls come from one Raven sequence of files."""
    starts = {row.path: row.sequence_start for row in rows}
    return starts if any(starts.values()) and len({row.source for row in rows}) == 1 else {}


def as_frame(rows: list[Row], labelled: bool) -> pd.DataFrame:
    table = {"path": pd.Series([row.path for row in rows], dtype=str)}
    for name in dict.fromkeys(name for row in rows for name in row.measures):
        values = [row.measures.get(name) for row in rows]
        whole = name == "channel" and None not in values
        table[name] = pd.Series(values, dtype=int if whole else float)
    marks = [row.decimal_mark for row in rows]
    for name in dict.fromkeys([*["label"] * labelled, *(k for row in rows for k in row.texts)]):
        cells = [row.texts.get(name, "") for row in rows]
        table[name] = as_text_column(cells) if name in TEXTS else as_column(cells, marks)
    return pd.DataFrame(table)
