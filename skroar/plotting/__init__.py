"""Pictures and the HTML report, drawn from plain arrays and tables."""

from ._calls import FeatureMapDisplay, FoldDisplay
from ._curves import CallsNeededDisplay
from ._identity import IdentityMapDisplay
from ._report import render_report
from ._representations import RepresentationDisplay
from ._trials import DETDisplay, ScoreHistogramDisplay

__all__ = [
    "CallsNeededDisplay",
    "DETDisplay",
    "FeatureMapDisplay",
    "FoldDisplay",
    "IdentityMapDisplay",
    "RepresentationDisplay",
    "ScoreHistogramDisplay",
    "render_report",
]
