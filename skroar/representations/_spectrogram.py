"""The plain spectrogram."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import torch

from ._base import Representation, decibels
from ._settings import FrameSettings, resolve_frames, resolve_image
from ._short_time import power_spectra, short_time


@dataclass(frozen=True, kw_only=True)
class SpectrogramSettings(FrameSettings):
    eight_frames: bool  # for each clip, in place of the window and hop


def spectrogram(waves: list[np.ndarray], settings: SpectrogramSettings) -> list[torch.Tensor]:
    """Return the magnitude of each wave's short-time Fourier transform, within the band."""
    if settings.eight_frames:
        magnitudes = [_in_eight_frames(wave, settings) for wave in waves]
    else:
        band = band_bins(settings, settings.n_fft)
        magnitudes = power_spectra(waves, settings, lambda power: power[:, band].sqrt_())
    if settings.scale == "db":
        return [decibels(magnitude.square(), settings) for magnitude in magnitudes]
    return magnitudes


def _in_eight_frames(wave: np.ndarray, settings: FrameSettings) -> torch.Tensor:
    length = max(2, math.floor(len(wave) / 4.5))
    hop, n_fft = length - length // 2, max(256, 1 << (length - 1).bit_length())
    taper, band = torch.hamming_window(length, periodic=False), band_bins(settings, n_fft)
    return short_time([wave], taper, hop, n_fft, lambda p: p[:, band].sqrt_(), center=False)[0]


def band_bins(settings: Any, n_fft: int) -> slice:
    """Return the bins of an FFT that lie from ``fmin`` to ``fmax``; at least one."""
    first = min(math.ceil(settings.fmin * n_fft / settings.sample_rate), n_fft // 2)
    return slice(first, max(first, math.floor(settings.fmax * n_fft / settings.sample_rate)) + 1)


@dataclass(repr=False, eq=False, kw_only=True)
class Spectrogram(Representation):
    """The magnitude of the short-time Fourier transform.

    Read more in :doc:`/lion-paper`.

    Parameters
    ----------
    sample_rate : int, optional
        Clips are resampled to this rate, and bare waveforms are taken to have it. By default it is
        the training clips' rate or, if they differ, the lowest that keeps every clip's sound.
    window : float, optional
        In seconds. By default a power of two of samples, longer for longer calls.
    hop : float, optional
        In seconds. By default a quarter of the window.
    fmin, fmax : float, default=0 and half the rate
        The band to show, in hertz.
    scale : {None, "minmax", "db", "box"}, default=None
        Leave the values, stretch each clip's to 0..255, convert to decibels, or stretch to 0..1000.
    size : (int, int) or None, default=(224, 224)
        The images' height and width. With None, each clip keeps its own matrix.
    remove_dc : bool, default=True
        Subtract each clip's mean, which tells of the recorder and not of the animal.
    convention : {"librosa", "matlab"}, default="librosa"
        Centred Hann frames, or the lion paper's unpadded Hamming frames. With "matlab" and no
        ``window``, each clip gets its own: 2/9 of its length, at half overlap.

    Attributes
    ----------
    sample_rate_ : int
        The rate in use, in hertz.
    window_, hop_ : float
        The window and hop in use, in seconds.

    See Also
    --------
    MelSpectrogram : The same frames, summed into bands.

    References
    ----------
    Trapanotto, Nanni, Brahnam and Guo (2022), doi:10.3390/jimaging8040096, section 3.3.1.

    Examples
    --------
    >>> waves = np.random.default_rng(0).normal(size=(3, 8000))
    >>> Spectrogram(sample_rate=8000, scale="db").fit_transform(waves).shape
    (3, 224, 224)
    """

    sample_rate: int | None = None
    window: float | None = None
    hop: float | None = None
    fmin: float = 0.0
    fmax: float | None = None
    scale: str | None = None
    size: tuple[int, int] | None = (224, 224)
    remove_dc: bool = True
    convention: str = "librosa"

    _formula = staticmethod(spectrogram)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the clips' headers, and work out the settings that were not given."""
        params = resolve_frames(*resolve_image(asdict(self), X))
        eight_frames = self.convention == "matlab" and self.window is None
        self.settings_ = SpectrogramSettings(**params, eight_frames=eight_frames)
        return self

    def frequencies(self) -> np.ndarray:
        """Return the rows' frequencies in hertz."""
        n_fft = self.settings_.n_fft
        return np.fft.rfftfreq(n_fft, 1 / self.sample_rate_)[band_bins(self.settings_, n_fft)]
