"""A log spectrogram whose frequency axis suits the species."""

import numpy as np
import torch

from ._filters import mel_edges, mel_filters
from ._mel import MelSpectrogram


class AdaptiveSpectrogram(MelSpectrogram):
    """Decibels below each clip's peak, down to -80, on a mel-like axis that suits the species.

    The mel scale turns from linear to logarithmic near 700 Hz, which suits human hearing but
    leaves a bat's call a few rows. Here the turn moves up as the window shortens, so rows are not
    spent on detail that the window can't show. The parameters are those of :class:`Spectrogram`,
    but the default window is half as long.

    Attributes
    ----------
    knee_ : float
        Where the axis turns, in hertz: 32 over the window, and at least a sixteenth of ``fmax``.

    Examples
    --------
    >>> clicks = np.random.default_rng(0).normal(size=(3, 1500))
    >>> step = AdaptiveSpectrogram(sample_rate=384_000).fit(clicks)
    >>> step.knee_, step.transform(clicks).shape
    (96000.0, (3, 224, 112))
    """

    hop, n_mels, scale, remove_dc, convention = None, 128, None, True, "librosa"

    def __init__(
        self,
        *,
        sample_rate: int | None = None,
        window: float | None = None,
        fmin: float = 0.0,
        fmax: float | None = None,
        size: tuple[int, int] | None = (224, 112),
    ) -> None:
        self.sample_rate = sample_rate
        self.window = window
        self.fmin = fmin
        self.fmax = fmax
        self.size = size

    @property
    def knee_(self) -> float:
        return max(32 / self.window_, self.fmax_ / 16)

    def _resolve(self, durations: np.ndarray) -> None:
        super()._resolve(0.4 * durations)  # which halves the window

    def _edges(self) -> np.ndarray:
        speed = 700 / self.knee_
        return mel_edges(self.n_mels, self.fmin * speed, self.fmax_ * speed, htk=True) / speed

    def _filters(self) -> torch.Tensor:
        speed = 700 / self.knee_
        rate, fmin, fmax = round(self.sample_rate_ * speed), self.fmin * speed, self.fmax_ * speed
        return mel_filters(rate, self.n_fft_, self.n_mels, fmin, fmax, htk=True)

    def _matrices(self, waves: list[np.ndarray]) -> list[torch.Tensor]:
        powers = super()._matrices(waves)
        return [10 * (p / (float(p.amax()) or 1)).clamp_(min=1e-8).log10_() for p in powers]
