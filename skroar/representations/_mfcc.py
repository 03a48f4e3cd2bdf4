"""The mel cepstrum."""

from dataclasses import KW_ONLY, asdict, dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import torch
from scipy.fft import dct

from .._checks import check_positive
from ._base import Representation, top_decibels
from ._mel import MelSettings, band_filters, mel_power, pad_frames
from ._settings import resolve_frames, resolve_image
from ._short_time import power_spectra


@dataclass(frozen=True, kw_only=True)
class MFCCSettings(MelSettings):
    n_mfcc: int
    span: float = 80.0  # decibels kept below the peak, by librosa's convention


def mfcc(waves: list[np.ndarray], settings: MFCCSettings) -> list[torch.Tensor]:
    """Return the cosine transform of each wave's levels in mel bands."""
    basis, least = _cosines(settings.n_mels)[: settings.n_mfcc], settings.least_power
    if settings.convention == "librosa":
        return [basis @ top_decibels(p, least, settings.span) for p in mel_power(waves, settings)]
    filters = band_filters(settings)

    def energy_and_cepstrum(power: torch.Tensor) -> torch.Tensor:
        energy = 2 * power.sum(1, keepdim=True) / settings.n_fft
        return torch.hstack([(energy + least).log(), (power @ filters + least).log10() @ basis.T])

    return power_spectra(waves, settings, energy_and_cepstrum)


@lru_cache(maxsize=4)
def _cosines(n: int) -> torch.Tensor:
    return torch.from_numpy(dct(np.eye(n, dtype=np.float32), axis=0, norm="ortho"))


@dataclass(repr=False, eq=False)
class MFCC(Representation):
    """Mel-frequency cepstral coefficients: the orthonormal DCT-II of the bands' levels.

    Levels are in decibels already, so ``scale="db"`` changes nothing.

    Read more in :doc:`/lion-paper`.

    Parameters
    ----------
    n_mfcc : int, default=20
        The number of coefficients.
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
        Levels cut 80 dB below the clip's highest; or the lion paper's unpadded Hamming frames and
        plain log10 levels, with each frame's log energy as an extra first row.

    See Also
    --------
    skroar.features.SummaryFeatures : Turns the coefficients into a vector.

    References
    ----------
    Davis and Mermelstein (1980), doi:10.1109/TASSP.1980.1163420.

    Examples
    --------
    >>> waves = np.random.default_rng(0).normal(size=(3, 8000))
    >>> MFCC(n_mfcc=13, sample_rate=8000, hop=0.01, size=None).fit_transform(waves)[0].shape
    (13, 101)
    """

    n_mfcc: int = 20
    _: KW_ONLY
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

    _formula = staticmethod(mfcc)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the clips' headers, and work out the settings that were not given."""
        check_positive("n_mfcc", self.n_mfcc, whole=True)
        params = resolve_frames(*resolve_image(asdict(self), X))
        least_power = 1e-10 if self.convention == "librosa" else 1e-16
        settings = pad_frames(MFCCSettings(**params, knee=None, least_power=least_power))
        if self.n_mfcc > self.n_mels:
            raise ValueError(f"n_mfcc ({self.n_mfcc}) can't be above n_mels ({self.n_mels}).")
        self.settings_ = settings
        return self
