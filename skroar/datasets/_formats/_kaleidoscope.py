"""Kaleidoscope's tables of results, which BirdNET also writes."""

from pathlib import Path, PureWindowsPath

from .._rows import Row
from ._columns import key_of
from ._grid import Grid, Options, read_rows


def is_kaleidoscope(header: list[str]) -> bool:
    """Tell whether this is the header of one of Kaleidoscope's tables."""
    return "infile" in map(key_of, header)


def read_kaleidoscope(grid: Grid, path: Path, options: Options) -> list[Row]:
    """Join the three parts of each path, and count the channels from 1."""
    rows = read_rows(grid, path, options)
    parts = {key_of(name): name for name in grid.header}
    for row in rows:
        if parts["infile"] not in row.texts:  # or the user has chosen another column for the path
            root, folder = (row.texts.pop(parts.get(key, ""), "") for key in ("indir", "folder"))
            # A relative INDIR starts from wherever the program was run.
            root = root if PureWindowsPath(root).anchor else ""
            row.written = row.written and "/".join(filter(None, (root, folder, row.written)))
        if (channel := row.measures.get("channel")) is not None:
            row.measures["channel"] = channel + 1
    return rows
