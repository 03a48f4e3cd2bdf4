"""Figures from out-of-fold scores, for the data and for resamples of whole groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from sklearn.metrics import roc_auc_score

from .._groups import encode
from ..metrics import equal_error_rate
from ._intervals import interval, resamples

_THRESHOLDS = 500  # quantiles of each kind of trial at which resampled curves are evaluated


@dataclass(frozen=True)
class Outcomes:
    """What became of each clip. Animals are numbered as the columns of ``scores``."""

    scores: np.ndarray
    truth: np.ndarray
    named: np.ndarray  # the model's answer; -1 for none
    folds: np.ndarray
    groups: np.ndarray
    bouts: np.ndarray | None
    top_k: int
    can_reject: bool

    @property
    def scored(self) -> np.ndarray:
        """Which clips were tested by a model that had heard their animal."""
        return ~np.isnan(self.scores[np.arange(len(self.truth)), self.truth])

    @property
    def n_groups(self) -> int:
        """The number of groups that hold a scored clip."""
        return len(np.unique(self.groups[self.scored]))


def ranked(scores: np.ndarray) -> np.ndarray:
    """Return each row's columns from best to worst, with those that are NaN last."""
    return np.argsort(-scores, axis=1, kind="stable")


def trials(scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each trial's clip, whether it is genuine, and its score."""
    clips, columns = np.nonzero(~np.isnan(scores))
    return clips, truth[clips] == columns, scores[clips, columns]


def summarise(outcomes: Outcomes, random_state: Any) -> pd.DataFrame:
    """Return each figure's ``value`` and the ``low`` and ``high`` ends of its 95% interval."""
    tested = np.bincount(outcomes.groups, outcomes.folds >= 0) > 0
    n_groups, rows = outcomes.n_groups, {}
    for name, values in figures(outcomes, resamples(tested, random_state)).items():
        variance = np.nanvar(values[1:]) * n_groups / max(1, n_groups - 1)
        counted = np.isfinite(outcomes.scores) if name in ("auc", "eer") else outcomes.scored
        rows[name] = values[0], *interval(values[0], variance, n_groups, counted.sum(), name)
    return pd.DataFrame.from_dict(rows, orient="index", columns=["value", "low", "high"])


def figures(outcomes: Outcomes, draws: np.ndarray) -> dict[str, np.ndarray]:
    """Return each figure for each row of ``draws``, which weighs the groups. Row 0 is all ones."""
    scores, groups, n_groups = outcomes.scores, outcomes.groups, draws.shape[1]

    def count(clips: np.ndarray, bins: Any = 0, n_bins: int = 1) -> np.ndarray:
        """Count these clips in each bin, for each resample."""
        places = (groups[clips], np.broadcast_to(bins, clips.shape))
        return draws @ coo_array((np.ones(len(clips)), places), shape=(n_groups, n_bins)).tocsr()

    def share(clips: np.ndarray, good: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        """Return the weighted share of these clips that are good, for each resample."""
        weights = np.broadcast_to(weights, clips.shape)
        part, whole = (np.bincount(groups[clips], w, n_groups) for w in (good * weights, weights))
        return draws @ part / (draws @ whole)

    scored, n_animals = np.flatnonzero(outcomes.scored), scores.shape[1]
    actual, named, folds = outcomes.truth[scored], outcomes.named[scored], outcomes.folds[scored]
    order, hit, answered = ranked(scores[scored]), named == actual, named >= 0
    with np.errstate(invalid="ignore", divide="ignore"):
        right = count(scored[hit], actual[hit], n_animals)
        own = count(scored, actual, n_animals)
        given = count(scored[answered], named[answered], n_animals)
        found = {"accuracy": share(scored, hit)}
        if outcomes.can_reject:
            found["rejected"] = share(scored, ~answered)
            found["misnamed"] = share(scored, answered & ~hit)
            found["nearest_accuracy"] = share(scored, order[:, 0] == actual)
        found["fold_mean_accuracy"] = share(scored, hit, 1 / np.bincount(folds)[folds])
        found["balanced_accuracy"] = _mean(right / own)
        found["macro_f1"] = _mean(np.where(own > 0, 2 * right / (own + given), np.nan))
        among_best = (actual == order[:, : outcomes.top_k].T).any(axis=0)
        found[f"top_{outcomes.top_k}_accuracy"] = share(scored, among_best)
        if outcomes.bouts is not None:
            keys = encode(outcomes.bouts[scored], actual, folds)
            first = np.unique(keys, return_index=True)[1]
            means = pd.DataFrame(scores[scored]).groupby(keys).mean().to_numpy()
            found["bout_accuracy"] = share(scored[first], ranked(means)[:, 0] == actual[first])

        clips, genuine, values = trials(scores, outcomes.truth)
        levels = np.linspace(0, 1, _THRESHOLDS)
        kinds = (~genuine, genuine)
        edges = np.unique([np.quantile(values[k], levels, method="nearest") for k in kinds])
        bins = len(edges) - np.searchsorted(edges, values, side="right") + 1
        far, tar = (count(clips[k], bins[k], len(edges) + 1).cumsum(axis=1) for k in kinds)
        far, tar = far / far[:, -1:], tar / tar[:, -1:]
    found["auc"] = np.trapezoid(tar, far)
    found["eer"] = np.array([np.interp(1, f + t, f) for f, t in zip(far, tar, strict=True)])
    found["auc"][0] = roc_auc_score(genuine, values)
    found["eer"][0] = equal_error_rate(genuine, values)
    return found


def per_animal(outcomes: Outcomes) -> pd.DataFrame:
    """Return a row of counts and figures for each column of the scores."""
    scores, truth, groups = outcomes.scores, outcomes.truth, outcomes.groups
    scored, best = outcomes.scored, outcomes.named
    rows = []
    for animal, values in enumerate(scores.T):
        own, named, tried = truth == animal, scored & (best == animal), ~np.isnan(values)
        both = 0 < own[tried].sum() < tried.sum()
        rows.append(
            {
                "clips": own.sum(),
                "groups": len(set(groups[own])),
                "unscored": (own & ~scored).sum(),
                "recall": named[own & scored].mean() if (own & scored).any() else np.nan,
                "precision": own[named].mean() if named.any() else np.nan,
                "eer": equal_error_rate(own[tried], values[tried]) if both else np.nan,
            }
        )
    return pd.DataFrame(rows)


def _mean(values: np.ndarray) -> np.ndarray:
    """Average each row over what is not NaN."""
    return np.nansum(values, axis=1) / (~np.isnan(values)).sum(axis=1)
