"""Find the columns that say where each call lies, and never take a part for the whole file."""

import re

from ..._messages import example, option
from ._columns import (
    DURATION,
    END,
    OFFSET,
    START,
    VAGUE_DURATION,
    VAGUE_END,
    VAGUE_START,
    Chosen,
    Column,
    matching,
    words_of,
)
from ._units import SAMPLES, scale_of

_STARTS = re.compile("start|beg$|begin|onset|d[eé]but|in[ií]cio|anfang")
_ENDS = re.compile("end$|stop|offset|duration|^dur$|length|^fin$|^ende$")
# With one of these words, a start and an end are not those of the call within its file.
_ELSEWHERE = re.compile(
    r"(?:freq.*|k?hz|f0|pitch|dom|date|year|day|hour|temp.*|lat.*|lon.*|source|src|orig.*|raw"
    r"|parent|input|rec|recording|deployment|survey|session|bout)"
)
ADVICE = "Name the two that hold each call's stretch, as in " + example(
    "columns", {"start": "From", "end": "To"}
)


def find_stretch(free: list[Column], given: dict[str, Column], chosen: Chosen) -> dict[str, Column]:
    """Return ``start``, and ``end`` or ``duration``, or raise ``ValueError`` if they are in doubt.

    ``given`` holds the columns that the user has ``chosen``, and ``free`` those with no meaning.
    """
    found = {name: c for name, c in given.items() if name in ("start", "end", "duration")}

    def seek(name: str, pattern: re.Pattern[str], vague: bool = False) -> bool:
        if name not in found and name not in chosen:
            columns = [c for c in matching(free, pattern) if c not in found.values()]
            if vague:
                columns = [c for c in columns if not c.is_blank and _holds_numbers(c)]
            if columns:
                found[name] = _the_one(name, columns)
        return name in found

    def seek_close() -> bool:
        after_onset = "start" in found and "onset" in found["start"].key
        return (
            "duration" in found
            or seek("end", END)
            or (after_onset and seek("end", OFFSET))
            or seek("duration", DURATION)
            or ("start" in found and seek("end", OFFSET))
            or seek("end", VAGUE_END, vague=True)
            or seek("duration", VAGUE_DURATION, vague=True)
        )

    has_start = seek("start", START) or seek("start", OFFSET)
    if not has_start and "start" in chosen and "end" not in found and not matching(free, END):
        return {}  # the user says that each file is one call
    has_close = seek_close()
    if has_close and not has_start and not seek("start", VAGUE_START, vague=True):
        # Alone, a word such as "to" or "length" says nothing, and a duration may be the file's.
        found = {name: c for name, c in found.items() if name in given or _is_half_a_pair(c)}
    _check_pair(found, free, chosen)
    _check_units(found)
    return found


def _is_half_a_pair(column: Column) -> bool:
    is_duration = DURATION.fullmatch(column.key) and _holds_numbers(column)
    return bool(END.fullmatch(column.key) or (is_duration and not column.is_blank))


def likely_columns(columns: list[Column]) -> str:
    """Name the columns that could hold a start or an end, with some of their values."""
    likely = [c for c in columns if not c.is_blank and _holds_numbers(c)]
    likely.sort(key=lambda column: not (_speaks_of(column, _STARTS) or _speaks_of(column, _ENDS)))
    return ", ".join(map(str, likely[:6]))


def _the_one(name: str, columns: list[Column]) -> Column:
    """Choose among several columns with one meaning."""
    columns = [c for c in columns if not c.is_blank] or columns
    columns = [c for c in columns if not in_samples(c)] or columns
    documented = [c for c in columns if c.key == name]
    ravens = [c for c in columns if c.key in ("begintimes", "endtimes")]
    best = (documented or ravens or columns)[0]
    if not (documented or ravens) and not all(map(best.agrees_with, columns)):
        raise ValueError(
            f"the columns {' and '.join(map(str, columns))} could each be the {name}, and they "
            "differ. Say which it is, as in " + example("columns", {name: best.header})
        )
    return best


def _check_pair(found: dict[str, Column], free: list[Column], chosen: Chosen) -> None:
    edges = {name: c for name, c in found.items() if name != "duration" and not c.is_blank}
    others = [column for column in free if column not in found.values()]
    if len(found) == 1 and edges:
        name, column = edges.popitem()
        missing = "end" if name == "start" else "start"
        if missing not in chosen:
            likely = likely_columns(others)
            raise ValueError(
                f"{column} gives each call's {name}, and no column gives its {missing}"
                f"{f'; it may be {likely}' if likely else ''}. "
                + ADVICE
                + f". If {column.header!r} is something else, give "
                + example("columns", {name: None})
            )
    elif not edges and not {"start", "end"} & chosen.keys():
        numeric = [column for column in free if not column.is_blank and _holds_numbers(column)]
        suspects = [c for c in numeric if _speaks_of(c, _STARTS) or _speaks_of(c, _ENDS)]
        if any(_speaks_of(column, _STARTS) for column in suspects):
            raise ValueError(
                f"{' and '.join(map(str, suspects))} may say where each call lies. "
                + ADVICE
                + ". If each file is one call, give "
                + example("columns", {"start": None})
            )


def _check_units(found: dict[str, Column]) -> None:
    columns = list(found.values())
    if len(columns) == 3:
        raise ValueError(option("columns") + " can name an end or a duration, but not both")
    if len(columns) == 2:
        stated = [c for c in columns if in_samples(c) or scale_of(c.unit) != 1]
        bare = [c for c in columns if not c.unit]
        if (stated and bare) or in_samples(columns[0]) != in_samples(columns[1]):
            raise ValueError(
                f"{columns[0]} and {columns[1]} may be in different units. Put the same unit in "
                "both headers"
            )


def in_samples(column: Column) -> bool:
    """Tell whether a column counts samples."""
    return bool(re.fullmatch(SAMPLES, column.unit))


def _holds_numbers(column: Column) -> bool:
    return all(re.match(r"[-+]?[.,]?\d[\d.,: ]*[a-zµ+\-\d]{0,7}$|NA$|$", c) for c in column.cells)


def _speaks_of(column: Column, pattern: re.Pattern[str]) -> bool:
    words = words_of(column.header)
    return any(map(pattern.match, words)) and not any(map(_ELSEWHERE.fullmatch, words))
