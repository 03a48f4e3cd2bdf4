"""Repeated logarithms of the mel spectrogram."""

from dataclasses import KW_ONLY, asdict, dataclass
from typing import Any, Self

import numpy as np
import torch

from .._checks import check_choice
from ._base import Representation
from ._mel import KNEES, MelSettings, band_edges, mel_power, pad_frames
from ._settings import resolve_frames, resolve_image


@dataclass(frozen=True, kw_only=True)
class LMSettings(MelSettings):
    order: int
    least_lift: float = 1e-3  # L2M's argument is 0 where the minimum is whole, as in silence


def lm_spectrogram(waves: list[np.ndarray], settings: LMSettings) -> list[torch.Tensor]:
    """Return each wave's LM, L2M or L3M."""
    matrices = mel_power(waves, settings)
    for matrix in matrices:
        matrix.clamp_(min=settings.least_power).log10_().mul_(100)
        for _ in range(1, int(settings.order)):
            matrix.sub_(matrix.amin().floor()).clamp_(min=settings.least_lift).log10_().mul_(100)
    return [matrix / 10 for matrix in matrices] if settings.scale == "db" else matrices


@dataclass(repr=False, eq=False)
class LMSpectrogram(Representation):
    """The lion paper's logarithms of the mel spectrogram M.

    LM is ``100 log10(M)``. L2M and L3M are ``100 log10(P - floor(min P))``, where P is LM or L2M.
    These are logarithms already, so ``scale="db"`` only changes the last factor from 100 to 10.

    Read more in :doc:`/lion-paper`.

    Parameters
    ----------
    order : {1, 2, 3}, default=1
        LM, L2M or L3M.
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
    MelSpectrogram : M itself.

    References
    ----------
    Trapanotto, Nanni, Brahnam and Guo (2022), doi:10.3390/jimaging8040096.

    Examples
    --------
    >>> waves = np.random.default_rng(0).normal(size=(3, 8000))
    >>> LMSpectrogram(order=2, sample_rate=8000).fit_transform(waves).shape
    (3, 224, 224)
    """

    order: int = 1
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

    _formula = staticmethod(lm_spectrogram)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the clips' headers, and work out the settings that were not given."""
        check_choice("order", self.order, [1, 2, 3])
        params = resolve_frames(*resolve_image(asdict(self), X))
        self.settings_ = pad_frames(LMSettings(**params, knee=KNEES[self.convention]))
        return self

    def frequencies(self) -> np.ndarray:
        """Return the bands' centres in hertz."""
        return band_edges(self.settings_)[1:-1]
