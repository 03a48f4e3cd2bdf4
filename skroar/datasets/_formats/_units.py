"""Times and frequencies in the units that a header or a cell states."""

import re
from functools import cache

from .._values import as_number

_SCALES = {  # to seconds or hertz, by the letters of a unit's name
    "s|secs?|seconds?": 1.0,
    "ms|msecs?|millis|millisecs?|milliseconds?": 1e-3,
    "μs|us|microseconds?": 1e-6,
    "mins?|minutes?": 60.0,
    "h|hrs|hours": 3600.0,
    "hz|hertz": 1.0,
    "khz|kilohertz": 1e3,
}
SAMPLES = "samples?"
_CLOCK_FORM = r"(?:h+m+|mm|m(?=ss))s+(?:ms|f+)?|mins?secs?|minutesseconds"  # as in "mm:ss"
UNIT = "|".join([*_SCALES, SAMPLES, _CLOCK_FORM])

_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:[.,]\d+)?)")
_WITH_UNIT = re.compile(rf"(.*?\d)\s*({'|'.join(_SCALES)})", re.IGNORECASE)


def as_measure(text: str, unit: str, mark: str | None) -> float:
    """Read ``1.5``, ``1500 ms`` or ``0:01.5`` in a column of this unit, or raise ``ValueError``."""
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return round(3600 * hours + 60 * minutes + seconds, 9)
    if stated := _WITH_UNIT.fullmatch(text):
        text, unit = stated[1], stated[2].casefold()
    elif re.fullmatch(_CLOCK_FORM, unit) and text != "0":
        raise ValueError(f"{text!r} is not written as its header says, such as 1:30.5")
    number, scale = as_number(text, mark), scale_of(unit)
    return number if scale == 1 else round(number * scale, 9)


@cache
def scale_of(unit: str) -> float:
    """Return the seconds or hertz in one of this unit. Samples are left as they are."""
    return next((scale for names, scale in _SCALES.items() if re.fullmatch(names, unit)), 1.0)


def without_unit(text: str) -> str:
    """Return the number in a cell such as ``1,5 s``."""
    stated = _WITH_UNIT.fullmatch(text)
    return stated[1] if stated else text
