"""One self-contained HTML report of an evaluation."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
import soundfile
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import RocCurveDisplay

from ..audio import Clip, resample
from ..metrics import as_trials
from ..representations import MelSpectrogram
from ._calls import FoldDisplay
from ._confusion import ConfusionDisplay
from ._representations import RepresentationDisplay
from ._style import COLOURS
from ._trials import DETDisplay, ScoreHistogramDisplay

_LISTED, _PLAYED = 20, 8  # of the suspect labels
_PLAYED_SECONDS = 15
_HIGHEST_RATE = 96_000  # faster recordings are ultrasound, and are played slowed down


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
    listed = [{"name": _name(table, i), "row": row} for i, row in suspects[:_LISTED].iterrows()]
    played = zip(listed, suspects.index[:_PLAYED], strict=False)
    sounds = [suspect | _sound(clips[i]) for suspect, i in played] if clips else []
    twins = [(_name(table, a), _name(table, b), why) for a, b, why in duplicates.itertuples(False)]
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    environment.filters["percent"] = lambda x: "n/a" if pd.isna(x) else f"{x:.1%}"
    environment.tests["blank"] = pd.isna
    return environment.get_template("report.html").render(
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
    return [(caption, _picture(draw, size)) for caption, draw, size in drawings]


def _picture(draw: Callable[[Axes], Any], size: tuple[float, float]) -> str:
    figure, file = Figure(size, layout="constrained"), io.BytesIO()
    # Text stays text, so the browser finds fonts for names in any script.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        draw(figure.add_subplot())
        figure.savefig(file, format="svg", bbox_inches="tight", metadata={"Date": None})
    return _embed(file, "image/svg+xml")


def _sound(clip: Clip) -> dict[str, Any]:
    def draw(ax: Axes) -> None:
        RepresentationDisplay.from_clip(clip, {"": MelSpectrogram(scale="db")}, axes=ax)

    slowed = math.ceil(clip.sample_rate / 32_000) if clip.sample_rate > _HIGHEST_RATE else 1
    rate = max(clip.sample_rate, 8000)
    samples = resample(clip, rate, remove_dc=True)[: _PLAYED_SECONDS * rate // slowed]
    file = io.BytesIO()
    soundfile.write(
        file, 0.9 * samples / (np.abs(samples).max() or 1), rate // slowed, format="WAV"
    )
    return {
        "image": _picture(draw, (3.8, 2.3)),
        "audio": _embed(file, "audio/wav"),
        "slowed": slowed,
    }


def _embed(file: io.BytesIO, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def _name(table: pd.DataFrame, position: Any) -> str:
    row = table.loc[position]
    name = Path(row["path"]).name if "path" in row else f"Clip {position}"
    return name if pd.isna(row.get("start")) else f"{name} at {row['start']:.2f} s"
