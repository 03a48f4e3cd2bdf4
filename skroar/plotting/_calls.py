"""Pictures of a whole set of calls."""

from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.preprocessing import scale

from .._checks import check_choice
from ._style import COLOURS, MARKERS, Display, plain

_MOST_LABELS = 100  # along one axis
_MOST_COUNTS = 40  # cells along one axis, for each to show its number
_MOST_IN_LEGEND = 14  # more marks than these can't be told apart
_ROOMY_FOLDS = 10  # up to this many have three lines each


class FoldDisplay(Display):
    """Which animals and days each fold tests.

    Read more in :doc:`/evaluation`.

    Parameters
    ----------
    folds : array-like of int
        The fold, from 0, that tests each clip; -1 for none.
    labels : array-like
        Each clip's animal.
    days : array-like, optional
        Each clip's day or other group.

    See Also
    --------
    skroar.model_selection.LeaveOneDayOut : Makes folds of whole days.

    References
    ----------
    Roberts and others (2017), Cross-validation strategies for data with temporal, spatial,
    hierarchical, or phylogenetic structure, doi:10.1111/ecog.02881.

    Examples
    --------
    >>> from skroar.model_selection import LeaveOneDayOut
    >>> y, days = ["Leo", "Nala"] * 2, ["Mon", "Mon", "Tue", "Tue"]
    >>> FoldDisplay.from_splitter(LeaveOneDayOut(), y, y, groups=days).counts_.shape
    (2, 2)
    """

    def __init__(self, folds: Any, labels: Any, days: Any = None) -> None:
        self.folds, self.labels, self.days = np.asarray(folds), np.asarray(labels), days

    @classmethod
    def from_splitter(
        cls, cv: Any, X: Any, y: Any, *, groups: Any = None, ax: Axes | None = None
    ) -> Self:
        """Draw a splitter's folds, named by X's ``day`` column or else by ``groups``."""
        folds = np.full(len(y), -1)
        for fold, (_, test) in enumerate(cv.split(X, y, groups)):
            folds[test] = fold
        return cls(folds, y, getattr(X, "day", groups)).plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw a row for each fold and a column for each animal, shaded by the number of calls."""
        tested = self.folds >= 0
        self.counts_ = counts = pd.crosstab(self.folds[tested] + 1, self.labels[tested])
        ax = self._axes(ax, self.size(*counts.shape))
        image = ax.imshow(counts, "Blues", vmin=0, vmax=1.8 * counts.max(axis=None), aspect="auto")
        label_axis(ax.xaxis, counts.columns)
        label_axis(ax.yaxis, [self._fold_name(fold) for fold in counts.index])
        if max(counts.shape) <= _MOST_COUNTS:
            for row, col in np.argwhere(counts.to_numpy()):
                ax.text(col, row, str(counts.iat[row, col]), ha="center", va="center", size=8)
        else:
            ax.figure.colorbar(image, ax=ax, label="Calls", pad=0.01)
        ax.set(xlabel="Calls tested, by animal", ylabel="Fold")
        return self

    @staticmethod
    def size(n_folds: int, n_animals: int) -> tuple[float, float]:
        """Return a figure size, in inches, that leaves room for the labels."""
        rows = 0.45 * n_folds if n_folds <= _ROOMY_FOLDS else 0.19 * min(n_folds, _MOST_LABELS)
        return 3.2 + max(min(0.3 * n_animals, 6.5), label_room(n_animals)), 1.8 + rows

    def _fold_name(self, fold: int) -> str:
        if self.days is None:
            return str(fold)
        days = sorted(set(map(str, np.asarray(self.days)[self.folds == fold - 1])))
        most = 6 if len(self.counts_) <= _ROOMY_FOLDS else 2
        days = days if len(days) <= most else [*days[: most - 1], f"{len(days) - most + 1} more"]
        return "\n".join(", ".join(days[k : k + 2]) for k in range(0, len(days), 2))


class FeatureMapDisplay(Display):
    """Calls as points in two dimensions, marked by animal.

    Up to 14 animals get a legend. More are named on the map, each beside its most central call.
    Calls of one bout lie together whoever made them, so clusters are no evidence of accuracy.

    Read more in :doc:`/statistics`.

    Parameters
    ----------
    points : array-like of shape (n_clips, 2)
        Each clip's place.
    labels : array-like
        Each clip's animal.
    axis_names : (str, str)
        What the two dimensions are.

    See Also
    --------
    skroar.evaluation.embed : Gives voice vectors to draw.
    IdentityMapDisplay : Where in a call the animals differ.

    Examples
    --------
    >>> features = np.random.default_rng(0).normal(size=(20, 8))
    >>> FeatureMapDisplay.from_features(features, ["Leo", "Nala"] * 10).points.shape
    (20, 2)
    """

    def __init__(self, points: Any, labels: Any, axis_names: tuple[str, str] = ("", "")) -> None:
        self.points, self.labels, self.axis_names = (
            np.asarray(points),
            np.asarray(labels),
            axis_names,
        )

    @classmethod
    def from_features(
        cls, features: Any, labels: Any, *, method: str = "pca", ax: Axes | None = None
    ) -> Self:
        """Standardise the features and map them by "pca" or "tsne"; neither sees the labels."""
        check_choice("method", method, ["pca", "tsne"])
        features = scale(np.asarray(features, dtype=float))
        pca = PCA(2 if method == "pca" else min(50, *features.shape), random_state=0)
        points = pca.fit_transform(features)
        first, second = pca.explained_variance_ratio_[:2]
        names = (f"PC 1 ({first:.0%} of variance)", f"PC 2 ({second:.0%} of variance)")
        if method == "tsne":
            tsne = TSNE(perplexity=min(30, len(points) / 4), random_state=0)
            points, names = tsne.fit_transform(points), ("t-SNE 1", "t-SNE 2")
        return cls(points, labels, names).plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the points."""
        animals = np.unique(self.labels)
        few = len(animals) <= _MOST_IN_LEGEND
        ax = self._axes(ax, (6.2, 4.4) if few else (9.0, 7.5))
        marks = [
            ax.scatter(
                self.points[self.labels == animal, 0],
                self.points[self.labels == animal, 1],
                s=22,
                alpha=0.8,
                linewidths=0,
                color=COLOURS[k % len(COLOURS)],
                marker=MARKERS[k % len(MARKERS)],
            )
            for k, animal in enumerate(animals)
        ]
        if few:
            names = list(map(plain, animals))
            ax.legend(marks, names, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        else:
            self._name_on_map(ax, animals)
        ax.set(xlabel=self.axis_names[0], ylabel=self.axis_names[1])
        return self

    def _name_on_map(self, ax: Axes, animals: np.ndarray) -> None:
        """Give each name a cell of a grid, near its animal and clear of points where it can be."""
        ax.autoscale_view()
        places = ax.transLimits.transform(self.points)  # from 0 to 1
        owners = (np.flatnonzero(self.labels == animal) for animal in animals)
        centres = [k[cdist(places[k], [np.median(places[k], axis=0)]).argmin()] for k in owners]
        points = 72 * 0.95 * np.array(ax.bbox.size) / ax.figure.dpi
        longest = max(len(str(animal)) for animal in animals)
        n_columns = max(1, int(points[0] / (5.2 * longest + 8)))
        n_rows = max(int(points[1] / 13), -(-len(animals) // n_columns))
        shape = np.array([n_columns, n_rows])
        cells = (np.argwhere(np.ones(shape)) + 0.5) / shape
        covered = np.histogramdd(places, shape, [(0, 1)] * 2)[0].ravel()
        costs = cdist(places[centres], cells, "sqeuclidean") + 0.003 * np.sqrt(covered)
        for k, cell in zip(*linear_sum_assignment(costs), strict=True):
            ax.annotate(
                plain(animals[k]),
                self.points[centres[k]],
                cells[cell],
                textcoords="axes fraction",
                ha="center",
                va="center",
                size=8,
                path_effects=[withStroke(linewidth=2.5, foreground="white")],
                arrowprops={"arrowstyle": "-", "color": COLOURS[k % len(COLOURS)], "lw": 0.8},
            )


def label_room(n_names: int) -> float:
    """Return the inches that `label_axis` needs along an axis."""
    return 0.15 * min(n_names, _MOST_LABELS)


def label_axis(axis: Any, names: Any) -> None:
    """Name the cells along an axis, thinning the names out if there are very many."""
    text: dict[str, Any] = {}
    if axis.axis_name == "x":
        slanted = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        text = slanted if len(names) <= _MOST_IN_LEGEND else {"rotation": 90}
    step = int(np.ceil(len(names) / _MOST_LABELS))
    axis.set_ticks(range(0, len(names), step), [plain(n) for n in names[::step]], size=8, **text)
