"""Find clips that hold the same sound."""

import os
from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xxhash

from .._cache import recall, remember
from ..audio import AudioError, Clip, Clips, Stretch, as_clips, load_clip
from ._codes import join, join_pairs

_LEAST_SAMPLES = 256  # shorter rows of numbers are features, which may agree by chance


class Duplicates:
    """The clips of X that have the same samples, or that overlap in one file.

    Audio that can't be read has no duplicates: reporting it is left to the step that needs it.
    """

    def __init__(self, X: Any, n_clips: int) -> None:
        clips = None
        with suppress(ValueError):
            clips = audio_in(X)
        digests = list(map(_row_digest, _rows(X)) if clips is None else digests_of(clips))
        firsts: dict[Hashable, int] = {}
        self.originals = np.arange(n_clips)  # for each clip, the first that has its samples
        for position, digest in enumerate(digests):
            if digest is not None:
                self.originals[position] = firsts.setdefault(digest, position)
        sources = [] if clips is None else zip(clips.sources, self.originals, digests, strict=True)
        stretches = {(s, int(k)) for s, k, digest in sources if digest and isinstance(s, Stretch)}
        self.overlaps = _overlaps(stretches)  # pairs of originals

    def merge(self, groups: np.ndarray) -> np.ndarray:
        """Merge the numbered groups that hold a clip and its duplicate."""
        return join_pairs(join(groups, self.originals), *self.overlaps.T)

    def leave_out(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Return the positions ``train`` without any duplicate of a clip at ``test``."""
        tested = self.originals[test]
        overlapped = self.overlaps[np.isin(self.overlaps, tested).any(axis=1)]
        return train[~np.isin(self.originals[train], np.append(tested, overlapped))]

    def pairs(self) -> pd.DataFrame:
        """Return the positions ``first`` and ``second``, and the ``cause``, of each pair."""
        copies = pd.Series(self.originals).groupby(self.originals).indices
        causes = {(k, k): "same audio" for k in copies if len(copies[k]) > 1}
        causes |= {(j, k): "overlapping stretches" for j, k in self.overlaps}
        rows = {
            (min(a, b), max(a, b), cause)
            for (j, k), cause in causes.items()
            for a in copies[j]
            for b in copies[k]
            if a != b
        }
        table = pd.DataFrame(sorted(rows), columns=["first", "second", "cause"])
        return table.astype({"first": int, "second": int})


def audio_in(X: Any) -> Clips | None:
    """Return X's clips if X is audio that carries its own sample rates, else None."""
    if isinstance(X, pd.DataFrame):
        return as_clips(X) if "path" in X else None
    if isinstance(X, Clips):
        return X
    items = X.ravel() if isinstance(X, np.ndarray) and X.shape[1:] == (1,) else _rows(X)
    is_audio = isinstance(next(iter(items), None), str | os.PathLike | Clip | Stretch)
    return as_clips(X) if is_audio else None


def digests_of(clips: Clips) -> list[Any]:
    """Return a hash of each clip's samples, or None for one that can't be read."""
    return [_digest(source) for source in clips.sources]


def _rows(X: Any) -> Any:
    if isinstance(X, pd.DataFrame):
        return X.to_numpy() if X.shape[1] >= _LEAST_SAMPLES else ()
    return X if isinstance(X, Sequence | np.ndarray | pd.Series) and np.iterable(X) else ()


def _row_digest(row: Any) -> bytes | None:
    """Hash a bare waveform, an image or a long vector."""
    with suppress(ValueError):  # X may be for an estimator of the user's, and hold anything
        values = np.ascontiguousarray(row)
        if values.size >= _LEAST_SAMPLES and values.dtype.kind in "iuf":
            return xxhash.xxh3_128_digest(values.data)
    return None


def _digest(source: Clip | Stretch) -> bytes | None:
    """Hash a clip's samples. A stretch is decoded once, for as long as its file is untouched."""
    if isinstance(source, Clip):
        return source.digest
    try:
        path, file = os.fspath(source.path), os.stat(source.path)  # noqa: PTH116
        state = file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns
        key = "digest", path, source.start, source.end, source.channel, state
        if (digest := recall(key)) is None:
            digest = load_clip(path, source.start, source.end, source.channel).digest
            remember(key, digest)
    except (OSError, AudioError):
        return None
    return digest


def _overlaps(stretches: set[tuple[Stretch, int]]) -> np.ndarray:
    """Return, as two columns, the pairs of numbers whose stretches overlap in a file."""
    files, file_at = defaultdict(list), cache(lambda path: Path(path).resolve())
    for stretch, clip in stretches:
        end = np.inf if stretch.end is None else stretch.end
        files[file_at(os.fspath(stretch.path))].append((stretch.start or 0, end, clip))
    pairs = []
    for spans in files.values():
        sounding: list[tuple[float, int]] = []
        for start, end, clip in sorted(spans):
            sounding = [(until, other) for until, other in sounding if until > start]
            pairs += [(other, clip) for _, other in sounding if other != clip]
            sounding.append((end, clip))
    return np.array(pairs, dtype=int).reshape(-1, 2)
