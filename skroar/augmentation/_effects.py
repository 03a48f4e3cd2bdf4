"""The effects: each alters a clip by an amount drawn from a range."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable
from numbers import Real
from typing import Any

import joblib
import numpy as np
from sklearn.base import BaseEstimator

from .._checks import as_seed
from ..audio import MAX_DURATION, Clip
from ._signal import compress, shift_pitch, stretch


def clip_generator(clip: Clip, seed: int, number: int = 0) -> np.random.Generator:
    """Return the random numbers for a clip's copy, which depend on nothing but these three."""
    return np.random.default_rng([int.from_bytes(clip.digest), seed, number])


class Effect(BaseEstimator, ABC):
    """The base of the effects. Call one on a clip to hear what it does.

    An effect is not a transformer, so it can't end up in a pipeline and alter test clips. Give
    it to `AugmentedClassifier` or `make_copies`, whose ``random_state`` seeds it.

    Read more in :doc:`/cat-paper`.

    Parameters
    ----------
    low, high : float
        The range that each copy's amount is drawn from, uniformly.
    probability : float
        The chance that a copy gets this effect.

    See Also
    --------
    AugmentedClassifier : Trains on copies that effects make.
    make_copies : Applies several effects at random.

    References
    ----------
    Pandeya, Kim and Lee (2018), doi:10.3390/app8101949, section 3.1.

    Examples
    --------
    >>> class Invert(Effect):
    ...     def alter(self, samples, sample_rate, amount, rng):
    ...         return -amount * samples
    >>> Invert(1, 1)(Clip([0.5, -0.25], 8000)).samples.tolist()
    [-0.5, 0.25]
    """

    _limits = (-math.inf, math.inf)

    def __init__(self, low: float, high: float, *, probability: float = 0.5) -> None:
        self.low = low
        self.high = high
        self.probability = probability

    @abstractmethod
    def alter(
        self, samples: np.ndarray, sample_rate: int, amount: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Return new samples, altered by ``amount``, with any further chance taken from ``rng``."""

    def __call__(self, clip: Clip, random_state: Any = 0) -> Clip:
        """Return the clip with this effect, whatever its ``probability``."""
        effect, _ = self._prepare()
        rng = clip_generator(clip, as_seed(random_state))
        samples = effect.alter(
            clip.samples, clip.sample_rate, rng.uniform(self.low, self.high), rng
        )
        return Clip(samples, clip.sample_rate, name=f"a copy of {clip.name}")

    def _prepare(self) -> tuple["Effect", Hashable]:
        """Check the parameters. Return an effect ready for use, and all its results depend on."""
        self._check_ranges()
        return self, (type(self), joblib.hash(self.get_params()))

    def _check_ranges(self) -> None:
        self._check_range("probability", 0, 1)
        self._check_range("low", *self._limits)
        self._check_range("high", self.low, self._limits[1])

    def _check_range(self, name: str, least: float, most: float) -> None:
        value = getattr(self, name)
        if not (isinstance(value, Real) and math.isfinite(value) and least <= float(value) <= most):
            raise ValueError(
                f"{type(self).__name__}'s {name} must be a number from {least:g} to {most:g}; "
                f"got {value!r}."
            )


class Speed(Effect):
    """Make a call faster or slower, at the same pitch.

    Read more in :doc:`/cat-paper`.

    Parameters
    ----------
    low, high : float, default=0.9 and 1.1
        The range of speeds, within 0.25 to 4. Above 1 is faster, and so shorter.
    probability : float, default=0.5
        The chance that a copy gets this effect.

    See Also
    --------
    PitchShift : Changes the pitch, and keeps the length.
    AugmentedClassifier : Trains on copies that effects make.

    References
    ----------
    Driedger and Müller (2016), A review of time-scale modification of music signals,
    doi:10.3390/app6020057.

    Examples
    --------
    >>> Speed(2, 2)(Clip(np.sin(np.arange(8000)), 8000)).duration
    0.5
    """

    _limits = (0.25, 4)

    def __init__(self, low: float = 0.9, high: float = 1.1, *, probability: float = 0.5) -> None:
        super().__init__(low, high, probability=probability)

    def alter(
        self, samples: np.ndarray, sample_rate: int, amount: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the samples at ``amount`` times the speed."""
        longest = int(MAX_DURATION * sample_rate)  # or the next step would refuse the copy
        return stretch(samples, sample_rate, min(math.ceil(len(samples) / amount), longest))


class PitchShift(Effect):
    """Make a call higher or lower, at the same length.

    Pitch is one of the things that tell animals apart, so for identity try a narrower range.

    Read more in :doc:`/cat-paper`.

    Parameters
    ----------
    low, high : float, default=-2 and 2
        The range of shifts in semitones, within -24 to 24.
    probability : float, default=0.5
        The chance that a copy gets this effect.

    See Also
    --------
    Speed : Changes the length, and keeps the pitch.
    AugmentedClassifier : Trains on copies that effects make.

    References
    ----------
    Driedger and Müller (2016), A review of time-scale modification of music signals,
    doi:10.3390/app6020057.

    Examples
    --------
    >>> tone = Clip(np.sin(2 * np.pi * 440 * np.arange(8000) / 8000), 8000)
    >>> int(abs(np.fft.rfft(PitchShift(12, 12)(tone).samples)).argmax())
    880
    """

    _limits = (-24, 24)

    def __init__(self, low: float = -2.0, high: float = 2.0, *, probability: float = 0.5) -> None:
        super().__init__(low, high, probability=probability)

    def alter(
        self, samples: np.ndarray, sample_rate: int, amount: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the samples ``amount`` semitones higher."""
        return shift_pitch(samples, sample_rate, amount)


class Gain(Effect):
    """Make a call louder or quieter. Steps that scale each clip to its own level undo it.

    Read more in :doc:`/cat-paper`.

    Parameters
    ----------
    low, high : float, default=0.5 and 1.1
        The range of factors that the samples are multiplied by.
    probability : float, default=0.5
        The chance that a copy gets this effect.

    See Also
    --------
    Compression : Raises only the quiet parts.
    AugmentedClassifier : Trains on copies that effects make.

    References
    ----------
    Pandeya, Kim and Lee (2018), doi:10.3390/app8101949, section 3.1.

    Examples
    --------
    >>> Gain(0.5, 0.5)(Clip([1.0, -0.5], 8000)).samples.tolist()
    [0.5, -0.25]
    """

    _limits = (0, math.inf)

    def __init__(self, low: float = 0.5, high: float = 1.1, *, probability: float = 0.5) -> None:
        super().__init__(low, high, probability=probability)

    def alter(
        self, samples: np.ndarray, sample_rate: int, amount: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the samples times ``amount``."""
        return samples * amount


class Compression(Effect):
    """Narrow a call's dynamic range: its quiet parts come closer to its peak, which stays.

    Read more in :doc:`/cat-paper`.

    Parameters
    ----------
    low, high : float, default=1.5 and 4
        The range of ratios, from 1 up. At 4, a rise of 4 dB above the threshold becomes 1 dB.
    threshold : float, default=-20
        Where compression starts, in decibels relative to the clip's peak, within -120 to 0.
    probability : float, default=0.5
        The chance that a copy gets this effect.

    See Also
    --------
    Gain : Scales all parts alike.
    AugmentedClassifier : Trains on copies that effects make.

    References
    ----------
    Salamon and Bello (2017), on augmenting environmental sounds, doi:10.1109/LSP.2017.2657381.

    Examples
    --------
    >>> fading = Clip(np.sin(np.arange(8000)) * np.repeat([1, 0.25], 4000), 8000)
    >>> round(float(Compression(2, 2)(fading).samples[-1000:].max()), 2)
    0.5
    """

    _limits = (1, math.inf)

    def __init__(
        self,
        low: float = 1.5,
        high: float = 4.0,
        *,
        threshold: float = -20.0,
        probability: float = 0.5,
    ) -> None:
        super().__init__(low, high, probability=probability)
        self.threshold = threshold

    def alter(
        self, samples: np.ndarray, sample_rate: int, amount: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the samples compressed at a ratio of ``amount``."""
        return compress(samples, sample_rate, amount, self.threshold)

    def _check_ranges(self) -> None:
        super()._check_ranges()
        self._check_range("threshold", -120, 0)


class Noise(Effect):
    """Add white Gaussian noise.

    Read more in :doc:`/cat-paper`.

    Parameters
    ----------
    low, high : float, default=0.001 and 0.005
        The range of the noise's standard deviation, as a share of the clip's peak.
    probability : float, default=0.5
        The chance that a copy gets this effect.

    See Also
    --------
    Background : Adds recorded sound instead.
    AugmentedClassifier : Trains on copies that effects make.

    References
    ----------
    Pandeya, Kim and Lee (2018), doi:10.3390/app8101949, section 3.1.

    Examples
    --------
    >>> tone = Clip(np.sin(np.arange(8000)), 8000)
    >>> round(float(np.std(Noise(0.1, 0.1)(tone).samples - tone.samples)), 2)
    0.1
    """

    _limits = (0, math.inf)

    def __init__(
        self, low: float = 0.001, high: float = 0.005, *, probability: float = 0.5
    ) -> None:
        super().__init__(low, high, probability=probability)

    def alter(
        self, samples: np.ndarray, sample_rate: int, amount: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the samples with noise of ``amount`` times their peak."""
        peak = np.ptp(samples) / 2  # whatever the DC offset
        return samples + amount * peak * rng.standard_normal(len(samples), dtype=np.float32)


class TimeShift(Effect):
    """Move a call earlier or later in its clip. What leaves one end comes in at the other.

    Read more in :doc:`/cat-paper`.

    Parameters
    ----------
    low, high : float, default=-0.2 and 0.2
        The range of delays as a share of the clip's length, within -1 to 1.
    probability : float, default=0.5
        The chance that a copy gets this effect.

    See Also
    --------
    Speed : Changes the call's length.
    AugmentedClassifier : Trains on copies that effects make.

    References
    ----------
    Pandeya, Kim and Lee (2018), doi:10.3390/app8101949, section 3.1.

    Examples
    --------
    >>> TimeShift(0.25, 0.25)(Clip([0.0, 1.0, 0.0, 0.0], 8000)).samples.tolist()
    [0.0, 0.0, 1.0, 0.0]
    """

    _limits = (-1, 1)

    def __init__(self, low: float = -0.2, high: float = 0.2, *, probability: float = 0.5) -> None:
        super().__init__(low, high, probability=probability)

    def alter(
        self, samples: np.ndarray, sample_rate: int, amount: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the samples delayed by ``amount`` of their length."""
        return np.roll(samples, round(amount * len(samples)))
