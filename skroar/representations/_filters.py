"""Mel filter banks."""

import math
from functools import lru_cache

import numpy as np
import torch

HTK_KNEE = 700.0  # hertz
_LOG_STEP = math.log(6.4) / 27  # Slaney's scale is linear up to 1 kHz, which is 15 mels


def mel_edges(n_mels: int, fmin: float, fmax: float, knee: float | None = None) -> np.ndarray:
    """Return the ``n_mels + 2`` frequencies, in hertz, on which the filters' triangles stand.

    They are evenly spread on the scale ``log(1 + f / knee)`` or, with no knee, on Slaney's.
    """
    if knee:
        low, high = math.log1p(fmin / knee), math.log1p(fmax / knee)
        return knee * np.expm1(np.linspace(low, high, n_mels + 2))
    low, high = (
        0.015 * f if f < 1000 else 15 + math.log(f / 1000) / _LOG_STEP for f in (fmin, fmax)
    )
    mels = np.linspace(low, high, n_mels + 2)
    return np.where(mels < 15, mels / 0.015, 1000 * np.exp(_LOG_STEP * (mels - 15)))


def triangles(edges: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return triangles of height 1 on ``edges``, as a matrix of shape (positions, triangles)."""
    rising = (positions[:, None] - edges[:-2]) / np.diff(edges)[:-1]
    falling = (edges[2:] - positions[:, None]) / np.diff(edges)[1:]
    return np.minimum(rising, falling).clip(0)


@lru_cache(maxsize=16)
def mel_filters(
    sample_rate: int, n_fft: int, n_mels: int, fmin: float, fmax: float, knee: float | None = None
) -> torch.Tensor:
    """Return triangular filters of unit area, of shape (bins, n_mels). Don't change the result.

    They equal librosa's, which takes seconds to import.
    """
    speed = HTK_KNEE / knee if knee else 1  # HTK's filters, for the sound played at this speed
    edges = speed * mel_edges(n_mels, fmin, fmax, knee)
    bins = np.fft.rfftfreq(n_fft, 1 / round(speed * sample_rate))
    return torch.from_numpy(triangles(edges, bins) * 2 / (edges[2:] - edges[:-2])).float()


@lru_cache(maxsize=16)
def smooth_filters(
    sample_rate: float, n_fft: int, n_rows: int, fmin: float, fmax: float, knee: float
) -> torch.Tensor:
    """Return triangles that average bins into rows, or interpolate where rows are narrower."""
    edges, step = mel_edges(n_rows, fmin, fmax, knee), sample_rate / n_fft
    offsets = np.fft.rfftfreq(n_fft, 1 / sample_rate)[:, None] - edges[1:-1]
    widths = np.diff(edges).clip(step)
    filters = (1 - np.maximum(-offsets / widths[:-1], offsets / widths[1:])).clip(0)
    return torch.from_numpy(filters / filters.sum(axis=0).clip(1e-9)).float()
