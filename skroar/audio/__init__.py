"""Decode, mix down and resample audio, and turn any form of X into clips."""

from ._clip import Clip, resample
from ._decoder import AudioError, Decoder, Header, file_version
from ._files import (
    MAX_DURATION,
    Stretch,
    check_stretch,
    load_clip,
    open_audio,
    read_header,
    read_mixed,
)
from ._inputs import AudioInputMixin, Clips, as_clips
from ._riff import read_chunk

__all__ = [
    "MAX_DURATION",
    "AudioError",
    "AudioInputMixin",
    "Clip",
    "Clips",
    "Decoder",
    "Header",
    "Stretch",
    "as_clips",
    "check_stretch",
    "file_version",
    "load_clip",
    "open_audio",
    "read_chunk",
    "read_header",
    "read_mixed",
    "resample",
]
