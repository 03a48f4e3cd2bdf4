"""One call's samples."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import soxr
import xxhash

from .._checks import check_positive
from .._messages import Message


@dataclass(frozen=True, eq=False)
class Clip:
    """The samples of one call, in one channel. Clips are equal when their content is.

    Read more in :doc:`/your-data`.

    Parameters
    ----------
    samples : array-like of shape (n_samples,)
        Kept as a read-only float32 copy. Arrays of 8-, 16- or 32-bit integers are taken for PCM
        and scaled to -1..1.
    sample_rate : int
        In hertz.
    name : str, default="a clip"
        What messages call it.

    See Also
    --------
    load_clip : Reads one from a file.
    as_clips : Turns any form of X into clips.

    Examples
    --------
    >>> Clip([0.0, 0.5, 0.0, -0.5], sample_rate=8).duration
    0.5
    """

    samples: np.ndarray
    sample_rate: int
    name: str = field(default="a clip", kw_only=True, repr=False)

    def __post_init__(self) -> None:
        check_positive("sample_rate", self.sample_rate)
        given = np.asarray(self.samples)
        if given.ndim != 1 or given.size == 0:
            raise ValueError(
                f"The samples of {self.name} must be one channel of at least one value; got shape "
                f"{given.shape}. Mix several channels down with mean(axis=...)."
            )
        if given.dtype.kind == "c":
            raise ValueError(f"Complex data not supported: {self.name} must hold real samples.")
        samples = given.astype(np.float32)
        if given.dtype.kind in "iu" and given.itemsize <= 4:
            samples /= 2.0 ** (8 * given.itemsize - 1)
            samples -= given.dtype.kind == "u"
        if not np.isfinite(samples).all():
            raise ValueError(f"There are NaN or infinite samples in {self.name}.")
        samples.flags.writeable = False
        object.__setattr__(self, "samples", samples)
        object.__setattr__(self, "sample_rate", round(float(self.sample_rate)))

    @cached_property
    def n_samples(self) -> int:
        """The length in samples."""
        return len(self.samples)

    @property
    def duration(self) -> float:
        """The length in seconds."""
        return self.n_samples / self.sample_rate

    @cached_property
    def digest(self) -> bytes:
        """A 128-bit hash of the samples and the rate."""
        return xxhash.xxh3_128_digest(self.samples.data, seed=self.sample_rate)

    @cached_property
    def silent(self) -> bool:
        """Whether all the samples are equal."""
        return bool(self.samples.min() == self.samples.max())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Clip) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __reduce__(self) -> tuple[Any, ...]:
        # Through the constructor, because pickle makes arrays writeable again.
        return Clip, (self.samples, self.sample_rate), {"name": self.name}


def resample(clip: Clip, sample_rate: int, *, remove_dc: bool = False) -> np.ndarray:
    """Return a writeable copy of a clip's samples at another rate.

    Warns if the lower rate discards most of the clip's energy.
    """
    offset = clip.samples.mean()
    if sample_rate == clip.sample_rate:
        return clip.samples - offset if remove_dc else clip.samples.copy()
    centred = clip.samples - offset  # an offset would ring at both ends
    samples = soxr.resample(centred, clip.sample_rate, sample_rate)
    if len(samples) == 0:
        samples = np.zeros(1, dtype=np.float32)
    kept = float(samples @ samples) / sample_rate
    if kept < 0.5 * float(centred @ centred) / clip.sample_rate and np.ptp(centred) > 0:
        warnings.warn(
            f"This step keeps only sound below {sample_rate / 2:g} Hz, which discards most of the "
            f"energy of {clip.name}. "
            + Message(
                "Use a higher sample_rate, or a step that suits these calls.",
                "Train a model on such calls.",
            ),
            stacklevel=2,
        )
    return samples if remove_dc else samples + offset
