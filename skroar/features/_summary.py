"""Statistics over time."""

from collections.abc import Sequence

import numpy as np

from .._checks import check_choice
from ._matrices import MatrixFeatures

_STATISTICS = {"mean": np.mean, "std": np.std, "min": np.min, "max": np.max, "median": np.median}


class SummaryFeatures(MatrixFeatures):
    """Summarise each row of a contour or of any representation over time.

    Read more in :doc:`/lion-paper`.

    Parameters
    ----------
    statistics : sequence of str, default=("mean", "std")
        Any of "mean", "std", "min", "max" and "median", which give a value for each row, and
        "duration", the number of frames, which means something only with ``size=None``.

    See Also
    --------
    PitchContour : A contour to summarise.
    FDAP : Means within frequency bands.

    Examples
    --------
    >>> SummaryFeatures(["min", "max", "duration"]).fit_transform([[[150, 180, 140]]])
    array([[140., 180.,   3.]], dtype=float32)
    """

    def __init__(self, statistics: Sequence[str] = ("mean", "std")) -> None:
        self.statistics = statistics

    def _resolve(self, matrices: list[np.ndarray]) -> None:
        if isinstance(self.statistics, str) or len(self.statistics) == 0:
            raise ValueError(f"statistics must be a list of names; got {self.statistics!r}.")
        for name in self.statistics:
            check_choice("Each statistic", name, [*_STATISTICS, "duration"])
        self.n_rows_ = len(matrices[0])
        super()._resolve(matrices)

    def _reduce(self, matrix: np.ndarray) -> np.ndarray:
        return np.hstack(
            [
                matrix.shape[1] if name == "duration" else _STATISTICS[name](matrix, axis=1)  # type: ignore[operator]
                for name in self.statistics
            ]
        )

    def _names(self) -> list[str]:
        rows = [f"_{row}" for row in range(self.n_rows_)]
        return [n + row for n in self.statistics for row in ([""] if n == "duration" else rows)]
