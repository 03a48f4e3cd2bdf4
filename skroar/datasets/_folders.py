"""The calls in a table, or in a folder of recordings and tables."""

import mimetypes
import re
import warnings
from contextlib import suppress
from pathlib import Path

from ._formats import TABLE_SUFFIXES, Options, holds_marks, read_table, read_text
from ._labels import label_by_folder
from ._recordings import Recordings, is_audio, walk
from ._rows import Row

_KINDS = mimetypes.MimeTypes()  # Python's own list, and not the one that this machine keeps
_BACKUP = re.compile(r"(?:\.(?:bak|old|orig|tmp)|~)$", re.IGNORECASE)
_STARTS = re.compile(r'(?:start|onset|begin)\w*["=:> ]+\d+\.\d', re.IGNORECASE)
_TWO_NUMBERS = re.compile(r"(?:^|[\t,;])\W*\d[\d.,:]*[\s,;|\"]+\d", re.MULTILINE)


def read_file(path: Path, recordings: Recordings, options: Options) -> list[Row]:
    """Return a table's calls, with their recordings. If all of it is at fault, one row says why."""
    try:
        rows = read_table(path, options)
        if rows and rows[0].written is None:
            own = recordings.of_table(path)
            for row in rows:
                row.path = own
        else:
            recordings.find(rows, path)
    except (ValueError, OSError) as error:
        return [Row(str(path), faults=[str(error)])]
    return rows


def read_folder(
    folder: Path, recordings: Recordings, options: Options
) -> tuple[list[Row], list[Path]]:
    """Return the calls that a folder's tables mark, and the recordings that none speaks of.

    If there are no tables, each recording is a call.
    """
    files = list(walk(folder))
    sounds = [path for path in files if is_audio(path)]
    tables, others = _find_tables(files, recordings, options)
    if not sounds and not tables:
        raise ValueError(f"There are no audio files or selection tables in {folder}.")
    if not tables:
        if notes := [path for path in others if path.stat().st_size]:
            warnings.warn(
                f"{notes[0]} is named like a recording but holds no table of calls, so that "
                f"recording is taken whole. Files like it: {len(notes)}.",
                stacklevel=3,
            )
        rows = [Row("", path=str(path)) for path in sounds]
        if options.needs_labels:
            label_by_folder(rows, folder)
        return rows, []

    tables = sorted({*tables, *others}, key=lambda path: path.parts)
    rows = [
        row
        for path in tables
        if not _is_empty(path)
        for row in read_file(path, recordings, options)
    ]
    marked = {row.path for row in rows}
    for path in tables:
        with suppress(ValueError):  # a table with no rows says that its recording has no calls
            marked.add(recordings.of_table(path))
    return rows, [path for path in sounds if str(path) not in marked]


def _find_tables(
    files: list[Path], recordings: Recordings, options: Options
) -> tuple[list[Path], list[Path]]:
    """Return the tables, and the empty files and prose that are named as a table would be."""
    tables: list[Path] = []
    others: list[Path] = []
    for path in files:
        if is_audio(path) or _BACKUP.search(path.name) or not path.is_file():
            continue
        is_named = bool(recordings.named_like(path))
        if path.suffix.lower() not in TABLE_SUFFIXES:
            tables += [path] if is_named and _may_hold_marks(path, options) else []
        elif holds_marks(path, options):
            tables.append(path)
        elif is_named:
            is_table = _has_numbers(path) or "birdnet" in path.name.casefold()
            (tables if is_table else others).append(path)
    return tables, others


def _may_hold_marks(path: Path, options: Options) -> bool:
    """Tell marks under an unusual suffix from the pictures and metadata beside a recording."""
    if path.suffix.lower() in (".json", ".xml", ".yaml", ".yml"):
        return len(_STARTS.findall(_head(path))) > 1
    kind = _KINDS.guess_type(path.name)[0] or "text"
    return kind.startswith("text") and holds_marks(path, options, names_files=False)


def _head(path: Path) -> str:
    with path.open("rb") as file:
        return read_text(file.read(8192))


def _is_empty(path: Path) -> bool:
    return path.stat().st_size < 16 and not read_text(path.read_bytes()).strip()


def _has_numbers(path: Path) -> bool:
    """Tell a table, readable or not, from the notes that people keep beside a recording."""
    if path.suffix.lower() != ".txt":
        return not _is_empty(path)
    return bool(_TWO_NUMBERS.search(_head(path)))
