"""A picture of who called when."""

from typing import Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from ._calls import label_axis
from ._style import COLOURS, Display

_CELLS = {"Not recorded": "#BBBBBB", "Not heard": "white", "Heard": COLOURS[0]}
_MOST_LINES = 120  # between cells, along one axis


class HistoryDisplay(Display):
    """Who called when: a row for each animal, or animal and site, and a column for each occasion.

    Read more in :doc:`/recordings`.

    Parameters
    ----------
    history : DataFrame
        As from :func:`~skroar.survey.detection_history`.

    See Also
    --------
    skroar.survey.detection_history : Makes the table.

    References
    ----------
    Otis, Burnham, White and Anderson (1978), Statistical inference from capture data on closed
    animal populations, Wildlife Monographs 62.

    Examples
    --------
    >>> history = pd.DataFrame([[1, None, 0]], index=["Leo"], columns=["Mon", "Tue", "Wed"])
    >>> HistoryDisplay(history).plot().image_.get_array().tolist()
    [[1.0, -1.0, 0.0]]
    """

    def __init__(self, history: pd.DataFrame) -> None:
        self.history = history

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the table, with grey for the occasions that were not recorded."""
        if self.history.empty:
            raise ValueError("The history is empty: no animal was captured.")
        n_rows, n_columns = self.history.shape
        width = 3.5 + 0.25 * min(max(n_columns, 7), 40)  # the legend needs that of 7 columns
        ax = self._axes(ax, (width, 2 + 0.25 * min(n_rows, 40)))
        cells, colours = self.history.astype(float).fillna(-1), ListedColormap([*_CELLS.values()])
        self.image_ = ax.imshow(
            cells, colours, vmin=-1, vmax=1, aspect="auto", interpolation="none"
        )
        names = [", ".join(map(str, row)) for row in self.history.index.to_frame().to_numpy(object)]
        label_axis(ax.yaxis, names)
        label_axis(ax.xaxis, self.history.columns)
        for axis, count in ((ax.yaxis, n_rows), (ax.xaxis, n_columns)):
            axis.set_ticks(np.arange(count + 1) - 0.5 if count <= _MOST_LINES else [], minor=True)
        ax.tick_params(which="minor", length=0)
        ax.grid(which="minor", color="#DDDDDD")
        keys = [Patch(fc=colour, ec="grey", label=name) for name, colour in _CELLS.items()][::-1]
        ax.legend(handles=keys, ncols=3, frameon=False, loc="lower left", bbox_to_anchor=(0, 1))
        return self
