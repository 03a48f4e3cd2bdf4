"""Read a text file or a workbook into a header and rows of text."""

import csv
import datetime
import io
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

from ._headers import Columns, find_columns, is_raven
from ._values import trim

_TOP = 50  # rows that are searched for the header
_AUDACITY = re.compile(r'\s*"?-?\d[\d.,eE+-]*"? *\t *"?-?\d[\d.,eE+-]*"? *(?:[\t\r\n]|$)')
_CELL = re.compile(r'(?:"((?:[^"]|"")*)"|([^\t]*))(?:\t|$)')
_AUDACITY_HEADER = ["start", "end", "label", "box_low", "box_high"]

Lines = list[tuple[int, list[str]]]  # rows with their numbers, counted from 1


class Grid(NamedTuple):
    """A table as text."""

    header: list[str]
    lines: Lines
    separator: str = "\t"
    fixed_header: bool = False  # the format sets it, and the user's column names don't apply


def is_selection_table(path: Path) -> bool:
    """Tell from its first lines whether a text file comes from Raven or Audacity."""
    with path.open("rb") as file:
        text = _decode(file.read(8192), None, "ignore")
    return "begin time (s)" in text.lower() or bool(_AUDACITY.match(text))


def read_grid(path: Path, columns: Columns, encoding: str | None, sheet: str | None) -> Grid:
    """Read a table of any kind, or raise ``ValueError`` with the cause."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise ValueError(f"{path.suffix} files can't be read; save it as .xlsx or as CSV")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _read_workbook(path, columns, sheet)
    try:
        text = _decode(path.read_bytes(), encoding, "strict")
    except UnicodeError:
        raise ValueError(
            f"the file is not {encoding or 'UTF-8'} text. Save it as 'CSV UTF-8' or .xlsx, or give "
            "its encoding, such as encoding='cp1252' for Excel in western Europe and the Americas"
        ) from None
    if not trim(text):
        raise ValueError("the file is empty")
    if _AUDACITY.match(text):
        return Grid(_AUDACITY_HEADER, _join_frequencies(_split_tabs(text)), fixed_header=True)

    tops = {mark: list(islice(_split(text, mark, strict=False), _TOP)) for mark in ",\t;|"}
    headers = {mark: _find_header(lines, columns) for mark, lines in tops.items()}
    separator = max(headers, key=lambda mark: headers[mark][0])
    score, number, header = headers[separator]
    if not score:
        raise _no_header(
            max((lines[0][1] for lines in tops.values() if lines), key=len, default=[])
        )
    lines = _split_tabs(text) if separator == "\t" and is_raven(header) else _split(text, separator)
    return Grid(header, [line for line in lines if line[0] > number], separator)


def _decode(data: bytes, encoding: str | None, errors: str) -> str:
    return data.decode(encoding or json.detect_encoding(data), errors)  # UTF-8, -16 or -32


def _numbered(rows: Iterable[Iterable[str]]) -> Iterator[tuple[int, list[str]]]:
    for number, row in enumerate(rows, 1):
        cells = [trim(cell) for cell in row]
        if any(cells):
            yield number, cells


def _split(text: str, separator: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    file = io.StringIO(text, newline="")
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, cells in _numbered(reader):
            yield number, cells
    except csv.Error as error:
        if strict:
            raise ValueError(f"a quotation mark after row {number} is astray ({error})") from None


def _split_tabs(text: str) -> Iterator[tuple[int, list[str]]]:
    """Split as Raven and Audacity do. They never quote, though a spreadsheet may have."""
    return _numbered(
        (bare or quoted.replace('""', '"') for quoted, bare in _CELL.findall(line))
        for line in re.split(r"\r\n?|\n", text)
    )


def _join_frequencies(lines: Iterable[tuple[int, list[str]]]) -> Lines:
    """Move each of Audacity's frequency lines to the end of its label's line."""
    labels: Lines = []
    for number, cells in lines:
        if cells[0] == "\\":  # -1 stands for an open edge
            labels[-1][1][3:] = ["" if cell.startswith("-") else cell for cell in cells[1:3]]
        else:
            labels.append((number, [*[*cells, ""][:2], trim(" ".join(cells[2:]))]))
    return labels


def _find_header(lines: Lines, columns: Columns) -> tuple[int, int, list[str]]:
    """Return the count of known names, the number and the cells of the likeliest header."""
    best: tuple[int, int, list[str]] = (0, 0, [])
    for number, cells in lines[:_TOP]:
        found = find_columns(cells, columns)
        if len(found) > best[0] and ("path" in found or {"start", "end"} <= found.keys()):
            best = len(found), number, cells
    return best


def _no_header(first: list[str]) -> ValueError:
    return ValueError(
        f"no header names a 'path' column; the first row is {str(first)[:300]}. Name the column "
        "of audio files 'path', or give its name, as in columns={'path': 'Recording'}. (An "
        "Audacity label file must hold only its labels, with tabs between the values)"
    )


def _read_workbook(path: Path, columns: Columns, sheet: str | None) -> Grid:
    import openpyxl

    sheets = {}
    try:
        # openpyxl warns of the styles and validation rules that it leaves out.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            for page in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                page.reset_dimensions()  # some programs record too small a size
                sheets[page.title] = list(_numbered(map(_cell_text, row) for row in page.rows))
    except (BadZipFile, KeyError, SyntaxError) as error:
        raise ValueError(f"the file is damaged, has a password or is not xlsx ({error})") from None
    if sheet is not None and sheet not in sheets:
        raise ValueError(f"there is no sheet {sheet!r}; the sheets are {list(sheets)}")
    grids = {}
    for name in sheets if sheet is None else [sheet]:
        score, number, header = _find_header(sheets[name], columns)
        if score:
            grids[name] = Grid(header, [line for line in sheets[name] if line[0] > number])
    if len(grids) > 1:
        raise ValueError(f"the sheets {list(grids)} all list calls; choose one with sheet=...")
    if not grids:
        raise _no_header(next((lines[0][1] for lines in sheets.values() if lines), []))
    return grids.popitem()[1]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):  # 7 shown as 007
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)
