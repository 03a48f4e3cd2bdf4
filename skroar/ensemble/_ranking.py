"""Rank ensembles from stored scores."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d, gen_batches

_BLOCK = 1 << 20  # scores summed at a time


def rank_ensembles(
    scores: Mapping[str, Any], y: Any, *, labels: Any = None, sizes: Iterable[int] = (2, 3)
) -> pd.DataFrame:
    """Rank every pair and triple of members by accuracy, without refitting.

    **The top accuracy is optimistic**: the winner among thousands is picked on the very clips that
    score it, as in the lion paper. For a figure to report, cross-validate an `EnsembleSelector`.

    Parameters
    ----------
    scores : mapping from name to array-like of shape (n_clips, n_animals)
        Each member's out-of-fold probabilities, as from ``cross_val_predict``. NaN counts as 0.
    y : array-like of shape (n_clips,)
        Each clip's animal.
    labels : array-like, optional
        The columns' animals; by default those in ``y``, sorted.
    sizes : iterable of int, default=(2, 3)
        The numbers of members to try.

    Returns
    -------
    DataFrame
        Best first: ``members``, ``size``, pooled ``accuracy``, and ``confidence``, the mean
        probability of the true animal, which breaks ties.

    Examples
    --------
    >>> scores = {"a": [[0.9, 0.1], [0.6, 0.4]], "b": [[0.4, 0.6], [0, 1]], "c": [[0, 1], [1, 0]]}
    >>> rank_ensembles(scores, ["Leo", "Nala"]).members[0]
    ('a', 'b')
    """
    y, names = column_or_1d(y), list(scores)
    labels = np.unique(y) if labels is None else np.asarray(labels)
    for name in names:
        if np.shape(scores[name]) != (len(y), len(labels)):
            raise ValueError(
                f"The scores of {name!r} have shape {np.shape(scores[name])}, but there are "
                f"{len(y)} clips and {len(labels)} labels."
            )
    sizes = [size for size in sizes if 1 <= size <= len(names)]
    if not sizes:
        raise ValueError(f"No ensemble of these sizes can be made of {len(names)} members.")
    stack = np.nan_to_num(np.array([scores[name] for name in names], dtype=float))
    truth = pd.Index(labels).get_indexer(y)
    confidence = (stack[:, np.arange(len(y)), truth] * (truth >= 0)).mean(axis=1)
    tables = []
    for size in sizes:
        teams = np.array(list(combinations(range(len(names)), size)))
        blocks = gen_batches(len(teams), max(1, _BLOCK // (size * stack[0].size)))
        hits = [
            (stack[teams[block]].sum(axis=1).argmax(axis=2) == truth).mean(1) for block in blocks
        ]
        table = {
            "members": list(combinations(names, size)),
            "size": size,
            "accuracy": np.concatenate(hits),
            "confidence": confidence[teams].mean(axis=1),
        }
        tables.append(pd.DataFrame(table))
    ranking = pd.concat(tables)
    return ranking.sort_values(["accuracy", "confidence"], ascending=False, ignore_index=True)
