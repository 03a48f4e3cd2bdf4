"""Splits that keep related calls together."""

from ._splitters import LeaveOneBoutOut, LeaveOneDayOut

__all__ = ["LeaveOneBoutOut", "LeaveOneDayOut"]
