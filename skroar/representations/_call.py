"""Two views of a call, on axes that the training calls settle."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
import torch

from .._checks import check_positive
from ..audio import Clip, as_clips
from ..networks import setting
from ._base import Representation, Views
from ._filters import smooth_filters
from ._isolate import isolate_call
from ._settings import ImageSettings, resolve_frames, resolve_image
from ._short_time import short_time
from ._survey import Survey, survey_calls

_SIZE = (128, 128)
_WINDOW_CYCLES = 128  # of the highest frequency: the window then resolves about 128 rows
_LEAST_WINDOWS, _MOST_WINDOWS = 12, 2000  # in a typical call
_MOST_CELLS = 1 << 24


@dataclass(frozen=True, kw_only=True)
class ViewSettings:
    length: int  # of the window, in samples
    n_fft: int
    step: int  # between frames, in samples
    frames_per_column: int
    n_rows: int
    knee: float  # where the frequency axis turns logarithmic, in hertz


@dataclass(frozen=True, kw_only=True)
class CallSettings(ImageSettings):
    survey: Survey
    window: float
    hop: float
    views: tuple[ViewSettings, ...]
    rhythm_weight: float  # its share of a distance between calls
    depth: float = 80.0  # decibels kept below the peak
    most_spans: float = 3.0  # typical lengths that are taken from a longer clip
    column_multiple: int = 16  # widths are padded to this, so that clips can share a batch
    rhythm_bands: int = 4
    n_rates: int = 64

    def __post_init__(self) -> None:
        longest = self.most_spans * self.survey.span * self.sample_rate
        for view in self.views:
            frames = longest / view.step + self.column_multiple * view.frames_per_column
            cells = max(frames, view.n_fft) * view.n_rows
            if not 0 < max(cells, frames * self.n_rates, view.length) <= _MOST_CELLS:
                raise ValueError(
                    f"These settings make an image of over {_MOST_CELLS:,} cells. Use a longer "
                    "window, a lower fmax or a smaller size."
                )


def call_views(clip: Clip, settings: CallSettings) -> Views:
    """Return a clip's levels through each window, from 0 to 1, and its rhythm."""
    wave = isolate_call(clip, settings.survey, settings.sample_rate, settings.most_spans)
    first = settings.views[0]
    missing = -len(wave) % (settings.column_multiple * first.step * first.frames_per_column)
    wave = np.pad(wave / (np.abs(wave).max() or 1), (missing // 2, missing - missing // 2))
    spectra = [_power(wave, view, settings) for view in settings.views]
    levels = [_levels(p, view, settings) for p, view in zip(spectra, settings.views, strict=True)]
    padding = missing // 2 // first.step
    rhythm = _rhythm(spectra[0][padding : len(spectra[0]) - padding], settings)
    return Views(levels, rhythm, settings.rhythm_weight)


def _power(wave: np.ndarray, view: ViewSettings, settings: CallSettings) -> torch.Tensor:
    """Return the power of shape (frames, bins), as far as the top of the band."""
    n_bins = len(_filters(view, settings))
    (power,) = short_time([wave], _taper(view.length), view.step, view.n_fft, lambda p: p)
    return power.T[: len(wave) // view.step, :n_bins]


def _levels(power: torch.Tensor, view: ViewSettings, settings: CallSettings) -> torch.Tensor:
    """Return the levels of shape (rows, columns), from ``depth`` below the peak up to it."""
    if view.frames_per_column > 1:
        power = power.unflatten(0, (-1, view.frames_per_column)).sum(1)
    rows = (power @ _filters(view, settings)).T
    shares = rows.div_(float(rows.amax()) or 1).add_(10 ** (-settings.depth / 10))
    return shares.log10_().mul_(10 / settings.depth).add_(1)


def _rhythm(power: torch.Tensor, settings: CallSettings) -> torch.Tensor:
    """Return how strongly the loudness pulses at each rate, in each of a few broad bands."""
    envelopes = (power @ _broad_bands(settings)).sqrt_().T
    envelopes = envelopes - envelopes.mean(1, keepdim=True)
    frame_rate, span = settings.sample_rate / settings.views[0].step, settings.survey.span
    n_fft = 2 ** math.ceil(math.log2(2 * settings.most_spans * span * frame_rate + 2))
    rates = 1 / span, max(frame_rate / 2, 2 / span), 8 / span
    filters = smooth_filters(frame_rate, n_fft, settings.n_rates, *rates)
    pulses = torch.fft.rfft(envelopes, n_fft).abs().square_() @ filters
    return (pulses / pulses.sum(1, keepdim=True).clamp_(min=1e-20)).pow_(0.25).flatten()


@lru_cache(maxsize=16)
def _filters(view: ViewSettings, settings: CallSettings) -> torch.Tensor:
    rate, survey = settings.sample_rate, settings.survey
    filters = smooth_filters(rate, view.n_fft, view.n_rows, survey.fmin, survey.fmax, view.knee)
    return filters[: math.ceil(survey.fmax * view.n_fft / rate) + 2]


@lru_cache(maxsize=8)
def _broad_bands(settings: CallSettings) -> torch.Tensor:
    rows = _filters(settings.views[0], settings)
    bands = rows.tensor_split(min(settings.rhythm_bands, rows.shape[1]), dim=1)
    return torch.stack([band.mean(1) for band in bands], dim=1)


@lru_cache(maxsize=8)
def _taper(length: int) -> torch.Tensor:
    return torch.hann_window(length)


def _plan_views(
    window: int, size: tuple[int, int], survey: Survey, rate: int
) -> tuple[ViewSettings, ViewSettings]:
    """Plan a view that is sharp in time, and a taller, narrower one that is sharp in frequency."""
    rows, columns = size
    column = survey.span * rate / columns
    frames = 2 * math.ceil(column / window) if column > window / 2 else 1
    hop = math.ceil(column / frames)
    quick = ViewSettings(
        length=window,
        n_fft=2 * window,
        step=hop,
        frames_per_column=frames,
        n_rows=rows,
        knee=2 * survey.centre,
    )
    fine = ViewSettings(
        length=4 * window,
        n_fft=4 * window,
        step=hop * min(4, 2 * frames),
        frames_per_column=max(1, frames // 2),
        n_rows=rows * 3 // 2,
        knee=survey.centre / 2,
    )
    return quick, fine


@dataclass(repr=False, eq=False, kw_only=True)
class CallSpectrogram(Representation):
    """A call through two windows, on a band and a time scale that the training calls settle.

    ``fit`` finds the band in which the calls rise above the steady background, and their typical
    length. Every clip then gets columns of the same duration, so a wider box only makes a wider
    image. A lone loud click is turned down, and from a clip that is over three typical calls long
    only the loudest stretch is taken.

    ``transform`` gives each clip one matrix, in decibels below the peak down to -80. Its lower
    rows are the view through ``window``, and its upper rows that through a window four times as
    long. :class:`~skroar.features.CNNFeatures` takes the two apart, and adds the call's rhythm.

    Read more in :doc:`/choosing-a-model`.

    Parameters
    ----------
    sample_rate : int, optional
        The highest rate to work at, which bare waveforms are taken to have.
    window : float, optional
        The shorter window, in seconds. By default 128 cycles of ``fmax``, or less for brief calls.
    fmin, fmax : float, optional
        The band to show, in hertz. By default the calls' own, within what all the clips hold.
    size : (int, int), optional
        The rows and, for a call of typical length, the columns of the first view: by default 128
        and 128. The second has one and a half times the rows and half the columns.

    Attributes
    ----------
    survey_ : object
        The typical call's ``span`` in seconds, and its ``fmin``, ``centre`` and ``fmax`` in hertz.
    sample_rate_ : int
        The rate in use, in hertz.
    window_ : float
        The shorter window, in seconds.

    See Also
    --------
    AdaptiveSpectrogram : One window, and images of one size.
    skroar.presets.make_identifier : Tells animals apart by these images.

    Examples
    --------
    >>> t = np.arange(48_000) / 48_000
    >>> hoot = np.sin(2 * np.pi * 450 * t) * np.hanning(len(t))
    >>> step = CallSpectrogram(sample_rate=48_000).fit([hoot])
    >>> step.survey_.fmax, [image.shape for image in step.transform([hoot, np.pad(hoot, 24_000)])]
    (500.0, [(320, 128), (320, 256)])
    """

    sample_rate: int | None = None
    window: float | None = None
    fmin: float | None = None
    fmax: float | None = None
    size: tuple[int, int] | None = None

    survey_ = setting("survey")

    def fit(self, X: Any, y: Any = None) -> Self:
        """Survey the calls, and work out the settings that were not given."""
        check_positive("fmax", self.fmax, optional=True)
        clips = as_clips(X, self.sample_rate)
        params, durations = resolve_image(asdict(self), clips)
        survey = survey_calls(clips)
        if survey.centre > params["sample_rate"] / 2:
            warnings.warn(
                f"This step keeps only sound below {params['sample_rate'] / 2:g} Hz, which "
                "discards most of the energy of these calls. Use a higher sample_rate.",
                stacklevel=2,
            )
        surveyed = survey.fmax if (self.fmin or 0) < survey.fmax else math.inf
        fmax = min(params["fmax"] or math.inf, self.fmax or surveyed)
        fmin = self.fmin if self.fmin is not None else survey.fmin * (survey.fmin < fmax / 2)
        survey = replace(survey, fmax=min(fmax, params["sample_rate"] / 2))
        window = _WINDOW_CYCLES / survey.fmax
        window /= 2 ** max(0, math.ceil(math.log2(_LEAST_WINDOWS * window / survey.span)))
        window *= 2 ** max(0, math.ceil(math.log2(survey.span / window / _MOST_WINDOWS)))
        rate = max(1, survey.working_rate(params["sample_rate"]))
        window = max(window, 8 / rate) if self.window is None else self.window
        given = {"sample_rate": rate, "window": window, "fmin": fmin, "fmax": survey.fmax}
        frames = resolve_frames(given, durations)
        centre = min(survey.centre, survey.fmax)
        survey = replace(survey, fmin=frames["fmin"], centre=centre, fmax=frames["fmax"])
        views = _plan_views(frames["n_fft"], params["size"] or _SIZE, survey, rate)
        self.settings_ = CallSettings(
            sample_rate=rate,
            survey=survey,
            window=frames["window"],
            hop=views[0].step / rate,
            views=views,
            rhythm_weight=0.4 if survey.pulsed else 0.03,
        )
        return self

    def views(self, clips: Sequence[Clip]) -> list[Views]:
        """Return each clip's two views and its rhythm, bypassing the cache."""
        return [call_views(clip, self.settings_) for clip in clips]

    def compute(self, clips: Sequence[Clip]) -> list[np.ndarray]:
        """Return each clip's views as one matrix, bypassing the cache."""
        pairs = (views.levels for views in self.views(clips))
        images = (torch.cat([quick, fine.repeat_interleave(2, dim=1)]) for quick, fine in pairs)
        return [(self.settings_.depth * (image - 1)).numpy() for image in images]
