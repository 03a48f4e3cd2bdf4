"""Mel filter banks."""

import math
from functools import lru_cache

import numpy as np
import torch

_LOG_STEP = math.log(6.4) / 27  # Slaney's scale is linear up to 1 kHz, which is 15 mels


def mel_edges(n_mels: int, fmin: float, fmax: float, *, htk: bool = False) -> np.ndarray:
    """Return the ``n_mels + 2`` frequencies, in hertz, on which the filters' triangles stand."""
    if htk:
        return 700 * np.expm1(
            np.linspace(math.log1p(fmin / 700), math.log1p(fmax / 700), n_mels + 2)
        )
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
    sample_rate: int, n_fft: int, n_mels: int, fmin: float, fmax: float, *, htk: bool = False
) -> torch.Tensor:
    """Return triangular filters of unit area, of shape (bins, n_mels). Don't change the result.

    They equal librosa's, which takes seconds to import.
    """
    edges = mel_edges(n_mels, fmin, fmax, htk=htk)
    filters = (
        triangles(edges, np.fft.rfftfreq(n_fft, 1 / sample_rate)) * 2 / (edges[2:] - edges[:-2])
    )
    return torch.from_numpy(filters).float()
