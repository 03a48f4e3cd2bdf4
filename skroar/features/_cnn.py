"""Band-pooled features from the layers of a frozen torchvision network."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import clone
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted

from .._cache import Image, cached_map
from .._checks import as_matrices, check_choice, check_positive
from ..audio import Clip, as_clips
from ..networks import Encoder, FrozenNetwork, Weights, pick_device, pick_dtype
from ..representations import CallSpectrogram, Representation, Views, stretched
from ._maps import POOLINGS, CNNSettings, join_layers, layer_maps, pool_maps
from ._trunk import blank_trunk, layers_of, load_trunk, simplify

_CPU_PIXELS = 100_000  # in a batch: a CPU is quickest while the maps stay in its cache


@dataclass(repr=False, eq=False)
class CNNFeatures(Encoder):
    """Pool the maps of a frozen image network over time and within frequency bands.

    Each image is stretched to run from -2 to 2, so a logarithmic scale suits it best. The network
    stops at the last layer needed, and nothing is learned from the data.

    Read more in :doc:`/choosing-a-model`.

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
        The bands in each layer, as for :class:`FDAP`. A taller second view gets more.
    pooling : {"mean", "onset_offset", "call"}, default="mean"
        Average over all of time; or take two averages weighted by loudness, of the start and of
        the end of the call, so that quiet margins hardly count. With "call", only what rises above
        each row's steady background is loudness, and a second view is averaged just once.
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

    See Also
    --------
    skroar.classifiers.CNNClassifier : Fine-tunes the network instead.

    References
    ----------
    He and others, Deep residual learning for image recognition, arXiv:1512.03385.

    Pandeya, Kim and Lee (2018), doi:10.3390/app8101949, section 3.2.

    Examples
    --------
    >>> images = np.random.default_rng(0).normal(size=(3, 64, 32))
    >>> step = CNNFeatures(layers=["layer1"], n_bands=4, weights=None)
    >>> step.fit_transform(images).shape  # 64 maps in 4 bands
    (3, 256)
    """

    network: str = "resnet18"
    _: KW_ONLY
    representation: Representation | None = None
    layers: Sequence[str] | None = None
    n_bands: int = 10
    pooling: str = "mean"
    square_root: bool = False
    weights: Weights = "imagenet"
    device: str | None = None
    precision: str = "auto"

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the representation, if there is one, and load the network."""
        check_positive("n_bands", self.n_bands, whole=True)
        check_choice("pooling", self.pooling, POOLINGS)
        pick_dtype(pick_device(self.device), self.precision)
        if self.representation is None:
            self.representation_ = None
            shape = as_matrices(X)[0].shape
        elif isinstance(self.representation, Representation):
            clips = as_clips(X, self.representation.sample_rate)
            self.representation_ = fitted = clone(self.representation).fit(clips)
            shape = fitted.settings_.size or fitted.compute([clips[0]])[0].shape
        else:
            raise ValueError(
                "representation must be one of skroar.representations, such as LMSpectrogram(); "
                f"got {self.representation!r}."
            )
        self.image_shape_ = [int(side) for side in shape]
        layers = None if self.layers is None else tuple(np.atleast_1d(self.layers).tolist())
        self.network_ = load_trunk(self.network, self.weights, layers)
        self.settings_ = CNNSettings(
            network=self.network,
            layers=layers or layers_of(self.network_),
            n_bands=self.n_bands,
            pooling=self.pooling,
            square_root=self.square_root,
        )
        if self.pooling == "call":
            self.settings_ = replace(self.settings_, loudness=10.0, background=0.25)
        return self

    @property
    def layers_(self) -> list[str]:
        return list(self.settings_.layers)

    def compute(self, clips: Sequence[Any]) -> list[np.ndarray]:
        """Return a few clips' features, by view, layer, average, map and band, with no cache."""
        source, network = self.representation_, self._frozen()
        views = [stretched(i.samples) for i in clips] if source is None else source.views(clips)
        alike = defaultdict(list)
        for position, clip in enumerate(views):
            alike[clip.levels[0].shape].append(position)
        vectors: dict[int, np.ndarray] = {}
        for shape, positions in alike.items():
            size = _CPU_PIXELS // shape.numel() if network.device.type == "cpu" else len(positions)
            for part in gen_batches(len(positions), max(1, size)):
                batch = [views[k] for k in positions[part]]
                pooled = [layer for view in self._pool(batch, network) for layer in view]
                rhythms = torch.stack([clip.rhythm for clip in batch])
                joined = torch.hstack([join_layers(pooled, self.settings_), rhythms])
                vectors.update(zip(positions[part], joined.numpy(), strict=True))
        return [vectors[position] for position in range(len(clips))]

    def cache_key(self) -> str:
        """Return the fingerprint of the settings, the network and the representation."""
        return f"{super().cache_key()} {self.representation_ and self.representation_.cache_key()}"

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the features' names."""
        blank, names = self._blank_views(), []
        for view, shapes in enumerate(self._pooled_shapes(blank)):
            prefix = f"view{view + 1}_" * (len(blank.levels) > 1)
            averages = POOLINGS[self.settings_.pooling][view > 0]
            names += [
                f"{prefix}{layer}_{averages[average]}_map{number}_band{band}"
                for layer, shape in zip(self.layers_, shapes, strict=True)
                for average, number, band in np.ndindex(*shape)
            ]
        return np.array(names + [f"rhythm{k}" for k in range(len(blank.rhythm))], dtype=object)

    def get_feature_weights(self) -> np.ndarray:
        """Return each feature's share in a distance: the views' are equal, the rhythm's is set."""
        blank = self._blank_views()
        widths = self._pooled_shapes(blank).prod(axis=2).sum(axis=1).tolist()
        rhythm = blank.rhythm_weight
        shares = [(1 - rhythm) / len(widths)] * len(widths) + [rhythm]
        widths.append(len(blank.rhythm))
        return np.repeat(shares, widths) / np.repeat(widths, widths)

    def _pooled_shapes(self, blank: Views) -> np.ndarray:
        """Return the numbers of averages, maps and bands, for each view and layer."""

        def measure(_: Any) -> list[Any]:
            views = self._pool([blank], self._frozen())
            return [[[layer.shape[1:] for layer in view] for view in views]]

        key, image = f"shapes {self.cache_key()}", Image.of(blank.levels[0].numpy())
        return next(cached_map(key, [image], measure, on_disk=self._on_disk()))

    def _blank_views(self) -> Views:
        check_is_fitted(self)
        if isinstance(self.representation_, CallSpectrogram):
            rate = self.representation_.sample_rate_
            silence = np.zeros(math.ceil(self.representation_.survey_.span * rate))
            return self.representation_.views([Clip(silence, rate)])[0]
        return stretched(np.zeros(self.image_shape_, dtype=np.float32))

    def _pool(self, batch: list[Views], network: FrozenNetwork) -> list[list[torch.Tensor]]:
        """Return each view's pooled layers, for clips whose views have the same shapes."""
        settings, pooled = self.settings_, []
        for view, images in enumerate(zip(*(clip.levels for clip in batch), strict=True)):
            levels, averages = torch.stack(images), POOLINGS[settings.pooling][view > 0]
            n_bands = settings.n_bands * len(images[0]) // len(batch[0].levels[0])
            maps = layer_maps(levels, network, settings)
            pooled.append(pool_maps(maps, levels, averages, n_bands, settings))
        return pooled

    def _inputs(self, X: Any) -> Sequence[Any]:
        if self.representation_ is None:
            return [_hashed(matrix, self.image_shape_[0]) for matrix in as_matrices(X)]
        return as_clips(X, self.representation_.sample_rate)

    def _frozen(self) -> FrozenNetwork:
        return FrozenNetwork(self.network_, self.device, self.precision, simplify)

    def _blank_network(self) -> torch.nn.Module:
        return blank_trunk(self.settings_.network, self.layers_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = self.representation is None
        tags.input_tags.string = self.representation is not None
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _hashed(image: np.ndarray, height: int) -> Image:
    if len(image) != height:
        raise ValueError(f"An image has {len(image)} rows, but CNNFeatures saw {height} in fit.")
    return Image.of(image)
