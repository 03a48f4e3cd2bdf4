"""Decode, mix down and resample audio, and turn any form of X into clips."""

from ._clip import Clip, resample
from ._files import MAX_DURATION, AudioError, Header, Stretch, load_clip, read_header
from ._inputs import AudioInputMixin, Clips, as_clips

__all__ = [
    "MAX_DURATION",
    "AudioError",
    "AudioInputMixin",
    "Clip",
    "Clips",
    "Header",
    "Stretch",
    "as_clips",
    "load_clip",
    "read_header",
    "resample",
]
