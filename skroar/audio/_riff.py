"""The chunks of WAV and AIFF files. libsndfile believes a length that is too small, and shortens
one that is too large without a word."""

import io
import os
import re
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from ._decoder import cut_short

_BYTE_ORDERS = {b"RIFF": "<", b"RF64": "<", b"RIFX": ">", b"FORM": ">"}
# Programs that write to a pipe can't know the length, and declare one near 2 or 4 GiB.
_UNKNOWN = (range(0x7F000000, 0x80000100), range(0xFFFFFF00, 1 << 32))
# Some programs count a padding byte that they don't write. Frontier Labs' firmware before 3.00
# counts the 44 bytes of the header.
_MISCOUNTS = (1, 44)
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")


class _Chunk(NamedTuple):
    name: bytes
    start: int  # of its content
    size: int
    size_at: int
    size_format: str


def read_chunk(path: str, name: bytes) -> bytes | None:
    """Return the content of a WAV file's chunk of this name, if it has one."""
    with open(path, "rb") as file:  # noqa: PTH123
        for chunk in _chunks(file):
            if chunk.name == name:
                file.seek(chunk.start)
                return file.read(chunk.size)
    return None


def with_true_length(path: str) -> "MendedFile | None":
    """Return a view of a file whose length was never written, and None if the header is right.

    Raises `AudioError` if the file ends before the samples that its header declares.
    """
    with open(path, "rb", buffering=512) as file:  # noqa: PTH123
        data = next((chunk for chunk in _chunks(file) if chunk.name in (b"data", b"SSND")), None)
        if data is None:
            return None
        present = file.seek(0, os.SEEK_END) - data.start
        if present < 2:  # no samples, whatever it declares
            return None
        if data.size > present:
            unknown = data.size_format != "<Q" and any(data.size in sizes for sizes in _UNKNOWN)
            if not (unknown or data.size - present in (*_MISCOUNTS, data.start)):
                raise cut_short(path)
        if present - data.size <= data.size or not _samples_follow(file, data, present):
            return None
    largest = 256 ** struct.calcsize(data.size_format) - 1
    return MendedFile(path, data.size_at, struct.pack(data.size_format, min(present, largest)))


def _chunks(file: BinaryIO) -> Iterator[_Chunk]:
    order = _BYTE_ORDERS.get(file.read(12)[:4])
    long_size = None
    while order and len(head := file.read(8)) == 8 and any(head):
        name, size = struct.unpack(f"{order}4sI", head)
        start = file.tell()
        chunk = _Chunk(name, start, size, start - 4, f"{order}I")
        if name == b"ds64":  # RF64 keeps the size of the samples here
            long_size = int.from_bytes(file.read(16)[8:], "little"), start + 8, "<Q"
        elif name == b"data" and long_size:
            chunk = _Chunk(name, start, *long_size)
        yield chunk
        file.seek(start + chunk.size + chunk.size % 2)


def _samples_follow(file: BinaryIO, data: _Chunk, present: int) -> bool:
    """Tell whether what follows the declared samples is more of them, and no chunk or padding."""
    file.seek(data.start + data.size)
    after = file.read(4096)
    if data.size and not any(after):
        return False
    after = after.removeprefix(b"\0") if data.size % 2 else after
    size = struct.unpack(f"{data.size_format[0]}I", after[4:8].ljust(4))[0]
    is_chunk = _CHUNK_NAME.match(after) and size <= present
    return not (is_chunk or after.startswith((b"ID3", b"TAG")))


class MendedFile(io.FileIO):
    """A file that is read with a few bytes replaced. Nothing on the disk changes."""

    def __init__(self, path: str, position: int, replacement: bytes) -> None:
        super().__init__(path)
        self._replaced = dict(enumerate(replacement, position))

    def readinto(self, buffer: Any) -> int:
        start = self.tell()
        count = super().readinto(buffer) or 0
        for position, byte in self._replaced.items():
            if start <= position < start + count:
                memoryview(buffer)[position - start] = byte
        return count
