"""Transformers from clips to images, with frequency on rows from low to high."""

from ._adaptive import AdaptiveSpectrogram
from ._base import Representation, top_decibels
from ._filters import mel_filters
from ._log_mel import LMSpectrogram
from ._mel import MelSpectrogram
from ._mfcc import MFCC
from ._settings import ImageSettings, choose_window, resolve_band, resolve_image
from ._short_time import short_time
from ._spectrogram import Spectrogram
from ._stockwell import Stockwell
from ._vggish import VGGish

__all__ = [
    "MFCC",
    "AdaptiveSpectrogram",
    "ImageSettings",
    "LMSpectrogram",
    "MelSpectrogram",
    "Representation",
    "Spectrogram",
    "Stockwell",
    "VGGish",
    "choose_window",
    "mel_filters",
    "resolve_band",
    "resolve_image",
    "short_time",
    "top_decibels",
]
