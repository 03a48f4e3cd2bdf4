"""Tell whether a WAV or AIFF file was cut short. libsndfile just shortens its length to fit."""

import os
import struct

_BYTE_ORDERS = {b"RIFF": "little", b"RF64": "little", b"RIFX": "big", b"FORM": "big"}
# Programs that write to a pipe can't know the length, and declare one near 2 or 4 GiB.
_UNKNOWN = (range(0x7F000000, 0x80000100), range(0xFFFFFF00, 1 << 32))


def is_cut_short(path: str) -> bool:
    """Say whether the file ends before the samples that its header declares."""
    with open(path, "rb", buffering=512) as file:  # noqa: PTH123
        order, long_size = _BYTE_ORDERS.get(file.read(12)[:4]), None
        while order and len(head := file.read(8)) == 8:
            name, size = head[:4], int.from_bytes(head[4:], order)  # type: ignore[arg-type]
            start = file.tell()
            if name == b"ds64":
                long_size = struct.unpack("<8xQ", file.read(16))[0]
            if name in (b"data", b"SSND"):
                known = long_size or not any(size in sizes for sizes in _UNKNOWN)
                # Some programs count a padding byte that they don't write.
                return bool(known) and start + (long_size or size) - 1 > file.seek(0, os.SEEK_END)
            file.seek(start + size + size % 2)
    return False
