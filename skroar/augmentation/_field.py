"""Copies of training calls as another annotator, place or recorder would have caught them."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import xxhash
from scipy import fft

from ..audio import MAX_DURATION, Clip, Clips
from ..representations import Survey, isolate_call

_MOST_COPIES = 2000
_MOST_SPANS = 3
# The kinds of copy, which take turns: whether each echoes, the range of its noise in decibels
# below the call, and whether it loses the top of the band. None is a box cut more tightly.
_KINDS = (
    (True, (15, 35), False),
    (False, (0, 15), False),
    (False, (25, 60), True),
    None,
    (True, (5, 25), False),
)
_N_NOISES = 16
_ECHOES = 40
_COLOUR = 3.0  # decibels: the deviation of a microphone's or a path's response


class FieldCopies(Clips):
    """Up to ``n_copies`` copies of each clip, made only when a step needs their samples.

    A copy depends on its own clip and on the `Survey`, so folds share its features. On a large
    set, the clips' ``digests`` decide which copies are kept.
    """

    def __init__(self, clips: Clips, digests: list[bytes], n_copies: int, survey: Survey) -> None:
        self.clips, self.survey = clips, survey
        lots = [xxhash.xxh3_64_intdigest(d, k) for d in digests for k in range(n_copies)]
        kept = np.sort(np.argsort(np.array(lots, dtype=np.uint64), kind="stable")[:_MOST_COPIES])
        self.origins, self.numbers = np.divmod(kept, n_copies)
        self.degraded = np.array([_KINDS[k % len(_KINDS)] is not None for k in self.numbers])

    def noises(self) -> list[Clip]:
        """Return clips of a typical call's length that hold nothing but noise."""
        return _noises(self.survey, self.survey.working_rate(self.clips[0].sample_rate))

    @cached_property
    def sources(self) -> list[Any]:  # type: ignore[override]
        return list(self)

    def __len__(self) -> int:
        return len(self.origins)

    def __iter__(self) -> Iterator[Clip]:
        return self.for_cache()

    def for_cache(self) -> Iterator[Clip]:
        """Yield the copies, each clip's together, so that it is read at most once."""
        originals, counts = np.unique(self.origins, return_counts=True)
        clips = Clips([self.clips.sources[k] for k in originals]).for_cache()
        for clip, numbers in zip(clips, np.split(self.numbers, counts.cumsum()[:-1]), strict=True):
            yield from (_Copy(clip, self.survey, int(number)) for number in numbers)


class _Copy(Clip):
    """A copy whose hash is known before its samples are."""

    def __init__(self, clip: Clip, survey: Survey, number: int) -> None:
        vars(self).update(
            recipe=(clip, survey, number),
            digest=xxhash.xxh3_128_digest(clip.digest + f"{survey} {number}".encode()),
            sample_rate=survey.working_rate(clip.sample_rate),
            name=f"a copy of {clip.name}",
        )

    @cached_property
    def samples(self) -> np.ndarray:  # type: ignore[override]
        clip, survey, number = vars(self)["recipe"]
        rng = np.random.default_rng([int.from_bytes(clip.digest), number])
        wave, kind = _isolated(clip, survey), _KINDS[number % len(_KINDS)]
        if kind is None:
            start, end = (rng.uniform(0, 0.25, 2) * len(wave)).astype(int)
            return wave[start : len(wave) - end]
        return _degraded(wave, self.sample_rate, survey, rng, *kind)

    @property
    def n_samples(self) -> int:  # type: ignore[override]
        clip = vars(self)["recipe"][0]  # roughly, until the samples are made
        return len(self.samples) if "samples" in vars(self) else clip.n_samples

    @property
    def duration(self) -> float:
        return len(self.samples) / self.sample_rate


@lru_cache(maxsize=1)
def _isolated(clip: Clip, survey: Survey) -> np.ndarray:
    return isolate_call(clip, survey, survey.working_rate(clip.sample_rate), _MOST_SPANS)


@lru_cache(maxsize=2)
def _noises(survey: Survey, rate: int) -> list[Clip]:
    rng = np.random.default_rng(0)
    seconds = np.minimum(survey.span * rng.uniform(0.6, 1.4, _N_NOISES), MAX_DURATION / 2)
    hisses = (rng.standard_normal(int(s * rate) + 1, dtype=np.float32) for s in seconds)
    return [Clip(_degraded(h, rate, survey, rng, False, (-30, -10), False), rate) for h in hisses]


def _degraded(
    wave: np.ndarray,
    rate: int,
    survey: Survey,
    rng: np.random.Generator,
    echoes: bool,
    noise: tuple[float, float],
    cut: bool,
) -> np.ndarray:
    """Pass a call through a random response, and add noise from white to brown."""
    margins = (rng.uniform(0, 0.25, 2) * len(wave) * rng.integers(2)).astype(int)
    length = len(wave) + margins.sum()
    longest_echo = int(np.sqrt(0.08 * survey.span) * rate) + 1  # 0.12 s for a call of 0.2 s
    size = fft.next_fast_len(length + echoes * longest_echo, real=True)
    spectrum = fft.rfft(np.pad(wave, margins), size)
    height = fft.rfftfreq(size, survey.fmax / rate).astype(np.float32)  # as a share of the band

    knots = (9 ** np.linspace(0, 1, 6) - 1) / 8
    absorption = rng.uniform(0, 30) * (rng.random() < 0.6)
    gains = np.interp(height, knots, rng.normal(0, _COLOUR, 6) - absorption * knots)
    spectrum *= 10 ** (gains.astype(np.float32) / 20)
    if echoes:
        spectrum *= fft.rfft(_echoes(int(longest_echo * 6 ** -rng.random()), rng), size)

    in_band = (survey.fmin / survey.fmax <= height) & (height <= 1)
    power = np.square(np.abs(spectrum[in_band])).sum() * size / len(wave)
    hiss = (height + 0.01) ** -rng.random(dtype=np.float32)
    hiss *= np.sqrt(power / np.square(hiss[in_band]).sum().clip(1e-9) / 2)
    hiss *= 10 ** (-rng.uniform(*noise) / 20)
    spectrum += hiss * rng.standard_normal(2 * len(hiss), dtype=np.float32).view(np.complex64)
    if cut:
        spectrum *= height < rng.uniform(0.3, 0.8)
    return fft.irfft(spectrum, size)[:length]


def _echoes(length: int, rng: np.random.Generator) -> np.ndarray:
    """Return an impulse followed by scattered, fading echoes, from 5 dB weaker to 10 stronger."""
    delays, response = rng.random(_ECHOES), np.zeros(length + 1, dtype=np.float32)
    response[(delays * length).astype(int)] = rng.standard_normal(_ECHOES) * (1 - delays) ** 2
    response *= 10 ** (rng.uniform(-5, 10) / 20) / np.linalg.norm(response)
    response[0] += 1
    return response
