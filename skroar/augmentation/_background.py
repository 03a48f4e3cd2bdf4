"""Mix calls with recordings of other places."""

from collections.abc import Hashable
from copy import copy
from typing import Any

import numpy as np
import soxr

from .._cache import cached_map
from ..audio import Clip, as_clips
from ._effects import Effect


class Background(Effect):
    """Mix in a random stretch of a background recording, so that a site's sound tells less.

    Read more in :doc:`/cat-paper`.

    Parameters
    ----------
    recordings : DataFrame or sequence
        Sound with no calls in it, as paths, `Clip` objects or a table with ``path``, ``start``
        and ``end``. Each is at most 120 s long, and is looped if it is shorter than the call.
        Every fold trains on them, so don't cut them from the bouts that you test on.
    low, high : float, default=6 and 30
        The range of the call's level above the background's, in decibels, within -60 to 120.
    probability : float, default=0.5
        The chance that a copy gets this effect.

    See Also
    --------
    Noise : Adds white noise instead.
    skroar.evaluation.check_background : Tests whether a model goes by backgrounds.

    References
    ----------
    Stowell and others (2019), doi:10.1098/rsif.2018.0940.

    Examples
    --------
    >>> call, hum = Clip(np.sin(np.arange(8000)), 8000), Clip(np.sin(np.arange(9000) / 20), 8000)
    >>> added = Background([hum], 20, 20)(call).samples - call.samples
    >>> round(float(added.std() / call.samples.std()), 2)
    0.1
    """

    _limits = (-60, 120)

    def __init__(
        self, recordings: Any, low: float = 6.0, high: float = 30.0, *, probability: float = 0.5
    ) -> None:
        super().__init__(low, high, probability=probability)
        self.recordings = recordings

    def alter(
        self, samples: np.ndarray, sample_rate: int, amount: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the samples over a background that is ``amount`` decibels quieter."""
        recordings = as_clips(self.recordings)
        (sound,) = cached_map(
            ("background", sample_rate),
            [recordings[int(rng.integers(len(recordings)))]],
            lambda clips: [_at_rate(clip, sample_rate) for clip in clips],
        )
        spare = len(sound) - len(samples)
        start = rng.integers(spare + 1 if spare >= 0 else len(sound))
        piece = sound.take(np.arange(start, start + len(samples)), mode="wrap")
        level = piece.std()
        if level == 0:
            return samples
        return samples + (piece - piece.mean()) * (10 ** (-amount / 20) * samples.std() / level)

    def _prepare(self) -> tuple[Effect, Hashable]:
        self._check_ranges()
        clips = list(as_clips(self.recordings))
        for clip in clips:
            if np.ptp(clip.samples) == 0:
                raise ValueError(f"A background recording must hold sound: {clip.name} is silent.")
        loaded = copy(self).set_params(recordings=as_clips(clips))
        digests = tuple(clip.digest for clip in clips)
        return loaded, (type(self), self.low, self.high, self.probability, digests)


def _at_rate(clip: Clip, rate: int) -> np.ndarray:
    # Not `resample`, which warns of lost energy: here only the call's own band is of use.
    centred = clip.samples - clip.samples.mean()
    sound = soxr.resample(centred, clip.sample_rate, rate)
    return sound if len(sound) else centred
