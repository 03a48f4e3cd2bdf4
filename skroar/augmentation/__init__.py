"""Altered copies of clips, for training only."""

from ._background import Background
from ._classifier import AugmentedClassifier
from ._copies import make_copies
from ._effects import Compression, Effect, Gain, Noise, PitchShift, Speed, TimeShift
from ._field import FieldCopies

__all__ = [
    "AugmentedClassifier",
    "Background",
    "Compression",
    "Effect",
    "FieldCopies",
    "Gain",
    "Noise",
    "PitchShift",
    "Speed",
    "TimeShift",
    "make_copies",
]
