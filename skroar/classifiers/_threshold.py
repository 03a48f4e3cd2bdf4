"""Try a classifier on new bouts and on strangers, and set its threshold from the margins."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from .._groups import encode, pack_groups
from .._progress import progress
from .._routing import fit_with_groups
from .._upstream import learns_nothing
from ..metrics import two_sided
from ..voices import Trials, margins
from ._parts import find_ridge, is_frozen, thawed

_ALIKE = 1.2  # the most that two fits on the same calls should differ in their typical margin
_N_FOLDS = 5
_N_PARTS = 10  # of the animals, of which a refit leaves out one


def raw_scores(estimator: Any, X: Any) -> np.ndarray:
    """Return the scores whose differences are margins: decisions, or else log probabilities."""
    if hasattr(estimator, "decision_function"):
        return two_sided(estimator.decision_function(X))
    return np.log(np.asarray(estimator.predict_proba(X), dtype=float) + 1e-30)


def n_rivals(fitted: Any) -> int:
    """Return the number of runners-up that a classifier's margins are measured from."""
    parts = find_ridge(fitted)
    return parts.ridge.trials_.n_rivals if parts else 1


def find_trials(fitted: Any, X: Any, y: np.ndarray, groups: np.ndarray) -> Trials:
    """Return held-out margins: a discriminant's own, if no step before it learned, else refits'."""
    if is_frozen(fitted):  # nothing tells which bouts it has seen, so a stand-in is tried instead
        stand_in = fit_with_groups(thawed(fitted), X, y, groups)
        _check_alike(fitted, stand_in, X)
        return find_trials(stand_in, X, y, groups)
    parts = find_ridge(fitted)
    if parts and all(map(learns_nothing, parts.steps)):
        return parts.ridge.trials_
    known, _ = _refit(fitted, X, y, groups, 0)
    others, strangers = _refit(fitted, X, y, groups, min(_N_PARTS, len(set(y))))
    if len(others) and np.median(others) > 0:  # all margins grow when an animal is removed
        strangers *= np.median(known) / np.median(others)
    return Trials(known=known, strangers=strangers, n_rivals=n_rivals(fitted))


def _check_alike(frozen: Any, stand_in: Any, X: Any) -> None:
    theirs, ours = (np.median(margins(raw_scores(model, X), 1)) for model in (frozen, stand_in))
    if not ours / _ALIKE <= theirs <= ours * _ALIKE or len(frozen.classes_) != len(
        stand_in.classes_
    ):
        raise ValueError(
            "A frozen estimator's threshold is set by refitting it without some of these calls, "
            "but it scores unlike such a refit. Give it the calls that it was trained on, or "
            "unfreeze it."
        )


def _refit(
    estimator: Any, X: Any, y: np.ndarray, groups: np.ndarray, n_parts: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the margins of known animals' held-out clips, and those of strangers' clips.

    Each refit also leaves out one of ``n_parts`` parts of the animals, if there are parts.
    """
    animals, folds = encode(y), pack_groups(groups, y, _N_FOLDS)
    known, strangers = [np.empty(0)], [np.empty(0)]
    for fold in progress(np.unique(folds), folds.max() + 1, "Setting the threshold"):
        kept = folds != fold
        if n_parts:
            kept &= animals % n_parts != fold % n_parts
        train, test = np.flatnonzero(kept), np.flatnonzero(~np.isin(groups, groups[kept]))
        if len(np.unique(animals[train])) < 2:
            continue
        model = clone(estimator)
        fit_with_groups(model, _safe_indexing(X, train), y[train], groups[train])
        leads = margins(raw_scores(model, _safe_indexing(X, test)), n_rivals(estimator))
        trained_on = np.isin(animals[test], animals[train])
        known.append(leads[trained_on])
        strangers.append(leads[~trained_on])
    return np.concatenate(known), np.concatenate(strangers)


def balance(trials: Trials) -> float:
    """Return the threshold, midway between two margins, at which the worse error rate is least."""
    known, strangers = np.sort(trials.known), np.sort(trials.strangers)
    seen = np.unique(np.concatenate([[0], known, strangers]))
    candidates = np.append(0, (seen[:-1] + seen[1:]) / 2)
    rejected = np.searchsorted(known, candidates) / len(known)
    accepted = 1 - np.searchsorted(strangers, candidates) / len(strangers)
    return float(candidates[np.lexsort((rejected + accepted, np.maximum(rejected, accepted)))[0]])


def steepness(trials: Trials) -> float:
    """Return the log odds of a known caller that a unit of margin adds, if margins are normal."""
    known = trials.known
    strangers = trials.strangers if len(trials.strangers) else np.zeros(1)
    gap = max(known.mean() - strangers.mean(), 0.1 * known.mean())
    variance = max((known.var() + strangers.var()) / 2, (gap / 6) ** 2)
    return float(gap / variance) if gap > 0 else 1.0
