"""What a table's columns are called, and which of them has each meaning."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from .._values import MISSING, as_name
from ._units import UNIT, as_measure

Chosen = Mapping[str, str | None]  # the user's own header for a meaning; None if there is none

MEANINGS = (
    *("path", "label", "day", "bout", "time", "date", "start", "end", "duration"),
    *("channel", "low", "high", "box_low", "box_high"),
)


def _measure(names: str) -> str:
    return rf"(?:{names})(?:in)?(?P<unit>{UNIT})?"


def _edge(names: str) -> str:
    thing = "call|selection|segment|event|song|syllable|signal|detection|time|t"
    return _measure(rf"(?:{thing})?(?:{names})(?:time|point|pos|position|offset)?")


# Headers are compared by `key_of`. Where a meaning has several patterns, the first is the best.
_PLAIN = {
    "path": "path beginpath filepath beginfile file filename soundfiles? audiofile infile "
    "(?:audio|wav)(?:path|filename) wavfile",
    "day": "day",
    "bout": "bout boutid",
    "time": "time timestamp datetime begindatetime beginclocktime",
    "date": "date begindate",
    "channel": "channel",
    "low": _measure("low"),
    "high": _measure("high"),
    "box_low": _measure("boxlow|(?:low|bottom)freq(?:uency)?|extentstart"),
    "box_high": _measure("boxhigh|(?:high|top)freq(?:uency)?|extentend"),
}
PLAIN = {name: [re.compile(each) for each in names.split()] for name, names in _PLAIN.items()}
START = re.compile(_edge("start|beg|begin|beginning|onset") + "|tmin|xmin")
END = re.compile(_edge("end|stop|finish") + "|tmax|xmax")
DURATION = re.compile(_edge("duration|deltatime"))
OFFSET = re.compile(_edge("offset|fileoffset"))  # an end after an onset, and otherwise a start
# These may mean anything, and count only where they complete a pair.
VAGUE_START = re.compile(
    _measure("from|fromtime|timefrom|mint|t0|position") + f"|time(?:in)?(?:{UNIT})"
)
VAGUE_END = re.compile(_measure("to|totime|timeto|maxt|t1"))
VAGUE_DURATION = re.compile(_edge("dur|length|len"))

_KILOHERTZ = ("bottomfreq", "topfreq")  # as warbleR has them
_UNIT_AT_END = re.compile(rf"(?:^| )({UNIT})$")


@lru_cache(maxsize=4096)
def key_of(header: str) -> str:
    """Reduce a header to its letters and digits, in lower case."""
    return "".join(words_of(header))


def words_of(header: str) -> list[str]:
    """Split a header into its words, in lower case."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", as_name(header))
    return re.findall(r"[^\W_]+", spaced.casefold())


@dataclass(eq=False)
class Column:
    """A header, and the cells below it."""

    header: str
    cells: list[str]

    @property
    def key(self) -> str:
        """The header, as it is compared."""
        return key_of(self.header)

    @property
    def is_blank(self) -> bool:
        """Whether no cell holds anything."""
        return MISSING.issuperset(self.cells)

    @property
    def unit(self) -> str:
        """The unit that the header states or implies, or blank."""
        if self.key in _KILOHERTZ:
            return "khz"
        known = (START, END, DURATION, OFFSET, *PLAIN["box_low"], *PLAIN["box_high"])
        if match := next(filter(None, (pattern.fullmatch(self.key) for pattern in known)), None):
            return match["unit"] or ""
        last_word = _UNIT_AT_END.search(" ".join(words_of(self.header)[1:]))
        return last_word[1] if last_word else ""

    def numbers(self) -> list[float | None] | None:
        """Return the cells as measures, or None if any is something else."""
        unit = self.unit
        try:
            return [None if text in MISSING else as_measure(text, unit, ".") for text in self.cells]
        except ValueError:
            return None

    def agrees_with(self, other: "Column") -> bool:
        """Tell whether two columns hold the same, up to units and rounding."""
        if self.cells == other.cells and self.unit == other.unit:
            return True
        mine, theirs = self.numbers(), other.numbers()
        if mine is None or theirs is None:
            return False
        pairs = zip(mine, theirs, strict=True)
        return all(a == b if a is None or b is None else abs(a - b) <= 1e-3 for a, b in pairs)

    def __str__(self) -> str:
        values = [cell[:30] for cell in dict.fromkeys(self.cells) if cell]
        return f"{self.header!r} ({', '.join(values[:3] + ['...'] * (len(values) > 3))})"


def named(columns: list[Column], header: str) -> Column:
    """Return the column that the user has named, or raise ``ValueError``."""
    exact = [column for column in columns if column.header == header]
    alike = [column for column in columns if column.key == key_of(header) != ""]
    if not exact and not alike:
        headers = [column.header for column in columns]
        raise ValueError(f"there is no column {header!r}; the columns are {headers}")
    return (exact or alike)[0]


def matching(columns: list[Column], pattern: re.Pattern[str]) -> list[Column]:
    """Return the columns whose headers fit a pattern."""
    return [column for column in columns if pattern.fullmatch(column.key)]


def count_known(header: list[str], chosen: Chosen) -> int:
    """Count the meanings that a row's cells name. It is 0 if no file or stretch is among them."""
    found = _meanings_in(header, chosen)
    return len(found) if "path" in found or ("start" in found and len(found) > 1) else 0


def marks_stretches(header: list[str], chosen: Chosen, names_files: bool) -> bool:
    """Tell whether a header says where calls begin and end, and if asked in which files."""
    found = _meanings_in(header, chosen)
    return (
        "start" in found
        and bool({"end", "duration"} & found)
        and ("path" in found or not names_files)
    )


def _meanings_in(header: list[str], chosen: Chosen) -> set[str]:
    keys = {key_of(cell) for cell in header if len(cell) < 100} - {""}
    patterns = PLAIN | {
        "label": [re.compile("label|individual|annotation")],
        "start": [START, OFFSET, VAGUE_START],
        "end": [END, VAGUE_END],
        "duration": [DURATION, VAGUE_DURATION],
    }
    found = {name for name, own in chosen.items() if own and key_of(own) in keys}
    for name in patterns.keys() - chosen.keys():
        if any(pattern.fullmatch(key) for pattern in patterns[name] for key in keys):
            found.add(name)
    if "start" in found and len([key for key in keys if OFFSET.fullmatch(key)]) == 1:
        found |= {"end"} if any(START.fullmatch(key) for key in keys) else set()
    return found
