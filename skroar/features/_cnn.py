"""Band-pooled features from the layers of a frozen torchvision network."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np
import torch
import xxhash
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from torch import nn
from torch.nn import functional

from .._cache import cached_map
from .._checks import as_matrices, check_choice, check_positive
from .._progress import progress
from ..audio import as_clips
from ..networks import (
    Weights,
    autocast,
    blank_network,
    memory_advice,
    pick_device,
    pick_dtype,
)
from ..representations import Representation
from ._fdap import pool_bands
from ._frozen import cut_network, fast_copy, frozen_network, weights_digest

_POOLINGS = {"mean": ["mean"], "onset_offset": ["onset", "offset"]}
_LOUDNESS = 12.0  # if an image spans 80 dB, a column weighs between its amplitude and its power
_CPU_BATCH, _GPU_BATCH = 4, 64  # a CPU is quickest while the maps stay in its cache


class _Image(NamedTuple):
    """An image in the form that the per-clip cache takes."""

    samples: np.ndarray
    digest: bytes
    n_samples: int


class CNNFeatures(TransformerMixin, BaseEstimator):
    """Pool the maps of a frozen image network over time and within frequency bands.

    Each image is stretched to run from -2 to 2, so a logarithmic scale suits it best. The network
    stops at the last layer needed, and nothing is learned from the data.

    Parameters
    ----------
    network : str, default="resnet18"
        Any convolutional torchvision architecture.
    representation : representation, optional
        With one, X holds clips, whose images are made a few at a time. Without, X holds images.
    layers : sequence of str, optional
        Module names, such as ``"layer2"`` or ``"features.15"``. By default, the last block at each
        of the four finest resolutions: in a ResNet, the stem and the first three stages.
    n_bands : int, default=10
        The bands in each layer, as for :class:`FDAP`.
    pooling : {"mean", "onset_offset"}, default="mean"
        Average over all of time; or take two averages weighted by loudness, of the start and of
        the end of the call, so that quiet margins hardly count.
    square_root : bool, default=False
        Take each feature's root, keeping its sign, which tames rare large values.
    weights : "imagenet", path or None, default="imagenet"
        ImageNet's weights, a ``.safetensors`` or ``.pth`` file, or None for untrained filters.
    device : str, optional
        By default a GPU, if there is one.
    precision : {"auto", "float32", "bfloat16"}, default="auto"
        With "auto", bfloat16 where the hardware has it.

    Attributes
    ----------
    network_ : torch.nn.Module
        The part of the network that is used. Estimators share it, so don't change it.
    layers_ : list of str
        The layers in use.
    representation_ : representation or None
        The fitted copy of ``representation``.

    Examples
    --------
    >>> images = np.random.default_rng(0).normal(size=(3, 64, 32))
    >>> step = CNNFeatures(layers=["layer1"], n_bands=4, weights=None)
    >>> step.fit_transform(images).shape  # 64 maps in 4 bands
    (3, 256)
    """

    def __init__(
        self,
        network: str = "resnet18",
        *,
        representation: Representation | None = None,
        layers: Sequence[str] | None = None,
        n_bands: int = 10,
        pooling: str = "mean",
        square_root: bool = False,
        weights: Weights = "imagenet",
        device: str | None = None,
        precision: str = "auto",
    ) -> None:
        self.network = network
        self.representation = representation
        self.layers = layers
        self.n_bands = n_bands
        self.pooling = pooling
        self.square_root = square_root
        self.weights = weights
        self.device = device
        self.precision = precision

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the representation, if there is one, and load the network."""
        check_positive("n_bands", self.n_bands, whole=True)
        check_choice("pooling", self.pooling, _POOLINGS)
        pick_dtype(pick_device(self.device), self.precision)
        if self.representation is None:
            self.representation_ = None
            shape = as_matrices(X)[0].shape
        elif isinstance(self.representation, Representation):
            clips = as_clips(X, self.representation.sample_rate)
            self.representation_ = fitted = clone(self.representation).fit(clips)
            shape = fitted.compute([clips[0]])[0].shape if fitted.size is None else fitted.size
        else:
            raise ValueError(
                "representation must be one of skroar.representations, such as LMSpectrogram(); "
                f"got {self.representation!r}."
            )
        self.image_shape_ = [int(side) for side in shape]
        layers = None if self.layers is None else tuple(np.atleast_1d(self.layers).tolist())
        self.network_, names = frozen_network(self.network, self.weights, layers)
        self.layers_ = list(names)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return float32 (n_clips, n_features), ordered by layer, pooling, map and band."""
        check_is_fitted(self)
        device = pick_device(self.device)
        pooling = self.n_bands, self.pooling, self.square_root, pick_dtype(device, self.precision)
        key = (
            "CNNFeatures",
            self.network,
            *self.layers_,
            weights_digest(self.network_),
            device,
            pooling,
        )
        size = _CPU_BATCH if device.type == "cpu" else _GPU_BATCH
        items: Sequence[Any]
        if (representation := self.representation_) is None:
            items = [_hashed(matrix, self.image_shape_[0]) for matrix in as_matrices(X)]
            vectors = cached_map(key, items, lambda new: self._vectors([i[0] for i in new]), size)
        else:
            items = as_clips(X, representation.sample_rate)
            key = *key, representation.cache_key()
            vectors = cached_map(
                key, items.for_cache(), lambda new: self._vectors(representation.compute(new)), size
            )
        for i, vector in enumerate(progress(vectors, len(items), type(self).__name__)):
            if i == 0:
                features = np.empty((len(items), len(vector)), dtype=np.float32)
            features[i] = vector
        return features

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the features' names."""
        check_is_fitted(self)
        pooled = self._pool(torch.zeros(1, *self.image_shape_))
        names = [
            f"{layer}_{_POOLINGS[self.pooling][pooling]}_map{number}_band{band}"
            for layer, values in zip(self.layers_, pooled, strict=True)
            for pooling, number, band in np.ndindex(*values.shape[1:])
        ]
        return np.array(names, dtype=object)

    def _vectors(self, images: list[np.ndarray]) -> list[np.ndarray]:
        vectors: list[np.ndarray] = []
        for _, alike in groupby(images, np.shape):
            pooled = self._pool(torch.from_numpy(np.stack(list(alike))))
            values = torch.cat([layer.flatten(1) for layer in pooled], dim=1).cpu()
            vectors += list(
                (values.sign() * values.abs().sqrt() if self.square_root else values).numpy()
            )
        return vectors

    def _pool(self, images: torch.Tensor) -> list[torch.Tensor]:
        """Return, for each layer, a tensor of shape (images, poolings, maps, bands)."""
        device = pick_device(self.device)
        network = fast_copy(self.network_, device)
        levels = images - images.amin((1, 2), keepdim=True)
        levels /= levels.amax((1, 2), keepdim=True).clamp_(min=torch.finfo().tiny)
        loudness = (_LOUDNESS * levels).exp_().mean(1)
        pooled = []
        with torch.inference_mode(), memory_advice():
            with autocast(device, self.precision):
                outputs = network((4 * levels - 2)[..., None].to(device).permute(0, 3, 1, 2))
            for layer in self.layers_:
                if outputs[layer].ndim != 4:
                    raise ValueError(
                        f"Layer {layer!r} gives no maps to pool; choose an earlier one."
                    )
                maps = outputs[layer].permute(0, 2, 3, 1).float()
                weights = _time_weights(loudness, maps.shape[2], self.pooling).to(device)
                rows = (weights[:, None] @ maps).permute(0, 2, 3, 1)
                pooled.append(pool_bands(rows[..., None], self.n_bands))
        return pooled

    def _blank_network(self) -> nn.Module:
        return cut_network(blank_network(self.network), self.layers_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = self.representation is None
        tags.input_tags.string = self.representation is not None
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _hashed(image: np.ndarray, height: int) -> _Image:
    if len(image) != height:
        raise ValueError(f"An image has {len(image)} rows, but CNNFeatures saw {height} in fit.")
    return _Image(image, xxhash.xxh3_128_digest(image.tobytes(), seed=height), image.size)


def _time_weights(loudness: torch.Tensor, width: int, pooling: str) -> torch.Tensor:
    """Return the weights of a layer's columns, of shape (images, poolings, width)."""
    if pooling == "mean":
        return torch.full((len(loudness), 1, width), 1 / width)
    shares = functional.normalize(functional.adaptive_avg_pool1d(loudness, width), p=1)
    elapsed = shares.cumsum(1) - shares / 2
    return 3 * shares[:, None] * torch.stack([1 - elapsed, elapsed], dim=1).square()
