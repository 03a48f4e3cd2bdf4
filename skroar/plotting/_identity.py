"""Where in a call the animals differ."""

from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from sklearn.base import clone
from sklearn.utils import check_consistent_length

from .._checks import check_positive
from .._groups import resolve_groups
from ..audio import as_clips
from ..metrics import variance_ratios
from ..representations import CallSpectrogram
from ._representations import label_frequencies, view_frequencies
from ._style import Display

_EDGE = 0.01  # of the loudest moment's power: where a call begins and ends
_DEPTH = 1e-5  # of the loudest cell's power: nothing fainter counts


class IdentityMapDisplay(Display):
    """Which frequencies, and which part of the call, differ between animals.

    Calls are stretched to one length and brought to one loudness. Each cell then shows the share
    of its level's variance that lies between animals, as against between one animal's bouts. It
    describes the calls and needs no model. A background that belongs to one animal shows too.

    Read more in :doc:`/statistics`.

    Parameters
    ----------
    shares : array-like of shape (n_bands, n_parts)
        From 0 to 1, with frequency on rows from low to high.
    frequencies : array-like of shape (n_bands,)
        The bands' centres, in hertz.
    levels : array-like of shape (n_bands, n_parts), optional
        The mean call in decibels, which is drawn as contours.

    See Also
    --------
    skroar.metrics.beecher_information : The same ratio of variances, summed in bits.

    References
    ----------
    Beecher (1989), doi:10.1016/S0003-3472(89)80087-9.

    Examples
    --------
    >>> IdentityMapDisplay([[0, 0.1], [0.2, 0.9]], [500, 1000]).plot().ax_.get_ylabel()
    'Frequency (Hz)'
    """

    def __init__(self, shares: Any, frequencies: Any, levels: Any = None) -> None:
        self.shares, self.frequencies = np.asarray(shares), np.asarray(frequencies)
        self.levels = levels

    @classmethod
    def from_calls(
        cls,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        representation: CallSpectrogram | None = None,
        n_bands: int = 32,
        n_parts: int = 12,
        ax: Axes | None = None,
    ) -> Self:
        """Measure and draw the calls X of the animals y, in ``n_bands`` by ``n_parts`` cells.

        ``groups`` are by default X's bouts. ``representation`` can set the band or a sample rate.
        """
        check_positive("n_bands", n_bands, whole=True)
        check_positive("n_parts", n_parts, whole=True)
        check_consistent_length(X, y, groups)
        step = CallSpectrogram() if representation is None else clone(representation)
        clips = as_clips(X, step.sample_rate)
        hertz = view_frequencies(step.fit(clips))[0]
        bands = _averaging(len(hertz), n_bands)
        images = (step.transform(clips[k : k + 1])[0][: len(hertz)] for k in range(len(clips)))
        levels = _at_one_loudness(np.array([_cells(image, bands, n_parts) for image in images]))
        bouts = resolve_groups("bout", X, y, groups)
        ratios = variance_ratios(levels.reshape(len(levels), -1), y, bouts)[0]
        shares = (1 - 1 / ratios.clip(1)).reshape(n_bands, n_parts)
        return cls(shares, bands @ hertz, levels.mean(axis=0)).plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the map, with contours 10 and 20 dB below the mean call's peak."""
        ax = self._axes(ax, (5.6, 4.0))
        extent = (0, 1, -0.5, len(self.shares) - 0.5)
        place: dict[str, Any] = {"origin": "lower", "extent": extent}
        image = ax.imshow(self.shares, "viridis", aspect="auto", vmin=0, **place)
        if self.levels is not None and min(self.shares.shape) > 1:
            below = np.asarray(self.levels) - np.max(self.levels)
            ax.contour(
                below, [-20, -10], colors="white", linewidths=0.7, linestyles=[":", "-"], **place
            )
        label = "Variance between animals"
        ax.figure.colorbar(image, ax=ax, label=label, format=PercentFormatter(1, decimals=0))
        label_frequencies(ax, self.frequencies, len(self.shares))
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.set(xlabel="Part of the call, from start to end")
        return self


def _cells(image: np.ndarray, bands: np.ndarray, n_parts: int) -> np.ndarray:
    """Cut a spectrogram to its call, and average the power within cells. Both are in decibels."""
    power = 10 ** (image / 10)
    loudness = power.sum(axis=0)
    first, last = np.flatnonzero(loudness >= _EDGE * loudness.max())[[0, -1]]
    cells = bands @ power[:, first : last + 1] @ _averaging(last + 1 - first, n_parts).T
    return 10 * np.log10(cells / cells.max())


def _averaging(n_given: int, n_wanted: int) -> np.ndarray:
    """Return the matrix that averages ``n_given`` values within ``n_wanted`` equal stretches."""
    edges = np.linspace(0, n_given, n_wanted + 1)
    return np.diff((edges[:, None] - np.arange(n_given)).clip(0, 1), axis=0) * n_wanted / n_given


def _at_one_loudness(levels: np.ndarray) -> np.ndarray:
    """Shift each call to match the mean call in most of its loud cells.

    Matching the peaks would make every cell differ between animals whose peaks alone do.
    """
    mean = levels.mean(axis=0).ravel()
    offsets = levels.reshape(len(levels), -1) - mean
    gains = np.quantile(offsets, 0.5, axis=1, weights=10 ** (mean / 20), method="inverted_cdf")
    return (levels - gains[:, None, None]).clip(mean.max() + 10 * np.log10(_DEPTH))
