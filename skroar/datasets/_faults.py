"""The one place that checks calls, whatever they were read from, and reports what is wrong."""

import unicodedata
import warnings
from collections import defaultdict

from .._checks import NOBODY
from .._messages import Message, example, for_command
from ..audio import MAX_DURATION, AudioError, Decoder, check_stretch, open_audio
from ._rows import Row
from ._values import as_name

_MOST_FAULTS = 100  # listed in one message


def check_audio(rows: list[Row], whole_recordings: bool = False) -> None:
    """Check that each call can be read, so that none fails later. Of a recording, only its end."""
    by_file = defaultdict(list)
    for row in rows:
        if row.path is not None:
            by_file[row.path].append(row)
    for path, calls in by_file.items():
        try:
            with open_audio(path) as audio:
                audio.check_end()
                is_recording = whole_recordings and audio.header.duration > MAX_DURATION
                for row in calls:
                    if not (is_recording and row.stretch.start is None and row.stretch.end is None):
                        _check_call(row, audio)
        except AudioError as error:
            for row in calls:
                row.faults.append(str(error))


def _check_call(row: Row, audio: Decoder) -> None:
    measures, length = row.measures, audio.header.duration
    if row.in_samples:
        for name in ("start", "end"):
            if (samples := measures.get(name)) is not None:
                measures[name] = samples / audio.header.sample_rate
    start, end = measures.get("start"), measures.get("end")
    if start is not None and end is not None and start < length < end <= length + row.overrun:
        measures["end"] = length
    if row.lone_duration is not None and length > 1.25 * row.lone_duration + 0.5:
        row.faults.append(
            f"it gives a duration of {row.lone_duration:g} s in a file of {length:g} s, and no "
            "start. "
            + row.advice
            + ". If each file is one call, give "
            + example("columns", {"duration": None})
        )
    if not row.faults or None not in (start, end):
        try:
            check_stretch(audio, row.stretch)
        except AudioError as error:
            row.faults.append(str(error))


def check_repeats(rows: list[Row]) -> None:
    """Find a call that two tables list, and rows that all name one whole file."""
    alike: dict[tuple, list[Row]] = defaultdict(list)
    for row in rows:
        if row.path is not None and row.source:
            path, start, end, channel, low, high = row.stretch
            edges = [edge if edge is None else round(edge, 3) for edge in (start, end)]
            alike[path, *edges, channel or 1, low, high].append(row)
    for (_, start, end, *_), (first, *others) in alike.items():
        copies = all(row.texts == first.texts for row in others)
        for row in others:
            if row.source != first.source or (copies and start is None and end is None):
                row.faults.append(f"the same call is in {first.place}")
        if start is None and end is None and not copies:
            for row in (first, *others):
                row.faults.append(
                    f"it is one of {len(others) + 1} rows that name the whole of {row.path}. "
                    + row.advice
                )


def find_near_twins(rows: list[Row]) -> list[str]:
    """Find names that differ only in case or spacing, which would part one animal or group."""
    doubts = []
    for column in ("label", "bout", "day"):
        spellings: dict[str, dict[str, Row]] = {}
        for row in rows:
            name = as_name(row.texts.get(column, ""))
            if not NOBODY.fullmatch(name):
                plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
                spellings.setdefault("".join(plain.split()), {}).setdefault(name, row)
        for twins in spellings.values():
            if len(twins) > 1:
                listed = " and ".join(f"{name!r} ({row.place})" for name, row in twins.items())
                doubts.append(
                    f"The {column}s {listed} differ only in case, spacing or a full stop. Spell "
                    "them alike if they are the same, or rename one."
                )
    return doubts


def report(rows: list[Row], doubts: list[str], on_error: str) -> list[str]:
    """Raise or warn, and return the bad rows. Skipping rows can't settle ``doubts``."""
    bad = [row.describe() for row in rows if row.faults]
    count = f"{len(bad)} of {len(rows)} rows and files"
    if doubts or (bad and (on_error == "raise" or len(bad) == len(rows))):
        lines = doubts + ([f"{count} can't be used:"] if len(bad) > 1 else [])
        lines += ["  " + line if len(bad) > 1 else line for line in bad[:_MOST_FAULTS]]
        lines += [f"  ... and {len(bad) - _MOST_FAULTS} more."] * (len(bad) > _MOST_FAULTS)
        if on_error == "raise" and 0 < len(bad) < len(rows):
            lines.append(
                "Correct what is listed, or leave it out with " + example("on_error", "skip") + "."
            )
        raise ValueError(Message("\n").join(lines))
    if bad:
        python = f", listed in calls.attrs['skipped']. The first is {bad[0]}"
        command = "\n  ".join([":", *map(for_command, bad)])
        warnings.warn(f"Skipped {count}" + Message(python, command), stacklevel=3)
    return bad
