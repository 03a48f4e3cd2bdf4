"""Take a call out of its clip: the right stretch, with no clicks, at a rate that suits it."""

import numpy as np
import soxr
import torch
from scipy import ndimage

from ..audio import Clip
from ._short_time import short_time
from ._survey import LEAST_CLICK, Survey, click_block, crest

_CHUNK = 1 << 20  # samples


def isolate_call(clip: Clip, survey: Survey, sample_rate: int, most_spans: float) -> np.ndarray:
    """Return the clip's loudest ``most_spans`` typical lengths, at this rate, with a mean of 0."""
    samples = clip.samples
    if clip.duration > most_spans * survey.span:
        samples = _loudest_stretch(clip, survey, most_spans * survey.span)
    block = click_block(survey.span, clip.sample_rate)
    wave = _without_clicks(samples - samples.mean(), block, survey.click)
    if sample_rate != clip.sample_rate:
        wave = soxr.resample(wave, clip.sample_rate, sample_rate)
    return wave if len(wave) else np.zeros(1, dtype=np.float32)


def _loudest_stretch(clip: Clip, survey: Survey, seconds: float) -> np.ndarray:
    """Return the stretch with the most sound in the calls' band, and that sound in its middle."""
    size = 2 ** max(4, round(np.log2(survey.span * clip.sample_rate / 8)))
    hertz = np.fft.rfftfreq(size, 1 / clip.sample_rate)
    lowest = max(survey.fmin, survey.centre / 4, hertz[2])  # the first two bins hold any offset
    band = torch.from_numpy((lowest <= hertz) & (hertz <= survey.fmax)).float()[:, None]
    taper, step = torch.hann_window(size), max(size, _CHUNK)
    chunks = (clip.samples[k : k + step] for k in range(0, clip.n_samples, step))
    powers = [short_time([c], taper, size, size, lambda p: p @ band, center=False) for c in chunks]
    amplitude = np.sqrt(np.concatenate([power[0][0].numpy() for power in powers]))
    if survey.click <= LEAST_CLICK:  # the calls are no clicks, so a lone loud frame is no call
        amplitude = ndimage.median_filter(amplitude, 3, mode="nearest")
    length = max(1, round(seconds * clip.sample_rate))
    loudness = np.convolve(amplitude, np.hanning(length // size + 3))
    middle = (loudness.argmax() - (length // size + 1) / 2) * size
    first = int(np.clip(middle - length / 2, 0, clip.n_samples - length))
    return clip.samples[first : first + length]


def _without_clicks(wave: np.ndarray, block: int, click: float) -> np.ndarray:
    """Turn down any brief peak that is ``click`` times as high as the call's own."""
    highest, usual = crest(wave, block)
    if not highest > click * usual > 0:
        return wave
    reach = block // 4 | 1
    height = ndimage.maximum_filter1d(np.abs(wave), 2 * reach + 1) / (1.5 * usual)
    quieter = wave * ndimage.uniform_filter1d(height.clip(1) ** -4, reach)
    return quieter - quieter.mean()
