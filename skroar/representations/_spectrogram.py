"""The plain spectrogram, and the framing that the mel family shares with it."""

import math
from collections.abc import Callable

import numpy as np
import torch

from .._checks import check_choice, check_positive
from ._base import Representation
from ._settings import choose_window
from ._short_time import short_time


class FramedRepresentation(Representation):
    """Base class of the representations made from short-time spectra."""

    window: float | None
    hop: float | None
    fmin: float
    fmax: float | None
    convention: str

    def _resolve(self, durations: np.ndarray) -> None:
        check_choice("convention", self.convention, ["librosa", "matlab"])
        check_positive("window", self.window, optional=True)
        check_positive("hop", self.hop, optional=True)
        if self.window is not None and self.window > 10:
            raise ValueError(f"window is in seconds, not samples; got {self.window!r}.")
        if self.hop is not None and self.hop > 10:
            raise ValueError(f"hop is in seconds, not samples; got {self.hop!r}.")
        rate = self.sample_rate_
        self._resolve_band(self.fmin, self.fmax, rate / 2)
        window = (
            max(2, round(self.window * rate)) if self.window else choose_window(durations, rate)
        )
        self.window_ = window / rate
        self.hop_ = max(1, round(self.hop * rate) if self.hop else window // 4) / rate
        self.n_fft_ = window

    def _spectra(
        self, waves: list[np.ndarray], reduce: Callable[[torch.Tensor], torch.Tensor]
    ) -> list[torch.Tensor]:
        hop = round(self.hop_ * self.sample_rate_)
        center = self.convention == "librosa"
        return short_time(waves, self._taper(), hop, self.n_fft_, reduce, center=center)

    def _taper(self) -> torch.Tensor:
        shape = torch.hann_window if self.convention == "librosa" else torch.hamming_window
        return shape(round(self.window_ * self.sample_rate_))


class Spectrogram(FramedRepresentation):
    """The magnitude of the short-time Fourier transform.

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

    Examples
    --------
    >>> waves = np.random.default_rng(0).normal(size=(3, 8000))
    >>> Spectrogram(sample_rate=8000, scale="db").fit_transform(waves).shape
    (3, 224, 224)
    """

    def __init__(
        self,
        *,
        sample_rate: int | None = None,
        window: float | None = None,
        hop: float | None = None,
        fmin: float = 0.0,
        fmax: float | None = None,
        scale: str | None = None,
        size: tuple[int, int] | None = (224, 224),
        remove_dc: bool = True,
        convention: str = "librosa",
    ) -> None:
        self.sample_rate = sample_rate
        self.window = window
        self.hop = hop
        self.fmin = fmin
        self.fmax = fmax
        self.scale = scale
        self.size = size
        self.remove_dc = remove_dc
        self.convention = convention

    def frequencies(self) -> np.ndarray:
        """Return the rows' frequencies in hertz."""
        return np.fft.rfftfreq(self.n_fft_, 1 / self.sample_rate_)[self._rows(self.n_fft_)]

    def _matrices(self, waves: list[np.ndarray]) -> list[torch.Tensor]:
        if self.convention == "matlab" and self.window is None:
            return [self._in_eight_frames(wave) for wave in waves]
        return self._spectra(waves, self._magnitude(self.n_fft_))

    def _in_eight_frames(self, wave: np.ndarray) -> torch.Tensor:
        length = max(2, math.floor(len(wave) / 4.5))
        n_fft = max(256, 1 << (length - 1).bit_length())
        taper = torch.hamming_window(length, periodic=False)
        hop = length - length // 2
        return short_time([wave], taper, hop, n_fft, self._magnitude(n_fft), center=False)[0]

    def _magnitude(self, n_fft: int) -> Callable[[torch.Tensor], torch.Tensor]:
        return lambda power: power[:, self._rows(n_fft)].sqrt_()

    def _rows(self, n_fft: int) -> slice:
        first = min(math.ceil(self.fmin * n_fft / self.sample_rate_), n_fft // 2)
        return slice(first, max(first, math.floor(self.fmax_ * n_fft / self.sample_rate_)) + 1)
