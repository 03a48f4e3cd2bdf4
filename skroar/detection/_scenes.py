"""Choose the stretches of the recordings that a detector learns from."""

from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from .._progress import progress
from ..audio import open_audio
from ._frames import MARGIN, with_margins
from ._image import BACKGROUND, FRAME, SPAN, Recording, ScanSettings

N_FOLDS = 3
_CALL = SPAN // FRAME  # frames
_LONGEST = 48 * _CALL  # of a scene
_AROUND = 4 * _CALL  # beside a lone mark
_MOST_MARKED, _MOST_UNMARKED = 14_000, 6000  # frames in all the scenes with marks, and without
_LARGEST_FOLD = 0.75  # of the marks: past this, stretches are held out and not recordings


class Source(NamedTuple):
    """One channel of a recording, or the mix of all, with its marks in frames."""

    path: str
    channel: int | None
    n_frames: int
    marks: np.ndarray


@dataclass(frozen=True)
class Scene:
    """An image with margins, and its marks in frames from the end of the first margin."""

    ratios: torch.Tensor
    marks: np.ndarray
    fold: int
    # Names the stretch that it is from, if that lies beyond the marks and may not have been heard.
    beyond: str | None = None
    is_staged: bool = False  # its calls are cut clips, laid over a background

    @property
    def n_frames(self) -> int:
        """The number inside the margins."""
        return (self.ratios.shape[1] - 2 * MARGIN) // FRAME

    @property
    def own_marks(self) -> np.ndarray:
        """The marks whose middles are inside the margins."""
        middles = self.marks.mean(axis=1)
        return self.marks[(middles >= 0) & (middles < self.n_frames)]

    def altered(self, factor: float, rows: int, gain: float) -> "Scene":
        """Return a copy that is slower by a factor, higher by some rows, and louder by a gain."""
        louder = self.ratios + (gain - 1) * (self.ratios - 4 * BACKGROUND).clamp_(min=0)
        moved = torch.nn.functional.pad(louder[None].log1p(), (0, 0, rows, -rows), "replicate")
        width = max(round(factor * moved.shape[2]), 2 * MARGIN + FRAME)
        ratios = torch.nn.functional.interpolate(moved, width, mode="linear")[0].expm1()
        marks = (self.marks + MARGIN / FRAME) * width / moved.shape[2] - MARGIN / FRAME
        return replace(self, ratios=ratios, marks=marks)


def cut_scenes(
    sources: list[Source], settings: ScanSettings, rng: np.random.Generator
) -> list[Scene]:
    """Read a bounded number of scenes, however long the recordings are."""
    folds = _deal_marks(sources)
    plan = pd.DataFrame(
        [(k, *row) for k, source in enumerate(sources) for row in _tile(source, folds[k], k)],
        columns=["source", "first", "last", "fold", "side", "is_marked"],
    )
    shuffled = plan.iloc[rng.permutation(len(plan))]
    lengths = shuffled["last"] - shuffled["first"]
    spent = lengths.groupby(shuffled.is_marked).cumsum() - lengths
    chosen = shuffled[spent < np.where(shuffled.is_marked, _MOST_MARKED, _MOST_UNMARKED)]

    scenes = []
    rows = progress(chosen.sort_index().itertuples(), len(chosen), "Reading the marks")
    for number, own in groupby(rows, lambda row: row.source):
        path, channel, _, marks = sources[number]
        with open_audio(path) as audio:
            recording = Recording(audio, settings, channel)
            for row in own:
                near = (marks[:, 1] > row.first - MARGIN) & (marks[:, 0] < row.last + MARGIN)
                ratios = with_margins(recording, row.first, row.last)
                beyond = f"{number} {row.side}" if row.side else None
                scenes.append(Scene(ratios, marks[near] - row.first, row.fold, beyond))
    return scenes


def _deal_marks(sources: list[Source]) -> list[np.ndarray]:
    """Give each mark a fold: its recording's or, if one has most of the marks, its stretch's."""
    counts = np.array([len(source.marks) for source in sources])
    of_path = pd.Series(counts).groupby([source.path for source in sources]).sum()
    sizes, fold_of = np.zeros(N_FOLDS), {}
    for path, count in of_path.sort_values(ascending=False, kind="stable").items():
        fold_of[path] = sizes.argmin()
        sizes[fold_of[path]] += count
    if sizes.max() <= _LARGEST_FOLD * counts.sum():
        return [np.full(len(source.marks), fold_of[source.path]) for source in sources]
    return np.split(np.arange(counts.sum()) * N_FOLDS // counts.sum(), counts.cumsum()[:-1])


def _tile(source: Source, folds: np.ndarray, number: int) -> list[tuple[int, int, int, int, bool]]:
    """Cut a recording between its marks. Each part's side is -1 before them all, and 1 after."""
    n_frames, (starts, ends) = source.n_frames, source.marks.T
    if not len(starts):
        cuts = [*range(0, n_frames, _LONGEST), n_frames]
        return [(first, last, number % N_FOLDS, 1, False) for first, last in pairwise(cuts)]

    ends = np.maximum.accumulate(ends)
    gaps = starts[1:] - ends[:-1]
    usual = np.clip(np.median(gaps) if len(gaps) else _AROUND, _CALL / 4, _AROUND)
    low, high = max(0, int(starts[0] - usual)), min(n_frames, int(ends[-1] + usual))
    cuts = [*range(0, low, _LONGEST), low]
    for k, gap in enumerate(gaps):
        if gap > 4 * _AROUND:
            first, last = int(ends[k] + _AROUND), int(starts[k + 1] - _AROUND)
            cuts += [*range(first, last, _LONGEST), last]
        elif folds[k] != folds[k + 1] or ends[k] - cuts[-1] > _LONGEST:
            cuts.append(int(starts[k + 1] - gap / 2))
    cuts += [*range(high, n_frames, _LONGEST), n_frames]

    middles, parts = np.sort(source.marks.mean(axis=1)), []
    for first, last in pairwise(sorted(set(cuts))):
        before, upto = middles.searchsorted([first, last])
        side = (first >= high) - (last <= low)
        parts.append((first, last, int(folds[min(before, len(folds) - 1)]), side, upto > before))
    return parts
