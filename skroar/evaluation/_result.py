"""The result of an evaluation, as text and as a report."""

import os
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from .._files import atomic_write
from ..audio import Clips

_TITLES = {
    "accuracy": "Accuracy",
    "fold_mean_accuracy": "Accuracy, mean over folds",
    "balanced_accuracy": "Balanced accuracy",
    "macro_f1": "Macro F1",
    "auc": "AUC",
    "eer": "Equal error rate",
}


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The result of `evaluate`. ``result["eer"]`` is short for that figure's value.

    Attributes
    ----------
    protocol : str
        What was held out, such as "20 folds of whole days".
    summary : DataFrame
        The ``value`` and the 95% interval (``low``, ``high``) of ``accuracy``,
        ``fold_mean_accuracy``, ``balanced_accuracy``, ``macro_f1``, ``top_2_accuracy``,
        ``bout_accuracy``, ``auc`` and ``eer``. The last two pool all trials.
    pooled_by : str
        Whose calls ``bout_accuracy`` pools: "bout" if X names them, else "day" or "group".
    chance : float
        The accuracy of always naming the commonest animal.
    per_animal : DataFrame
        ``clips``, ``groups``, ``unscored``, ``recall``, ``precision`` and ``eer``.
    predictions : DataFrame
        X's own columns, with ``label``, ``prediction``, ``score``, ``runner_up``, ``fold``, and
        ``scored``, which is false where the fold's model had not heard the clip's animal.
    scores : DataFrame
        The out-of-fold scores, a column for each animal; NaN where the fold's model lacked it.
    duplicates : DataFrame
        Positions (``first``, ``second``) of clips in different folds that share audio.
    warnings : list of str
        What a reader of these figures should know.
    clips : sequence of Clip or None
        The audio, for the report's players.
    """

    protocol: str
    summary: pd.DataFrame
    pooled_by: str
    chance: float
    per_animal: pd.DataFrame
    predictions: pd.DataFrame
    scores: pd.DataFrame
    duplicates: pd.DataFrame
    warnings: list[str]
    clips: Clips | None

    @property
    def n_unscored(self) -> int:
        """The number of clips that were tested but could not be scored."""
        return int((~self.predictions.scored & (self.predictions.fold >= 0)).sum())

    def __getitem__(self, figure: str) -> float:
        return float(self.summary["value"][figure])

    def to_html(self, path: str | os.PathLike[str], *, title: str = "skroar evaluation") -> Path:
        """Write the report as one self-contained HTML file, and return its path."""
        with atomic_write(path) as partial:
            partial.write_text(self._report(title, page=True), encoding="utf-8")
        return Path(path)

    def _repr_html_(self) -> str:
        return self._report("skroar evaluation", page=False)

    def __repr__(self) -> str:
        lines = [self._headline(), "", f"{'':43}  95% interval"]
        for name, (value, low, high) in self._figures().iterrows():
            lines.append(f"{name:36}{value:7.1%}  {low:.1%} to {high:.1%}")
        lines.append(f"{'Chance (always the commonest)':36}{self.chance:7.1%}")
        notes = ("\n" + textwrap.fill(f"Note: {note}", 80) for note in self.warnings)
        return "\n".join([*lines, *notes])

    def _headline(self) -> str:
        tested = (self.predictions.fold >= 0).sum()
        return f"{tested} calls of {len(self.per_animal)} animals, in {self.protocol}"

    def _figures(self) -> pd.DataFrame:
        titles = _TITLES | {"bout_accuracy": f"Accuracy, each {self.pooled_by}'s calls pooled"}
        return self.summary.rename(
            lambda name: titles.get(name) or name.replace("top_", "Top-").replace("_", " ")
        )

    def _report(self, title: str, page: bool) -> str:
        from ..plotting import render_report

        return render_report(
            title=title,
            headline=self._headline(),
            figures=self._figures(),
            chance=self.chance,
            warnings=self.warnings,
            per_animal=self.per_animal,
            predictions=self.predictions,
            scores=self.scores,
            duplicates=self.duplicates,
            clips=self.clips,
            page=page,
        )
