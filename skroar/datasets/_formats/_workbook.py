"""Read an Excel workbook into a header and rows of text."""

import datetime
import re
import warnings
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from ..._messages import example
from ._delimited import find_header, no_header, numbered
from ._grid import Grid, Options


def read_workbook(path: Path, options: Options) -> Grid:
    """Return the one sheet that lists calls, or raise ``ValueError``."""
    import openpyxl

    sheets = {}
    try:
        # openpyxl warns of the styles and validation rules that it leaves out.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            for page in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                page.reset_dimensions()  # some programs record too small a size
                sheets[page.title] = list(numbered(map(_cell_text, row) for row in page.rows))
    except (BadZipFile, KeyError, SyntaxError) as error:
        raise ValueError(f"the file is damaged, has a password or is not xlsx ({error})") from None
    if options.sheet is not None and options.sheet not in sheets:
        raise ValueError(f"there is no sheet {options.sheet!r}; the sheets are {list(sheets)}")
    grids = {}
    for name in sheets if options.sheet is None else [options.sheet]:
        score, (number, header) = find_header(sheets[name], options.columns)
        if score:
            grids[name] = Grid(header, [line for line in sheets[name] if line[0] > number])
    if len(grids) > 1:
        raise ValueError(
            f"the sheets {list(grids)} all list calls; choose one, as in "
            + example("sheet", next(iter(grids)))
        )
    if not grids:
        raise no_header(next((lines[0][1] for lines in sheets.values() if lines), []))
    return grids.popitem()[1]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):  # 7 shown as 007
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)
