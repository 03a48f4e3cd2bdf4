"""Find the groups of related calls, deliver them to estimators, and keep them whole in folds."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn import config_context
from sklearn.utils import check_consistent_length
from sklearn.utils.metadata_routing import get_routing_for_object

from ._times import as_times, days_from_times


def column(X: Any, name: str) -> pd.Series | None:
    """Return X's column of this name, if X is a table and the column holds anything."""
    present = isinstance(X, pd.DataFrame) and name in X and X[name].notna().any()
    return X[name] if present else None


def encode(*columns: Any) -> np.ndarray:
    """Number the distinct rows of these columns from 0, in sorted order."""
    codes = []
    for values in columns:
        if np.ndim(values) != 1:
            raise ValueError(f"Expected one group or label for each clip; got {np.shape(values)}.")
        codes.append(pd.factorize(np.asarray(pd.Series(values), dtype=object), sort=True)[0])
        blank = np.flatnonzero(codes[-1] < 0)
        if len(blank):
            raise ValueError(
                f"{len(blank)} clips have no {getattr(values, 'name', None) or 'group'} (the first "
                f"is at position {blank[0]}). Fill it in, or leave those clips out."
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
    codes[known] = encode(bouts[known], np.asarray(animals, dtype=str)[known])
    return join_groups(groups, codes)


def find_groups(X: Any, y: Any = None, groups: Any = None) -> np.ndarray | None:
    """Number the groups that an inner split must keep whole, or return None if none are known.

    They are ``groups``, else X's ``bout`` column, else its ``day`` column. Time stamps stand for
    their days, and groups that share a bout are merged.
    """
    if groups is None:
        bouts, days = column(X, "bout"), column(X, "day")
        partial = bouts is not None and bouts.isna().any() and days is not None
        groups = days if bouts is None or partial else bouts
    if groups is None:
        return None
    check_consistent_length(X, groups)
    codes = encode(groups)
    times = as_times(groups)
    return keep_bouts_whole(codes if times is None else encode(days_from_times(times)), X, y)


def require_groups(X: Any, y: Any, groups: Any, who: str) -> np.ndarray:
    """Call `find_groups` for an estimator, named ``who``, that can't work without groups."""
    found = find_groups(X, y, groups)
    if found is None:
        raise ValueError(
            f"{who} holds out whole bouts, so it must know which clips belong together. Give X a "
            "'bout' or 'day' column, or call fit(X, y, groups=...). Inside cross_validate, call "
            "sklearn.set_config(enable_metadata_routing=True) and pass params={'groups': ...}."
        )
    return found


def takes_groups(part: Any, method: str) -> bool:
    """Say whether an estimator's ``fit`` or a splitter's ``split`` asks for groups."""
    with config_context(enable_metadata_routing=True):
        return bool(get_routing_for_object(part).consumes(method, ["groups"]))


@contextmanager
def routed_groups(estimator: Any, groups: Any) -> Iterator[dict[str, Any]]:
    """Yield the ``fit`` parameters that take ``groups`` to each part that asks for them.

    Metadata routing is on inside the block if it is needed, whatever the global setting.
    """
    wanted = groups is not None and takes_groups(estimator, "fit")
    with config_context(enable_metadata_routing=True if wanted else None):
        yield {"groups": groups} if wanted else {}


def fit_with_groups(estimator: Any, X: Any, y: Any, groups: Any, **params: Any) -> Any:
    """Fit ``estimator``, handing ``groups`` to each part of it that asks for them."""
    with routed_groups(estimator, groups) as routed:
        return estimator.fit(X, y, **params, **routed)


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
