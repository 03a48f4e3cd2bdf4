"""The result of an evaluation, as text and as a report."""

import os
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._files import write_text
from ..audio import Clips
from ._about import About, in_words
from ._breakdown import accuracy_by, suspect_labels
from ._scores import Outcomes

_TITLES = {
    "accuracy": "Accuracy",
    "rejected": "Known animals' calls rejected",
    "misnamed": "Known animals' calls misnamed",
    "strangers_named": "Strangers' calls given a name",
    "nearest_accuracy": "Accuracy if none were rejected",
    "fold_mean_accuracy": "Accuracy, mean over folds",
    "balanced_accuracy": "Balanced accuracy",
    "macro_f1": "Macro F1",
    "auc": "AUC",
    "eer": "Equal error rate",
}
_BESIDE = (
    "Holding out days leaves at least half the animals unscored, so bouts were held out too. That "
    "test is easier, as a model may recognise the day."
)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The result of `evaluate`. ``result["eer"]`` is short for that figure's value.

    Read more in :doc:`/evaluation`.

    Attributes
    ----------
    protocol : str
        What was held out, such as "20 folds of whole days".
    summary : DataFrame
        The ``value`` and the 95% interval (``low``, ``high``) of ``accuracy``,
        ``fold_mean_accuracy``, ``balanced_accuracy``, ``macro_f1``, ``top_2_accuracy``,
        ``bout_accuracy``, ``auc`` and ``eer``. The last two pool all trials. A model that can
        reject also has ``rejected``, ``misnamed``, ``nearest_accuracy`` and ``strangers_named``.
    pooled_by : str
        Whose calls ``bout_accuracy`` pools: "bout" if X names them, else "day" or "group".
    chance : float
        The accuracy of always naming the commonest animal.
    per_animal : DataFrame
        ``clips``, ``groups``, ``unscored``, ``recall``, ``precision`` and ``eer``.
    predictions : DataFrame
        X's own columns, with ``label``, ``prediction``, ``score``, ``runner_up``, ``fold``, and
        ``scored``, which is false where the fold's model had not heard the clip's animal. A model
        that can reject adds ``nearest``, and ``as_stranger``: the answer of a model without it.
    scores : DataFrame
        The out-of-fold scores, a column for each animal; NaN where the fold's model lacked it.
    duplicates : DataFrame
        Positions (``first``, ``second``) of clips in different folds that share audio.
    warnings : list of str
        What a reader of these figures should know.
    clips : sequence of Clip or None
        The audio, for the report's players.
    by_bouts : Evaluation or None
        The result with bouts held out, if holding out days left half the animals or more unscored.

    See Also
    --------
    evaluate : Makes one.
    compare : The difference between two.

    References
    ----------
    Clopper and Pearson (1934), The use of confidence or fiducial limits illustrated in the case of
    the binomial, Biometrika 26, 404.

    Roberts and others (2017), Cross-validation strategies for data with temporal, spatial,
    hierarchical, or phylogenetic structure, doi:10.1111/ecog.02881.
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
    _outcomes: Outcomes
    _about: About
    _table: pd.DataFrame  # X, if it is one
    by_bouts: "Evaluation | None" = None

    @property
    def n_unscored(self) -> int:
        """The number of clips that were tested but could not be scored."""
        return int((~self.predictions.scored & (self.predictions.fold >= 0)).sum())

    @property
    def suspect_labels(self) -> pd.DataFrame:
        """The rows of ``predictions`` that sound like another animal, likeliest wrong label first.

        ``suggested`` is that animal, and ``doubt`` is its score less that of the labelled one.
        """
        return suspect_labels(self.predictions, self.scores.columns, self._outcomes)

    @property
    def methods(self) -> str:
        """A paragraph on the data, the model and the test, to adapt for a paper."""
        text = self._about.methods(self.protocol, self.summary, self._outcomes)
        if self.by_bouts is None:
            return text
        beside = self.by_bouts
        accuracy = in_words(beside.summary, "accuracy")
        return f"{text} With bouts held out, accuracy on {beside._headline()}, was {accuracy}."

    def __getitem__(self, figure: str) -> float:
        return float(self.summary["value"][figure])

    def by(self, column: Any, *, bins: int | Sequence[float] | None = None) -> pd.DataFrame:
        """Return the accuracy for each value of a column, such as a distance, site or call type.

        Parameters
        ----------
        column : str or array-like
            A column of X or of ``predictions``, or a value for each clip.
        bins : int or sequence of float, optional
            For numbers: how many ranges of equally many calls, or the ranges' edges. By default,
            a column of more than ten different numbers is cut into four.

        Returns
        -------
        DataFrame
            The scored ``calls``, their ``animals`` and ``groups``, and the ``accuracy`` with its
            95% interval (``low``, ``high``); also ``rejected``, for a model that can reject.
        """
        if isinstance(column, str):
            tables = [table for table in (self._table, self.predictions) if column in table]
            if not tables:
                known = ", ".join(map(str, self.predictions.columns))
                raise ValueError(f"The calls have no column {column!r}. They have {known}.")
            column = tables[0][column]
        return accuracy_by(pd.Series(column), bins, self._outcomes)

    def to_html(
        self,
        path: str | os.PathLike[str],
        *,
        title: str = "skroar evaluation",
        by: str | Sequence[str] = (),
    ) -> Path:
        """Write the report as one self-contained HTML file, and return its path.

        It has a table of accuracies for each column that ``by`` names.
        """
        write_text(path, self._report(title, page=True, by=[by] if isinstance(by, str) else by))
        return Path(path)

    def _repr_html_(self) -> str:
        return self._report("skroar evaluation", page=False, by=())

    def __repr__(self) -> str:
        parts = [self._as_text()]
        parts += [textwrap.fill(f"Note: {note}", 80) for note in self.warnings]
        if self.by_bouts is not None:
            parts += [textwrap.fill(_BESIDE, 80), self.by_bouts._as_text()]
        return "\n\n".join(parts)

    def _as_text(self) -> str:
        lines = [self._headline(), "", f"{'':43}  95% interval"]
        for name, (value, low, high) in self._figures().iterrows():
            lines.append(f"{name:36}{value:7.1%}  {low:.1%} to {high:.1%}")
        lines.append(f"{'Chance (always the commonest)':36}{self.chance:7.1%}")
        if self._outcomes.can_reject:
            lines.append("The top and pooled accuracies, the AUC and the EER reject nothing.")
        return "\n".join(lines)

    def _headline(self) -> str:
        animals = self._outcomes.truth[self._outcomes.scored]
        text = f"{len(animals):,} calls of {len(np.unique(animals))} animals, in {self.protocol}"
        return text + f" ({self.n_unscored:,} more could not be scored)" * (self.n_unscored > 0)

    def _figures(self) -> pd.DataFrame:
        first = [name for name in list(_TITLES)[:4] if name in self.summary.index]
        summary = pd.concat([self.summary.loc[first], self.summary.drop(first)])
        return summary.rename(lambda name: title_of(name, self.pooled_by))

    def _report(self, title: str, page: bool, by: Sequence[str]) -> str:
        from ..plotting import render_report

        results = [self] if self.by_bouts is None else [self, self.by_bouts]
        return render_report(
            title=title,
            results=[(r._headline(), r._figures(), r.chance) for r in results],
            beside=_BESIDE,
            can_reject=self._outcomes.can_reject,
            warnings=self.warnings,
            per_animal=self.per_animal,
            breakdowns={name: self.by(name) for name in by},
            predictions=self.predictions,
            suspects=suspect_labels(
                self.predictions.reset_index(drop=True), self.scores.columns, self._outcomes
            ),
            scores=self.scores,
            duplicates=self.duplicates,
            clips=self.clips,
            about=self._about,
            methods=self.methods,
            page=page,
        )


def title_of(figure: str, pooled_by: str) -> str:
    """Return what a figure is called in print."""
    titles = _TITLES | {"bout_accuracy": f"Accuracy, each {pooled_by}'s calls pooled"}
    return titles.get(figure) or figure.replace("top_", "Top-").replace("_", " ")
