"""One self-contained HTML report of an evaluation."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from sklearn.metrics import RocCurveDisplay

from ..audio import Clip
from ..metrics import as_trials
from ._calls import FoldDisplay
from ._confusion import ConfusionDisplay
from ._html import clip_name, picture, player, render
from ._style import COLOURS
from ._trials import DETDisplay, ScoreHistogramDisplay

_LISTED, _PLAYED = 20, 8  # of the suspect labels


def render_report(
    *,
    predictions: pd.DataFrame,
    suspects: pd.DataFrame,
    scores: pd.DataFrame,
    clips: Sequence[Clip] | None,
    duplicates: pd.DataFrame,
    **text: Any,
) -> str:
    """Return the HTML that :class:`~skroar.evaluation.Evaluation` shows and saves.

    The tables are that class's attributes, and ``text`` fills the rest of the template. The index
    of ``suspects`` holds positions.
    """
    table = predictions.reset_index(drop=True)
    listed = [{"name": clip_name(table, i), "row": row} for i, row in suspects[:_LISTED].iterrows()]
    played = zip(listed, suspects.index[:_PLAYED], strict=False)
    sounds = [suspect | player(clips[i]) for suspect, i in played] if clips else []
    twins = [
        (clip_name(table, a), clip_name(table, b), why)
        for a, b, why in duplicates.itertuples(False)
    ]
    return render(
        "report.html",
        plots=_plots(table, scores),
        suspects=listed,
        sounds=sounds,
        n_suspects=len(suspects),
        twins=twins,
        **text,
    )


def _plots(table: pd.DataFrame, scores: pd.DataFrame) -> list[tuple[str, str]]:
    trials = as_trials(table.label, scores, scores.columns, skip_nan=True)
    animals, scored = scores.columns, table[table.scored]
    folds = FoldDisplay(table.fold, table.label, table.get("day"))

    confusion = ConfusionDisplay(scored.label, scored.prediction, animals)

    def roc(ax: Axes) -> None:
        RocCurveDisplay.from_predictions(*trials, name="All trials", ax=ax).line_.set_color(
            COLOURS[0]
        )
        ax.set(xlabel="False accepts", ylabel="True accepts")
        ax.spines[["top", "right"]].set_visible(False)

    square = (4.2, 3.9)
    drawings: list[tuple[str, Callable[[Axes], Any], tuple[float, float]]] = [
        ("Who was taken for whom.", confusion.plot, confusion.size),
        (
            "Scores for the true animal and for the others.",
            ScoreHistogramDisplay(*trials).plot,
            square,
        ),
        ("The trade-off between the two errors (DET).", DETDisplay(*trials).plot, square),
        ("The same trade-off as a ROC curve.", roc, square),
        ("What each fold tests.", folds.plot, folds.size(table.fold.max() + 1, len(animals))),
    ]
    return [(caption, picture(draw, size)) for caption, draw, size in drawings]
