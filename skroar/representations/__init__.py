"""Transformers from clips to images, with frequency on rows from low to high."""

from ._adaptive import AdaptiveSpectrogram
from ._base import Representation, Views, stretched, top_decibels
from ._call import CallSpectrogram
from ._filters import mel_edges, mel_filters, smooth_filters
from ._isolate import isolate_call
from ._log_mel import LMSpectrogram
from ._mel import MelSpectrogram
from ._mfcc import MFCC
from ._settings import ImageSettings, choose_window, resolve_band, resolve_image
from ._short_time import short_time
from ._spectrogram import Spectrogram
from ._stockwell import Stockwell
from ._survey import Survey, survey_calls
from ._vggish import VGGish

__all__ = [
    "MFCC",
    "AdaptiveSpectrogram",
    "CallSpectrogram",
    "ImageSettings",
    "LMSpectrogram",
    "MelSpectrogram",
    "Representation",
    "Spectrogram",
    "Stockwell",
    "Survey",
    "VGGish",
    "Views",
    "choose_window",
    "isolate_call",
    "mel_edges",
    "mel_filters",
    "resolve_band",
    "resolve_image",
    "short_time",
    "smooth_filters",
    "stretched",
    "survey_calls",
    "top_decibels",
]
