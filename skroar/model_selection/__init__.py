"""Splits that keep related calls together."""

from ._out_of_fold import aligned, fit_fold, map_folds, out_of_fold_scores
from ._splitters import LeaveOneBoutOut, LeaveOneDayOut
from ._verification import OneVsRestSplit, Verification, cross_verify

__all__ = [
    "LeaveOneBoutOut",
    "LeaveOneDayOut",
    "OneVsRestSplit",
    "Verification",
    "aligned",
    "cross_verify",
    "fit_fold",
    "map_folds",
    "out_of_fold_scores",
]
