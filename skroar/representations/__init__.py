"""Transformers from clips to images, with frequency on rows from low to high."""

from ._adaptive import AdaptiveSpectrogram
from ._base import Representation
from ._filters import mel_filters
from ._mel import MFCC, LMSpectrogram, MelSpectrogram
from ._settings import choose_window
from ._short_time import short_time
from ._spectrogram import Spectrogram
from ._stockwell import Stockwell
from ._vggish import VGGish

__all__ = [
    "MFCC",
    "AdaptiveSpectrogram",
    "LMSpectrogram",
    "MelSpectrogram",
    "Representation",
    "Spectrogram",
    "Stockwell",
    "VGGish",
    "choose_window",
    "mel_filters",
    "short_time",
]
