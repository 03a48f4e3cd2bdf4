"""The fundamental frequency over time."""

import math
from dataclasses import KW_ONLY, asdict, dataclass
from typing import Any, Self

import numpy as np
import torch

from .._checks import check_choice, check_positive
from ..representations import (
    ImageSettings,
    Representation,
    choose_window,
    resolve_band,
    resolve_image,
)

_PERIODS = 2.5  # of the lowest pitch in a window; librosa's trackers need more than 2


@dataclass(frozen=True, kw_only=True)
class PitchSettings(ImageSettings):
    method: str
    fmin: float
    fmax: float
    window: float
    hop: float
    quiet: float = 0.1  # of the loudest frame's amplitude: what a voiced frame must exceed


def pitch_contours(waves: list[np.ndarray], settings: PitchSettings) -> list[torch.Tensor]:
    """Return each wave's pitch, as a matrix of shape (1, frames)."""
    return [torch.tensor(_contour(wave, settings)[None], dtype=torch.float32) for wave in waves]


def _contour(wave: np.ndarray, settings: PitchSettings) -> np.ndarray:
    import librosa

    rate = settings.sample_rate
    length, hop = round(settings.window * rate), max(1, round(settings.hop * rate))
    track: Any = (librosa.pyin if settings.method == "pyin" else librosa.yin)(
        wave, fmin=settings.fmin, fmax=settings.fmax, sr=rate, frame_length=length, hop_length=hop
    )
    pitch = track[0] if settings.method == "pyin" else track
    loudness = librosa.feature.rms(y=wave, frame_length=length, hop_length=hop)[0]
    voiced = np.flatnonzero((loudness > settings.quiet * loudness.max()) & np.isfinite(pitch))
    if len(voiced) == 0:
        return np.zeros(1)
    return np.interp(np.arange(voiced[0], voiced[-1] + 1), voiced, pitch[voiced])


@dataclass(repr=False, eq=False)
class PitchContour(Representation):
    """Track each call's fundamental frequency, in hertz, with librosa.

    The result is a list of (1, frames) matrices, for :class:`SummaryFeatures` or
    :class:`~skroar.classifiers.HMMClassifier`. A frame is voiced if it is within 20 dB of the
    clip's loudest and, with "pyin", the tracker says so. Unvoiced ends are cut off and gaps are
    bridged by straight lines; a clip with no voiced frame gives a single 0.

    Read more in :doc:`/lion-paper`.

    Parameters
    ----------
    method : {"yin", "pyin"}, default="yin"
        "pyin" makes fewer octave errors and is far slower; give it ``fmin`` and ``fmax``.
    fmin, fmax : float, optional
        The range to search, in hertz. By default from the lowest pitch that the window can show
        to a quarter of the sample rate.
    sample_rate : int, optional
        The rate to work at, which bare waveforms are taken to have. By default the clips' own.
    window, hop : float, optional
        In seconds. By default the window fits ``fmin``, and the hop is a quarter of it.

    See Also
    --------
    SummaryFeatures : Turns a contour into a few numbers.
    skroar.classifiers.HMMClassifier : Models its course in time.

    References
    ----------
    De Cheveigné and Kawahara (2002), YIN, a fundamental frequency estimator for speech and music,
    doi:10.1121/1.1458024.

    Examples
    --------
    >>> wave = np.sin(2 * np.pi * 200 * np.arange(8000) / 8000)
    >>> round(float(np.median(PitchContour(sample_rate=8000).fit_transform([wave])[0])), -1)
    200.0
    """

    method: str = "yin"
    _: KW_ONLY
    fmin: float | None = None
    fmax: float | None = None
    sample_rate: int | None = None
    window: float | None = None
    hop: float | None = None

    _formula = staticmethod(pitch_contours)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the clips' headers, and work out the settings that were not given."""
        check_choice("method", self.method, ["yin", "pyin"])
        for name in ("fmin", "fmax", "window", "hop"):
            check_positive(name, getattr(self, name), optional=True)
        params, durations = resolve_image(asdict(self), X)
        rate = params["sample_rate"]
        needed = math.ceil(_PERIODS * rate / self.fmin) if self.fmin else 0
        window = self.window or max(choose_window(durations, rate), needed) / rate
        fmin, fmax = self.fmin or _PERIODS / window, self.fmax or rate / 4
        if fmin * window <= 2:
            raise ValueError(f"window must be longer than two periods of fmin: {2 / fmin:g} s.")
        params.update(window=window, hop=self.hop or window / 4, fmin=fmin, fmax=fmax)
        self.settings_ = PitchSettings(**resolve_band(params))
        return self
