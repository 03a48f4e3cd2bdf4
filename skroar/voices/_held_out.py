"""Score training clips as if their bouts, or their animals, had not been trained on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ._ridge import InverseOverlap, Ridge, discriminant
from ._rows import Rows

_MOST_HELD_OUT = 2000  # clips: enough to fit a few numbers
_MOST_STRANGERS = 60


class Scores(NamedTuple):
    """Held-out clips and copies. An animal that the fit had not heard scores minus infinity."""

    rows: np.ndarray
    scores: np.ndarray  # (views, rows, animals)
    degradation: np.ndarray

    def evidence(self, remoteness: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return what a calibration takes, given the remoteness of all the rows."""
        return self.scores, self.degradation, remoteness[self.rows]


@dataclass(frozen=True, kw_only=True)
class Trials:
    """The margins of held-out clips: of known animals in new bouts, and of strangers."""

    known: np.ndarray
    strangers: np.ndarray
    n_rivals: int  # the runners-up whose mean score a margin is measured from


def new_bouts(rows: Rows, ridges: list[Ridge]) -> Scores:
    """Score each group, or a sample of them, by a fit without it."""
    groups = np.unique(rows.groups[rows.groups >= 0])
    chosen = np.random.default_rng(0).permutation(groups)[:: -(-rows.n_clips // _MOST_HELD_OUT)]
    inverses = inverse_overlaps(rows, ridges)
    parts = [_held_out(rows, ridges, inverses, rows.groups == group) for group in chosen]
    found = _join(parts, ridges, rows)
    heard = np.isfinite(found.scores[0, np.arange(len(found.rows)), rows.animals[found.rows]])
    return _select(found, heard)


def strangers(rows: Rows, ridges: list[Ridge]) -> Scores:
    """Score animals' clips by a fit with neither that animal nor the clips' own groups."""
    parts, inverses = [], inverse_overlaps(rows, ridges)
    for animal, groups in _stranger_turns(rows):
        gone = (rows.animals == animal) | np.isin(rows.groups, groups)
        if found := _held_out(rows, ridges, inverses, gone):
            tested = (rows.animals[found.rows] == animal) & np.isin(rows.groups[found.rows], groups)
            parts.append(_select(found, tested & (found.rows < rows.n_clips)))
    return _join(parts, ridges, rows)


def _stranger_turns(rows: Rows) -> Iterator[tuple[int, np.ndarray]]:
    """Yield an animal with all the groups that are its alone, or with one that it shares."""
    pairs = np.unique(np.c_[rows.animals, rows.groups][rows.groups >= 0], axis=0)
    animals, groups = pairs.T
    shared = np.bincount(groups)[groups] > 1
    turns = np.unique(np.c_[animals, np.where(shared, groups, -1)], axis=0)
    for animal, group in np.random.default_rng(0).permutation(turns)[:_MOST_STRANGERS]:
        yield animal, groups[(animals == animal) & (~shared if group < 0 else groups == group)]


def inverse_overlaps(rows: Rows, ridges: list[Ridge]) -> list[InverseOverlap]:
    """Invert the animals' part of each ridge's overlap."""
    n_animals = rows.animals.max() + 1
    return [InverseOverlap.of(ridge.overlap[:n_animals, :n_animals]) for ridge in ridges]


def _held_out(
    rows: Rows, ridges: list[Ridge], inverses: list[InverseOverlap], is_gone: np.ndarray
) -> Scores | None:
    """Score these rows by a fit without them, if that still has two animals."""
    gone, left = np.flatnonzero(is_gone), np.flatnonzero(~is_gone[: rows.n_clips])
    counts = np.bincount(rows.animals[left], rows.scales[left] ** 2, rows.animals.max() + 1)
    if np.count_nonzero(counts) < 2:
        return None
    scores = np.full((len(ridges), len(gone), len(counts)), -np.inf)
    for view, (ridge, inverse) in enumerate(zip(ridges, inverses, strict=True)):
        predictions, loss, _ = ridge.without(gone)
        predictions, degradation = np.hsplit(rows.restore(predictions, gone), [len(counts)])
        linear, offsets = discriminant(predictions, inverse.after(loss, counts == 0), counts)
        scores[view][:, counts > 0] = linear + offsets
    return Scores(gone, scores, degradation.sum(axis=1))


def _select(found: Scores, where: np.ndarray) -> Scores:
    return Scores(found.rows[where], found.scores[:, where], found.degradation[where])


def _join(parts: list, ridges: list[Ridge], rows: Rows) -> Scores:
    nothing = np.empty((len(ridges), 0, rows.animals.max() + 1))
    positions, scores, degradation = zip(
        Scores(np.empty(0, dtype=int), nothing, np.empty(0)), *filter(None, parts), strict=True
    )
    return Scores(np.hstack(positions), np.concatenate(scores, axis=1), np.hstack(degradation))
