from ._calls import FeatureMapDisplay, FoldDisplay
from ._curves import CallsNeededDisplay
from ._history import HistoryDisplay
from ._identity import IdentityMapDisplay
from ._report import render_report
from ._representations import RepresentationDisplay
from ._trials import DETDisplay, ScoreHistogramDisplay

__all__ = [
    "CallsNeededDisplay",
    "DETDisplay",
    "FeatureMapDisplay",
    "FoldDisplay",
    "HistoryDisplay",
    "IdentityMapDisplay",
    "RepresentationDisplay",
    "ScoreHistogramDisplay",
    "render_report",
]
