"""Write a table of calls as CSV, or as a Raven selection table."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from .._files import check_new, write_text
from .._groups import column
from ..audio import AudioError, read_header
from ._formats import key_of
from ._recordings import is_audio, walk
from ._rows import MEASURES, TEXTS
from ._values import disarm, is_altered

_SHOWN_AS_IS = re.compile(r"0|[1-9]\d{0,10}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def save_calls(
    table: pd.DataFrame,
    path: str | os.PathLike[str],
    overwrite: bool = False,
    *,
    sequence: Iterable[str | os.PathLike[str]] | None = None,
) -> None:
    """Write a table of calls that `load_calls` can read back. It is written whole or not at all.

    Parameters
    ----------
    table : DataFrame
        The calls, with any other columns, such as predictions. The index is not written.
    path : str or path
        A ``.csv`` name writes CSV. Text that a spreadsheet would run or alter, such as ``=A1``
        or ``007``, gets an apostrophe in front, which `load_calls` removes. Paths inside the
        table's folder are written relative to it.

        A ``.txt`` name writes a Raven selection table. If the calls lie in several files, its
        times run on through a ``sequence`` of files.
    overwrite : bool, default=False
        Whether to replace an existing file.
    sequence : list of paths, optional
        The files that you will open in Raven as one sequence, in order. By default, the sequence
        that `load_calls` read the calls from, or else all the recordings in the calls' folders,
        in order of their paths.

    See Also
    --------
    load_calls : Read the table back.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     table = pd.DataFrame({"path": [f"{folder}/a.wav"], "prediction": ["007"]})
    ...     save_calls(table, f"{folder}/found.csv")
    ...     Path(folder, "found.csv").read_text("utf-8").split()
    ['path,prediction', "a.wav,'007"]
    """
    target = Path(path).expanduser()
    if target.suffix.lower() not in (".csv", ".txt"):
        raise ValueError(f"The name must end in .csv, or in .txt for a Raven table; got {path}.")
    check_new(target, overwrite)
    table = table.reset_index(drop=True)
    if "path" in table:
        table["path"] = table["path"].map(_absolute, na_action="ignore")
    if target.suffix.lower() == ".txt":
        write_text(target, _as_raven(table, sequence))
    else:
        write_text(target, _as_csv(table, target.parent.resolve()), for_excel=True)


def _absolute(path: Any) -> str:
    return str(Path(path).parent.resolve() / Path(path).name)


def _map_text(table: pd.DataFrame, change: Callable[[str, Any], str]) -> pd.DataFrame:
    """Apply ``change(text, column)`` to the headers, and to every cell that holds text."""

    def convert(values: pd.Series) -> pd.Series:
        if values.dtype.kind in "biufM":
            return values
        return values.astype(object).map(
            lambda cell: change(str(cell), values.name) if isinstance(cell, str | Path) else cell
        )

    converted = pd.concat([convert(values) for _, values in table.items()], axis=1)
    return converted.set_axis([change(str(name), None) for name in table.columns], axis=1)


def _as_csv(table: pd.DataFrame, folder: Path) -> str:
    def relative(path: str) -> str:
        inside = Path(path).is_relative_to(folder)
        return Path(path).relative_to(folder).as_posix() if inside else path

    def protect(text: str, name: Any) -> str:
        # In other columns than these, the apostrophe also tells `load_calls` that 7 is text.
        harmless = (name in TEXTS and _SHOWN_AS_IS.fullmatch(text)) or (
            name in ("day", "date", "time") and _DATE.match(text)
        )
        return f"'{text}" if is_altered(text) and not harmless else text

    if "path" in table:
        table["path"] = table["path"].map(relative, na_action="ignore")
    return str(_map_text(table, protect).to_csv(index=False, lineterminator="\r\n"))


def _as_raven(table: pd.DataFrame, sequence: Iterable[Any] | None) -> str:
    if "path" not in table or table["path"].isna().any():
        raise ValueError("A Raven table needs a 'path' for every call.")

    def first_of(*names: str, default: Any) -> pd.Series:
        values = pd.Series(default, table.index, dtype=float)
        for name in reversed(names):
            if column(table, name) is not None:
                values = table[name].astype(float).fillna(values)
        return values

    paths = table["path"]
    headers = {path: read_header(path) for path in sorted(set(paths))}
    before = paths.map(_starts_in_sequence(table, sequence)).astype(float)
    start = first_of("start", default=0.0)
    end = first_of("end", default=[headers[path].duration for path in paths])
    nyquist = [headers[path].sample_rate / 2 for path in paths]
    numbers = pd.to_numeric(table.get("selection", table.index * 0), errors="coerce")
    kept = numbers.is_unique and ((numbers >= 1) & (numbers % 1 == 0)).all()
    raven = pd.DataFrame(
        {
            "Selection": numbers.astype(int) if kept else table.index + 1,
            "View": "Spectrogram 1",
            "Channel": first_of("channel", default=1).astype(int),
            "Begin Time (s)": _decimals(before + start),
            "End Time (s)": _decimals(before + end),
            "Low Freq (Hz)": first_of("low", "box_low", default=0.0),
            "High Freq (Hz)": first_of("high", "box_high", default=nyquist),
            "Begin File": paths.map(lambda path: Path(path).name),
            "Begin Path": paths,
            "File Offset (s)": _decimals(start),
        }
    )
    taken = {key_of(name) for name in ("path", *MEASURES, *raven.columns)}
    others = table.loc[:, [key_of(str(name)) not in taken for name in table.columns]]

    def protect(text: str, name: Any) -> str:
        return str(disarm(re.sub(r"[\t\r\n]+", " ", text)))  # Raven has no quoting

    cells = _map_text(pd.concat([raven, others], axis=1), protect).astype(object)
    rows = [cells.columns, *cells.where(cells.notna(), "").to_numpy()]
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def _starts_in_sequence(table: pd.DataFrame, sequence: Iterable[Any] | None) -> dict[str, float]:
    """Return the second at which each recording begins, counting those that have no calls."""
    paths = set(table["path"])
    if sequence is not None:
        files = list(map(_absolute, sequence))
        if missing := paths.difference(files):
            raise ValueError(f"sequence lacks {min(missing)}, which has calls.")
    else:
        known = {_absolute(path): start for path, start in table.attrs.get("sequence", {}).items()}
        if paths <= known.keys():
            return known
        folders = {Path(path).parent for path in paths} if len(paths) > 1 else set()
        beside = (path for folder in folders for path in walk(folder) if path.parent == folder)
        files = sorted(paths.union(map(str, filter(is_audio, beside))))
    starts, elapsed = {}, 0.0
    for path in files:
        starts[path] = elapsed
        try:
            elapsed += read_header(path).duration
        except AudioError:  # Raven can't open it either, so by default it is not in the sequence
            if sequence is not None:
                raise
    return starts


def _decimals(seconds: pd.Series) -> pd.Series:
    return seconds.map("{:.9f}".format)
