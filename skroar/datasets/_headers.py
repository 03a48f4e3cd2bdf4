"""What a table's columns are called."""

import re
from collections.abc import Mapping

from ._values import as_name

Columns = Mapping[str, str | None]

# For each column that has a meaning, the headers that it goes by, best first.
_HEADERS = {
    "path": "path, begin path, file path, filepath, begin file, file, file name, filename, "
    "sound file, sound files, audio file",
    "label": "label, individual, individual id, animal id, caller, annotation",
    "day": "day",
    "bout": "bout, bout id",
    "time": "time, time stamp, timestamp, date time, datetime, begin date time, begin clock time",
    "date": "date, begin date",
    "start": "start, start s, begin time s, start time s, onset s, begin time, start time, onset",
    "end": "end, end s, end time s, offset s, end time, stop",
    "channel": "channel",
    "low": "low",
    "high": "high",
    "box_low": "box low, low freq hz",
    "box_high": "box high, high freq hz",
}
MEANINGS = {name: headers.split(", ") for name, headers in _HEADERS.items()}
_RAVEN = {"offset": ["file offset s", "file offset"], "view": ["view"], "selection": ["selection"]}
_NOT_A_LABEL = re.compile(
    r"(begin|end|delta|column|original)[ _].*|.*\)|notes?|comments?|prediction|score|runner_up",
    re.I,
)


def simplify(header: str) -> str:
    """Reduce a header to its words, in lower case."""
    return " ".join(re.findall(r"[^\W_]+", as_name(header).casefold()))


def is_raven(header: list[str]) -> bool:
    """Tell whether this is the header of a Raven selection table."""
    return "begin time s" in map(simplify, header)


def find_columns(header: list[str], columns: Columns) -> dict[str, int]:
    """Return the position of each column that has a meaning. ``columns`` names the user's own."""
    words = [simplify(cell) for cell in header]
    known = MEANINGS | (_RAVEN if is_raven(header) else {})
    wanted = {name: [simplify(own)] if own else [] for name, own in columns.items()}
    wanted |= {name: headers for name, headers in known.items() if name not in columns}
    found: dict[str, int] = {}
    for name, headers in wanted.items():
        position = next((words.index(word) for word in headers if word and word in words), None)
        if position is not None and (name in columns or position not in found.values()):
            found[name] = position
    return found


def name_columns(header: list[str], columns: Columns, guess_label: bool) -> list[tuple[str, int]]:
    """Return the name and position of every column to keep, or raise ``ValueError``."""
    found = find_columns(header, columns)
    words = [simplify(cell) for cell in header]
    for name, own in columns.items():
        if own and name not in found:
            raise ValueError(f"there is no column {own!r}; the columns are {header}")
    extra = {i: as_name(cell) for i, cell in enumerate(header) if i not in found.values()}
    for i, name in extra.items():
        if header.count(header[i]) > 1 or words[i] in (words[k] for k in found.values()):
            raise ValueError(f"two columns are called {name!r}; rename one")
        if name.lower() in MEANINGS:
            extra[i] = f"original_{name.lower()}"
    if is_raven(header):
        extra = {i: name for i, name in extra.items() if words[i] != "begin file"}
        own_columns = [i for i, name in extra.items() if not _NOT_A_LABEL.fullmatch(name)]
        if guess_label and "label" not in {*found, *columns} and len(own_columns) == 1:
            found["label"] = own_columns[0]
            del extra[own_columns[0]]
    return [*found.items(), *((name, i) for i, name in extra.items())]
