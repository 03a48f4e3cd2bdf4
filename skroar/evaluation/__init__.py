"""Pooled out-of-fold results, and checks on what a model has learned."""

from ._background import BackgroundCheck, check_background
from ._evaluate import evaluate
from ._identify import identify
from ._result import Evaluation

__all__ = ["BackgroundCheck", "Evaluation", "check_background", "evaluate", "identify"]
