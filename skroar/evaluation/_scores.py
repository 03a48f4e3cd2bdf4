"""Figures from out-of-fold scores, with intervals from resampling whole groups."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from sklearn.metrics import roc_auc_score

from .._groups import encode
from ..metrics import equal_error_rate

_RESAMPLES = 1000
_THRESHOLDS = 500  # quantiles of each kind of trial at which resampled curves are evaluated


def ranked(scores: np.ndarray) -> np.ndarray:
    """Return each row's columns from best to worst, with those that are NaN last."""
    return np.argsort(-scores, axis=1, kind="stable")


def is_scored(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Say which clips were tested by a model that had heard their animal."""
    return ~np.isnan(scores[np.arange(len(truth)), truth])


def trials(scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each trial's clip, whether it is genuine, and its score."""
    clips, columns = np.nonzero(~np.isnan(scores))
    return clips, truth[clips] == columns, scores[clips, columns]


def summarise(
    scores: np.ndarray,
    truth: np.ndarray,
    folds: np.ndarray,
    groups: np.ndarray,
    bouts: np.ndarray | None,
    top_k: int,
    random_state: Any,
) -> pd.DataFrame:
    """Return each figure's ``value`` and the ``low`` and ``high`` ends of its 95% interval."""
    n_groups = groups.max() + 1
    tested = np.bincount(groups[folds >= 0], minlength=n_groups) > 0
    rng = np.random.default_rng(random_state)
    draws = np.zeros((_RESAMPLES, n_groups))
    draws[:, tested] = rng.multinomial(tested.sum(), tested[tested] / tested.sum(), _RESAMPLES)
    draws = np.vstack([np.ones(n_groups), draws])  # the first row is the data as they are

    def count(clips: np.ndarray, bins: Any = 0, n_bins: int = 1) -> np.ndarray:
        """Count these clips in each bin, for each resample."""
        places = (groups[clips], np.broadcast_to(bins, clips.shape))
        return draws @ coo_array((np.ones(len(clips)), places), shape=(n_groups, n_bins)).tocsr()

    def share(clips: np.ndarray, good: np.ndarray, bins: np.ndarray) -> np.ndarray:
        """Return the mean over bins of the share of their clips that are good."""
        n = bins.max() + 1
        return _mean(count(clips[good], bins[good], n) / count(clips, bins, n))

    scored = np.flatnonzero(is_scored(scores, truth))
    order, actual, n_animals = ranked(scores[scored]), truth[scored], scores.shape[1]
    hit, pooled = order[:, 0] == actual, np.zeros_like(scored)
    weights = 1 / np.bincount(folds[scored])[folds[scored]]  # so that each fold counts once

    def drawn(values: np.ndarray) -> np.ndarray:
        """Sum a value of each scored clip, for each resample."""
        return draws @ np.bincount(groups[scored], values, n_groups)

    with np.errstate(invalid="ignore", divide="ignore"):
        named = count(scored, actual, n_animals) + count(scored, order[:, 0], n_animals)
        figures = {
            "accuracy": share(scored, hit, pooled),
            "fold_mean_accuracy": drawn(hit * weights) / drawn(weights),
            "balanced_accuracy": share(scored, hit, actual),
            "macro_f1": _mean(2 * count(scored[hit], actual[hit], n_animals) / named),
            f"top_{top_k}_accuracy": share(scored, (actual == order[:, :top_k].T).any(0), pooled),
        }
        if bouts is not None:
            keys = encode(bouts[scored], actual, folds[scored])
            first = np.unique(keys, return_index=True)[1]
            means = pd.DataFrame(scores[scored]).groupby(keys).mean().to_numpy()
            right = ranked(means)[:, 0] == actual[first]
            figures["bout_accuracy"] = share(scored[first], right, pooled[first])

        clips, genuine, values = trials(scores, truth)
        levels = np.linspace(0, 1, _THRESHOLDS)
        kinds = (~genuine, genuine)
        edges = np.unique([np.quantile(values[k], levels, method="nearest") for k in kinds])
        bins = len(edges) - np.searchsorted(edges, values, side="right") + 1
        far, tar = (count(clips[k], bins[k], len(edges) + 1).cumsum(axis=1) for k in kinds)
        far, tar = far / far[:, -1:], tar / tar[:, -1:]
    figures["auc"] = np.trapezoid(tar, far)
    figures["eer"] = np.array([np.interp(1, f + t, f) for f, t in zip(far, tar, strict=True)])
    figures["auc"][0] = roc_auc_score(genuine, values)
    figures["eer"][0] = equal_error_rate(genuine, values)
    rows = {name: [v[0], *np.nanquantile(v[1:], [0.025, 0.975])] for name, v in figures.items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["value", "low", "high"])


def per_animal(scores: np.ndarray, truth: np.ndarray, groups: np.ndarray) -> pd.DataFrame:
    """Return a row of counts and figures for each column of ``scores``."""
    scored, best = is_scored(scores, truth), ranked(scores)[:, 0]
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
