"""Find the call-free stretch of a clip, and mix it into another call."""

import numpy as np

from ..audio import Clip, resample

_FRAMES = 40
_LEAST_FRAMES = 3
_STEADY = 10 ** (3 / 10)  # background stays within 3 dB of the floor
_LOUD = 10 ** (8 / 10)  # and a call rises 8 dB above it


def call_free(clip: Clip) -> Clip | None:
    """Return the longer steady, quiet stretch at either end of a clip, if there is one."""
    size = len(clip.samples) // _FRAMES
    if size < 8:
        return None
    power = clip.samples[: size * _FRAMES].reshape(_FRAMES, size).var(axis=1)
    floor = np.sort(power)[1]
    if floor == 0 or power.max() < _LOUD * floor:
        return None
    busy = np.flatnonzero(power > _STEADY * floor)
    # The frame next to the call may hold its faint beginning or end.
    start, stop = max((0, busy[0] - 1), (busy[-1] + 2, _FRAMES), key=lambda span: span[1] - span[0])
    if stop - start < _LEAST_FRAMES:
        return None
    return Clip(clip.samples[start * size : stop * size], clip.sample_rate)


def lengthen(background: Clip, seconds: float, sample_rate: int) -> np.ndarray:
    """Repeat a background, forwards and backwards so that it has no clicks, or cut it."""
    n, samples = max(1, round(seconds * sample_rate)), resample(background, sample_rate)
    return np.pad(samples[:n], (0, max(0, n - len(samples))), "reflect")


def mix(call: Clip, background: Clip) -> Clip:
    """Add a background to a call, each at the level at which it was recorded."""
    return Clip(
        call.samples + lengthen(background, call.duration, call.sample_rate), call.sample_rate
    )
