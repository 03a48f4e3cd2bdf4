"""Features from a network that was trained to tag music."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch.nn import functional

from .._cache import cached_map
from .._checks import check_positive
from ..audio import MAX_DURATION, Clip, Clips, as_clips, resample
from ..networks import load_music_cnn, pick_device, present_device
from ..representations import mel_filters, short_time
from ._layers import LayerFeatures, decibels_below_peak, standardise, time_averages

_RATE, _N_FFT, _HOP, _N_MELS = 12_000, 512, 256, 96  # what the network was trained with


class MusicCNNFeatures(LayerFeatures):
    """Band-pooled maps from all five layers of Choi et al.'s music-tagging network.

    The weights (1.5 MB) are downloaded and checked at first use. Their authors state no licence,
    so a fitted model holds only their hash, and needs the file again wherever it is used.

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

    Examples
    --------
    >>> waves = np.random.default_rng(0).normal(size=(3, 12000))
    >>> MusicCNNFeatures().fit_transform(waves).shape  # doctest: +SKIP
    (3, 416)
    """

    _heights = (96, 48, 16, 8, 4)

    def __init__(
        self,
        n_bands: int | Sequence[int] = (1, 1, 4, 4, 3),
        *,
        sample_rate: int = _RATE,
        pad_to: float | None = None,
        weights: str | os.PathLike[str] | None = None,
        device: str | None = None,
    ) -> None:
        self.n_bands = n_bands
        self.sample_rate: int = sample_rate
        self.pad_to = pad_to
        self.weights = weights
        self.device = device

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters, the clips' headers and the weights; nothing is learned."""
        self._bands(self.n_bands)
        check_positive("sample_rate", self.sample_rate, whole=True)
        check_positive("pad_to", self.pad_to, optional=True)
        if self.pad_to is not None and self.pad_to > MAX_DURATION:
            raise ValueError(f"pad_to is in seconds, up to {MAX_DURATION:g}; got {self.pad_to!r}.")
        as_clips(X, self.sample_rate).describe()
        network = load_music_cnn(self.weights, pick_device(self.device))
        self.checksum_, self.n_maps_ = network.checksum, network.n_maps
        return self

    def _profiles(self, clips: Clips) -> Iterator[np.ndarray]:
        device = pick_device(present_device(self.device))

        def compute(batch: list[Clip]) -> list[np.ndarray]:
            return [time_averages(network(self._image(clip).to(device))) for clip in batch]

        network = load_music_cnn(self.weights, device)
        key = ("music_cnn", self.checksum_, self.sample_rate, self.pad_to, device.type)
        return cached_map(key, clips.for_cache(), compute)

    def _image(self, clip: Clip) -> torch.Tensor:
        wave = resample(clip, self.sample_rate, remove_dc=True)
        length = max(len(wave), round((self.pad_to or 0) * self.sample_rate))
        n_frames = -(-length // _HOP)
        filters = mel_filters(_RATE, _N_FFT, _N_MELS, 0.0, _RATE / 2)
        wave = np.pad(wave, (0, min(length - len(wave), _N_FFT)))  # frames past that are all zero
        (power,) = short_time(
            [wave], torch.hann_window(_N_FFT), _HOP, _N_FFT, lambda p: p @ filters
        )
        power = functional.pad(power, (0, n_frames - power.shape[1]))
        return standardise(decibels_below_peak(power, 1e-10))[None, None]
