"""What all representations share: resampling before their formula, and scaling after it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted

from ..audio import Clip, as_clips, resample
from ..networks import Encoder, setting
from ._resize import resize
from ._settings import ImageSettings

_TOPS = {"minmax": 255, "box": 1000}


class Views(NamedTuple):
    """What a network is shown of one clip, and what is measured beside that."""

    levels: list[torch.Tensor]  # images whose values run from 0 to 1
    rhythm: torch.Tensor = torch.empty(0)
    rhythm_weight: float = 0.0  # its share in a distance between clips


def stretched(image: np.ndarray) -> Views:
    """Return an image as a single view, stretched to run from 0 to 1."""
    levels = torch.from_numpy(image - image.min())
    return Views([levels.div_(max(float(levels.amax()), torch.finfo().tiny))])


def finish(matrix: torch.Tensor, settings: ImageSettings) -> np.ndarray:
    """Stretch a matrix's values and resize it, as far as the settings ask for either."""
    if settings.scale in _TOPS:
        low, high = matrix.amin(), matrix.amax()
        matrix = (matrix - low).div_(float(high - low) or 1.0).mul_(_TOPS[settings.scale])
    return (matrix if settings.size is None else resize(matrix, *settings.size)).numpy()


def decibels(power: torch.Tensor, settings: ImageSettings) -> torch.Tensor:
    """Return a power in decibels."""
    return 10 * torch.log10(power + settings.least_power)


def top_decibels(power: torch.Tensor, least_power: float, span: float) -> torch.Tensor:
    """Return a power in decibels, raised to at least ``span`` below its highest."""
    levels = power.clamp(min=least_power).log10_().mul_(10)
    return levels.clamp_(min=float(levels.amax()) - span)


class Representation(Encoder):
    """Base class of the encoders whose arrays are images.

    A subclass's ``fit`` makes its settings, and its ``_formula`` is a function from waves and
    those settings to matrices.
    """

    sample_rate_, window_, hop_ = setting("sample_rate"), setting("window"), setting("hop")
    _formula: Callable[..., list[torch.Tensor]]

    def compute(self, clips: Sequence[Clip]) -> list[np.ndarray]:
        """Return the images of a few clips, bypassing the cache."""
        settings = self.settings_
        waves = [resample(c, settings.sample_rate, remove_dc=settings.remove_dc) for c in clips]
        return [finish(matrix, settings) for matrix in self._formula(waves, settings)]

    def views(self, clips: Sequence[Clip]) -> list[Views]:
        """Return a few clips' images as a frozen network is shown them, bypassing the cache."""
        return [stretched(image) for image in self.compute(clips)]

    def transform(self, X: Any) -> Any:
        """Return float32 (n_clips, height, width), or with ``size=None`` a list of matrices."""
        check_is_fitted(self)
        if self.settings_.size is None:
            return [np.array(matrix) for matrix in self._encode(self._inputs(X))]
        return super().transform(X)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit and transform, reading X only once."""
        clips = as_clips(X, self.sample_rate).read_ahead()
        return self.fit(clips).transform(clips)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's output setting; images stay arrays."""
        return self

    def frequencies(self) -> np.ndarray | None:
        """Return the rows' frequencies in hertz, or None if rows are not frequencies.

        The values are evenly spread from the first row to the last, whatever the image's height.
        """
        return None
