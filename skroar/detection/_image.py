"""A recording of any length as an image of how far each sound rises above the background."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import soxr
import torch
from cachetools import LRUCache

from ..audio import AudioError, Decoder, read_mixed
from ..representations import Survey, short_time, smooth_filters

ROWS = 64
SPAN = 32  # columns in a typical call
FRAME = 4  # columns that share one score
BACKGROUND = 2.0  # the ratio that steady noise typically has to its own lower quartile

_WINDOW = 4  # columns
_LEAST_HOP = 4  # samples
_KNOT = 4 * SPAN  # columns between estimates of the background
_REACH = 16 * SPAN  # columns on each side of an estimate
_THINNING = 8  # of the columns in that reach
_EMPTY_ROW = 1e-3  # of the median row's background
_SILENCE = 1e-7, 1e-20  # of the loudest sound in reach, and outright
_PIECE_SAMPLES, _MOST_PIECE = 1 << 20, 1 << 12  # decoded at a time; the second is in columns
_RINGING = 256  # samples over which the resampler settles


@dataclass(frozen=True, kw_only=True)
class ScanSettings:
    """The band and the time scale at which recordings are heard."""

    sample_rate: int
    step: int  # between columns, in samples
    fmin: float
    centre: float
    fmax: float

    def __post_init__(self) -> None:
        if not (_LEAST_HOP <= self.step <= 1 << 20 and self.step <= 8 * self.sample_rate):
            raise ValueError("These calls are too long to be found at this sample rate.")

    @classmethod
    def of_survey(cls, survey: Survey) -> Self:
        """Return the settings that suit a set's typical call."""
        rate = 50 * math.ceil(2.25 * survey.fmax / 50)  # shares a factor with every common rate
        step = max(_LEAST_HOP, round(survey.span * rate / SPAN))
        return cls(
            sample_rate=rate, step=step, fmin=survey.fmin, centre=survey.centre, fmax=survey.fmax
        )

    def check_rate(self, sample_rate: int, name: str) -> None:
        """Raise `AudioError` for a file that can't hold the calls, whose silence says nothing."""
        if sample_rate / 2 <= self.centre:
            raise AudioError(
                f"{name}: at {sample_rate:g} Hz it holds no sound above {sample_rate / 2:g} Hz, "
                "where most of these calls' energy is."
            )

    @property
    def span(self) -> float:
        """The seconds in a typical call."""
        return SPAN * self.step / self.sample_rate

    @property
    def frame(self) -> float:
        """The seconds between frames."""
        return FRAME * self.step / self.sample_rate


def band_power(wave: np.ndarray, settings: ScanSettings, center: bool = True) -> torch.Tensor:
    """Return a wave's power, of shape (rows, columns). White noise gives its variance."""
    taper = torch.hann_window(_WINDOW * settings.step)
    n_fft = 2 ** math.ceil(math.log2(len(taper)))
    band = settings.fmin, settings.fmax, settings.centre / 2
    filters = smooth_filters(settings.sample_rate, n_fft, ROWS, *band) / (taper @ taper)
    return short_time([wave], taper, settings.step, n_fft, lambda p: p @ filters, center=center)[0]


class Recording:
    """An open file, of which any columns can be had. None depends on which others are asked for."""

    def __init__(self, audio: Decoder, settings: ScanSettings, channel: int | None = None) -> None:
        self.audio, self.settings, self.channel = audio, settings, channel
        rate, frames, _ = audio.header
        settings.check_rate(rate, audio.name)
        self.n_columns = math.ceil(frames * settings.sample_rate / rate / settings.step)
        self.n_frames = math.ceil(self.n_columns / FRAME)
        self._offset = read_mixed(audio, 0, min(frames, rate), channel).mean()
        fitting = int(_PIECE_SAMPLES * self.n_columns / frames)
        self._piece_columns = min(max(fitting, SPAN), _MOST_PIECE)
        self._pieces: LRUCache = LRUCache(4 + 8 * _REACH // self._piece_columns)

    def ratios(self, first: int, last: int) -> torch.Tensor:
        """Return these columns' power over each row's background. Outside the file it is steady."""
        low, high = max(first, 0), min(last, self.n_columns)
        knots = range(low // _KNOT * _KNOT, high + _KNOT, _KNOT)
        begin = max(0, knots[0] - _REACH)
        power = self._power(begin, min(knots[-1] + _REACH, self.n_columns))
        reaches = (power[:, max(0, k - _REACH) - begin : k + _REACH - begin] for k in knots)
        floors = torch.stack([_background(reach) for reach in reaches], dim=2).log_()
        places = (torch.arange(low, high) - knots[0]) / _KNOT
        before = places.long()
        heard, assumed = floors[..., before].lerp_(floors[..., before + 1], places - before).exp_()
        # Where a row is empty or the file is silent, steady noise is made up for what is lacking.
        ratios = (power[:, low - begin : high - begin] + BACKGROUND * (assumed - heard)) / assumed
        return torch.nn.functional.pad(ratios, (low - first, last - high), value=BACKGROUND)

    def _power(self, first: int, last: int) -> torch.Tensor:
        size = self._piece_columns
        pieces = [self._piece(k) for k in range(first // size, (last - 1) // size + 1)]
        return torch.cat(pieces, dim=1)[:, first % size :][:, : last - first]

    def _piece(self, number: int) -> torch.Tensor:
        if number not in self._pieces:
            step, first = self.settings.step, number * self._piece_columns
            count = min(self._piece_columns, self.n_columns - first)
            wave = self._samples((first - _WINDOW // 2) * step, (count - 1 + _WINDOW) * step)
            self._pieces[number] = band_power(wave, self.settings, center=False)
        return self._pieces[number]

    def _samples(self, first: int, count: int) -> np.ndarray:
        """Return samples at the working rate, reading from a place where both rates have one."""
        (own, frames, _), rate = self.audio.header, self.settings.sample_rate
        ticks = math.gcd(own, rate)  # such places in a second
        tick = (first - _RINGING) * ticks // rate
        low, high = tick * own // ticks, (first + count + _RINGING) * own // rate + 1
        start, stop = max(low, 0), min(high, frames)
        wave = read_mixed(self.audio, start, stop - start, self.channel)
        wave = np.pad(wave, (start - low, high - stop), mode="edge")  # zeros would click
        wave -= self._offset
        return soxr.resample(wave, own, rate)[first - tick * rate // ticks :][:count]


def _background(power: torch.Tensor) -> torch.Tensor:
    """Return each row's lower quartile, and the least that it is taken to be."""
    size = min(FRAME, power.shape[1])
    cells = np.sort(power.unfold(1, size, _THINNING).mean(2).numpy())
    heard = cells[:, cells.shape[1] // 4].clip(1e-30)
    least = max(_EMPTY_ROW * np.median(heard), _SILENCE[0] * cells[:, -1].max(), _SILENCE[1])
    return torch.from_numpy(np.stack([heard, heard.clip(least)]))
