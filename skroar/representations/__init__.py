"""Transformers from clips to images, with frequency on rows from low to high."""

from ._base import Representation
from ._filters import mel_filters
from ._mel import MFCC, LMSpectrogram, MelSpectrogram
from ._short_time import short_time
from ._spectrogram import Spectrogram

__all__ = [
    "MFCC",
    "LMSpectrogram",
    "MelSpectrogram",
    "Representation",
    "Spectrogram",
    "mel_filters",
    "short_time",
]
