"""One clip in several representations."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from .._upstream import first_steps
from ..audio import Clip, as_clips
from ..representations import (
    MFCC,
    CallSpectrogram,
    LMSpectrogram,
    MelSpectrogram,
    Representation,
    Spectrogram,
    Stockwell,
)
from ..representations._filters import mel_edges
from ._style import plain

_SIZE = (256, 384)


class RepresentationDisplay:
    """One clip as several images, with axes in seconds and hertz.

    Read more in :doc:`/lion-paper`.

    Parameters
    ----------
    images : mapping from name to array of shape (height, width)
        With frequency on rows from low to high.
    duration : float
        In seconds.
    frequencies : mapping from name to array or None
        Each image's frequencies in hertz, evenly spread over its rows; None if rows are not that.
    spans : mapping from name to (float, float), optional
        The times of an image's left and right edges, if it does not cover just the clip.

    See Also
    --------
    IdentityMapDisplay : Where in the calls the animals differ.

    References
    ----------
    Trapanotto, Nanni, Brahnam and Guo (2022), doi:10.3390/jimaging8040096, section 3.3.

    Examples
    --------
    >>> from skroar.audio import Clip
    >>> clip = Clip(np.sin(np.arange(8000) ** 2 / 9000), 8000)
    >>> RepresentationDisplay.from_clip(clip, {"Mel": MelSpectrogram()}).axes_[0].get_ylabel()
    'Frequency (Hz)'
    """

    def __init__(
        self,
        images: Mapping[str, np.ndarray],
        duration: float,
        frequencies: Mapping[str, Any],
        spans: Mapping[str, tuple[float, float]] | None = None,
    ) -> None:
        self.images, self.duration, self.frequencies = images, duration, frequencies
        self.spans = spans or {}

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

        By default these are all that need no weights, up to ``fmax`` hertz. Each is fitted to
        this clip alone. A ``CallSpectrogram``, as in the default model, gives two images.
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
            "Default model": CallSpectrogram(fmax=fmax),
        }
        return cls._of(clip, {name: clone(s).fit([clip]) for name, s in steps.items()}).plot(axes)

    @classmethod
    def from_estimator(cls, model: Any, clip: Any, *, axes: Any = None) -> Self:
        """Draw a `Clip` or a file as a fitted model sees it, on the axes that its fit chose."""
        check_is_fitted(model)
        while hasattr(model, "estimator_") or hasattr(model, "best_estimator_"):
            model = model.estimator_ if hasattr(model, "estimator_") else model.best_estimator_
        sources = [getattr(step, "representation_", step) for step in first_steps(model)]
        steps = {type(s).__name__: s for s in sources if isinstance(s, Representation)}
        if not steps:
            raise ValueError(f"This {type(model).__name__} does not begin with a representation.")
        return cls._of(as_clips([clip])[0], steps).plot(axes)

    @classmethod
    def _of(cls, clip: Clip, fitted: Mapping[str, Any]) -> Self:
        images, frequencies, spans = {}, {}, {}
        for name, step in fitted.items():
            if not isinstance(step, CallSpectrogram):
                images[name], frequencies[name] = step.transform([clip])[0], step.frequencies()
                continue
            settings, (views,) = step.settings_, step.views([clip])
            heard = min(clip.duration, settings.most_spans * settings.survey.span)
            cut = f",\nin the loudest {heard:g} s" * (heard < clip.duration)
            for view, levels, hertz in zip(
                settings.views, views.levels, view_frequencies(step), strict=True
            ):
                title = f"{name}, {1000 * view.length / settings.sample_rate:.3g} ms window{cut}"
                images[title], frequencies[title] = settings.depth * (levels.numpy() - 1), hertz
                # The call is padded evenly at both ends, and a frame is centred on its time.
                hop = view.step / settings.sample_rate
                width = levels.shape[1] * view.frames_per_column * hop
                spans[title] = (heard - width - hop) / 2, (heard + width - hop) / 2
        return cls(images, clip.duration, frequencies, spans)

    def plot(self, axes: Any = None) -> Self:
        """Draw the images, on ``axes`` if one is given for each."""
        if axes is None:
            import matplotlib.pyplot as plt

            columns = 3 if len(self.images) in (5, 6, 9) else min(4, len(self.images))
            rows = -(-len(self.images) // columns)
            figure = plt.figure(figsize=(3.2 * columns, 2.7 * rows), layout="constrained")
            axes = [figure.add_subplot(rows, columns, k + 1) for k in range(len(self.images))]
        self.axes_ = np.ravel(axes)
        self.figure_ = self.axes_[0].figure
        for ax, (name, image) in zip(self.axes_, self.images.items(), strict=True):
            self._draw(ax, image, self.frequencies[name], self.spans.get(name, (0, self.duration)))
            ax.set_title(plain(name), size=10)
        return self

    def _draw(
        self, ax: Axes, image: np.ndarray, hertz: np.ndarray | None, span: tuple[float, float]
    ) -> None:
        low, high = np.quantile(image, [0.02, 0.999])  # a few outliers would flatten the rest
        extent = (*span, -0.5, len(image) - 0.5)
        ax.imshow(image, "magma", aspect="auto", origin="lower", extent=extent, vmin=low, vmax=high)
        ax.set(xlabel="Time (s)", xlim=(0, min(self.duration, span[1] - span[0])))
        ax.xaxis.set_major_locator(MaxNLocator(5))
        if hertz is None:
            ax.set(ylabel="Coefficient")
            ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        else:
            label_frequencies(ax, hertz, len(image))


def view_frequencies(step: CallSpectrogram) -> list[np.ndarray]:
    """Return the frequencies of the rows in each of a fitted spectrogram's views."""
    band = step.survey_.fmin, step.survey_.fmax
    return [mel_edges(view.n_rows, *band, view.knee)[1:-1] for view in step.settings_.views]


def label_frequencies(ax: Axes, hertz: np.ndarray, n_rows: int) -> None:
    """Mark round frequencies on an image's rows, over which ``hertz`` are evenly spread."""
    rows = np.linspace(0, n_rows - 1, len(hertz))
    ticks = np.asarray(MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(hertz[0], hertz[-1]))
    if np.median(hertz) < 0.35 * hertz[-1]:  # a mostly logarithmic scale
        ticks = np.outer(10 ** np.arange(7), [1, 2, 5]).ravel()
        ticks = ticks[np.interp(ticks, hertz, rows) > 0.09 * rows[-1]]
    ticks = ticks[(ticks >= hertz[0]) & (ticks <= hertz[-1])]
    ax.set_yticks(np.interp(ticks, hertz, rows), [f"{tick:,.0f}" for tick in ticks])
    ax.set(ylabel="Frequency (Hz)")
