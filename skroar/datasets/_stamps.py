"""Read dates and time stamps from cells, and the names of time zones."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import parser

from .._messages import example, option
from ._rows import Row
from ._values import MISSING, MONTH, unescape

_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d{6}"
    r"|(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?:\d\d){1,2}"
    rf"|\d\d?[ -]?{MONTH}[ -]?(?:\d\d){{1,2}}|{MONTH} \d\d?,? \d{{4}})"
)
_CLOCK = re.compile(
    r"(?:\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?|\d{6})\s?(?:[ap]m)?\s?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?",
    re.I,
)
_STAMP = re.compile(rf"{_DATE}(?:[\s,T_]+(?P<clock>{_CLOCK.pattern}))?", re.IGNORECASE)


def as_zone(name: str) -> tzinfo:
    """Return the time zone called like ``Africa/Harare`` or ``UTC+2``."""
    try:
        if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(\d\d?)(?::?(\d\d))?", name):
            size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return timezone(size if offset[1] == "+" else -size)
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(
            option("time_zone") + f" must read like 'Africa/Harare' or 'UTC+2'; got {name!r}."
        ) from None


def read_stamps(rows: list[Row], date_order: str | None) -> list[str]:
    """Set each row's time, and write its dates as ISO text. Return any doubt about them all."""
    for row in rows:
        for name in row.texts.keys() & {"day", "date", "time"}:
            row.texts[name] = "" if row.texts[name] in MISSING else unescape(row.texts[name])
    numeric = [
        (int(match["first"]), int(match["second"]), f"{row.place}: {match[0]!r}")
        for row in rows
        for name in ("day", "date", "time")
        if (match := _STAMP.fullmatch(row.texts.get(name, ""))) and match["first"]
    ]
    orders = {"dmy" if a > 12 else "mdy" for a, b, _ in numeric if (a > 12) != (b > 12)}
    doubtful = next((where for a, b, where in numeric if a != b and max(a, b) <= 12), None)
    if date_order is None and len(orders) != 1 and doubtful:
        return [
            f"{doubtful} may have the day or the month first, and the other dates don't settle "
            "it. Give "
            + example("date_order", "dmy")
            + " or "
            + example("date_order", "mdy")
            + ", or write dates as 2020-04-03."
        ]
    day_first = (date_order or min(orders, default="dmy")) == "dmy"

    @cache
    def parse(text: str) -> datetime:
        if match := _STAMP.fullmatch(text):
            with suppress(ValueError):
                return datetime.fromisoformat(text)
            with suppress(ValueError):
                stamp = parser.parse(text.replace("_", " "), dayfirst=day_first and match["first"])
                if (
                    not match["first"]
                    or int(match["first" if day_first else "second"]) == stamp.day
                ):
                    return stamp
        order = " with the day first" if day_first else " with the month first"
        raise ValueError(
            f"{text!r} is not a date{order if match and match['first'] else ''}; write it as "
            "2024-03-31 or 2024-03-31 23:58:00"
        )

    for row in rows:
        cells, time = row.texts, row.texts.pop("time", "")
        try:
            for name in ("date", "day"):
                match = _STAMP.fullmatch(text := cells.get(name, ""))
                if match and match["clock"]:  # its day comes from the rule for time stamps
                    time = time or text
                    cells[name] = "" if time == text else str(parse(text).date())
                elif match or (text and name == "date"):
                    cells[name] = str(parse(text).date())
            date = cells.get("date") or cells.get("day", "")
            if not _CLOCK.fullmatch(time):
                row.time = parse(time) if time else None
            elif _STAMP.fullmatch(date):
                row.time = parse(f"{date} {time}")
            else:
                cells["clock"] = time
        except ValueError as error:
            row.faults.append(str(error))
    return []
