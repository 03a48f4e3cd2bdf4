"""What all representations share: fitting, caching, scaling and resizing."""

from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._cache import cached_map
from .._checks import check_choice, check_positive
from .._progress import progress
from ..audio import AudioInputMixin, Clip, as_clips, resample
from ._resize import resize
from ._settings import choose_rate

FLOOR = 1e-16  # added to a power before its logarithm is taken
_TOPS = {"minmax": 255, "box": 1000}


class Representation(AudioInputMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Base class of the transformers from clips to images.

    A subclass implements ``_matrices``, and ``_resolve`` if it has settings to work out. Its
    fitted attributes must be plain values that, with its parameters, settle a clip's image.
    """

    sample_rate: int | None
    scale: str | None
    size: tuple[int, int] | None
    remove_dc: bool

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the clips' headers, and work out the settings that were not given."""
        check_choice("scale", self.scale, [None, "minmax", "db", "box"])
        check_positive("sample_rate", self.sample_rate, optional=True)
        if self.size is not None:
            if np.shape(self.size) != (2,):
                raise ValueError(f"size must be (height, width) or None; got {self.size!r}.")
            for side in self.size:
                check_positive("Each side of size", side, whole=True)
        clips = as_clips(X, self.sample_rate)
        rates, durations = clips.describe()
        self.sample_rate_ = round(self.sample_rate or choose_rate(clips, rates))
        self._resolve(durations)
        return self

    def transform(self, X: Any) -> Any:
        """Return float32 (n_clips, height, width), or with ``size=None`` a list of matrices."""
        key = self.cache_key()
        clips = as_clips(X, self.sample_rate)
        results = cached_map(key, clips.for_cache(), self.compute)
        results = progress(results, len(clips), type(self).__name__)
        if self.size is None:
            return [np.array(matrix) for matrix in results]
        images = np.empty((len(clips), *self.size), dtype=np.float32)
        for position, image in enumerate(results):
            images[position] = image
        return images

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit and transform, converting X only once."""
        clips = as_clips(X, self.sample_rate)
        return self.fit(clips).transform(clips)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's output setting; images stay arrays."""
        return self

    def cache_key(self) -> Hashable:
        """Return all that, with a clip, settles that clip's image."""
        check_is_fitted(self)
        kind: type = type(self)
        return kind, repr(sorted(item for item in vars(self).items() if item[0][0] != "_"))

    def compute(self, clips: Sequence[Clip]) -> list[np.ndarray]:
        """Return the images of a few clips, bypassing the cache."""
        waves = [resample(clip, self.sample_rate_, remove_dc=self.remove_dc) for clip in clips]
        matrices = map(self._scale, self._matrices(waves))
        return [(m if self.size is None else resize(m, *self.size)).numpy() for m in matrices]

    def frequencies(self) -> np.ndarray | None:
        """Return the rows' frequencies in hertz, or None if rows are not frequencies.

        The values are evenly spread from the first row to the last, whatever the image's height.
        """
        return None

    def _resolve(self, durations: np.ndarray) -> None:
        """Check parameters and set fitted attributes, given ``sample_rate_``."""

    def _resolve_band(self, fmin: float, fmax: float | None, nyquist: float) -> None:
        self.fmax_ = float(nyquist if fmax is None else min(fmax, nyquist))
        if not 0 <= fmin < self.fmax_:
            raise ValueError(
                f"fmin ({fmin:g} Hz) must be 0 or more, and below both fmax and half the sample "
                f"rate ({self.fmax_:g} Hz)."
            )

    def _matrices(self, waves: list[np.ndarray]) -> list[torch.Tensor]:
        raise NotImplementedError

    def _decibels(self, matrix: torch.Tensor) -> torch.Tensor:
        """Express a matrix, by default of magnitudes, in decibels."""
        return 10 * torch.log10(matrix.square() + FLOOR)

    def _scale(self, matrix: torch.Tensor) -> torch.Tensor:
        if self.scale is None:
            return matrix
        if self.scale == "db":
            return self._decibels(matrix)
        low, high = matrix.amin(), matrix.amax()
        return (matrix - low).div_(float(high - low) or 1.0).mul_(_TOPS[self.scale])
