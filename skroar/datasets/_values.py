"""The text of a cell as a name or a number, and names as text that a spreadsheet leaves alone."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

MISSING = frozenset({"", "NA", "NaN", "nan", "N/A", "n/a", "#N/A"})  # where a number should be

_INVISIBLE = " \t\r\n\0\xa0\u200b\u200e\u200f\u202f\u3000\ufeff"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
FORMULA = re.compile(r"['\s]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# What a spreadsheet turns into a number, a date or a truth value.
_CONVERTED = re.compile(
    rf"['\s]*(?:true|false|inf|[($€£]?[.,]?\d[\d\s.,:/%)-]*(?:e[+-]?\d+|[ap]m)?"
    rf"|(?:\d+[ ./-]?)?{MONTH}[ ./-]?\d[\d ,./-]*|\d+[ ./-]?{MONTH})\s*",
    re.IGNORECASE,
)
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} \xa0\u202f']\d{{3}})+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_IDENTIFIER = re.compile(r"0\d+|\d{16,}")  # digits that a number would not keep


def trim(text: str) -> str:
    """Remove what can't be seen from both ends."""
    return text.strip(_INVISIBLE)


def is_altered(text: str) -> bool:
    """Tell whether a spreadsheet would run this text, or take it for something else."""
    return bool(FORMULA.match(text) or _CONVERTED.fullmatch(text))


def disarm(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell.lstrip('"')) else cell


def unescape(text: str) -> str:
    """Remove the apostrophe with which `save_calls` protects text."""
    return text[1:] if text.startswith("'") and is_altered(text) else text


def as_name(text: str) -> str:
    """Return a cell as text, with accents stored in one way."""
    return unicodedata.normalize("NFC", unescape(text))


def decimal_mark(cells: Iterable[str], separator: str, large: bool = False) -> str | None:
    """Return the decimal mark that a table's numbers use, or None if they leave it open.

    Where numbers are ``large``, as milliseconds are, 1.250 may well be one of over a thousand.
    """
    marked = [cell for cell in cells if "," in cell or "." in cell]
    readings = ([mark for mark in _NUMBER if _NUMBER[mark].fullmatch(cell)] for cell in marked)
    proven = {marks[0] for marks in readings if len(marks) == 1}
    if proven:
        return proven.pop() if len(proven) == 1 else None
    if large:
        return None
    if not any("," in cell for cell in marked):
        return "."
    return "," if separator == ";" else None


def as_number(text: str, mark: str | None) -> float:
    """Read a number, or raise ``ValueError`` with the cause. ``mark`` settles ``1,234``."""
    readings = {
        each: float(re.sub(rf"[^\deE+\-{each}]", "", text).replace(",", "."))
        for each, pattern in _NUMBER.items()
        if pattern.fullmatch(text)
    }
    if not readings:
        raise ValueError(f"{text!r} is not a number")
    if mark in readings:
        return readings[mark]
    if len(set(readings.values())) > 1:
        low, high = sorted(readings.values())
        raise ValueError(
            f"{text!r} may be {low:g} or {high:g}: write all numbers with a decimal point and no "
            "thousands separator"
        )
    return readings.popitem()[1]


def as_text_column(cells: Iterable[str]) -> pd.Series:
    """Make a column of text, in which a blank is a missing value."""
    text = pd.Series([as_name(cell) for cell in cells], dtype=str)
    return text.where(text != "")


def as_column(cells: Sequence[str], marks: Iterable[str | None]) -> pd.Series:
    """Make a column of numbers or truth values if every cell is one, and otherwise of text."""
    present = set(cells) - MISSING
    if present and {cell.lower() for cell in present} <= {"true", "false"}:
        return pd.Series([None if cell in MISSING else cell.lower() == "true" for cell in cells])
    if (any(cells) and not present) or any(map(_IDENTIFIER.fullmatch, present)):
        return as_text_column(cells)
    special: dict[str, Any] = dict.fromkeys(MISSING, "nan") | {"inf": "inf", "-inf": "-inf"}
    try:
        numbers = [
            float(special[cell]) if cell in special else as_number(cell, mark)
            for cell, mark in zip(cells, marks, strict=False)
        ]
    except ValueError:
        return as_text_column(cells)
    whole = all(cell.lstrip("+-").isdigit() for cell in cells)
    return pd.Series(numbers, dtype=float).astype(int if whole else float)
