"""A log spectrogram whose frequency axis suits the species."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import torch

from ..networks import setting
from ._base import Representation
from ._mel import MelSettings, band_edges, mel_power, pad_frames
from ._settings import resolve_frames, resolve_image


@dataclass(frozen=True, kw_only=True)
class AdaptiveSettings(MelSettings):
    n_mels: int = 128
    span: float = 80.0  # decibels kept below the peak


def adaptive_spectrogram(waves: list[np.ndarray], settings: AdaptiveSettings) -> list[torch.Tensor]:
    """Return each wave's levels in bands, in decibels below its peak."""
    shares = (power / (float(power.amax()) or 1) for power in mel_power(waves, settings))
    return [10 * share.clamp_(min=10 ** (-settings.span / 10)).log10_() for share in shares]


@dataclass(repr=False, eq=False, kw_only=True)
class AdaptiveSpectrogram(Representation):
    """Decibels below each clip's peak, down to -80, on a mel-like axis that suits the species.

    The mel scale turns from linear to logarithmic near 700 Hz, which suits human hearing but
    leaves a bat's call a few rows. Here the turn moves up as the window shortens, so rows are not
    spent on detail that the window can't show.

    Read more in :doc:`/choosing-a-model`.

    Parameters
    ----------
    sample_rate : int, optional
        The rate to work at, which bare waveforms are taken to have. By default the clips' own.
    window : float, optional
        In seconds. By default half as long as :class:`Spectrogram`'s. The hop is a quarter of it.
    fmin, fmax : float, default=0 and half the rate
        The band to show, in hertz.
    size : (int, int) or None, default=(224, 112)
        The images' height and width. With None, each clip keeps its own matrix.

    Attributes
    ----------
    knee_ : float
        Where the axis turns, in hertz: 32 over the window, and at least a sixteenth of ``fmax``.

    See Also
    --------
    skroar.presets.make_identifier : Tells animals apart by these images.

    References
    ----------
    Trapanotto, Nanni, Brahnam and Guo (2022), doi:10.3390/jimaging8040096, section 3.3.2, gives the
    mel scale that this one generalises.

    Examples
    --------
    >>> clicks = np.random.default_rng(0).normal(size=(3, 1500))
    >>> step = AdaptiveSpectrogram(sample_rate=384_000).fit(clicks)
    >>> step.knee_, step.transform(clicks).shape
    (96000.0, (3, 224, 112))
    """

    sample_rate: int | None = None
    window: float | None = None
    fmin: float = 0.0
    fmax: float | None = None
    size: tuple[int, int] | None = (224, 112)

    knee_ = setting("knee")
    _formula = staticmethod(adaptive_spectrogram)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the clips' headers, and work out the settings that were not given."""
        params, durations = resolve_image(asdict(self), X)
        params = resolve_frames(params, 0.4 * durations)  # which halves the window
        knee = max(32 / params["window"], params["fmax"] / 16)
        self.settings_ = pad_frames(AdaptiveSettings(**params, knee=knee))
        return self

    def frequencies(self) -> np.ndarray:
        """Return the bands' centres in hertz."""
        return band_edges(self.settings_)[1:-1]
