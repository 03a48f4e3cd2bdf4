"""Decode what libsndfile reads, and make up for its faults."""

import os
import re
from contextlib import nullcontext

import numpy as np
import soundfile

from ._decoder import Decoder, Header, cut_short

MP3_RUN_UP = 16 * 1152  # samples: a frame is decoded wrongly without those before it
_OGG_TAIL = 1 << 17  # bytes, which hold at least the last two pages
_OGG_PAGE = re.compile(rb"OggS\0[\0-\7](.{8})", re.DOTALL)  # with the count of samples so far
_VORBIS_BLOCK = 8192  # the most samples in one
_PLAIN = ("PCM_", "ULAW", "ALAW")  # any bytes are valid samples

# What libsndfile's log says of a file that is cut short.
_CUT_OGG = re.compile(r"lacks an end.of.stream|ended unexpectedly", re.IGNORECASE)
_SIZES = re.compile(r"^ *(?:riff|data|Data Size) *: (\d{1,15}) \(should be (\d+)\)", re.MULTILINE)


class SndfileDecoder(Decoder):
    """A file that is open in libsndfile."""

    def __init__(self, name: str, file: soundfile.SoundFile) -> None:
        self.name = name
        self.header = Header(file.samplerate, file.frames, file.channels)
        self._file = file
        self._position = 0

    @property
    def comment(self) -> str:
        return str(self._file.comment)

    def check_end(self) -> None:
        if self._file.format == "FLAC":
            try:
                self._position = self._file.seek(self.header.frames - 1)
            except soundfile.LibsndfileError:
                raise cut_short(self.name) from None

    def is_surely_readable(self) -> bool:
        return self._file.format != "FLAC" and self._file.subtype.startswith(_PLAIN)

    def _decode(self, first: int, count: int) -> np.ndarray:
        codec = self._file.subtype if first or self._position else ""
        if codec == "VORBIS" and first != self._position:
            return self._seek_vorbis(first, count)
        early = min(first, MP3_RUN_UP) if codec.startswith("MPEG") else 0
        if first - early != self._position:
            self._file.seek(first - early)
        if self._file.subtype == "PCM_16":  # which NumPy scales far sooner than libsndfile
            frames = self._file.read(count, dtype="int16", always_2d=True) * np.float32(2**-15)
        else:
            frames = self._file.read(early + count, dtype="float32", always_2d=True)
        self._position = first - early + len(frames)
        return frames[early:]

    def _seek_vorbis(self, first: int, count: int) -> np.ndarray:
        """Avoid two seeks that land late: one into the last page, and one that follows a read."""
        last_page = self.header.frames - _samples_in_last_page(self.name)
        start = max(0, min(first, last_page - _VORBIS_BLOCK))
        with soundfile.SoundFile(self.name) if self._position else nullcontext(self._file) as file:
            file.seek(start)
            frames = file.read(first - start + count, dtype="float32", always_2d=True)
        self._position = self._file.tell()
        return frames[first - start :]


def refuse_if_logged_as_cut(name: str, kind: str, file: soundfile.SoundFile) -> None:
    """Raise `AudioError` for a cut file of a format that libsndfile opens all the same."""
    if kind == "OGG" and _CUT_OGG.search(file.extra_info):
        raise cut_short(name)
    if kind in ("W64", "AU", "CAF"):
        sizes = _SIZES.findall(file.extra_info)
        if any(int(declared) > int(present) for declared, present in sizes):
            raise cut_short(name)


def _samples_in_last_page(name: str) -> int:
    with open(name, "rb") as file:  # noqa: PTH123
        file.seek(max(0, file.seek(0, os.SEEK_END) - _OGG_TAIL))
        pages = _OGG_PAGE.findall(file.read())
    counts = sorted({0, *(int.from_bytes(count, "little", signed=True) for count in pages)})
    return counts[-1] - counts[-2] if len(counts) > 1 else 0
