"""A reader for each format of table. All give `Row` objects, which are checked elsewhere."""

from pathlib import Path

from .._rows import Row
from ._audacity import is_audacity, read_audacity
from ._birdnet import from_birdnet, is_birdnet
from ._columns import MEANINGS, Chosen, key_of, marks_stretches
from ._delimited import read_delimited, read_text
from ._grid import Grid, Options, read_rows
from ._kaleidoscope import is_kaleidoscope, read_kaleidoscope
from ._praat import is_praat, read_praat
from ._raven import is_raven, read_raven
from ._sonic_visualiser import read_sonic_visualiser
from ._workbook import read_workbook

__all__ = [
    "MEANINGS",
    "TABLE_SUFFIXES",
    "Chosen",
    "Options",
    "holds_marks",
    "key_of",
    "read_table",
    "read_text",
]

_WORKBOOKS = (".xlsx", ".xlsm")
_TEXTS = (".txt", ".csv", ".tsv", ".tab", ".lab", ".label", ".labels", ".selections")
_UNREADABLE = {
    **dict.fromkeys((".xls", ".ods", ".numbers"), "save it as .xlsx or as CSV"),
    ".eaf": "export it from ELAN as a Praat TextGrid",
    ".sv": "export its layer from Sonic Visualiser as .svl",
    ".aup3": "export its labels from Audacity",
    **dict.fromkeys((".jams", ".mat"), "save its marks as CSV, with start and end columns"),
}
_MARKS = (".textgrid", ".svl")  # files that can be nothing else
TABLE_SUFFIXES = (*_MARKS, *_WORKBOOKS, *_TEXTS, *_UNREADABLE)
_PEEK = 1 << 14  # bytes


def read_table(path: Path, options: Options) -> list[Row]:
    """Return a table's calls, or raise ``ValueError`` if the whole of it is at fault."""
    suffix = path.suffix.lower()
    if suffix in _UNREADABLE:
        raise ValueError(f"{path.suffix} files can't be read; {_UNREADABLE[suffix]}")
    if suffix == ".svl":
        return read_sonic_visualiser(path, options)
    if suffix in _WORKBOOKS:
        rows = _read_grid(read_workbook(path, options), path, options)
    else:
        text = read_text(path.read_bytes(), options.encoding)
        if suffix == ".textgrid" or is_praat(text):
            return read_praat(text, path, options)
        if is_audacity(text):
            rows = read_audacity(text, path, options)
        else:
            rows = _read_grid(read_delimited(text, options.columns), path, options)
    return from_birdnet(rows) if is_birdnet(rows, path) else rows


def _read_grid(grid: Grid, path: Path, options: Options) -> list[Row]:
    if is_raven(grid.header):
        return read_raven(grid, path, options)
    if is_kaleidoscope(grid.header):
        return read_kaleidoscope(grid, path, options)
    return read_rows(grid, path, options)


def holds_marks(path: Path, options: Options, names_files: bool = True) -> bool:
    """Tell whether a file marks stretches of recordings, and is not skroar's own answers.

    A table whose headers are the user's own counts only if it ``names_files`` too.
    """
    suffix = path.suffix.lower()
    if suffix in _MARKS or suffix in _UNREADABLE:
        return suffix in _MARKS
    try:
        if suffix in _WORKBOOKS:
            header = read_workbook(path, options).header
        else:
            with path.open("rb") as file:
                text = read_text(file.read(_PEEK))
            if is_audacity(text) or is_praat(text):
                return suffix not in (".csv", ".tsv")  # those may be any table of numbers
            header = read_delimited(text, options.columns, header_only=True).header
    except (ValueError, OSError):
        return False
    keys = [key_of(name) for name in header]
    return is_raven(header) or (
        marks_stretches(header, options.columns, names_files) and "runnerup" not in keys
    )
