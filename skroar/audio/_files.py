"""Read a stretch of an audio file, refusing files that are damaged."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from ._clip import Clip
from ._containers import is_cut_short

MAX_DURATION = 120.0  # seconds in one clip
_END_SLACK = 0.01  # seconds that a rounded end may lie past the end of its file
_MP3_RUN_UP = 16 * 1152  # samples: a frame is decoded wrongly without those before it
_CUT_OGG = re.compile(r"lacks an end.of.stream|ended unexpectedly", re.IGNORECASE)  # in the log


class AudioError(ValueError):
    """Audio that can't be used. The message names the file and the cause."""


class Header(NamedTuple):
    """What a file says about its audio."""

    sample_rate: int
    frames: int
    channels: int

    @property
    def duration(self) -> float:
        """The length in seconds."""
        return self.frames / self.sample_rate


class Stretch(NamedTuple):
    """Where a call lies in a file. The fields are the parameters of `load_clip`."""

    path: str | os.PathLike[str]
    start: float | None = None
    end: float | None = None
    channel: int | None = None
    low: float | None = None
    high: float | None = None

    def locate(self, header: Header) -> tuple[int, int]:
        """Return the first frame and the number of frames, or raise `AudioError`."""
        rate, length = header.sample_rate, header.duration
        start, end = self.start or 0.0, length if self.end is None else self.end
        if start < 0 or (self.end is not None and not end > start):
            raise self._error(f"start ({start:g} s) must be 0 or more, and before end ({end:g} s)")
        if not start < length or end > length + _END_SLACK:
            raise self._error(
                f"the selection from {start:g} to {end:g} s runs past the end of the file, "
                f"at {length:g} s"
            )
        check_duration(end - start, os.fspath(self.path))
        if self.channel is not None and self.channel not in range(1, header.channels + 1):
            raise self._error(
                f"there is no channel {self.channel:g}: the file has {header.channels}, "
                "counted from 1"
            )
        high = rate / 2 if self.high is None else min(self.high, rate / 2)
        if not 0 <= (self.low or 0) < high:
            raise self._error(
                f"low ({self.low or 0:g} Hz) must be 0 or more, and below both high and half the "
                f"sample rate ({high:g} Hz)"
            )
        first = round(start * rate)
        count = min(round(end * rate), header.frames) - first
        if count < 1:
            raise self._error(f"the selection from {start:g} to {end:g} s holds no samples")
        return first, count

    def _error(self, cause: str) -> AudioError:
        return AudioError(f"{os.fspath(self.path)}: {cause}.")


def check_duration(seconds: float, name: str) -> None:
    """Raise `AudioError` for a clip that is longer than the limit."""
    if seconds > MAX_DURATION:
        raise AudioError(
            f"{name}: {seconds:.0f} s is too long for one call (the limit is {MAX_DURATION:g} s). "
            "Mark each call with 'start' and 'end' columns, in seconds, or with a Raven or "
            "Audacity table."
        )


def read_header(path: str | os.PathLike[str]) -> Header:
    """Return a file's `Header` without decoding it, or raise `AudioError`."""
    with _open(path) as (file, header):
        if file.format == "FLAC":
            file.seek(header.frames - 1)  # fails if the file is cut short
        return header


def load_clip(
    path: str | os.PathLike[str],
    start: float | None = None,
    end: float | None = None,
    channel: int | None = None,
    low: float | None = None,
    high: float | None = None,
) -> Clip:
    """Read one call from a WAV, FLAC, MP3, OGG or AIFF file, at the file's own rate.

    Parameters
    ----------
    path : str or path
        The file.
    start, end : float, optional
        The stretch to read, in seconds; the rest is not decoded. At most 120 s long.
    channel : int, optional
        The channel to read, counted from 1 as in Raven. By default all are averaged.
    low, high : float, optional
        A band to keep, in hertz (a zero-phase Butterworth filter).

    Returns
    -------
    Clip
        The call.

    Raises
    ------
    AudioError
        If the file is missing, empty, cut short or not audio, or the stretch is not in it.

    Examples
    --------
    >>> import tempfile, soundfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     soundfile.write(f"{folder}/night.wav", np.zeros(80_000), 8000)
    ...     load_clip(f"{folder}/night.wav", start=2, end=3.5).duration
    1.5
    """
    name = os.fspath(path)
    with _open(path) as (file, header):
        first, count = Stretch(path, start, end, channel, low, high).locate(header)
        early = min(first, _MP3_RUN_UP) if file.format == "MP3" else 0
        if first > early:
            file.seek(first - early)
        frames = file.read(early + count, dtype="float32", always_2d=True)[early:]
    if len(frames) < count:
        raise _cut_short(name)
    if channel is not None or header.channels == 1:
        samples = frames[:, int(channel or 1) - 1]
    else:
        samples = sum(frames.T[1:], frames.T[0]) / header.channels
    try:
        return Clip(
            _band_pass(samples, header.sample_rate, low, high), header.sample_rate, name=name
        )
    except ValueError as error:
        raise AudioError(str(error)) from None


@contextmanager
def _open(path: str | os.PathLike[str]) -> Iterator[tuple[soundfile.SoundFile, Header]]:
    name = os.fspath(path)
    try:
        with soundfile.SoundFile(name) as file:
            if file.frames == 0:
                raise AudioError(f"{name}: the file is empty: it has a header but no samples.")
            if _CUT_OGG.search(file.extra_info) if file.format == "OGG" else is_cut_short(name):
                raise _cut_short(name)
            yield file, Header(file.samplerate, file.frames, file.channels)
    except (soundfile.LibsndfileError, TypeError) as error:  # TypeError: a headerless .raw file
        if not Path(name).is_file():
            raise AudioError(f"{name}: there is no such file.") from None
        if Path(name).stat().st_size == 0:
            raise AudioError(f"{name}: the file is empty (0 bytes).") from None
        raise AudioError(
            f"{name}: the file is damaged, or is not WAV, FLAC, MP3, OGG or AIFF audio "
            f"({getattr(error, 'error_string', error)}). Convert M4A and other formats to WAV "
            "first, with Audacity or ffmpeg."
        ) from None


def _cut_short(name: str) -> AudioError:
    return AudioError(
        f"{name}: the file is cut short of the length in its header. Copy it from the recorder "
        "again, or save what is left as a new file."
    )


def _band_pass(samples: np.ndarray, rate: int, low: float | None, high: float | None) -> np.ndarray:
    for kind, edge in (("highpass", low), ("lowpass", high)):
        if edge and edge < rate / 2:
            from scipy import signal

            sections = signal.butter(8, edge, kind, fs=rate, output="sos")
            padding = min(len(samples) - 1, round(8 * rate / edge))
            samples = signal.sosfiltfilt(sections, samples, padlen=padding)
    return samples
