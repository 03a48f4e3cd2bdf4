"""Find the groups of related calls, and keep them whole in folds."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length

from ._times import as_times, days_from_times


def column(X: Any, name: str) -> pd.Series | None:
    """Return X's column of this name, if X is a table and the column holds anything."""
    present = isinstance(X, pd.DataFrame) and name in X and X[name].notna().any()
    return X[name] if present else None


def encode(*columns: Any, X: Any = None) -> np.ndarray:
    """Number the distinct rows of these columns from 0, in order. X names clips in errors."""
    codes = []
    for values in columns:
        if np.ndim(values) != 1:
            raise ValueError(f"Expected one group or label for each clip; got {np.shape(values)}.")
        codes.append(pd.factorize(np.asarray(pd.Series(values), dtype=object), sort=True)[0])
        blank = np.flatnonzero(codes[-1] < 0)
        if len(blank):
            paths, what = column(X, "path"), getattr(values, "name", None) or "group"
            first = f"position {blank[0]}" if paths is None else paths.iloc[blank[0]]
            raise ValueError(
                f"No {what} is known for {len(blank)} of the clips, starting with {first}. Fill "
                "it in, or leave those clips out."
            )
    check_consistent_length(*codes)
    return np.unique(
        np.ravel_multi_index(codes, [c.max() + 1 for c in codes]), return_inverse=True
    )[1]


def join_groups(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Merge the numbered groups in ``first`` that share a numbered group in ``second``."""
    offset = first.max() + 1
    size = offset + second.max() + 1
    links = coo_array((np.ones(len(first)), (first, second + offset)), shape=(size, size))
    return connected_components(links, directed=False)[1][first].astype(int)


def keep_bouts_whole(groups: np.ndarray, X: Any, y: Any) -> np.ndarray:
    """Merge the numbered groups that share a bout, if X has a ``bout`` column."""
    bouts = column(X, "bout")
    if bouts is None:
        return groups
    known = bouts.notna().to_numpy()
    animals = column(X, "label")
    if animals is None:
        animals = np.zeros(len(bouts)) if y is None else y
    codes = np.arange(len(bouts)) + len(bouts)  # a clip with no bout joins nothing
    names = encode(bouts[known])
    own = encode(names, np.asarray(animals, dtype=str)[known])
    shared = np.bincount(names)[names] > np.bincount(own)[own]
    # A name that a few animals share is a chorus. If most are shared, each animal counts its own.
    codes[known] = own if shared.mean() > 0.5 else names
    return join_groups(groups, codes)


def find_groups(X: Any, y: Any = None, groups: Any = None, estimator: Any = None) -> Any:
    """Number the groups that an inner split must keep whole, or return None if none are known.

    They are ``groups``, else X's ``bout`` column, else its ``day`` column, which comes first for
    an ``estimator`` that holds out days. Time stamps stand for their days, and groups that share
    a bout are merged.
    """
    if groups is None:
        bouts, days = column(X, "bout"), column(X, "day")
        by_day = bouts is None or bouts.isna().any() or _holds_out_days(estimator)
        groups = days if by_day and days is not None else bouts
    if groups is None:
        return None
    check_consistent_length(X, groups)
    codes = encode(groups, X=X)
    times = as_times(groups)
    return keep_bouts_whole(codes if times is None else encode(days_from_times(times)), X, y)


def parts_of(estimator: Any) -> list[Any]:
    """Return an estimator and all the estimators inside it."""
    inside = estimator.get_params().values() if isinstance(estimator, BaseEstimator) else ()
    return [part for part in (estimator, *inside) if isinstance(part, BaseEstimator)]


def _holds_out_days(estimator: Any) -> bool:
    splitters = (getattr(part, "cv", None) for part in parts_of(estimator))
    return any(getattr(cv, "unit", None) == "day" for cv in splitters)


def require_groups(X: Any, y: Any, groups: Any, estimator: Any) -> np.ndarray:
    """Call `find_groups` for an estimator that can't work without groups."""
    found = find_groups(X, y, groups, estimator)
    if found is None:
        raise ValueError(
            f"{type(estimator).__name__} holds out whole bouts, so it must know which clips belong "
            "together. Give X a 'bout' or 'day' column (a pipeline's later steps see it only in a "
            "skroar.pipeline.GroupedPipeline), or call fit(X, y, groups=...). In cross_validate, "
            "call sklearn.set_config(enable_metadata_routing=True) and pass "
            "params={'groups': ...}."
        )
    return found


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
