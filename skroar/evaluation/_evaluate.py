"""Cross-validate a classifier and pool the results."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from .._checks import check_positive
from .._groups import audio_in, column, resolve_groups
from ..model_selection import LeaveOneBoutOut, map_folds
from ._about import About
from ._folds import answer_fold, closed_set, has_two_groups, is_open_set, try_strangers
from ._identify import add_columns, answers, describe
from ._intervals import share_with_interval, unseen_loss
from ._plan import Plan, make_plan, n_recurring, named_bouts
from ._result import Evaluation
from ._scores import Outcomes, per_animal, summarise

_FEW_GROUPS = 10
_BOUT_FOLDS = 10  # at most, for the result beside that of days
_NEAR_CHANCE = 0.85  # the sum of both error rates of "unknown", which is 1 for a guess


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

    Accuracy is that of ``predict``. For an :class:`~skroar.classifiers.OpenSetClassifier`, five
    more fits each leave out some animals, which are then tested as strangers. If holding out days
    leaves most animals unscored, bouts are held out too, and the result shows both.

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

    See Also
    --------
    compare : The difference between two evaluations.
    permutation_test : Whether the accuracy is above chance.
    calls_needed : How it grows with the training calls.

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
    splits = plan.usable_splits(y)
    result = _evaluate(estimator, X, y, replace(plan, splits=splits), top_k, n_jobs, random_state)
    if plan.unit != "day" or plan.groups is None:
        return result
    bouts = named_bouts(X, y)
    if bouts is None and groups is not None:
        bouts = resolve_groups("bout", X, y, groups)
    kept = n_recurring(y, plan.groups)
    if bouts is None or 2 * kept > len(result.per_animal) or n_recurring(y, bouts) <= kept:
        return result
    cv = LeaveOneBoutOut(int(min(bouts.max() + 1, _BOUT_FOLDS, max(2, len(plan.splits)))))
    plan = replace(make_plan(estimator, X, y, bouts, cv), unit="bout")
    beside = _evaluate(estimator, X, y, plan, top_k, n_jobs, random_state)
    return replace(result, by_bouts=beside)


def _evaluate(
    estimator: Any,
    X: Any,
    y: np.ndarray,
    plan: Plan,
    top_k: int,
    n_jobs: int | None,
    random_state: int | None,
) -> Evaluation:
    classes, truth = np.unique(y, return_inverse=True)
    bouts, pooled_by, renamed = plan.groups, plan.unit, X
    if (names := column(X, "bout")) is not None and names.notna().all():
        bouts, pooled_by = resolve_groups("bout", X, y), "bout"
        if pd.Series(bouts).groupby(names.to_numpy()).nunique().max() > 1:
            renamed = X.assign(bout=bouts)  # a fold's few days may not show that names are reused
    scores, said, notes = _run_folds(estimator, renamed, y, plan, n_jobs)
    named = pd.Index(classes, dtype=object).get_indexer(pd.Index(said, dtype=object))
    can_reject = is_open_set(estimator) or bool((pd.notna(said) & (named < 0)).any())
    outcomes = Outcomes(scores, truth, named, plan.folds, plan.units, bouts, top_k, can_reject)
    summary = summarise(outcomes, random_state)

    table, new = describe(X, len(y)), answers(scores, classes)
    if can_reject:
        new.insert(1, "nearest", new.prediction)
    new = new.assign(prediction=said.tolist(), fold=plan.folds, scored=outcomes.scored)
    if can_reject:
        strangers = try_strangers(estimator, renamed, y, plan, n_jobs)
        new["as_stranger"] = strangers
        if len(strangers):
            accepted = strangers.isin(classes.tolist()).to_numpy()
            summary.loc["strangers_named"] = share_with_interval(
                accepted, plan.units[strangers.index]
            )
    if list(table.get("label", ())) != list(y):
        new.insert(0, "label", y)
    return Evaluation(
        protocol=plan.protocol,
        summary=summary,
        pooled_by=pooled_by,
        chance=float(np.bincount(truth[outcomes.scored]).max() / outcomes.scored.sum()),
        per_animal=per_animal(outcomes).set_index(pd.Index(classes, name="animal")),
        predictions=add_columns(table, new),
        scores=pd.DataFrame(scores, index=table.index, columns=classes),
        duplicates=plan.duplicates,
        warnings=plan.warnings + notes + _cautions(outcomes, y, summary["value"]),
        clips=audio_in(X),
        _outcomes=outcomes,
        _about=About.of(estimator, X, y),
        _table=X.copy(deep=False) if isinstance(X, pd.DataFrame) else table,
    )


def _run_folds(
    estimator: Any, X: Any, y: np.ndarray, plan: Plan, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Return each clip's scores and answer, and a note of any folds that could reject nothing."""
    splits = [(train, test) for train, test in plan.splits if len(set(y[train])) > 1]
    models = [
        estimator if has_two_groups(y, plan.inner_groups, train) else closed_set(estimator)
        for train, _ in splits
    ]
    jobs = [(m, X, y, plan.inner_groups, *split) for m, split in zip(models, splits, strict=True)]
    scores, said = np.full((len(y), len(set(y))), np.nan), np.full(len(y), None)
    for (_, test), found in zip(splits, map_folds(answer_fold, jobs, n_jobs), strict=True):
        scores[test], said[test] = found[0], found[1].tolist()
    n_closed = sum(model is not estimator for model in models)
    note = (
        f"In {n_closed} of the {len(splits)} folds no animal had two bouts to train on, so no "
        "threshold could be set, and every call got a name. A model of all the calls rejects more."
    )
    return scores, said, [note] * (n_closed > 0)


def _cautions(outcomes: Outcomes, y: np.ndarray, figures: pd.Series) -> list[str]:
    notes, n_groups = [], outcomes.n_groups
    unscored = y[(outcomes.folds >= 0) & ~outcomes.scored]
    if len(unscored):
        notes.append(
            f"{len(unscored)} clips (of {', '.join(map(str, sorted(set(unscored))))}) can't "
            "be scored, because no model that tested them had heard that animal. They are left "
            "out of the accuracies and F1, and count only as impostors in the AUC and EER."
        )
    if n_groups < _FEW_GROUPS:
        notes.append(f"With only {n_groups} groups, the intervals are wide and rough.")
    if figures["accuracy"] == 1:
        notes.append(
            f"No clip was misnamed, so the intervals rest on the count of groups: with {n_groups}, "
            f"mistakes could still occur in up to {unseen_loss(n_groups):.0%} of new ones."
        )
    if outcomes.can_reject and "strangers_named" not in figures:
        notes.append("No animal could be spared to play the stranger, so strangers are untested.")
    elif outcomes.can_reject and figures["rejected"] + figures["strangers_named"] >= _NEAR_CHANCE:
        notes.append(
            "These voices can't be told from strangers: known animals are rejected nearly as "
            "often. Record more bouts, or use calls that carry more identity."
        )
    return notes
