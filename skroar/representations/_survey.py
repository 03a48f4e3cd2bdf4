"""Measure where a set's calls lie in time and frequency, whatever their boxes and sample rate."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import fft

from .._cache import cached_map
from ..audio import Clip, Clips
from ._short_time import short_time

_MOST_CLIPS = 200
_FRAMES = 16  # that fit side by side in a clip
_FINE = (np.outer(2.0 ** np.arange(-9, 11), 1 + np.arange(16) / 16) * 1000).ravel()  # hertz
_EDGES = _FINE[::4]  # four bands to an octave
_FAINTEST, _STRONG = 3e-4, 0.1  # of a call's strongest band
_CODEC_CUTS = (7000, 24_000)  # hertz: where MP3 and its kin, or an earlier resampling, cut off
_CLIFF = 100  # the fall in power at such a cut
_LEAST_CYCLES = 200  # in a call, for a band's steadiness to show that it holds no call
_LOOSEST = 4  # times the call: a longer box says nothing of the species
_FASTEST_NOTES = 100  # hertz: anything quicker is pitch
_LEAST_NOTES, _PULSED = 4, 0.6  # in a call; and their share of its envelope's variance
LEAST_CLICK = 3.0
_BLOCKS, _LONGEST_BLOCK = 64, 0.005  # in a call; seconds
_CALL_BLOCKS = 5  # a call is loud in at least so many, and a click in fewer


@dataclass(frozen=True, kw_only=True)
class Survey:
    """A set's typical call, in seconds and hertz, rounded so coarsely that folds agree."""

    span: float  # its length, with ordinary margins
    fmin: float
    centre: float
    fmax: float
    click: float  # how many times louder than its other peaks a peak must be to be foreign
    pulsed: bool  # whether it is a series of notes

    def working_rate(self, sample_rate: int) -> int:
        """Return the lowest rate, up to this one, whose resampler leaves the band whole."""
        return min(sample_rate, round(2.25 * self.fmax))


def survey_calls(clips: Clips) -> Survey:
    """Survey a few hundred of the clips. What is steady in a clip is taken for background."""
    sample = clips[:: -(-len(clips) // _MOST_CLIPS)].for_cache()
    profiles = np.array(list(cached_map("call profile", sample, lambda c: list(map(_profile, c)))))
    (box, length, peak, limit, pulsing), shares = profiles[:, :5].T, profiles[:, 5:]

    # A band counts if many calls reach it, or if a few, such as a calf's, are strong in it.
    many, few = np.quantile(shares, [0.75, 0.97], axis=0, method="higher")
    heard = np.flatnonzero((many >= _FAINTEST) | (few >= _STRONG))
    low, top = (_EDGES[heard[0]], _EDGES[heard[-1] + 1]) if len(heard) else (0, limit.max())
    energy = (shares / shares.sum(axis=1, keepdims=True).clip(1)).sum(axis=0).cumsum()
    centre = _EDGES[energy.searchsorted(energy[-1] / 2)] if len(heard) else top / 4
    fmax = min(_coarse(top, np.ceil), limit.max())
    if 2 * centre <= (shared := np.quantile(limit, 0.1, method="lower")) < fmax:
        fmax = shared
    return Survey(
        span=_coarse(min(np.median(box), _LOOSEST * np.median(length)), unit=1),
        fmin=_coarse(low / 2, np.floor) if low * np.median(length) > _LEAST_CYCLES else 0.0,
        centre=1000 * 2.0 ** int(np.floor(np.log2(centre / 1000))),
        fmax=float(fmax),
        click=_coarse(max(LEAST_CLICK, 1.5 * np.quantile(peak, 0.75)), unit=1),
        pulsed=bool(np.quantile(pulsing, 0.75) > _PULSED),
    )


def click_block(seconds: float, sample_rate: int) -> int:
    """Return the samples in which to look for clicks, in a call of this length."""
    return max(1, round(min(seconds / _BLOCKS, _LONGEST_BLOCK) * sample_rate))


def crest(wave: np.ndarray, block: int) -> tuple[float, float]:
    """Return a wave's highest amplitude, and the highest that it reaches in several blocks."""
    block = min(block, max(1, len(wave) // (2 * _CALL_BLOCKS)))
    starts = np.arange(0, len(wave), block)
    peaks = np.sort(
        np.maximum(np.maximum.reduceat(wave, starts), -np.minimum.reduceat(wave, starts))
    )
    return float(peaks[-1]), float(peaks[-_CALL_BLOCKS:][0])


def _coarse(value: float, rounding: np.ufunc = np.rint, unit: float = 1000) -> float:
    """Round to a step of ..., 1, 1.5, 2, 3, 4, 6, ... times ``unit``."""
    steps = np.outer(2.0 ** np.arange(-20, 20), [unit, 1.5 * unit]).ravel()
    return float(steps[int(rounding(np.interp(value, steps, np.arange(len(steps)))))])


def _profile(clip: Clip) -> np.ndarray:
    """Return a clip's length; its call's length, crest, top and pulsing; and its bands."""
    wave = clip.samples - clip.samples.mean()
    size = 2 * fft.next_fast_len(max(8, len(wave) // _FRAMES // 2), real=True)
    firsts = np.fft.rfftfreq(size, 1 / clip.sample_rate).searchsorted(_FINE)
    n_bins = np.diff(firsts, append=firsts[-1])

    def in_bands(power: torch.Tensor) -> torch.Tensor:
        sums = np.add.reduceat(np.pad(power.numpy(), [(0, 0), (0, 1)]), firsts, axis=1)
        return torch.from_numpy(sums * (n_bins > 0))

    taper = torch.blackman_window(size)
    fine = short_time([wave], taper, size // 2, size, in_bands, center=False)[0].numpy()
    sound = _unsteady(fine.reshape(len(_EDGES), 4, -1).sum(axis=1), n_bins.reshape(-1, 4).sum(1))
    elapsed = np.append(0, sound.sum(axis=0, dtype=float).cumsum())
    start, end = np.interp([0.05 * elapsed[-1], 0.95 * elapsed[-1]], elapsed, range(len(elapsed)))
    length = (end - start) / 0.9 * (size / 2) / clip.sample_rate or clip.duration

    highest, usual = crest(wave, click_block(clip.duration, clip.sample_rate))
    limit = _cut_off(fine.mean(axis=1)[n_bins > 0] / n_bins[n_bins > 0], _FINE[n_bins > 0])
    limit = limit or clip.sample_rate / 2
    pulsing = _pulsing(wave, clip.duration, length)
    shares = sound.sum(axis=1) / (sound.sum(axis=1).max() or 1)
    return np.r_[clip.duration, length, highest / (usual or np.inf), limit, pulsing, shares]


def _pulsing(wave: np.ndarray, box: float, length: float) -> float:
    """Return the share of the envelope's variance that is too quick to be the call's outline."""
    block = max(1, len(wave) // 128)
    envelope = np.add.reduceat(np.abs(wave), np.arange(0, len(wave), block))[: len(wave) // block]
    power = np.abs(np.fft.rfft(envelope - envelope.mean())).astype(float) ** 2
    notes = power[round(_LEAST_NOTES * box / length) : round(_FASTEST_NOTES * box)]
    return float(notes.sum() / (power.sum() or 1))


def _unsteady(power: np.ndarray, n_bins: np.ndarray) -> np.ndarray:
    """Keep the power, in (bands, frames), that rises further than steady noise would."""
    floor = np.quantile(power, 0.1, axis=1, keepdims=True)
    chance = np.exp(1 + 5 / np.sqrt(n_bins.clip(1) / 2))[:, None]  # a narrow band flickers more
    sound = np.where(power > chance * floor, power - floor, 0)
    return sound if sound.sum() > 0.001 * power.sum() else power


def _cut_off(density: np.ndarray, edges: np.ndarray) -> float | None:
    """Return the frequency at which a codec has cut the spectrum off, if one has."""
    above = np.maximum.accumulate(density[::-1])[::-1]
    plateau = np.minimum(density[:-5], density[2:-3])  # a lone harmonic makes no cut
    cuts = edges[3:-2][plateau > _CLIFF * above[4:-1]]
    cuts = cuts[(_CODEC_CUTS[0] <= cuts) & (cuts <= _CODEC_CUTS[1])]
    return float(cuts[0]) if len(cuts) else None
