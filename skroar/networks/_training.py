"""The parts of a training step: batches drawn on the device, and their random changes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch.utils.data import BatchSampler, DataLoader


class Batches(DataLoader):
    """A ``DataLoader`` whose batches are of nearly equal size, and whose labels may be names.

    No batch is left with a single image, which batch norm can't train on. With ``drop_last``,
    batches are full instead.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int,
        shuffle: bool = False,
        *,
        drop_last: bool = False,
        sampler: Any = None,
        generator: torch.Generator | None = None,
        **options: Any,
    ) -> None:
        if sampler is None:
            sampler = _Order(len(dataset), shuffle, generator)
        batches = (BatchSampler if drop_last else _EvenBatches)(sampler, batch_size, drop_last)
        if generator is None:  # or each pass, in predicting too, would draw from the global one
            generator = torch.Generator().manual_seed(torch.initial_seed())
        defaults: dict[str, Any] = {"batch_sampler": batches, "collate_fn": _collate}
        super().__init__(dataset, generator=generator, **defaults | options)


@dataclass
class _Order:
    n_images: int
    shuffle: bool
    generator: torch.Generator | None

    def __len__(self) -> int:
        return self.n_images

    def __iter__(self) -> Iterator[int]:
        if self.shuffle:
            yield from torch.randperm(self.n_images, generator=self.generator).tolist()
        else:
            yield from range(self.n_images)


class _EvenBatches(BatchSampler):
    def __len__(self) -> int:
        n = len(self.sampler)  # type: ignore[arg-type]
        return n if self.batch_size == 1 else max(1, min(math.ceil(n / self.batch_size), n // 2))

    def __iter__(self) -> Iterator[list[int]]:
        for batch in np.array_split(list(self.sampler), len(self)):
            yield batch.tolist()


def _collate(items: list[Any]) -> tuple[torch.Tensor, np.ndarray]:
    images, labels = zip(*items, strict=True)
    return torch.stack([torch.as_tensor(image) for image in images]), np.array(labels)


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
