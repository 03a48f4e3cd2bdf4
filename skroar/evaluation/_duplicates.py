"""Find clips that hold the same sound."""

import os
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..audio import Clip, Clips, Stretch, as_clips

_LEAST_SAMPLES = 256  # shorter rows of numbers are features, which may agree by chance


def audio_in(X: Any) -> Clips | None:
    """Return X's clips if X is audio that carries its own sample rates, else None."""
    if isinstance(X, pd.DataFrame):
        return as_clips(X) if "path" in X else None
    return as_clips(X) if isinstance(next(iter(X)), str | os.PathLike | Clip) else None


def find_duplicates(X: Any) -> pd.DataFrame:
    """Return the positions ``first`` and ``second``, and the ``cause``, of each such pair."""
    clips, pairs = audio_in(X), {}
    if clips is not None:
        clips.describe()  # reports all unreadable files together
        pairs = dict.fromkeys(_overlaps(clips), "overlapping stretches")
    elif not isinstance(X, pd.DataFrame) and all(np.ndim(row) == 1 for row in X):
        waves = [row for row in X if len(row) >= _LEAST_SAMPLES and not pd.isna(row).any()]
        clips = Clips([Clip(wave, 1) for wave in waves]) if len(waves) == len(X) else None
    same = defaultdict(list)
    for position, clip in enumerate(clips or ()):
        same[clip.digest].append(position)
    for positions in same.values():
        pairs |= dict.fromkeys(combinations(positions, 2), "same audio")
    rows = [(*pair, cause) for pair, cause in sorted(pairs.items())]
    table = pd.DataFrame(rows, columns=["first", "second", "cause"])
    return table.astype({"first": int, "second": int})


def _overlaps(clips: Clips) -> list[tuple[int, int]]:
    files = defaultdict(list)
    for position, source in enumerate(clips.sources):
        if isinstance(source, Stretch):
            span = (source.start or 0, np.inf if source.end is None else source.end)
            files[Path(source.path).resolve()].append((*span, position))
    pairs = []
    for spans in files.values():
        sounding: list[tuple[float, int]] = []
        for start, end, position in sorted(spans):
            sounding = [(until, other) for until, other in sounding if until > start]
            pairs += [(min(other, position), max(other, position)) for _, other in sounding]
            sounding.append((end, position))
    return pairs
