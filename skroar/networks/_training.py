"""The parts of a training step: batches drawn on the device, and their random changes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch.utils.data import Dataset


class Images(Dataset):
    """Images in one tensor, with the user's labels, indexed a batch at a time."""

    def __init__(self, X: torch.Tensor, y: np.ndarray | None = None) -> None:
        self.X = X
        self.y = np.zeros(len(X)) if y is None else y

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, index: Any) -> tuple[torch.Tensor, np.ndarray]:
        return self.X[index], self.y[index]


class Batches:
    """Batches of nearly equal size that cover a data set.

    Nothing is dropped, and no batch is left with a single image, which batch norm can't train on.
    """

    def __init__(self, dataset: Any, batch_size: int, shuffle: bool = False) -> None:
        self.dataset, self.batch_size, self.shuffle = dataset, batch_size, shuffle

    def __len__(self) -> int:
        n = len(self.dataset)
        return n if self.batch_size == 1 else max(1, min(math.ceil(n / self.batch_size), n // 2))

    def __iter__(self) -> Iterator[Any]:
        order = (torch.randperm if self.shuffle else torch.arange)(len(self.dataset))
        return (self.dataset[batch.tolist()] for batch in order.tensor_split(len(self)))


def crop_time(images: torch.Tensor, most: float) -> torch.Tensor:
    """Cut up to the share ``most`` off each image's time axis, and stretch the rest to fit."""
    n, _, width = images.shape
    kept = 1 - most * torch.rand(n, 1, device=images.device)
    start = (1 - kept) * torch.rand(n, 1, device=images.device)
    position = (start + kept * torch.linspace(0, 1, width, device=images.device)) * (width - 1)
    left = position.floor().long()[:, None].expand_as(images)
    padded = functional.pad(images, (0, 1), mode="replicate")
    return padded.gather(2, left).lerp(padded.gather(2, left + 1), position.frac()[:, None])


def mix_up(images: torch.Tensor, alpha: float) -> tuple[torch.Tensor, float]:
    """Blend each image with the one before it; also return the share, over half, of its own."""
    share = float(torch.distributions.Beta(alpha, alpha).sample())
    share = max(share, 1 - share)
    return images.roll(1, 0).lerp(images, share), share
