"""One clip in several representations."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.base import clone

from ..audio import as_clips
from ..representations import MFCC, LMSpectrogram, MelSpectrogram, Spectrogram, Stockwell
from ._style import plain

_SIZE = (256, 384)


class RepresentationDisplay:
    """One clip as several images, with axes in seconds and hertz.

    Parameters
    ----------
    images : mapping from name to array of shape (height, width)
        With frequency on rows from low to high.
    duration : float
        In seconds.
    frequencies : mapping from name to array or None
        Each image's frequencies in hertz, evenly spread over its rows; None if rows are not that.

    Examples
    --------
    >>> from skroar.audio import Clip
    >>> clip = Clip(np.sin(np.arange(8000) ** 2 / 9000), 8000)
    >>> RepresentationDisplay.from_clip(clip, {"Mel": MelSpectrogram()}).axes_[0].get_ylabel()
    'Frequency (Hz)'
    """

    def __init__(
        self, images: Mapping[str, np.ndarray], duration: float, frequencies: Mapping[str, Any]
    ) -> None:
        self.images, self.duration, self.frequencies = images, duration, frequencies

    @classmethod
    def from_clip(
        cls,
        clip: Any,
        representations: Mapping[str, Any] | None = None,
        *,
        fmax: float | None = None,
        axes: Any = None,
    ) -> Self:
        """Draw a `Clip` or a file in the named representations.

        By default these are all that need no weights, up to ``fmax`` hertz.
        """
        (clip,) = as_clips([clip])
        steps = representations or {
            "Spectrogram (dB)": Spectrogram(scale="db", fmax=fmax, size=_SIZE),
            "Mel": MelSpectrogram(fmax=fmax, size=_SIZE),
            "LM": LMSpectrogram(fmax=fmax, size=_SIZE),
            "L2M": LMSpectrogram(2, fmax=fmax, size=_SIZE),
            "L3M": LMSpectrogram(3, fmax=fmax, size=_SIZE),
            "MFCC": MFCC(fmax=fmax, size=None),
            "Stockwell": Stockwell(fmax=fmax, size=_SIZE),
        }
        fitted = {name: clone(step).fit([clip]) for name, step in steps.items()}
        images = {name: step.transform([clip])[0] for name, step in fitted.items()}
        frequencies = {name: step.frequencies() for name, step in fitted.items()}
        return cls(images, clip.duration, frequencies).plot(axes)

    def plot(self, axes: Any = None) -> Self:
        """Draw the images, on ``axes`` if one is given for each."""
        if axes is None:
            import matplotlib.pyplot as plt

            columns = min(4, len(self.images))
            rows = -(-len(self.images) // columns)
            figure = plt.figure(figsize=(3.2 * columns, 2.7 * rows), layout="constrained")
            axes = [figure.add_subplot(rows, columns, k + 1) for k in range(len(self.images))]
        self.axes_ = np.ravel(axes)
        self.figure_ = self.axes_[0].figure
        for ax, (name, image) in zip(self.axes_, self.images.items(), strict=True):
            self._draw(ax, image, self.frequencies[name])
            ax.set_title(plain(name), size=10)
        return self

    def _draw(self, ax: Axes, image: np.ndarray, hertz: np.ndarray | None) -> None:
        low, high = np.quantile(image, [0.02, 0.999])  # a few outliers would flatten the rest
        extent = (0, self.duration, -0.5, len(image) - 0.5)
        ax.imshow(image, "magma", aspect="auto", origin="lower", extent=extent, vmin=low, vmax=high)
        ax.set(xlabel="Time (s)", ylabel="Coefficient" if hertz is None else "Frequency (Hz)")
        ax.xaxis.set_major_locator(MaxNLocator(5))
        if hertz is None:
            ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
            return
        rows = np.linspace(0, len(image) - 1, len(hertz))
        ticks = np.asarray(MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(hertz[0], hertz[-1]))
        if np.median(hertz) < 0.35 * hertz[-1]:  # a mostly logarithmic scale
            ticks = np.outer(10 ** np.arange(7), [1, 2, 5]).ravel()
            ticks = ticks[np.interp(ticks, hertz, rows) > 0.09 * rows[-1]]
        ticks = ticks[(ticks >= hertz[0]) & (ticks <= hertz[-1])]
        ax.set_yticks(np.interp(ticks, hertz, rows), [f"{tick:,.0f}" for tick in ticks])
