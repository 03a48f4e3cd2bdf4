"""Antialiased bicubic resizing, as MATLAB's and Pillow's, several times as fast as torch's."""

import math
from functools import lru_cache

import numpy as np
import torch
from torch.nn import functional


def resize(matrix: torch.Tensor, height: int, width: int) -> torch.Tensor:
    """Resize a matrix, keeping it within its own range, which bicubic curves would overshoot."""
    image = _resize_rows(_resize_rows(matrix.T, width).T, height)
    return image.clamp_(float(matrix.amin()), float(matrix.amax()))


def _resize_rows(matrix: torch.Tensor, n_rows: int) -> torch.Tensor:
    # A weighted sum of a few whole rows is just what embedding_bag is tuned for.
    rows, weights = _taps(len(matrix), n_rows)
    packed = torch.from_numpy(np.ascontiguousarray(matrix.numpy()))
    return functional.embedding_bag(rows, packed, mode="sum", per_sample_weights=weights)


@lru_cache(maxsize=512)
def _taps(n_old: int, n_new: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the old rows that each new row draws on, and their weights (Keys' cubic)."""
    blur = max(1.0, n_old / n_new)
    centres = (np.arange(n_new)[:, None] + 0.5) * n_old / n_new - 0.5
    rows = np.ceil(centres - 2 * blur).astype(int) + np.arange(math.ceil(4 * blur))
    x = np.abs(rows - centres) / blur
    weights = np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2)
    weights *= (x < 2) & (rows >= 0) & (rows < n_old)
    weights /= weights.sum(axis=1, keepdims=True)
    return torch.from_numpy(rows.clip(0, n_old - 1)), torch.from_numpy(weights.astype(np.float32))
