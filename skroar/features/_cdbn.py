"""Features learned without labels by a convolutional deep belief network."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.utils.validation import check_is_fitted
from torch.nn import functional

from .._checks import check_count, check_positive
from ..audio import Clip, Clips, as_clips
from ..networks import CDBN, FrozenNetwork, pick_device, place, running_on, seeded
from ..representations import MelSpectrogram, top_decibels
from ._layers import LayerFeatures, standardise, time_averages

_N_MELS = 96
_MOST_CLIPS = 256  # that the network trains on, which bounds time and memory


@dataclass(frozen=True, kw_only=True)
class CDBNSettings:
    n_frames: int = 155  # that a shorter image is padded to
    least_power: float = 1e-30
    span: float = 80.0  # decibels kept below the peak
    cutoff: float = 0.4  # of the whitening filter


def whiten(image: torch.Tensor, cutoff: float) -> torch.Tensor:
    """Flatten an image's spectrum (Olshausen and Field 1997), leaving a deviation of 1."""
    height, width = image.shape
    # In cycles for each bin or frame, so that a wider image meets the same filter.
    radius = torch.hypot(torch.fft.fftfreq(height)[:, None], torch.fft.rfftfreq(width))
    spectrum = torch.fft.rfft2(standardise(image)) * radius * torch.exp(-((radius / cutoff) ** 4))
    return standardise(torch.fft.irfft2(spectrum, s=image.shape))


@dataclass(repr=False, eq=False)
class CDBNFeatures(LayerFeatures):
    """Band-pooled maps from a convolutional deep belief network, trained without labels.

    Each clip becomes a whitened log-mel image of 96 bands, padded with silence on both sides to
    155 frames; a longer clip keeps all its frames. Five convolutional RBMs with probabilistic
    max-pooling are trained in turn, by contrastive divergence with a sparsity target, on random
    patches from at most 256 of the clips. So ``fit`` takes no longer for a large set.

    Read more in :doc:`/cat-paper`.

    Parameters
    ----------
    n_bands : int or sequence of 5 ints, default=(4, 4, 4, 3, 2)
        The bands in each layer (see `FDAP`); 1 is global average pooling. Each band gives
        ``n_maps`` features, so the defaults give 850.
    n_maps : int, default=50
        The filters in each layer.
    n_epochs : int, default=10
        For each layer; an epoch is 400 patches. With 0 the filters stay random, which shows what
        training adds.
    learning_rate : float, default=0.2
        It falls to 0 over the second half of each layer's training.
    sparsity : float, default=0.02
        The share of hidden units that should be on; below 0.25, as one in four is the most.
    sample_rate : int, optional
        The rate to work at, which bare waveforms are taken to have. By default the clips' own.
    window, hop : float, optional
        In seconds. By default the window suits the calls' length, and the hop is a quarter of it.
    device : str, optional
        By default a GPU if there is one.
    random_state : int, RandomState or None, default=0
        Seeds the filters, the patches and the sampling.

    Attributes
    ----------
    mel_ : MelSpectrogram
        The fitted front end.
    network_ : torch.nn.Module
        The trained network, kept on the CPU.
    n_maps_ : int
        The maps in each layer.

    See Also
    --------
    MusicCNNFeatures : The cat paper's other features.
    FDAP : The pooling.

    References
    ----------
    Pandeya, Kim and Lee (2018), doi:10.3390/app8101949, section 3.4.

    Lee and others (2009), Convolutional deep belief networks, doi:10.1145/1553374.1553453.

    Examples
    --------
    >>> waves = np.random.default_rng(0).normal(size=(3, 8000))
    >>> CDBNFeatures(n_maps=4, n_epochs=1, sample_rate=8000).fit_transform(waves).shape
    (3, 68)
    """

    _heights = (94, 45, 20, 8, 2)

    n_bands: int | Sequence[int] = (4, 4, 4, 3, 2)
    _: KW_ONLY
    n_maps: int = 50
    n_epochs: int = 10
    learning_rate: float = 0.2
    sparsity: float = 0.02
    sample_rate: int | None = None
    window: float | None = None
    hop: float | None = None
    device: str | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the network on these clips; ``y`` is ignored."""
        self._check_parameters()
        clips = as_clips(X, self.sample_rate)
        self.mel_ = MelSpectrogram(
            sample_rate=self.sample_rate,
            window=self.window,
            hop=self.hop,
            n_mels=_N_MELS,
            size=None,
        ).fit(clips)
        self.settings_ = CDBNSettings()
        device = pick_device(self.device)
        network: Any = place(self._blank_network(), device)
        with seeded(self.random_state, device), running_on(device):
            chosen = torch.randperm(len(clips))[:_MOST_CLIPS].tolist()
            crops, width = [], self.settings_.n_frames
            for image in self._images(Clips([clips.sources[i] for i in chosen])):
                start = int(torch.randint(image.shape[-1] - width + 1, ()))
                crops.append(image[..., start : start + width].clone())
            network.learn(place(torch.cat(crops), device), self.n_epochs, self.learning_rate)
        if not all(buffer.isfinite().all() for buffer in network.buffers()):
            raise ValueError(f"Training diverged: lower learning_rate from {self.learning_rate}.")
        self.network_, self.n_maps_ = network.cpu(), self.n_maps
        return self

    def diagnose(self, X: Any) -> pd.DataFrame:
        """Tell how well each layer models these clips, which should be held-out ones.

        Returns
        -------
        DataFrame
            A row for each layer. ``error`` is the squared error with which it reconstructs its
            input, relative to that of guessing each input map's mean: below 1, it has learned
            something. ``activity`` is its hidden units' mean probability of being on.
        """
        check_is_fitted(self)
        network = FrozenNetwork(self.network_, self.device)
        images = (image.to(network.device) for image in self._images(self._inputs(X)))
        with running_on(network.device):
            sums = sum(network.placed().measure(image).cpu().numpy() for image in images)
        error, baseline, activity, count = np.transpose(sums)
        layers = pd.RangeIndex(1, len(error) + 1, name="layer")
        return pd.DataFrame({"error": error / baseline, "activity": activity / count}, layers)

    def compute(self, clips: Sequence[Clip]) -> list[np.ndarray]:
        """Return a few clips' whitened images, bypassing the cache."""
        return [_prepare(power, self.settings_) for power in self.mel_.compute(clips)]

    def cache_key(self) -> str:
        """Return the images' fingerprint. The filters were learned, so only those are cached."""
        return f"{super().cache_key()} {self.mel_.cache_key()}"

    def _check_parameters(self) -> None:
        self._bands(self.n_bands)
        check_positive("n_maps", self.n_maps, whole=True)
        check_positive("learning_rate", self.learning_rate)
        check_positive("sparsity", self.sparsity)
        if self.sparsity >= 0.25:
            raise ValueError(f"sparsity must be below 0.25; got {self.sparsity!r}.")
        check_count("n_epochs", self.n_epochs)

    def _blank_network(self) -> CDBN:
        return CDBN(self.n_maps, self.sparsity)

    def _profiles(self, clips: Sequence[Clip]) -> Iterator[np.ndarray]:
        network = FrozenNetwork(self.network_, self.device)
        return (time_averages(network(image)) for image in self._images(clips))

    def _images(self, clips: Sequence[Clip]) -> Iterator[torch.Tensor]:
        return (torch.tensor(image)[None, None] for image in self._encode(clips))


def _prepare(power: np.ndarray, settings: CDBNSettings) -> np.ndarray:
    missing = max(0, settings.n_frames - power.shape[1])
    padded = functional.pad(torch.from_numpy(power), (missing // 2, missing - missing // 2))
    levels = top_decibels(padded, settings.least_power, settings.span)
    return whiten(levels, settings.cutoff).numpy()
