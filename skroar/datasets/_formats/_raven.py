"""Raven's selection tables."""

from dataclasses import replace
from pathlib import Path

from .._rows import Row
from .._values import MISSING, as_number
from ._columns import key_of
from ._grid import Grid, Options, read_rows

_OWN_COLUMNS = {"selection": "selection", "view": "view", "fileoffsets": "file offset"}
_OWN_COLUMNS["fileoffset"] = "file offset"


def is_raven(header: list[str]) -> bool:
    """Tell whether this is the header of a Raven selection table."""
    return "begintimes" in map(key_of, header)


def read_raven(grid: Grid, path: Path, options: Options) -> list[Row]:
    """List each selection once, with its times counted from the start of its own file."""
    header = [_OWN_COLUMNS.get(key_of(name), name) for name in grid.header]
    columns = dict(options.columns)
    if "file offset" in header and key_of(columns.get("start") or "").startswith("fileoffset"):
        del columns["start"]  # which is done here, together with the end
    rows = read_rows(grid._replace(header=header), path, replace(options, columns=columns))
    timed_in_sequence = "start" not in columns and "start" not in map(key_of, header)
    several_files = len({row.written for row in rows} - {""}) > 1
    if several_files and timed_in_sequence and "file offset" not in header:
        raise ValueError(
            "the table spans several files, but doesn't say where each selection lies in its own. "
            "In Raven, add the measurement 'File Offset (s)' and save the table again"
        )
    selections = _merge_views(rows)
    for row in selections:
        row.texts = {name: text for name, text in row.texts.items() if key_of(name) != "beginfile"}
        _count_from_own_file(row)
    return selections


def _merge_views(rows: list[Row]) -> list[Row]:
    selections: dict[tuple[object, ...], Row] = {}
    # A spectrogram's row goes first, because it holds the frequencies of the box.
    for row in sorted(rows, key=lambda row: "spectrogram" not in row.texts.pop("view", "").lower()):
        number = row.texts.get("selection") or row.measures.get("channel")
        key = number, row.written, row.measures.get("start"), row.measures.get("end")
        first = selections.setdefault(key, row)
        if len({first.label, row.label} - {""}) > 1:
            first.faults.append(f"row {row.number} gives the same selection another label")
        first.texts |= {k: v for k, v in row.texts.items() if not first.texts[k]}
        first.measures |= {k: v for k, v in row.measures.items() if first.measures[k] is None}
    return sorted(selections.values(), key=lambda row: row.number or 0)


def _count_from_own_file(row: Row) -> None:
    start, end = row.measures.get("start"), row.measures.get("end")
    written = row.texts.pop("file offset", None)
    if start is None or end is None or written in MISSING:
        row.faults = row.faults or ["its begin time, end time or file offset is blank"]
        return
    try:
        offset = start if written is None else as_number(written, row.decimal_mark)
    except ValueError as error:
        row.faults.append(f"its file offset {error}")
        return
    row.sequence_start = round(start - offset, 9)
    if row.written is None and abs(start - offset) > 0.01:
        row.faults.append(
            "it lies in a later file of a sequence, which the table doesn't name. In Raven, add "
            "the measurement 'Begin File' and save the table again"
        )
    elif offset != start:
        row.measures.update(start=offset, end=round(offset + end - start, 9))
