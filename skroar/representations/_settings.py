"""The settings that representations share, and how those not given are worked out from clips."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import check_choice, check_positive
from ..audio import Clips, as_clips

_MOST_LOST = 0.1  # of any one clip's energy

Params = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class ImageSettings:
    """All that, with a clip, settles its image: the parameters, filled in, and the constants."""

    sample_rate: int
    remove_dc: bool = True
    scale: str | None = None
    size: tuple[int, int] | None = None
    least_power: float = 1e-16  # keeps a logarithm finite


@dataclass(frozen=True, kw_only=True)
class FrameSettings(ImageSettings):
    """The settings of an image made from short-time spectra, in seconds and hertz."""

    window: float
    hop: float
    n_fft: int
    fmin: float
    fmax: float
    convention: str = "librosa"


def resolve_image(params: Params, X: Any) -> tuple[Params, np.ndarray]:
    """Check the clips' headers; return ``params`` with the rate filled in, and the durations."""
    rate, size = params["sample_rate"], params.get("size")
    check_choice("scale", params.get("scale"), [None, "minmax", "db", "box"])
    check_positive("sample_rate", rate, optional=True)
    if size is not None:
        if np.shape(size) != (2,):
            raise ValueError(f"size must be (height, width) or None; got {size!r}.")
        for side in size:
            check_positive("Each side of size", side, whole=True)
        size = int(size[0]), int(size[1])
    clips = as_clips(X, rate)
    rates, durations = clips.describe()
    rate = round(rate or choose_rate(clips, rates))
    return params | {"sample_rate": rate, "size": size}, durations


def resolve_frames(params: Params, durations: np.ndarray) -> Params:
    """Return ``params`` with the band filled in, and the window and hop in whole samples."""
    check_choice("convention", params.get("convention", "librosa"), ["librosa", "matlab"])
    rate, window, hop = params["sample_rate"], params["window"], params.get("hop")
    for name, seconds in [("window", window), ("hop", hop)]:
        check_positive(name, seconds, optional=True)
        if seconds is not None and seconds > 10:
            raise ValueError(f"{name} is in seconds, not samples; got {seconds!r}.")
    length = max(2, round(window * rate)) if window else choose_window(durations, rate)
    step = max(1, round(hop * rate) if hop else length // 4)
    return resolve_band(params) | {"window": length / rate, "hop": step / rate, "n_fft": length}


def resolve_band(params: Params) -> Params:
    """Return ``params`` with an ``fmax`` of at most half the sample rate."""
    fmin, fmax, nyquist = params["fmin"], params["fmax"], params["sample_rate"] / 2
    fmax = nyquist if fmax is None else min(fmax, nyquist)
    if not 0 <= fmin < fmax:
        raise ValueError(
            f"fmin ({fmin:g} Hz) must be 0 or more, and below both fmax and half the sample "
            f"rate ({fmax:g} Hz)."
        )
    return params | {"fmin": float(fmin), "fmax": float(fmax)}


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
