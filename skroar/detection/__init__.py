"""Find the calls in whole recordings."""

from ._detector import CallDetector
from ._marks import sort_marks

__all__ = ["CallDetector", "sort_marks"]
