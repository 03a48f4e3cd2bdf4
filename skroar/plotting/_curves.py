"""Accuracy against the amount of training data."""

from typing import Self

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter

from ._style import COLOURS, MARKERS, Display


class CallsNeededDisplay(Display):
    """Accuracy against each animal's training calls, with a line for each number of bouts.

    Read more in :doc:`/statistics`.

    Parameters
    ----------
    table : DataFrame
        With ``bouts``, ``mean_calls``, ``accuracy``, ``low`` and ``high``.
    chance : float, optional
        An accuracy to mark with a dotted line.

    See Also
    --------
    skroar.evaluation.calls_needed : Makes the table; its result's ``plot`` draws this.

    References
    ----------
    Viering and Loog (2023), The shape of learning curves: a review, doi:10.1109/TPAMI.2022.3220744.

    Examples
    --------
    >>> figures = {"accuracy": [0.6, 0.8], "low": [0.5, 0.7], "high": [0.7, 0.9]}
    >>> table = pd.DataFrame({"bouts": 2, "mean_calls": [2, 4]} | figures)
    >>> CallsNeededDisplay(table).plot().ax_.get_xlabel()
    'Training calls for each animal'
    """

    def __init__(self, table: pd.DataFrame, chance: float | None = None) -> None:
        self.table, self.chance = table, chance

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the lines, with their 95% intervals as bands."""
        ax = self._axes(ax, (5.6, 4.0))
        for k, (bouts, rows) in enumerate(self.table.groupby("bouts")):
            colour, name = (
                COLOURS[k % len(COLOURS)],
                "1 bout" if bouts == 1 else f"Up to {bouts} bouts",
            )
            marker = MARKERS[k % len(MARKERS)]
            ax.plot(rows.mean_calls, rows.accuracy, marker=marker, color=colour, label=name)
            ax.fill_between(rows.mean_calls, rows.low, rows.high, color=colour, alpha=0.12, lw=0)
        if self.chance is not None:
            ax.axhline(self.chance, color="0.5", linestyle=":", label="Chance")
        ax.set_xscale("log", base=2)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_locator(NullLocator())
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.set(xlabel="Training calls for each animal", ylabel="Accuracy", ylim=(0, 1.02))
        ax.legend(frameon=False)
        return self
