"""Praat's TextGrids."""

import re
from bisect import bisect_right
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ..._messages import example
from .._rows import Row
from .._values import trim
from ._animal import may_name_animals, surely_labels, which_label
from ._columns import Column, key_of, named
from ._grid import Grid, Options, read_rows

_DECLARED = re.compile(r"^\s*intervals: size = (\d+)", re.MULTILINE)
_TIME = re.compile(r"^(\s*xm(?:in|ax) = )(-\S+|\S+e\S+)", re.MULTILINE)
_ALL_TIERS = example("columns", {"label": "tier"})


class _Interval(NamedTuple):
    start: float
    end: float
    text: str
    number: int  # as Praat counts them, with the empty ones


_Tiers = dict[Column, list[_Interval]]


def is_praat(text: str) -> bool:
    """Tell whether text begins as Praat's files do."""
    return "ooTextFile" in text[:100]


def read_praat(text: str, path: Path, options: Options) -> list[Row]:
    """Read the intervals that have text, from the tier that names the animal."""
    tiers = _read_tiers(text)
    if not tiers:
        return []
    own = options.columns.get("label")
    label: str | None
    if own and key_of(own) == "tier" and all(tier.key != "tier" for tier in tiers):
        grid, label = _all_tiers(tiers), "tier"
    elif tier := named(list(tiers), own) if own else _tier_of_animals(list(tiers)):
        grid, label = _one_tier(tier, tiers), options.columns.get("label", tier.header)
    elif options.needs_labels:
        raise ValueError(
            str(which_label([], list(tiers)))
            + ". If each tier is named for an animal, give "
            + _ALL_TIERS
        )
    else:
        grid, label = _unlabelled(tiers), None
    return read_rows(grid, path, Options({"start": "xmin", "end": "xmax", "label": label}))


def _read_tiers(text: str) -> _Tiers:
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    # praatio reads no exponent, and drops a minus sign.
    text = _TIME.sub(lambda time: f"{time[1]}{max(0.0, float(time[2])):.9f}", text)
    try:
        found = parseTextgridStr("\n".join([*text.strip().splitlines(), ""]), True)["tiers"]
    except (PraatioException, ValueError, LookupError, AttributeError):
        raise ValueError(
            "the file is damaged, or is not a TextGrid. In Praat, use 'Save as text file'"
        ) from None
    layers = [tier for tier in found if tier["class"] == "IntervalTier"]
    declared = _DECLARED.findall(text)
    if declared and sum(map(int, declared)) > sum(len(tier["entries"]) for tier in layers):
        raise ValueError("the file is cut short of the intervals that it declares")
    tiers: _Tiers = {}
    for tier in layers:
        # Praat's own detector of sounds writes this word between them.
        gaps = ("", "silent") if tier["name"] == "silences" else ("",)
        intervals = [
            _Interval(float(start), float(end), trim(label), number)
            for number, (start, end, label) in enumerate(tier["entries"], 1)
            if trim(label) not in gaps
        ]
        if intervals:
            tiers[Column(tier["name"] or "unnamed", [each.text for each in intervals])] = intervals
    if not tiers and any(tier["entries"] for tier in found if tier not in layers):
        raise ValueError("it marks only points, and a call needs an interval")
    return tiers


def _tier_of_animals(tiers: list[Column]) -> Column | None:
    """Return the tier that clearly names the animals, if one does."""
    if len(tiers) == 1:
        return tiers[0] if may_name_animals(tiers[0]) else None
    sure = surely_labels(tiers)
    return sure[0] if len(sure) == 1 else None


def _unlabelled(tiers: _Tiers) -> Grid:
    """List each call once, where no tier is known to name the animals."""
    stretches = {tuple(interval[:2] for interval in intervals) for intervals in tiers.values()}
    if len(stretches) == 1:
        return _one_tier(next(iter(tiers)), tiers)
    marks = sorted(
        (interval for intervals in tiers.values() for interval in intervals),
        key=lambda interval: (interval.start, -interval.end),
    )
    if any(later.end <= earlier.end for earlier, later in pairwise(marks)):
        raise ValueError(
            f"the tiers {', '.join(map(str, tiers))} mark the same sounds in different ways. Name "
            "the one whose intervals are the calls, as in "
            + example("columns", {"label": "roars"})
            + ", or give "
            + _ALL_TIERS
            + " to take them all"
        )
    return _all_tiers(tiers)


def _one_tier(tier: Column, tiers: _Tiers) -> Grid:
    """Give each of a tier's intervals the text that the other tiers have at its middle."""
    starts = {other: [interval.start for interval in tiers[other]] for other in tiers}

    def text_at(other: Column, time: float) -> str:
        start, end, text, _ = tiers[other][bisect_right(starts[other], time) - 1]
        return text if start <= time < end else ""

    lines = [
        (number, [str(start), str(end), *(text_at(other, (start + end) / 2) for other in tiers)])
        for start, end, _, number in tiers[tier]
    ]
    return Grid(["xmin", "xmax", *(other.header for other in tiers)], lines)


def _all_tiers(tiers: _Tiers) -> Grid:
    """List the intervals of every tier, as where each animal has its own."""
    marks = sorted((interval, tier.header) for tier in tiers for interval in tiers[tier])
    lines = [(n, [str(start), str(end), tier, text]) for (start, end, text, n), tier in marks]
    return Grid(["xmin", "xmax", "tier", "text"], lines)
