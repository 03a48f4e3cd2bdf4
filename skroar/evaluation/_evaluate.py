"""Cross-validate a classifier and pool the results."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from .._checks import check_positive
from .._groups import audio_in, column, resolve_groups
from ..model_selection import out_of_fold_scores
from ._identify import add_columns, answers, describe
from ._plan import make_plan
from ._result import Evaluation
from ._scores import is_scored, per_animal, summarise

_FEW_GROUPS = 10


def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    cv: Any = None,
    top_k: int = 2,
    n_jobs: int | None = None,
    random_state: int | None = 0,
) -> Evaluation:
    """Score every clip with a model that never heard its group, and pool the scores.

    Unlike a mean over folds, the pooled figures make sense when a fold holds a single animal. The
    groups reach both the splitter and the estimator, whether metadata routing is on or off. Every
    file is checked before any training, and a clip's duplicates are kept out of its training set.

    Parameters
    ----------
    estimator : classifier
        With ``predict_proba`` or ``decision_function``.
    X, y : object
        The clips and their animals.
    groups : array-like, optional
        Days, bouts or time stamps. By default X's ``day`` column, else its ``bout`` column; a
        ``time`` column gives either. With none, the folds are random, and a warning says so.
    cv : int or splitter, optional
        By default one group is held out at a time; over 100 groups are packed into 10 folds. A
        number packs them into that many.
    top_k : int, default=2
        For the share of clips whose animal is among the k best.
    n_jobs : int, optional
        How many folds to run at once.
    random_state : int, default=0
        Seeds the resampling behind the intervals.

    Returns
    -------
    Evaluation
        Print it, show it in a notebook, or call its ``to_html``.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[0], [5], [1], [6], [2], [7]], ["Leo", "Nala"] * 3
    >>> result = evaluate(LogisticRegression(), X, y, groups=[1, 1, 2, 2, 3, 3])
    >>> result.protocol, result["accuracy"]
    ('3 folds of whole groups', 1.0)
    """
    check_positive("top_k", top_k, whole=True)
    y = column_or_1d(y)
    plan = make_plan(estimator, X, y, groups, cv)
    classes, truth = np.unique(y, return_inverse=True)
    usable = [(train, test) for train, test in plan.splits if len(set(truth[train])) > 1]
    if not any(np.isin(truth[test], truth[train]).any() for train, test in usable):
        raise ValueError(
            f"With {plan.protocol}, no animal is both trained and tested on. Each animal needs "
            "calls from at least two days; failing that, hold out bouts."
        )
    for note in plan.warnings:
        warnings.warn(note, stacklevel=2)
    bouts, pooled_by, renamed = plan.groups, plan.unit, X
    if (names := column(X, "bout")) is not None and names.notna().all():
        bouts, pooled_by = resolve_groups("bout", X, y), "bout"
        if pd.Series(bouts).groupby(names.to_numpy()).nunique().max() > 1:
            renamed = X.assign(bout=bouts)  # a fold's few days may not show that names are reused
    scores = out_of_fold_scores(estimator, renamed, y, plan.inner_groups, usable, n_jobs=n_jobs)

    units = np.arange(len(y)) if plan.groups is None else plan.groups
    table = describe(X, len(y))
    new = answers(scores, classes).assign(fold=plan.folds, scored=is_scored(scores, truth))
    if list(table.get("label", ())) != list(y):
        new.insert(0, "label", y)
    predictions = add_columns(table, new)
    scored = predictions[predictions.scored]
    tested = plan.folds >= 0
    summary = summarise(scores, truth, plan.folds, units, bouts, top_k, random_state)
    return Evaluation(
        protocol=plan.protocol,
        summary=summary,
        pooled_by=pooled_by,
        chance=float(scored.label.value_counts(normalize=True).max()),
        per_animal=per_animal(scores, truth, units).set_index(pd.Index(classes, name="animal")),
        predictions=predictions,
        scores=pd.DataFrame(scores, index=predictions.index, columns=classes),
        duplicates=plan.duplicates,
        warnings=plan.warnings + _cautions(predictions[tested], len(set(units[tested]))),
        clips=audio_in(X),
    )


def _cautions(predictions: pd.DataFrame, n_groups: int) -> list[str]:
    notes = []
    scored, unscored = predictions[predictions.scored], predictions[~predictions.scored]
    if len(unscored):
        notes.append(
            f"{len(unscored)} clips (of {', '.join(map(str, sorted(set(unscored.label))))}) can't "
            "be scored, because no model that tested them had heard that animal. They are left "
            "out of the accuracies, and count only as impostors in the AUC and EER."
        )
    if n_groups < _FEW_GROUPS:
        notes.append(f"With only {n_groups} groups, the intervals are rough and may be too narrow.")
    if (scored.prediction == scored.label).all():
        notes.append(
            "No clip was misnamed, so resampling can't show the uncertainty: with "
            f"{n_groups} groups, mistakes could still occur in up to "
            f"{1 - 0.05 ** (1 / n_groups):.0%} of new ones."
        )
    return notes
