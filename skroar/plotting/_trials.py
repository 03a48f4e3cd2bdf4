"""Pictures of genuine and impostor trials."""

from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtr, ndtri
from sklearn.metrics import roc_curve

from ..metrics import as_trials, equal_error_rate
from ._style import COLOURS, Display, plain

_TICKS = np.array([0.1, 0.5, 2, 5, 10, 20, 40, 60, 80])  # percent


class _TrialDisplay(Display):
    def __init__(self, genuine: Any, scores: Any) -> None:
        self.genuine = np.asarray(genuine, dtype=bool)
        self.scores = np.asarray(scores, dtype=float)

    @classmethod
    def from_predictions(
        cls, y_true: Any, y_score: Any, labels: Any = None, **options: Any
    ) -> Self:
        """Draw the trials that :func:`~skroar.metrics.equal_error_rate` would form.

        A table of scores, such as ``evaluate(...).scores``, brings its own ``labels``, and NaN
        scores are left out. ``options`` go to ``plot``.
        """
        labels = getattr(y_score, "columns", None) if labels is None else labels
        return cls(*as_trials(y_true, y_score, labels, skip_nan=True)).plot(**options)

    def plot(self, ax: Axes | None = None) -> Self:
        raise NotImplementedError


class DETDisplay(_TrialDisplay):
    """False rejects against false accepts on normal-deviate axes, with the EER marked.

    Read more in :doc:`/evaluation`.

    Parameters
    ----------
    genuine : array-like of bool
        Which trials are genuine.
    scores : array-like
        Their scores.

    See Also
    --------
    ScoreHistogramDisplay : The scores behind the curve.
    skroar.metrics.equal_error_rate : The point that is marked.

    References
    ----------
    Martin and others (1997), The DET curve in assessment of detection task performance.

    Examples
    --------
    >>> DETDisplay.from_predictions([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9]).eer_
    0.5
    """

    def plot(self, ax: Axes | None = None, *, name: str | None = None) -> Self:
        """Draw the curve. Pass the same ``ax``, and a ``name``, to compare several."""
        ax = self._axes(ax)
        self.eer_ = equal_error_rate(self.genuine, self.scores)
        false_accepts, true_accepts, _ = roc_curve(self.genuine, self.scores)
        limits = np.array([0.0005, 0.85])

        def deviate(rate: Any) -> np.ndarray:  # rates of 0 run along the edge
            return ndtri(np.clip(rate, limits[0] * 1.1, ndtr(5)))

        if not ax.lines:
            ax.plot(ndtri(limits), ndtri(limits), ":", color="0.6", linewidth=1)
        colour = COLOURS[len(ax.collections) % len(COLOURS)]
        label = f"{plain(name) + ', ' if name else ''}EER {self.eer_:.1%}"
        (self.line_,) = ax.plot(deviate(false_accepts), deviate(1 - true_accepts), color=colour)
        ax.scatter(*deviate([self.eer_] * 2), color=colour, label=label, zorder=3, clip_on=False)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_ticks(ndtri(_TICKS / 100), [f"{tick:g}" for tick in _TICKS])
        ax.set(xlim=ndtri(limits), ylim=ndtri(limits), aspect="equal")
        ax.set(xlabel="False accepts (%)", ylabel="False rejects (%)")
        ax.grid(color="0.92")
        ax.legend(loc="upper right")
        return self


class ScoreHistogramDisplay(_TrialDisplay):
    """The scores of the true animal beside those of the others.

    Read more in :doc:`/evaluation`.

    Parameters
    ----------
    genuine : array-like of bool
        Which trials are genuine.
    scores : array-like
        Their scores.

    See Also
    --------
    DETDisplay : The errors at each threshold.

    References
    ----------
    Martin and others (1997), The DET curve in assessment of detection task performance.

    Examples
    --------
    >>> ScoreHistogramDisplay.from_predictions([0, 1], [0.1, 0.9]).ax_.get_xlabel()
    'Score'
    """

    def plot(self, ax: Axes | None = None, *, bins: int = 25) -> Self:
        """Draw both histograms, each as a share of its own trials."""
        ax = self._axes(ax)
        edges = np.histogram_bin_edges(self.scores, bins)
        kinds = {"Genuine": self.scores[self.genuine], "Impostor": self.scores[~self.genuine]}
        for (name, scores), colour in zip(kinds.items(), COLOURS, strict=False):
            shares = 100 * np.histogram(scores, edges)[0] / len(scores)
            label = f"{name} ({len(scores):,})"
            ax.stairs(shares, edges, fill=True, color=colour, alpha=0.6, label=label)
        ax.set(xlabel="Score", ylabel="Share of trials (%)")
        ax.legend(loc="upper center")
        return self
