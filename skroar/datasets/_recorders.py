"""When a recording was made, from its name and from what the recorder wrote in it."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..audio import Decoder, open_audio, read_chunk
from ._stamps import as_zone

_NAME = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<dash>[-_. ]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)"
    r"(?:[-_ $.Tt]{0,3}| at )(?P<hour>\d\d)"
    # Without seconds, only a separator or a T tells hours and minutes from a counter.
    r"(?:(?P<colon>[-_.:h ]?)(?P<minute>\d\d)(?:(?P=colon)|m)(?P<second>\d\d)s?"
    r"(?:\.(?P<fraction>\d{3}|\d{6})(?![0-9A-F]{2}))?|(?:[-.:h]|(?<=T\d\d))(?P<minute_alone>\d\d))(?!\d)"
    r"(?:(?P<utc>[Zz]|[-_ ]?(?:UTC|GMT)(?![+-]\d))(?![A-Za-z])"
    r"|[_ ]?(?P<offset>(?:UTC|GMT)[+-]\d\d?(?:[:_]?(?:00|30|45))?"
    r"|[+-](?:0\d|1[0-4])[-:_]?(?:00|30|45)|\+(?:0\d|1[0-4]))(?!\.?\d))?"
)
_OLD_AUDIOMOTH = re.compile(r"[5-7][0-9A-F]{7}")  # seconds since 1970, in hexadecimal
_AUDIOMOTH = re.compile(r"Recorded at (\d\d:\d\d:\d\d)(?:\.\d+)? (\d\d/\d\d/\d{4}) \((UTC[^)]*)\)")
_TRIGGERED_NAME = re.compile(r"\d{6}T(?![0-9A-Za-z])")
_TRIGGERED_COMMENT = re.compile("threshold was")
# In place of each silence, a triggered AudioMoth writes one block of samples. It starts with the
# silence's length in blocks, as bits of 1 or -1 from the lowest, and the rest is zeros.
_BLOCK, _BITS = 256, 32
_SCANNED = 1 << 20  # samples at a time


class Clock(NamedTuple):
    """The time of day at each place in a recording."""

    began: datetime  # with a zone if the recording states one
    silences: tuple[tuple[float, float], ...] = ()  # where seconds were left out, and how many
    expansion: int = 1  # how many times slower than life the file plays

    def time_at(self, seconds: float) -> datetime:
        """Return when the sound this far into the file was made."""
        left_out = sum(length for place, length in self.silences if place <= seconds)
        return self.began + timedelta(seconds=seconds / self.expansion + left_out)


def read_clock(path: str) -> Clock | None:
    """Return a recording's clock, or None if neither its name nor its header gives a time."""
    stem = Path(path).stem
    stamped, expansion = _from_guano(path)
    with open_audio(path) as audio:
        named, comment = _from_name(stem), audio.comment
        began = _from_audiomoth(comment, named) or named
        if _OLD_AUDIOMOTH.fullmatch(stem) and not began and not stem.isdigit():
            began = datetime.fromtimestamp(int(stem, 16), UTC)
        if stamped and not (named and named.tzinfo) and (stamped.tzinfo or not _has_zone(began)):
            began = stamped
        if began is None:
            return None
        triggered = _TRIGGERED_NAME.search(stem) or _TRIGGERED_COMMENT.search(comment)
        return Clock(began, _find_silences(audio) if triggered else (), expansion)


def _has_zone(time: datetime | None) -> bool:
    return time is not None and time.tzinfo is not None


def _from_name(stem: str) -> datetime | None:
    for match in _NAME.finditer(stem):
        minute, second = match["minute"] or match["minute_alone"], match["second"] or "00"
        clock = f"{match['hour']}:{minute}:{second}.{match['fraction'] or 0}"
        with suppress(ValueError):
            time = datetime.fromisoformat(
                f"{match['year']}-{match['month']}-{match['day']}T{clock}"
            )
            offset = match["offset"] and re.sub(r"(?<=\d)[-_]", "", match["offset"])
            zone = as_zone(offset) if offset else None
            return time.replace(tzinfo=UTC if match["utc"] else zone)
    return None


def _from_audiomoth(comment: str, named: datetime | None) -> datetime | None:
    """Return the time in an AudioMoth's header, unless the name knows better."""
    stated = _AUDIOMOTH.search(comment)
    # Inside other text, the words are an editor's record of the file that this was cut from.
    if stated is None or _has_zone(named) or (stated.start() and named is None):
        return None
    try:
        zone = UTC if stated[3] == "UTC" else as_zone(stated[3])
        time = datetime.strptime(f"{stated[1]} {stated[2]}", "%H:%M:%S %d/%m/%Y")
    except ValueError:
        return None
    if named is None:
        return time.replace(tzinfo=zone)
    shift = named - time
    in_other_zone = abs(shift) <= timedelta(hours=14) and not shift % timedelta(minutes=15)
    # A name that differs otherwise is that of a later part, or corrects a clock that was wrong.
    return (time if in_other_zone and not stated.start() else named).replace(tzinfo=zone)


def _from_guano(path: str) -> tuple[datetime | None, int]:
    """Return the time stamp and the time expansion in a WAV file's GUANO metadata."""
    chunk = read_chunk(path, b"guan")
    if not chunk:
        return None, 1
    from guano import GuanoFile

    # The library refuses the whole for one odd line among those that don't matter here.
    lines = re.findall(rb"^\s*(?:Timestamp|TE)\s*:.*", chunk, re.MULTILINE)
    try:
        metadata = GuanoFile.from_string(b"\n".join(lines), strict=True)
    except ValueError:
        return None, 1
    time = metadata.get("Timestamp")
    if _has_zone(time):
        time = time.replace(tzinfo=timezone(time.utcoffset()))
    return time, max(metadata.get("TE", 1), 1)


def _find_silences(audio: Decoder) -> tuple[tuple[float, float], ...]:
    rate, frames, _ = audio.header
    silences = []
    for first in range(0, frames - _BLOCK + 1, _SCANNED):
        count = min(_SCANNED + _BLOCK - 1, frames - first)
        samples = np.rint(audio.read(first, count)[:, 0] * 32768)
        blocks = np.lib.stride_tricks.sliding_window_view(samples, _BLOCK)
        places = np.flatnonzero((np.abs(blocks[:, _BITS - 1]) == 1) & (blocks[:, _BITS] == 0))
        for i in range(_BLOCK):
            places = places[np.abs(blocks[places, i]) == (i < _BITS)]
        for place in places.tolist():
            n_blocks = sum(1 << bit for bit in range(_BITS) if blocks[place, bit] == 1)
            silences.append(((first + place) / rate, max(n_blocks - 1, 0) * _BLOCK / rate))
    return tuple(silences)
