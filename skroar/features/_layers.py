"""The base of the transformers that pool the maps of a five-layer network by frequency band."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted

from .._checks import check_positive
from ..audio import Clip
from ..networks import Encoder
from ._fdap import pool_bands


def standardise(image: torch.Tensor) -> torch.Tensor:
    """Give an image a mean of 0 and, unless it is flat, a deviation of 1."""
    deviation, mean = torch.std_mean(image, correction=0)
    return (image - mean) / deviation.clamp(min=1e-6)


def time_averages(maps: Iterable[torch.Tensor]) -> np.ndarray:
    """Join one clip's layers, each averaged over time, into a matrix of shape (maps, rows)."""
    return torch.cat([layer[0].mean(-1) for layer in maps], dim=1).cpu().numpy()


class LayerFeatures(Encoder):
    """An encoder with ``_heights`` and ``n_maps_``, whose bands are pooled after the cache."""

    _heights: tuple[int, ...]  # the rows in each layer's maps
    n_bands: int | Sequence[int]
    n_maps_: int

    def transform(self, X: Any) -> np.ndarray:
        """Return float32 (n_clips, n_features), ordered by layer, then map, then band."""
        return self.transform_each(X, [self.n_bands])[0]

    def transform_each(self, X: Any, choices: Sequence[int | Sequence[int]]) -> list[np.ndarray]:
        """Return what ``transform`` would for each choice of ``n_bands``, in one pass."""
        check_is_fitted(self)
        bands = [self._bands(choice) for choice in choices]
        clips = self._inputs(X)
        results = [np.empty((len(clips), self.n_maps_ * sum(b)), np.float32) for b in bands]
        for i, profile in enumerate(self._profiles(clips)):
            layers = torch.tensor(profile)[..., None].split(self._heights, dim=1)
            for result, counts in zip(results, bands, strict=True):
                pooled = [pool_bands(*pair).ravel() for pair in zip(layers, counts, strict=True)]
                result[i] = torch.cat(pooled).numpy()
        return results

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the features' names."""
        check_is_fitted(self)
        names = [
            f"layer{layer}_map{number}_band{band}"
            for layer, count in enumerate(self._bands(self.n_bands), start=1)
            for number, band in np.ndindex(self.n_maps_, count)
        ]
        return np.array(names, dtype=object)

    def _bands(self, n_bands: Any) -> list[int]:
        """Check a choice of bands, and return how many each layer then has."""
        if np.shape(n_bands) not in [(), (len(self._heights),)]:
            raise ValueError(
                f"n_bands must be one number, or one for each of the {len(self._heights)} layers; "
                f"got {n_bands!r}."
            )
        counts = np.broadcast_to(n_bands, len(self._heights)).tolist()
        for count in counts:
            check_positive("n_bands", count, whole=True)
        return list(map(min, counts, self._heights))

    def _profiles(self, clips: Sequence[Clip]) -> Iterator[np.ndarray]:
        """Yield each clip's `time_averages`."""
        return self._encode(clips)
