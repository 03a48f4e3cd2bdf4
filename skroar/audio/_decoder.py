"""What the decoders of all formats share."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import NamedTuple, TypeVar

import numpy as np
import soundfile
import xxhash

_Index = TypeVar("_Index")
_SAMPLED_BYTES = 1 << 16  # at each end of a file, to notice that it was rewritten


class AudioError(ValueError):
    """Audio that can't be used. The message names the file and the cause.

    Read more in :doc:`/your-data`.

    See Also
    --------
    skroar.datasets.load_calls : Finds all such faults in a table at once.
    """


class Header(NamedTuple):
    """What a file says about its audio."""

    sample_rate: int
    frames: int
    channels: int

    @property
    def duration(self) -> float:
        """The length in seconds."""
        return self.frames / self.sample_rate


class Decoder(ABC):
    """An open audio file, from which any frames can be read in any order."""

    name: str
    header: Header

    @property
    def comment(self) -> str:
        """The text that a recorder or an editor left in the header."""
        return ""

    def read(self, first: int, count: int) -> np.ndarray:
        """Return frames within the header's length, as float32 of shape (count, channels)."""
        try:
            frames = self._decode(first, count)
        except soundfile.LibsndfileError as error:
            raise unreadable(self.name, error) from None
        if len(frames) < count:
            raise cut_short(self.name)
        return frames

    def check_end(self) -> None:  # noqa: B027
        """Raise `AudioError` if the file is cut short, and opening it could not show that."""

    def is_surely_readable(self) -> bool:
        """Tell whether every frame is known to give finite samples, without decoding any."""
        return False

    @abstractmethod
    def _decode(self, first: int, count: int) -> np.ndarray:
        """Return the frames, or fewer if the file lacks them."""


def cut_short(name: str) -> AudioError:
    """Make the error for a file that holds less than it declares."""
    return AudioError(
        f"{name}: the file is damaged, or cut short of the length in its header. Copy it from the "
        "recorder again, or save what is left as a new file."
    )


def unreadable(name: str, error: Exception) -> AudioError:
    """Make the error for a file on which a library has failed."""
    cause = getattr(error, "error_string", None) or getattr(error, "strerror", None) or error
    return AudioError(
        f"{name}: the file is damaged, or is not WAV, FLAC, MP3, M4A, OGG or AIFF audio ({cause}). "
        "Convert other formats to WAV first, with Audacity or ffmpeg."
    )


def kept_until_rewritten(make_index: Callable[[str], _Index]) -> Callable[[str], _Index]:
    """Keep the indexes of the last few files, because making one reads the whole file."""

    @lru_cache(maxsize=16)
    def index_of_version(name: str, version: tuple[int, ...]) -> _Index:
        return make_index(name)

    @wraps(make_index)
    def index(name: str) -> _Index:
        return index_of_version(name, file_version(name))

    return index


def file_version(name: str) -> tuple[int, ...]:
    """Return numbers that change when a file is rewritten, without reading all of it."""
    with open(name, "rb", buffering=0) as file:  # noqa: PTH123
        status = os.fstat(file.fileno())
        ends = file.read(_SAMPLED_BYTES)
        if status.st_size > _SAMPLED_BYTES:
            file.seek(-_SAMPLED_BYTES, os.SEEK_END)
            ends += file.read()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, xxhash.xxh3_64_intdigest(ends)
