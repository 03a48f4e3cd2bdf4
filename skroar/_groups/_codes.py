"""Groups as numbers from 0: make them, merge them, and pack them into folds."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def column(X: Any, name: str) -> pd.Series | None:
    """Return X's column of this name, if X is a table and the column holds anything."""
    present = isinstance(X, pd.DataFrame) and name in X and X[name].notna().any()
    return X[name] if present else None


def check_filled(values: Any, X: Any = None) -> None:
    """Raise ``ValueError`` unless there is one value for each clip. X names the clips."""
    if np.ndim(values) != 1:
        raise ValueError(f"Expected one group or label for each clip; got {np.shape(values)}.")
    blank = np.flatnonzero(pd.Series(values).isna())
    if len(blank):
        paths, what = column(X, "path"), getattr(values, "name", None) or "group"
        first = f"position {blank[0]}" if paths is None else paths.iloc[blank[0]]
        raise ValueError(
            f"No {what} is known for {len(blank)} of the clips, starting with {first}. Fill it "
            "in, or leave those clips out."
        )


def number(*columns: Any) -> np.ndarray:
    """Number the distinct rows of these columns from 0, in order. A blank is a value too."""
    codes = [pd.factorize(np.asarray(pd.Series(c), dtype=object), sort=True)[0] for c in columns]
    rows = np.ravel_multi_index([c + 1 for c in codes], [c.max() + 2 for c in codes])
    return np.unique(rows, return_inverse=True)[1]


def encode(*columns: Any, X: Any = None) -> np.ndarray:
    """Do as `number`, but refuse blanks."""
    for values in columns:
        check_filled(values, X)
    return number(*columns)


def join_pairs(groups: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Merge the group of each clip at ``first`` with that of the clip at ``second``."""
    size = groups.max() + 1
    links = coo_array((np.ones(len(first)), (groups[first], groups[second])), shape=(size, size))
    return connected_components(links, directed=False)[1][groups].astype(int)


def join(groups: np.ndarray, others: np.ndarray, where: Any = True) -> np.ndarray:
    """Merge the groups that share one of ``others``, going by the clips that ``where`` picks."""
    clips = np.flatnonzero(np.broadcast_to(where, len(groups)))
    _, leaders, codes = np.unique(others[clips], return_index=True, return_inverse=True)
    return join_pairs(groups, clips, clips[leaders[codes]])


def pack_groups(groups: np.ndarray, y: Any, n_folds: int) -> np.ndarray:
    """Return each clip's fold, spreading every animal's numbered groups evenly over the folds.

    No fold is empty, unless there are fewer groups than folds.
    """
    animals = np.zeros(len(groups), dtype=int) if y is None else encode(y)
    counts = coo_array((np.ones(len(groups)), (groups, animals))).toarray()
    sizes, shares = counts.sum(axis=1), counts / counts.sum(axis=0)
    held, fold_sizes = np.zeros((n_folds, counts.shape[1])), np.zeros(n_folds)
    folds = np.empty(len(counts), dtype=int)
    for group in np.argsort(-sizes, kind="stable"):
        folds[group] = fold = np.lexsort((fold_sizes, held @ shares[group]))[0]
        held[fold] += shares[group]
        fold_sizes[fold] += sizes[group]
    return folds[groups]


def split_folds(folds: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Turn each clip's fold into ``(train, test)`` positions."""
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]
