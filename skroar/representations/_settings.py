"""Work out a sample rate and a window that suit the training clips."""

import math

import numpy as np

from ..audio import Clips

_MOST_LOST = 0.1  # of any one clip's energy


def choose_rate(clips: Clips, rates: np.ndarray) -> int:
    """Return the lowest of the clips' own rates that keeps every clip's sound.

    A higher one would leave some clips with an empty top band, by which a model could tell the
    recorders apart.
    """
    candidates = np.unique(rates)
    for position in np.flatnonzero(rates > candidates[0]):
        if rates[position] <= candidates[0]:
            continue
        clip = clips[int(position)]
        energy = np.cumsum(np.abs(np.fft.rfft(clip.samples)[1:]) ** 2, dtype=float)
        if len(energy):
            top = np.searchsorted(energy, (1 - _MOST_LOST) * energy[-1]) / clip.duration
            candidates = candidates[candidates >= min(2 * top, clip.sample_rate)]
    return int(candidates[0])


def choose_window(durations: np.ndarray, rate: int) -> int:
    """Return a window in samples: a power of two, so that folds agree.

    Longer calls change more slowly and get longer windows: about 12 ms for calls of 0.2 s, and
    64 ms for calls of 1.8 s.
    """
    seconds = min(0.041 * float(np.median(durations)) ** 0.75, 0.128)
    return max(32, 2 ** round(math.log2(seconds * rate)))
