"""Antialiased bicubic resizing, as MATLAB's and Pillow's, several times as fast as torch's."""

import math
from functools import lru_cache

import numpy as np
import torch


def resize(matrix: torch.Tensor, height: int, width: int) -> torch.Tensor:
    """Resize a matrix, keeping it within its own range, which bicubic curves would overshoot."""
    values = matrix.numpy()
    image = _resize_rows(_resize_rows(values.T, width).T, height)
    return torch.from_numpy(image.clip(values.min(), values.max(), out=image))


def _resize_rows(matrix: np.ndarray, n_rows: int) -> np.ndarray:
    # A weighted sum of a few whole rows is just what embedding_bag is tuned for.
    rows, offsets, weights = _taps(len(matrix), n_rows)
    packed = torch.from_numpy(np.ascontiguousarray(matrix))
    return torch.embedding_bag(packed, rows, offsets, per_sample_weights=weights)[0].numpy()


@lru_cache(maxsize=512)
def _taps(n_old: int, n_new: int) -> tuple[torch.Tensor, ...]:
    """Return the old rows to draw on, where each new row's begin, and their weights (Keys')."""
    blur = max(1.0, n_old / n_new)
    centres = (np.arange(n_new)[:, None] + 0.5) * n_old / n_new - 0.5
    rows = np.ceil(centres - 2 * blur).astype(int) + np.arange(math.ceil(4 * blur))
    x = np.abs(rows - centres) / blur
    weights = np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2)
    weights *= (x < 2) & (rows >= 0) & (rows < n_old)
    weights /= weights.sum(axis=1, keepdims=True)
    offsets = np.arange(0, rows.size, rows.shape[1])
    taps = rows.clip(0, n_old - 1).ravel(), offsets, weights.astype(np.float32).ravel()
    return tuple(map(torch.from_numpy, taps))
