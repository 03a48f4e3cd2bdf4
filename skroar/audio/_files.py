"""Read a stretch of an audio file, refusing files that are damaged."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from ._clip import Clip
from ._decoder import AudioError, Decoder, Header, unreadable
from ._mp3 import open_mp3
from ._packets import PacketDecoder, container_of
from ._riff import with_true_length
from ._sndfile import SndfileDecoder, refuse_if_logged_as_cut

MAX_DURATION = 120.0  # seconds in one clip
_END_SLACK = 0.01  # seconds that a rounded end may lie past the end of its file
_NO_LENGTH = 2**63 - 1  # libsndfile's count of frames for FLAC that was written to a pipe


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
    with open_audio(path) as audio:
        audio.check_end()
        return audio.header


def check_stretch(audio: Decoder, stretch: Stretch) -> None:
    """Raise the `AudioError` that `load_clip` would, decoding only where nothing else can tell."""
    first, count = stretch.locate(audio.header)
    if not audio.is_surely_readable():
        _as_clip(audio.read(first, count), audio, stretch._replace(low=None, high=None))


def load_clip(
    path: str | os.PathLike[str],
    start: float | None = None,
    end: float | None = None,
    channel: int | None = None,
    low: float | None = None,
    high: float | None = None,
) -> Clip:
    """Read one call from a WAV, FLAC, MP3, M4A, OGG or AIFF file, at the file's own rate.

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
    stretch = Stretch(path, start, end, channel, low, high)
    with open_audio(path) as audio:
        return _as_clip(audio.read(*stretch.locate(audio.header)), audio, stretch)


def read_mixed(audio: Decoder, first: int, count: int, channel: int | None = None) -> np.ndarray:
    """Return finite samples of one channel, or of the mix of all, or raise `AudioError`."""
    stretch = Stretch(audio.name, 0, 1 / audio.header.sample_rate, channel)
    stretch.locate(audio.header)  # checks the channel
    return _as_clip(audio.read(first, count), audio, stretch).samples


def _as_clip(frames: np.ndarray, audio: Decoder, stretch: Stretch) -> Clip:
    rate, _, channels = audio.header
    if stretch.channel is not None or channels == 1:
        samples = frames[:, int(stretch.channel or 1) - 1]
    else:
        samples = sum(frames.T[1:], frames.T[0]) / channels
    try:
        return Clip(_band_pass(samples, rate, stretch.low, stretch.high), rate, name=audio.name)
    except ValueError as error:
        raise AudioError(str(error)) from None


@contextmanager
def open_audio(path: str | os.PathLike[str]) -> Iterator[Decoder]:
    """Open a file of any length and format, to read stretches of it, or raise `AudioError`."""
    name = os.fspath(path)
    with ExitStack() as resources:
        audio = _choose_decoder(name, resources)
        if audio.header.frames == 0:
            raise AudioError(f"{name}: the file is empty: it has a header but no samples.")
        yield audio


def _choose_decoder(name: str, resources: ExitStack) -> Decoder:
    try:
        file = resources.enter_context(soundfile.SoundFile(name))
    except (soundfile.LibsndfileError, TypeError) as error:  # TypeError: a headerless .raw file
        if not Path(name).is_file():
            raise AudioError(f"{name}: there is no such file.") from None
        if Path(name).stat().st_size == 0:
            raise AudioError(f"{name}: the file is empty (0 bytes).") from None
        if container_of(name):
            return PacketDecoder(name)
        raise unreadable(name, error) from None
    kind = file.format
    if kind == "MP3":
        return open_mp3(name, file)
    if kind == "FLAC" and file.frames == _NO_LENGTH:
        return PacketDecoder(name)
    if mended := with_true_length(name):
        file = resources.enter_context(soundfile.SoundFile(resources.enter_context(mended)))
    refuse_if_logged_as_cut(name, kind, file)
    return SndfileDecoder(name, file)


def _band_pass(samples: np.ndarray, rate: int, low: float | None, high: float | None) -> np.ndarray:
    for kind, edge in (("highpass", low), ("lowpass", high)):
        if edge and edge < rate / 2:
            from scipy import signal

            sections = signal.butter(8, edge, kind, fs=rate, output="sos")
            padding = min(len(samples) - 1, round(8 * rate / edge))
            samples = signal.sosfiltfilt(sections, samples, padlen=padding)
    return samples
