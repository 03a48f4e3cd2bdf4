"""The report's confusion matrix."""

from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import PercentFormatter

from ._calls import label_axis, label_room
from ._style import Display

_MOST_COUNTS = 30  # columns, for each cell to show its number


class ConfusionDisplay(Display):
    """A row for each animal that has calls, shaded by the share of them that got each answer.

    Answers that have no row, such as "unknown", follow the others, so the diagonal stays whole.
    """

    def __init__(self, labels: pd.Series, answers: pd.Series, animals: pd.Index) -> None:
        rows = [animal for animal in animals if (labels == animal).any()]
        others = sorted(set(answers).difference(rows), key=lambda a: (a not in animals, str(a)))
        self.rows, self.columns = rows, rows + others
        self.counts = np.zeros((len(rows), len(self.columns)), dtype=int)
        names = pd.Index(self.columns, dtype=object)
        np.add.at(self.counts, (names.get_indexer(labels), names.get_indexer(answers)), 1)

    @property
    def size(self) -> tuple[float, float]:
        """A figure size, in inches, that leaves room for the names."""
        n_rows, n_columns = self.counts.shape
        width = max(2.7, min(0.27 * n_columns, 7.5), label_room(n_columns))
        return 2.2 + width, 1.2 + width * n_rows / n_columns

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the matrix, on a scale that lets rare mistakes show."""
        ax = self._axes(ax, self.size)
        shares = self.counts / self.counts.sum(axis=1, keepdims=True)
        image = ax.imshow(shares, "Blues", PowerNorm(0.5, 0, 1), interpolation="none")
        scale: dict[str, Any] = {"ticks": [0, 0.05, 0.25, 0.5, 1], "format": PercentFormatter(1)}
        ax.figure.colorbar(image, ax=ax, shrink=0.6, label="Share of the animal's calls", **scale)
        if len(self.columns) <= _MOST_COUNTS:
            for row, col in np.argwhere(self.counts):
                colour = "white" if shares[row, col] > 0.35 else "black"
                ax.text(col, row, self.counts[row, col], ha="center", va="center", size=8, c=colour)
        else:
            for line in np.arange(4.5, len(self.columns) - 1, 5):  # to lead the eye to the names
                ax.axvline(line, color="0.8", linewidth=0.5)
            for line in np.arange(4.5, len(self.rows) - 1, 5):
                ax.axhline(line, color="0.8", linewidth=0.5)
        label_axis(ax.xaxis, self.columns)
        label_axis(ax.yaxis, self.rows)
        ax.set(xlabel="Named as", ylabel="True animal")
        return self
