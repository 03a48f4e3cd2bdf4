"""Calls from a folder, and facts from the names of files."""

import re
from contextlib import suppress
from pathlib import Path

from ._grids import is_selection_table
from ._recordings import is_audio, walk
from ._rows import MEASURES, Row
from ._tables import TableReader
from ._values import trim


def read_folder(folder: Path, tables: TableReader) -> list[Row]:
    """Return the calls in the folder's selection tables or, if it has none, its audio files."""
    files = list(walk(folder))
    sounds = [path for path in files if is_audio(path)]
    texts = [path for path in files if path.suffix.lower() == ".txt" and path.is_file()]
    selections = [path for path in texts if is_selection_table(path)]
    if not sounds and not selections:
        raise ValueError(f"There are no audio files or selection tables in {folder}.")

    rows = [row for path in selections for row in tables.read(path)]
    _mark_repeats(rows)
    marked = {row.cells.get("path") for row in rows}
    for path in selections + [p for p in texts if selections and p.stat().st_size == 0]:
        with suppress(ValueError):  # a table with no rows says that its recording has no calls
            marked.add(tables.recordings.of_table(path))

    for path in sounds:
        if str(path) in marked:
            continue
        rows.append(row := Row("", cells={"path": str(path)}))
        if selections and tables.labelled:
            row.faults.append("other recordings here have selection tables, and this one has none")
        elif tables.needs_labels and path.parent == folder:
            row.faults.append(
                "it has no label. Put it in a folder named for its animal, or give a pattern "
                "such as '{label}_*'"
            )
        elif tables.needs_labels:
            row.cells["label"] = trim(path.relative_to(folder).parts[0])
    return rows


def _mark_repeats(rows: list[Row]) -> None:
    """Find the calls that two tables list, as when a table has been copied."""
    seen: dict[tuple[object, ...], Row] = {}
    for row in rows:
        if not row.faults:
            first = seen.setdefault(tuple(map(row.cells.get, ("path", *MEASURES[:3]))), row)
            if first.source != row.source:
                row.faults.append(f"the same call is in {first.place}")


class NamePattern:
    """A template such as ``{label}/{day}_*.wav``, matched against the end of a path."""

    def __init__(self, template: str) -> None:
        self.template = template
        self.fields = re.findall(r"\{(\w+)\}", template)
        advice = f"pattern must read like '{{label}}/{{day}}_*.wav'; got {template!r}"
        if not self.fields or {"path", *MEASURES} & {*self.fields}:
            raise ValueError(f"{advice}. It can't set path, start, end, channel or a band.")
        pieces = []
        for piece in re.split(r"(\{\w+\}|\*\*/|\*)", template.replace("\\", "/")):
            if piece.startswith("{") and piece[1:-1] in self.fields:
                group, again = f"(?P<{piece[1:-1]}>[^/]+?)", f"(?P={piece[1:-1]})"
                pieces.append(again if group in pieces else group)
            else:
                pieces.append({"*": "[^/]*", "**/": "(?:[^/]+/)*"}.get(piece, re.escape(piece)))
        try:
            self._regex = re.compile(rf"(?:^|/){''.join(pieces)}(?:\.\w+)?$", re.IGNORECASE)
        except re.error as error:
            raise ValueError(f"{advice}: {error.msg}.") from None

    def fill(self, row: Row, folder: Path | None) -> None:
        """Set the row's fields from its path. Only the part below ``folder`` counts."""
        path = Path(row.cells["path"])
        if folder is not None and path.is_relative_to(folder):
            path = path.relative_to(folder)
        if match := self._regex.search(path.as_posix()):
            row.cells.update({name: trim(text) for name, text in match.groupdict().items()})
        else:
            row.faults.append(f"{path} doesn't fit the pattern {self.template!r}")
