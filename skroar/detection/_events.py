"""Stretches of time, as arrays with a row of (start, end) for each, and how they match."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

_LEAST_OVERLAP = 0.3  # of the union of a found call and its mark


def runs(is_in: np.ndarray, longest: int) -> np.ndarray:
    """Return the runs of True, as the first place and that after the last, cut to ``longest``."""
    whole = np.flatnonzero(np.diff(is_in, prepend=False, append=False)).reshape(-1, 2)
    parts = [(k, min(k + longest, end)) for start, end in whole for k in range(start, end, longest)]
    return np.array(parts, dtype=int).reshape(-1, 2)


def overlaps(found: np.ndarray, marks: np.ndarray) -> sparse.csr_array:
    """Return what each pair shares as a part of its union, of shape (found, marks)."""
    order = np.argsort(marks[:, 0])
    firsts = np.maximum.accumulate(marks[order, 1]).searchsorted(found[:, 0], side="right")
    lasts = marks[order, 0].searchsorted(found[:, 1])
    pairs = [(k, near) for k in range(len(found)) for near in order[firsts[k] : lasts[k]]]
    rows, columns = np.array(pairs, dtype=np.int32).reshape(-1, 2).T
    edges = np.stack([found[rows], marks[columns]])
    low, high = edges.min(axis=0), edges.max(axis=0)
    shares = ((low[:, 1] - high[:, 0]) / (high[:, 1] - low[:, 0])).clip(0)
    return sparse.csr_array((shares, (rows, columns)), shape=(len(found), len(marks)))


def is_hit(found: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Say which found calls have a mark of their own, in the largest one-to-one matching."""
    is_close = overlaps(found, marks) >= _LEAST_OVERLAP
    return maximum_bipartite_matching(is_close, perm_type="column") >= 0


def touches(found: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Say which found calls share a tenth of their length with marks, or thereabouts."""
    return overlaps(found, marks).sum(axis=1) >= 0.1
