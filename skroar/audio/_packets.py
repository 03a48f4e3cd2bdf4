"""Decode with PyAV what libsndfile can't: phones' recordings, and FLAC that declares no length."""

from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ._decoder import AudioError, Decoder, Header, cut_short, kept_until_rewritten, unreadable

_RUN_UP = 32  # packets: AAC's overlap needs one, and its high band a header that comes seldom
# AAC fills noisy bands from a random generator, whose state depends on where decoding began.
# Within this many packets, about 45 s, it is quick enough to begin at the start.
_NEAR_START = 2000
_CODECS = ("aac", "alac", "flac")


class _Index(NamedTuple):
    header: Header
    codec: str
    setup: bytes | None  # what the codec needs before any packet
    starts: np.ndarray  # of each packet, in bytes
    sizes: np.ndarray
    firsts: np.ndarray  # each packet's first frame; below 0 within the encoder's delay


def container_of(name: str) -> str | None:
    """Return FFmpeg's name for the file's format, if it is one that is read here.

    Left to choose, FFmpeg would also follow playlists to other files and addresses.
    """
    with Path(name).open("rb") as file:
        head = file.read(8)
    if head[4:] == b"ftyp":
        return "mov"
    if head.startswith(b"fLaC"):
        return "flac"
    is_adts = head[:2] in (b"\xff\xf1", b"\xff\xf9") or name.lower().endswith(".aac")
    return "aac" if is_adts else None


class PacketDecoder(Decoder):
    """A file whose packets are indexed once, so that any stretch is found at once and exactly."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._index = _make_index(name)
        self.header = self._index.header

    def _decode(self, first: int, count: int) -> np.ndarray:
        index = self._index
        begin, last = np.searchsorted(index.firsts, [first, first + count - 1], side="right") - 1
        start = begin
        if index.codec == "aac":
            start = 0 if begin < _NEAR_START else begin - _RUN_UP
        packets = []
        with Path(self.name).open("rb") as file:
            for packet in range(start, last + 1):
                file.seek(index.starts[packet])
                packets.append(file.read(index.sizes[packet]))
        frames = _decode_packets(self.name, index.codec, index.setup, packets)
        blocks = [_samples(frame) for frame in islice(frames, begin - start, None)]
        if {block.shape[1] for block in blocks} != {self.header.channels}:
            raise cut_short(self.name)
        return np.concatenate(blocks)[first - index.firsts[begin] :][:count]


@kept_until_rewritten
def _make_index(name: str) -> _Index:
    import av

    try:
        with (
            Path(name).open("rb") as file,
            av.open(file, "r", container_of(name)) as container,
        ):
            if not container.streams.audio:
                raise unreadable(name, ValueError("it has no sound track"))
            return _index_stream(name, container, container.streams.audio[0])
    except av.FFmpegError as error:
        raise unreadable(name, error) from None


def _index_stream(name: str, container: Any, stream: Any) -> _Index:
    codec = getattr(stream.codec_context, "name", "unknown")
    if codec not in _CODECS:
        raise unreadable(name, ValueError(f"its codec is {codec}"))
    setup = stream.codec_context.extradata
    starts, sizes, ticks = array("q"), array("i"), array("q")
    opening = closing = None
    for packet in container.demux(stream):
        if packet.size:
            opening, closing = (opening if starts else packet), packet
            starts.append(packet.pos)
            sizes.append(packet.size)
            ticks.append(packet.duration or 0)
    if opening is None or closing is None:
        raise cut_short(name)
    declared = stream.frames  # packets; 0 in a bare stream, which may stop anywhere
    ends_file = closing.pos + closing.size >= container.size
    if declared and ends_file and (closing.is_corrupt or len(starts) < declared):
        raise cut_short(name)
    ends_whole = bool(declared) or _decodes(name, codec, setup, closing)

    # The first packet shows the true rate, which for HE-AAC is twice the declared one.
    sample = next(_decode_packets(name, codec, setup, [bytes(opening)]), None)
    if sample is None:
        raise cut_short(name)
    per_tick = float(stream.time_base * sample.sample_rate)
    lengths = np.rint(np.array(ticks) * per_tick).astype(int)
    if codec == "aac":  # phones' time stamps jitter, but their packets are all of one length
        lengths[:-1] = sample.samples
        lengths[-1] = min(lengths[-1] or sample.samples, sample.samples - _padding(closing))
    delay = max(0, -round((opening.pts or 0) * per_tick))
    firsts = np.cumsum(lengths) - lengths - delay
    frames = int(firsts[-1] + (lengths[-1] if ends_whole else 0))
    header = Header(sample.sample_rate, max(frames, 0), sample.layout.nb_channels)
    return _Index(header, codec, setup, np.array(starts), np.array(sizes), firsts)


def _padding(packet: Any) -> int:
    """Return how many of a last packet's samples the encoder added to fill it."""
    skips = packet.get_sidedata("skip_samples")
    return int.from_bytes(bytes(skips)[4:8], "little") if skips else 0


def _decodes(name: str, codec: str, setup: bytes | None, packet: Any) -> bool:
    try:
        return bool(list(_decode_packets(name, codec, setup, [bytes(packet)])))
    except AudioError:
        return False


def _decode_packets(
    name: str, codec: str, setup: bytes | None, packets: list[bytes]
) -> Iterator[Any]:
    import av

    context: Any = av.CodecContext.create(codec, "r")
    context.extradata = setup
    try:
        for packet in packets:
            yield from context.decode(av.Packet(packet))
    except av.FFmpegError as error:
        raise unreadable(name, error) from None


def _samples(frame: Any) -> np.ndarray:
    """Return a decoded frame as float32 of shape (samples, channels)."""
    values = frame.to_ndarray()
    values = values.T if frame.format.is_planar else values.reshape(frame.samples, -1)
    full_scale = 2.0 ** (8 * values.itemsize - 1) if values.dtype.kind == "i" else 1.0
    return values.astype(np.float32) / np.float32(full_scale)
