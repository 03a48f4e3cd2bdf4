"""The settings that representations share, and how those not given are worked out from clips."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import check_choice, check_positive
from ..audio import Clip, Clips, as_clips

_PASSBAND = 0.9  # of the lower rate's band, which a resampler leaves as it was
_MOST_CHECKED = 64  # clips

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
    """Check the clips' headers; return ``params`` with the rate filled in, and the durations.

    If the clips' rates differ, any ``fmax`` stops short of the resampler's roll-off, by which a
    model could tell the recorders apart.
    """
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
    common = choose_rate(clips, rates)
    if rates.min() < rates.max() and "fmax" in params:
        params = params | {"fmax": min(params["fmax"] or math.inf, _PASSBAND * common / 2)}
    return params | {"sample_rate": round(rate or common), "size": size}, durations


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
    """Return the lowest of the clips' own rates, unless the others' sound lies mostly above it."""
    *lower, highest = np.unique(rates).tolist()
    for rate in lower:
        faster = np.flatnonzero(rates > rate)
        checked = faster[:: -(-len(faster) // _MOST_CHECKED)]
        if np.mean([_median_frequency(clips[int(k)]) > rate / 2 for k in checked]) < 0.1:
            return int(rate)
    return int(highest)


def _median_frequency(clip: Clip) -> float:
    energy = np.cumsum(np.abs(np.fft.rfft(clip.samples - clip.samples.mean())) ** 2, dtype=float)
    return float(energy.searchsorted(energy[-1] / 2)) / clip.duration


def choose_window(durations: np.ndarray, rate: int) -> int:
    """Return a window in samples: a power of two, so that folds agree.

    Longer calls change more slowly and get longer windows: about 12 ms for calls of 0.2 s, and
    64 ms for calls of 1.8 s.
    """
    seconds = min(0.041 * float(np.median(durations)) ** 0.75, 0.128)
    return max(32, 2 ** round(math.log2(seconds * rate)))
