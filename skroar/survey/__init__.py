"""A season's answers as tables of who was heard when."""

from ._history import detection_history
from ._strings import capture_strings

__all__ = ["capture_strings", "detection_history"]
