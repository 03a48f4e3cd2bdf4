"""The fundamental frequency over time."""

import math

import numpy as np
import torch

from .._checks import check_choice, check_positive
from ..representations import Representation, choose_window

_PERIODS = 2.5  # of the lowest pitch in a window; librosa's trackers need more than 2
_QUIET = 0.1  # of the loudest frame's amplitude


class PitchContour(Representation):
    """Track each call's fundamental frequency, in hertz, with librosa.

    The result is a list of (1, frames) matrices, for :class:`SummaryFeatures` or
    :class:`~skroar.classifiers.HMMClassifier`. A frame is voiced if it is within 20 dB of the
    clip's loudest and, with "pyin", the tracker says so. Unvoiced ends are cut off and gaps are
    bridged by straight lines; a clip with no voiced frame gives a single 0.

    Parameters
    ----------
    method : {"yin", "pyin"}, default="yin"
        "pyin" makes fewer octave errors and is far slower; give it ``fmin`` and ``fmax``.
    fmin, fmax : float, optional
        The range to search, in hertz. By default from the lowest pitch that the window can show
        to a quarter of the sample rate.
    sample_rate, window, hop : optional
        As in :class:`~skroar.representations.Spectrogram`. The default window fits ``fmin``.

    Examples
    --------
    >>> wave = np.sin(2 * np.pi * 200 * np.arange(8000) / 8000)
    >>> round(float(np.median(PitchContour(sample_rate=8000).fit_transform([wave])[0])), -1)
    200.0
    """

    scale = None
    size = None
    remove_dc = True

    def __init__(
        self,
        method: str = "yin",
        *,
        fmin: float | None = None,
        fmax: float | None = None,
        sample_rate: int | None = None,
        window: float | None = None,
        hop: float | None = None,
    ) -> None:
        self.method = method
        self.fmin = fmin
        self.fmax = fmax
        self.sample_rate = sample_rate
        self.window = window
        self.hop = hop

    def _resolve(self, durations: np.ndarray) -> None:
        check_choice("method", self.method, ["yin", "pyin"])
        for name in ("fmin", "fmax", "window", "hop"):
            check_positive(name, getattr(self, name), optional=True)
        rate = self.sample_rate_
        needed = math.ceil(_PERIODS * rate / self.fmin) if self.fmin else 0
        self.window_ = self.window or max(choose_window(durations, rate), needed) / rate
        self.hop_ = self.hop or self.window_ / 4
        self.fmin_ = self.fmin or _PERIODS / self.window_
        if self.fmin_ * self.window_ <= 2:
            raise ValueError(
                f"window must be longer than two periods of fmin: {2 / self.fmin_:g} s."
            )
        self._resolve_band(self.fmin_, self.fmax or rate / 4, rate / 2)

    def _matrices(self, waves: list[np.ndarray]) -> list[torch.Tensor]:
        return [torch.tensor(self._contour(wave)[None], dtype=torch.float32) for wave in waves]

    def _contour(self, wave: np.ndarray) -> np.ndarray:
        import librosa

        rate = self.sample_rate_
        length, hop = round(self.window_ * rate), max(1, round(self.hop_ * rate))
        track = getattr(librosa, self.method)(
            wave, fmin=self.fmin_, fmax=self.fmax_, sr=rate, frame_length=length, hop_length=hop
        )
        pitch = track[0] if self.method == "pyin" else track
        loudness = librosa.feature.rms(y=wave, frame_length=length, hop_length=hop)[0]
        voiced = np.flatnonzero((loudness > _QUIET * loudness.max()) & np.isfinite(pitch))
        if len(voiced) == 0:
            return np.zeros(1)
        return np.interp(np.arange(voiced[0], voiced[-1] + 1), voiced, pitch[voiced])
