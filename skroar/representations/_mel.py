"""The mel spectrogram, and the bands that its relatives share with it."""

from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any, Self, TypeVar

import numpy as np
import torch

from .._checks import check_positive
from ._base import Representation, decibels
from ._filters import HTK_KNEE, mel_edges, mel_filters
from ._settings import FrameSettings, resolve_frames, resolve_image
from ._short_time import power_spectra, taper

_BLOCK_BANDS = 16
KNEES = {"librosa": None, "matlab": HTK_KNEE}


@dataclass(frozen=True, kw_only=True)
class MelSettings(FrameSettings):
    n_mels: int
    knee: float | None  # where the scale turns logarithmic, in hertz; None for Slaney's scale


Settings = TypeVar("Settings", bound=MelSettings)


def pad_frames(settings: Settings) -> Settings:
    """Return the settings with ``n_fft`` doubled until no band is empty."""
    check_positive("n_mels", settings.n_mels, whole=True)
    edges, n_fft = band_edges(settings), settings.n_fft
    while settings.sample_rate / n_fft >= edges[2] - edges[0]:
        n_fft *= 2
    return replace(settings, n_fft=n_fft)


def band_edges(settings: MelSettings) -> np.ndarray:
    """Return the frequencies on which the bands' triangles stand."""
    return mel_edges(settings.n_mels, settings.fmin, settings.fmax, settings.knee)


def band_filters(s: MelSettings) -> torch.Tensor:
    """Return the (bins, bands) matrix that sums a power spectrum into bands."""
    filters = mel_filters(s.sample_rate, s.n_fft, s.n_mels, s.fmin, s.fmax, s.knee)
    return filters / taper(s).sum() ** 2 if s.convention == "matlab" else filters


def mel_power(waves: list[np.ndarray], settings: MelSettings) -> list[torch.Tensor]:
    """Return each wave's power, as a matrix of shape (bands, frames)."""
    blocks = _filter_blocks(settings)

    def sum_bands(power: torch.Tensor) -> torch.Tensor:
        return torch.hstack([power[:, bins] @ filters for bins, filters in blocks])

    return power_spectra(waves, settings, sum_bands)


@lru_cache(maxsize=16)
def _filter_blocks(settings: MelSettings) -> list[tuple[slice, torch.Tensor]]:
    """Cut `band_filters`, which is mostly zeros, into a few bands at a time with their bins."""
    blocks = []
    for filters in band_filters(settings).split(_BLOCK_BANDS, dim=1):
        used = filters.any(dim=1).nonzero().ravel().tolist() or [0]
        bins = slice(used[0], used[-1] + 1)
        blocks.append((bins, filters[bins].contiguous()))
    return blocks


def mel_spectrogram(waves: list[np.ndarray], settings: MelSettings) -> list[torch.Tensor]:
    """Return each wave's `mel_power`, in decibels if the scale asks for them."""
    powers = mel_power(waves, settings)
    return [decibels(power, settings) for power in powers] if settings.scale == "db" else powers


@dataclass(repr=False, eq=False, kw_only=True)
class MelSpectrogram(Representation):
    """Power in mel bands.

    Read more in :doc:`/lion-paper`.

    Parameters
    ----------
    sample_rate : int, optional
        The rate to work at, which bare waveforms are taken to have. By default the clips' own.
    window, hop : float, optional
        In seconds. By default the window suits the calls' length, and the hop is a quarter of it.
    n_mels : int, default=128
        The number of bands. Frames are zero-padded where a band would otherwise be empty.
    fmin, fmax : float, default=0 and half the rate
        The band to show, in hertz.
    scale : {None, "minmax", "db", "box"}, default=None
        Leave the values, stretch each clip's to 0..255, convert to decibels, or stretch to 0..1000.
    size : (int, int) or None, default=(224, 224)
        The images' height and width. With None, each clip keeps its own matrix.
    remove_dc : bool, default=True
        Subtract each clip's mean, which tells of the recorder and not of the animal.
    convention : {"librosa", "matlab"}, default="librosa"
        Centred Hann frames and Slaney's mel scale; or the lion paper's unpadded Hamming frames
        and HTK's scale, with power divided by the squared sum of the window.

    See Also
    --------
    LMSpectrogram, MFCC, AdaptiveSpectrogram : Logarithms of these bands.

    References
    ----------
    Trapanotto, Nanni, Brahnam and Guo (2022), doi:10.3390/jimaging8040096, section 3.3.2.

    Examples
    --------
    >>> waves = np.random.default_rng(0).normal(size=(3, 8000))
    >>> mel = MelSpectrogram(sample_rate=8000, hop=0.01, n_mels=40, size=None)
    >>> mel.fit_transform(waves)[0].shape
    (40, 101)
    """

    sample_rate: int | None = None
    window: float | None = None
    hop: float | None = None
    n_mels: int = 128
    fmin: float = 0.0
    fmax: float | None = None
    scale: str | None = None
    size: tuple[int, int] | None = (224, 224)
    remove_dc: bool = True
    convention: str = "librosa"

    _formula = staticmethod(mel_spectrogram)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the clips' headers, and work out the settings that were not given."""
        params = resolve_frames(*resolve_image(asdict(self), X))
        self.settings_ = pad_frames(MelSettings(**params, knee=KNEES[self.convention]))
        return self

    def frequencies(self) -> np.ndarray:
        """Return the bands' centres in hertz."""
        return band_edges(self.settings_)[1:-1]
