"""Features from a network that was trained to tag music."""

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import torch
from torch.nn import functional

from .._checks import check_positive
from ..audio import MAX_DURATION, Clip, as_clips, resample
from ..networks import FrozenNetwork, load_music_cnn, pick_device
from ..representations import mel_filters, short_time, top_decibels
from ._layers import LayerFeatures, standardise, time_averages

_RATE, _N_FFT, _HOP, _N_MELS = 12_000, 512, 256, 96  # what the network was trained with


@dataclass(frozen=True, kw_only=True)
class MusicCNNSettings:
    sample_rate: int
    pad_to: float | None
    least_power: float = 1e-10
    span: float = 80.0  # decibels kept below the peak


@dataclass(repr=False, eq=False)
class MusicCNNFeatures(LayerFeatures):
    """Band-pooled maps from all five layers of Choi et al.'s music-tagging network.

    The weights (1.5 MB) are downloaded and checked at first use. Their authors state no licence,
    so a fitted model holds only their hash, and needs the file again wherever it is used.

    Read more in :doc:`/cat-paper`.

    Parameters
    ----------
    n_bands : int or sequence of 5 ints, default=(1, 1, 4, 4, 3)
        The bands in each layer (see `FDAP`); 1 is global average pooling. Each band gives 32
        features.
    sample_rate : int, default=12000
        Clips are resampled to this rate, and bare waveforms are taken to have it. The network
        hears the samples as if at 12 kHz, so a higher rate slows the sound down and keeps more
        of its top: for bats, give the recordings' own.
    pad_to : float, optional
        Add silence to the end of each clip that is shorter than this, in seconds. The cat paper
        used 29, which makes the features tell a call's duration. By default only a clip's real
        frames are averaged.
    weights : str or path, optional
        A copy of the published ``model_best.hdf5``, to use in place of the download.
    device : str, optional
        By default a GPU if there is one.

    Attributes
    ----------
    checksum_ : str
        The hash of the weights.
    n_maps_ : int
        The maps in each layer: 32.

    See Also
    --------
    CDBNFeatures : Filters learned from your own clips.

    References
    ----------
    Choi, Fazekas, Sandler and Cho (2017), Transfer learning for music classification and
    regression tasks, ISMIR.

    Examples
    --------
    >>> waves = np.random.default_rng(0).normal(size=(3, 12000))
    >>> MusicCNNFeatures().fit_transform(waves).shape  # doctest: +SKIP
    (3, 416)
    """

    _heights = (96, 48, 16, 8, 4)

    n_bands: int | Sequence[int] = (1, 1, 4, 4, 3)
    _: KW_ONLY
    sample_rate: int = _RATE
    pad_to: float | None = None
    weights: str | os.PathLike[str] | None = None
    device: str | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters, the clips' headers and the weights; nothing is learned."""
        self._bands(self.n_bands)
        check_positive("sample_rate", self.sample_rate, whole=True)
        check_positive("pad_to", self.pad_to, optional=True)
        if self.pad_to is not None and self.pad_to > MAX_DURATION:
            raise ValueError(f"pad_to is in seconds, up to {MAX_DURATION:g}; got {self.pad_to!r}.")
        as_clips(X, self.sample_rate).describe()
        pick_device(self.device)
        network: Any = load_music_cnn(self.weights)
        self.checksum_, self.n_maps_ = network.checksum, network.n_maps
        self.settings_ = MusicCNNSettings(sample_rate=self.sample_rate, pad_to=self.pad_to)
        return self

    def compute(self, clips: Sequence[Clip]) -> list[np.ndarray]:
        """Return a few clips' maps, averaged over time, bypassing the cache."""
        network = self._frozen()
        return [time_averages(network(music_image(clip, self.settings_))) for clip in clips]

    def _frozen(self) -> FrozenNetwork:
        return FrozenNetwork(load_music_cnn(self.weights), self.device)


def music_image(clip: Clip, settings: MusicCNNSettings) -> torch.Tensor:
    """Return the network's input, standardised decibels in mel bands: (1, 1, 96, frames)."""
    wave = resample(clip, settings.sample_rate, remove_dc=True)
    length = max(len(wave), round((settings.pad_to or 0) * settings.sample_rate))
    n_frames = -(-length // _HOP)
    filters = mel_filters(_RATE, _N_FFT, _N_MELS, 0.0, _RATE / 2)
    wave = np.pad(wave, (0, min(length - len(wave), _N_FFT)))  # frames past that are all zero
    (power,) = short_time([wave], torch.hann_window(_N_FFT), _HOP, _N_FFT, lambda p: p @ filters)
    power = functional.pad(power, (0, n_frames - power.shape[1]))
    return standardise(top_decibels(power, settings.least_power, settings.span))[None, None]
