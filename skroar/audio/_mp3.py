"""Decode MP3 through an index of its frames.

libsndfile guesses the length of a file that declares none, and seeks by reading from the start.
The index gives the true length, and the bytes to hand to libsndfile for any stretch.
"""

import io
import mmap
import re
from array import array
from functools import cache
from typing import NamedTuple

import numpy as np
import soundfile

from ._decoder import AudioError, Decoder, Header, cut_short, kept_until_rewritten
from ._sndfile import MP3_RUN_UP, SndfileDecoder

_RATES = {3: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}  # by version
_KILOBITS = {
    "MPEG-1 layer 2": (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    "MPEG-1 layer 3": (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    "MPEG-2": (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}
_SYNC = re.compile(rb"\xff(?=[\xe2-\xfd])|ID3[\2-\4]\0.[\0-\x7f]{4}", re.DOTALL)
_LENGTH_TAG = re.compile(rb"Xing|Info")
_TAG_WITHIN = 42  # bytes from the start of its frame
_DECODER_DELAY = 529  # samples
_RESERVOIR = 511  # bytes
_FRAME_OVERHEAD = 38  # bytes, at most
_HEAD = 256  # bytes, which hold a frame's header and its tag
_ID3V1_SIZE = 128  # bytes at the end of a file
_SHORT = 2000  # frames, about a minute

Bytes = bytes | mmap.mmap


class _Kind(NamedTuple):
    sample_rate: int
    channels: int
    samples: int  # in each frame


class _Tag(NamedTuple):
    """What a Xing or Info tag declares. A count is 0 if it is not declared."""

    frames: int = 0
    size: int = 0  # in bytes
    delay: int = 0  # samples that precede the recording


class _Index(NamedTuple):
    kind: _Kind
    tag: _Tag
    starts: np.ndarray  # of each frame of audio, in bytes
    sizes: np.ndarray
    run_up: int  # frames to decode before the first that is wanted


def open_mp3(name: str, file: soundfile.SoundFile) -> Decoder:
    """Return the decoder that suits an MP3 file which libsndfile has opened."""
    if file.samplerate in _RATES[3] and _is_short_and_as_declared(name):
        return _ShortDecoder(name, file)
    index = _make_index(name)
    if index is None:  # layer 1, or a free bit rate
        return SndfileDecoder(name, file)
    found = len(index.starts)
    if found < index.tag.frames - 1:  # some encoders count the tag's own frame
        raise cut_short(name)
    frames = found * index.kind.samples - index.tag.delay
    if found <= index.tag.frames:
        frames = min(frames, file.frames)  # less the encoder's padding
    return _IndexedDecoder(name, index, max(frames, 0))


def _is_short_and_as_declared(name: str) -> bool:
    with open(name, "rb", buffering=0) as file:  # noqa: PTH123
        head = file.read(_HEAD)
        start = _id3_size(head) if head.startswith(b"ID3") else 0
        file.seek(start)
        tag = _read_tag(file.read(_HEAD))
        spare = file.seek(0, io.SEEK_END) - start - (tag.size if tag else 0)
    return tag is not None and 0 < tag.frames < _SHORT and spare in (0, _ID3V1_SIZE)


class _ShortDecoder(SndfileDecoder):
    """A short file of the declared size, whose index would take longer than it saves."""

    def is_surely_readable(self) -> bool:
        index = _make_index(self.name)
        if index is None or len(index.starts) != index.tag.frames:
            return False
        return bool(index.starts[-1] - index.starts[0] == index.sizes[:-1].sum())  # no junk


class _IndexedDecoder(Decoder):
    def __init__(self, name: str, index: _Index, frames: int) -> None:
        self.name = name
        self.header = Header(index.kind.sample_rate, frames, index.kind.channels)
        self._index = index

    def is_surely_readable(self) -> bool:
        return True

    def _decode(self, first: int, count: int) -> np.ndarray:
        index, each = self._index, self._index.kind.samples
        first += index.tag.delay
        wanted = slice(max(0, first // each - index.run_up), (first + count) // each + 2)
        starts, sizes = index.starts[wanted].tolist(), index.sizes[wanted].tolist()
        with open(self.name, "rb") as file:  # noqa: PTH123
            file.seek(starts[0])
            span = file.read(starts[-1] + sizes[-1] - starts[0])
        offsets = [start - starts[0] for start in starts]
        frames = [span[at : at + size] for at, size in zip(offsets, sizes, strict=True)]
        # Where files were joined, a later file's tag must not pass for this stretch's.
        frames[0] = _LENGTH_TAG.sub(bytes(4), frames[0][:_TAG_WITHIN]) + frames[0][_TAG_WITHIN:]
        # libsndfile takes the length for the size over that of the first frame, and stops there.
        data = b"".join(frames).ljust((len(frames) + 2) * max(sizes), b"\0")
        early = first - wanted.start * each
        with soundfile.SoundFile(io.BytesIO(data)) as stretch:
            return stretch.read(early + count, dtype="float32", always_2d=True)[early:]


@kept_until_rewritten
def _make_index(name: str) -> _Index | None:
    starts, sizes = array("q"), array("h")
    with (
        open(name, "rb", buffering=0) as file,  # noqa: PTH123
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        at, end, kind = _next_frame(data, 0), len(data), None
        while at < end:
            size, its_kind = _frame(data[at : at + 4])
            if not size or (kind and its_kind != kind) or at + size > end:
                resumed = _next_frame(data, at)
                if resumed == at:
                    raise AudioError(
                        f"{name}: its sample rate or channels change partway, as when unlike "
                        "files are joined. Convert it to WAV first, with Audacity or ffmpeg."
                    )
                at = resumed
                continue
            kind = its_kind
            starts.append(at)
            sizes.append(size)
            at += size
        if kind is None:
            return None
        tag = _read_tag(data[starts[0] : starts[0] + sizes[0]])
    audio = slice(0 if tag is None else 1, None)
    # A frame's data may lie in those before it, and in more of them the smaller they are.
    room = max(min(sizes) - _FRAME_OVERHEAD, 2)
    run_up = max(MP3_RUN_UP // kind.samples, _RESERVOIR // room + 4)
    return _Index(kind, tag or _Tag(), np.array(starts)[audio], np.array(sizes)[audio], run_up)


def _read_tag(frame: bytes) -> _Tag | None:
    """Return the tag that an encoder may put in the first frame, in place of audio."""
    found = _LENGTH_TAG.search(frame, 0, _TAG_WITHIN)
    if found is None:
        return None
    fields = io.BytesIO(frame[found.end() :])
    flags = int.from_bytes(fields.read(4))
    frames, size, _, _ = (
        int.from_bytes(fields.read(length * (flags >> bit & 1)))
        for bit, length in enumerate((4, 4, 100, 4))
    )
    lame = fields.read(24)
    encoder_delay = int.from_bytes(lame[21:23]) >> 4 if any(lame[:1]) else 0
    return _Tag(frames, size, encoder_delay + _DECODER_DELAY) if frames else _Tag()


def _id3_size(head: bytes) -> int:
    """Return the size of an ID3 tag, which is in its last four of ten bytes, seven bits each."""
    return 10 + sum(byte << 7 * i for i, byte in enumerate(head[9:5:-1]))


def _next_frame(data: Bytes, at: int) -> int:
    """Pass over tags and junk to the next run of frames, or to the end."""
    while sync := _SYNC.search(data, at):
        at = sync.start()
        if sync[0].startswith(b"ID3"):
            at += _id3_size(sync[0])
        elif _starts_run(data, at):
            return at
        else:
            at += 1
    return len(data)


def _starts_run(data: Bytes, at: int) -> bool:
    """Tell a frame from chance bytes: others of its kind follow it, or the file ends with it."""
    kind = _frame(data[at : at + 4])[1]
    for _ in range(4):
        size, its_kind = _frame(data[at : at + 4])
        at += size
        if not size or its_kind != kind or at > len(data):
            return False
        if at == len(data):
            break
    return True


def _frame(head: bytes) -> tuple[int, _Kind | None]:
    """Return the size and kind of the frame with this header. The size is 0 if it is none."""
    if len(head) < 4 or head[0] != 0xFF:
        return 0, None
    return _decode_header(head[1], head[2], head[3] >> 6)


@cache
def _decode_header(second: int, third: int, mode: int) -> tuple[int, _Kind | None]:
    version, layer = second >> 3 & 3, 4 - (second >> 1 & 3)
    bit_rate, rate, padding = third >> 4, third >> 2 & 3, third >> 1 & 1
    if second < 0xE0 or version == 1 or layer not in (2, 3) or bit_rate in (0, 15) or rate == 3:
        return 0, None
    kilobits = _KILOBITS[f"MPEG-1 layer {layer}" if version == 3 else "MPEG-2"][bit_rate - 1]
    samples = 576 if layer == 3 and version != 3 else 1152
    kind = _Kind(_RATES[version][rate], 1 if mode == 3 else 2, samples)
    return samples * kilobits * 125 // kind.sample_rate + padding, kind
