"""Turn a table of any kind into calls."""

from dataclasses import dataclass
from pathlib import Path

from ._grids import Grid, read_grid
from ._headers import Columns, is_raven, name_columns
from ._recordings import Recordings
from ._rows import MEASURES, Row
from ._values import MISSING, as_number, decimal_mark, unescape


@dataclass
class TableReader:
    """Read tables with one set of the user's options."""

    recordings: Recordings
    columns: Columns
    labelled: bool
    needs_labels: bool  # false also when a pattern gives them
    encoding: str | None
    sheet: str | None

    def read(self, path: Path) -> list[Row]:
        """Return the table's calls. If the whole table is at fault, one row says why."""
        try:
            grid = read_grid(path, self.columns, self.encoding, self.sheet)
            rows = self._parse(grid, str(path)) if grid.lines else []
            if rows and is_raven(grid.header):
                rows = _from_raven(rows)
            own = self.recordings.of_table(path) if rows and "path" not in rows[0].cells else None
        except (ValueError, OSError) as error:
            return [Row(str(path), faults=[str(error)])]
        for row in rows:
            try:
                written = unescape(row.cells.pop("path", ""))
                row.cells["path"] = own or self.recordings.find(written, path)
            except ValueError as error:
                row.faults.append(str(error))
        return rows

    def _parse(self, grid: Grid, source: str) -> list[Row]:
        width = len(grid.header)
        lines = [(n, cells + [""] * (width - len(cells))) for n, cells in grid.lines]
        header = [name or f"column {i + 1}" for i, name in enumerate(grid.header)]
        own = {} if grid.fixed_header else self.columns
        names = {
            name: i
            for name, i in name_columns(header, own, self.needs_labels)
            if (grid.header[i] and not (grid.fixed_header and name.startswith("box")))
            or any(cells[i] for _, cells in lines)
        }
        if self.needs_labels and "label" not in names:
            raise ValueError(
                f"none of the columns {[name for name in grid.header if name]} is called 'label'. "
                "Say which one names the animal, as in columns={'label': 'Lion'}"
            )
        measures = [name for name in names if name in MEASURES]
        measures += ["offset"] * ("offset" in names and is_raven(header))
        mark = decimal_mark(
            {cells[names[name]] for _, cells in lines for name in measures or names}, grid.separator
        )
        rows = []
        for number, cells in lines:
            if cells[:width] == grid.header:  # tables pasted one below another
                continue
            row = Row(source, number, {name: cells[i] for name, i in names.items()}, [], mark)
            if any(cells[width:]):
                row.faults.append(
                    f"it has more cells than the header's {width}; a value that holds "
                    f"{grid.separator!r} must be in quotation marks"
                )
            _read_measures(row, measures)
            rows.append(row)
        return rows


def _read_measures(row: Row, names: list[str]) -> None:
    for name in names:
        text, row.cells[name] = row.cells[name], None
        try:
            if text not in MISSING:
                row.cells[name] = as_number(text, row.decimal_mark)
        except ValueError as error:
            row.faults.append(f"its {name} {error}")
    blank = [name for name in ("start", "end") if row.cells.get(name, 0) is None]
    if len(blank) == 1 and {"start", "end"} <= row.cells.keys() and not row.faults:
        row.faults.append(f"its {blank[0]} is blank; give both start and end, or neither")


def _from_raven(rows: list[Row]) -> list[Row]:
    """List each selection once, with its times counted from the start of its own file."""
    files = {row.cells.get("path") for row in rows} - {""}
    if len(files) > 1 and "offset" not in rows[0].cells:
        raise ValueError(
            "the table spans several files, but doesn't say where each selection lies in its own. "
            "In Raven, add the measurement 'File Offset (s)' and save the table again"
        )
    selections: dict[tuple[object, ...], Row] = {}
    # A spectrogram's row goes first, because it holds the frequencies of the box.
    for row in sorted(rows, key=lambda row: "spectrogram" not in row.cells.pop("view", "").lower()):
        key = tuple(map(row.cells.get, ("selection", "path", "start", "end")))
        if "selection" not in row.cells:
            key += (row.cells.get("channel"),)
        first = selections.setdefault(key, row)
        if len({first.cells.get("label"), row.cells.get("label")} - {""}) > 1:
            first.faults.append(f"row {row.number} gives the same selection another label")
        first.cells |= {k: v for k, v in row.cells.items() if first.cells[k] in ("", None)}
    for row in selections.values():
        start, end = row.cells.get("start"), row.cells.get("end")
        offset = row.cells.pop("offset", start)
        if None in (start, end, offset):
            row.faults = row.faults or ["its begin time, end time or file offset is blank"]
        elif offset != start:
            row.cells.update(start=offset, end=round(offset + end - start, 9))
    return sorted(selections.values(), key=lambda row: row.number or 0)
