"""Turn a header and rows of text into calls. Every reader ends here."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from .._rows import MEASURES, Row
from .._values import MISSING, as_name, decimal_mark, unescape
from ._animal import find_label
from ._columns import MEANINGS, PLAIN, Chosen, Column, matching, named
from ._stretch import ADVICE, find_stretch, in_samples, likely_columns
from ._units import as_measure, scale_of, without_unit

_NO_COLUMNS = "Give each call its 'start' and 'end' in seconds"

Line = tuple[int, list[str]]  # a row's number, counted from 1, and its cells


class Grid(NamedTuple):
    """A table as text."""

    header: list[str]
    lines: list[Line]
    separator: str = "\t"


@dataclass(frozen=True)
class Options:
    """What the user has said about the tables."""

    columns: Chosen = field(default_factory=dict)
    needs_labels: bool = False
    encoding: str | None = None
    sheet: str | None = None

    def for_fixed_headers(self) -> "Options":
        """Leave out the user's headers, for a format that sets its own."""
        return replace(self, columns={k: None for k, own in self.columns.items() if own is None})


def read_rows(grid: Grid, path: Path, options: Options) -> list[Row]:
    """Return a row for each line, or raise ``ValueError`` if the columns are in doubt."""
    width = len(grid.header)
    # Tables that are pasted one below another repeat the header.
    lines = [(number, cells) for number, cells in grid.lines if cells[:width] != grid.header]
    if not lines:
        return []
    columns = list(_columns_of(grid.header, lines))
    known = _find_meanings(columns, options)
    measures = {name: known.pop(name) for name in (*MEASURES, "duration") if name in known}
    used = [*known.values(), *(column for name, column in measures.items() if name != "duration")]
    texts = known | _name_others(columns, used, options.columns)
    numbers = {cell for column in (measures or texts).values() for cell in column.cells}
    large = any(in_samples(column) or scale_of(column.unit) < 1 for column in measures.values())
    mark = decimal_mark(map(without_unit, numbers), grid.separator, large)

    rows = [Row(str(path), number, decimal_mark=mark) for number, _ in lines]
    for row, (_, cells) in zip(rows, lines, strict=True):
        if any(cells[width:]):
            row.faults.append(
                f"it has more cells than the header's {width}; a value that holds "
                f"{grid.separator!r} must be in quotation marks"
            )
    for name, column in texts.items():
        for row, cell in zip(rows, column.cells, strict=True):
            if name == "path":
                row.written = unescape(cell)
            else:
                row.texts[name] = cell
    for name, column in measures.items():
        _read_measure(rows, name, column)
    likely = likely_columns(
        [c for name, c in texts.items() if name not in ("label", "day", "bout")]
    )
    for row in rows:
        _complete_stretch(row)
        row.advice = f"{likely} may say where each lies. " + ADVICE if likely else _NO_COLUMNS
    return rows


def _columns_of(header: list[str], lines: list[Line]) -> Iterator[Column]:
    """Yield the columns, and two that have one name and agree as one."""
    seen: list[Column] = []
    for i, name in enumerate(header):
        cells = [line[i] if i < len(line) else "" for _, line in lines]
        column = Column(name or f"column {i + 1}", cells)
        twins = (other for other in seen if other.header.casefold() == name.casefold())
        if (name or any(cells)) and not any(map(column.agrees_with, twins)):
            seen.append(column)
            yield column


def _find_meanings(columns: list[Column], options: Options) -> dict[str, Column]:
    chosen = options.columns
    found = {name: named(columns, own) for name, own in chosen.items() if own}

    def free() -> list[Column]:
        return [column for column in columns if column not in found.values()]

    for name, patterns in PLAIN.items():
        fitting = [column for pattern in patterns for column in matching(free(), pattern)]
        if fitting and name not in chosen:
            found[name] = fitting[0]
    found |= find_stretch(free(), found, chosen)
    if "path" not in found and "start" not in found:
        raise ValueError(
            f"none of {', '.join(map(str, columns))} gives a file or a start. " + ADVICE
        )
    if "label" not in chosen and (label := find_label(free(), options.needs_labels)):
        found["label"] = label
    return found


def _name_others(columns: list[Column], used: list[Column], chosen: Chosen) -> dict[str, Column]:
    """Name the columns that have no meaning, so that none passes for one that has."""
    others: dict[str, Column] = {}
    for column in (column for column in columns if column not in used):
        name = as_name(column.header)
        twin = next((other for other in used if other.key == column.key), None)
        if twin is not None and twin.agrees_with(column):
            continue
        settled = twin is None or column.header != twin.header in chosen.values()
        if name.lower() in MEANINGS and (name.lower() != "duration" or "duration" in chosen):
            name = f"original_{name.lower()}"
        if not settled or name in others:
            raise ValueError(f"two columns are called {column.header!r} and differ; rename one")
        others[name] = column
    return others


def _read_measure(rows: list[Row], name: str, column: Column) -> None:
    unit, counts_samples = column.unit, in_samples(column)
    for row, text in zip(rows, column.cells, strict=True):
        row.measures[name] = None
        row.in_samples |= counts_samples
        try:
            if text not in MISSING:
                row.measures[name] = as_measure(text, unit, row.decimal_mark)
        except ValueError as error:
            row.faults.append(f"its {name} {error}")


def _complete_stretch(row: Row) -> None:
    measures = row.measures
    pair = [name for name in ("start", "end", "duration") if name in measures]
    blank = [name for name in pair if measures[name] is None]
    if len(pair) == 2 and len(blank) == 1 and not row.faults:
        row.faults.append(f"its {blank[0]} is blank; give both {' and '.join(pair)}, or neither")
    if "duration" in measures:
        start, duration = measures.get("start"), measures.pop("duration")
        if "start" not in measures:
            row.lone_duration = None if row.in_samples else duration
        else:
            measures["end"] = None
            if start is not None and duration is not None:
                measures["end"] = round(start + duration, 9)
