"""Split CSV and other delimited text into a header and rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from ..._messages import example, option
from .._values import trim
from ._columns import Chosen, count_known
from ._grid import Grid, Line
from ._raven import is_raven

_TOP = 50  # rows that are searched for the header
_CELL = re.compile(r'(?:"((?:[^"]|"")*)"|([^\t]*))(?:\t|$)')


def read_text(data: bytes, encoding: str | None = None) -> str:
    """Decode Unicode or, as Excel's plain "CSV" is in western languages, Windows-1252."""
    from bs4.dammit import UnicodeDammit

    if not data:
        return ""
    if encoding is None:
        return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    try:
        return data.decode(encoding)
    except UnicodeError:
        raise ValueError(
            f"the file is not {encoding} text. Save it as 'CSV UTF-8' or .xlsx, or give its true "
            + option("encoding")
        ) from None


def read_delimited(text: str, chosen: Chosen, header_only: bool = False) -> Grid:
    """Find the separator and the header, or raise ``ValueError`` with the cause."""
    if not trim(text):
        raise ValueError("the file is empty")
    tops = {mark: list(islice(_split(text, mark, strict=False), _TOP)) for mark in ",\t;|"}
    headers = {mark: find_header(lines, chosen) for mark, lines in tops.items()}
    separator = max(headers, key=lambda mark: headers[mark][0])
    score, (number, header) = headers[separator]
    if not score:
        raise no_header(max((lines[0][1] for lines in tops.values() if lines), key=len, default=[]))
    if header_only:
        return Grid(header, [], separator)
    lines = split_tabs(text) if separator == "\t" and is_raven(header) else _split(text, separator)
    return Grid(header, [line for line in lines if line[0] > number], separator)


def find_header(lines: list[Line], chosen: Chosen) -> tuple[int, Line]:
    """Return the likeliest header, after the count of the names in it that have a meaning."""
    scored = ((count_known(line[1], chosen), line) for line in lines[:_TOP])
    return max(scored, key=lambda pair: pair[0], default=(0, (0, [])))


def no_header(first: list[str]) -> ValueError:
    """Make the error for a table that begins with this row and has no header."""
    return ValueError(
        f"no header names a 'path' column, or 'start' and 'end'; the first row is "
        f"{str(first)[:300]}. Name the columns so, or give their names, as in "
        + example("columns", {"path": "Recording"})
        + ". (An Audacity label file must hold only its labels, with tabs between the values)"
    )


def numbered(rows: Iterable[Iterable[str]]) -> Iterator[Line]:
    """Number the rows, trim their cells, and leave out the empty ones."""
    for number, row in enumerate(rows, 1):
        cells = [trim(cell) for cell in row]
        if any(cells):
            yield number, cells


def split_tabs(text: str) -> Iterator[Line]:
    """Split as Raven and Audacity do. They never quote, though a spreadsheet may have."""
    return numbered(
        (bare or quoted.replace('""', '"') for quoted, bare in _CELL.findall(line))
        for line in re.split(r"\r\n?|\n", text)
    )


def _split(text: str, separator: str, strict: bool = True) -> Iterator[Line]:
    file = io.StringIO(text, newline="")
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, cells in numbered(reader):
            yield number, cells
    except csv.Error as error:
        if strict:
            raise ValueError(f"a quotation mark after row {number} is astray ({error})") from None
