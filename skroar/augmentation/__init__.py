"""Altered copies of clips, for training only."""

from ._background import Background
from ._classifier import AugmentedClassifier
from ._copies import make_copies
from ._effects import Compression, Effect, Gain, Noise, PitchShift, Speed, TimeShift

__all__ = [
    "AugmentedClassifier",
    "Background",
    "Compression",
    "Effect",
    "Gain",
    "Noise",
    "PitchShift",
    "Speed",
    "TimeShift",
    "make_copies",
]
