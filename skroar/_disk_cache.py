"""The cache on disk, through which processes share what networks have computed."""

import io
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import diskcache
import numpy as np
import psutil
import xxhash

from ._downloads import home

_GIGABYTES = 4
_LIBRARIES = ("librosa", "numpy", "scipy", "soxr", "torch", "torchvision")
_CLAIMED = 16  # results that a process takes on at once, so that workers share a batch
_PATIENCE = 15  # seconds, after which a claim lapses though its process lives
_CHECK_BYTES = 16


def through_disk(
    settings: str, digests: Sequence[bytes], compute: Callable[[list[bytes]], Any]
) -> dict[bytes, np.ndarray]:
    """Return each digest's array, computing only those that no process has made or is making."""
    disk = _disk()
    prefix = xxhash.xxh3_128_digest(f"{ALGORITHM} {settings}".encode())
    results: dict[bytes, np.ndarray] = {}
    while waiting := [digest for digest in digests if digest not in results]:
        found, claimed = disk.find_or_claim(prefix, waiting)
        results |= found
        if claimed:
            try:
                results.update(zip(claimed, compute(claimed), strict=True))
            finally:
                disk.settle(prefix, {digest: results.get(digest) for digest in claimed})
        elif not found:
            time.sleep(0.01)
    return results


def clear_disk() -> None:
    """Remove every result."""
    disk = _disk()
    with disk.off_on_failure():
        if disk.store is not None:
            disk.store.clear()


def _hash_algorithm() -> str:
    """Return a hash of skroar's source and of the releases that its arithmetic runs on."""
    digest = xxhash.xxh3_128(" ".join(map(version, _LIBRARIES)).encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


# On import, because an upgrade may later replace the files under a process that is still running.
ALGORITHM = _hash_algorithm()


class _RawValues(diskcache.Disk):
    """Whatever a row says of itself, it is never unpickled and names no file."""

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        return value

    def remove(self, file_path: str) -> None:
        pass


class _Disk:
    """A database whose rows hold an array or, while that is computed, a process's id.

    ``store`` is None once the cache is off, and everything is then the caller's to compute.
    """

    def __init__(self, folder: Path, n_bytes: int) -> None:
        self.folder, self.store = folder, None
        if n_bytes:
            with self.off_on_failure():
                self.store = diskcache.Cache(
                    folder,
                    timeout=20,
                    disk=_RawValues,
                    size_limit=n_bytes,
                    cull_limit=0,
                    disk_min_file_size=2**62,  # a kill could orphan a file, but never a row
                    sqlite_mmap_size=0,
                    sqlite_synchronous=0,  # each array has a checksum
                )
                self.store.cull()

    def find_or_claim(
        self, prefix: bytes, digests: list[bytes]
    ) -> tuple[dict[bytes, np.ndarray], list[bytes]]:
        """Return the arrays that are ready, and a few digests that are now the caller's."""
        found, claimed = {}, list[bytes]()
        if (store := self.store) is not None:
            with self.off_on_failure(), store.transact():
                for digest in digests:
                    value = store.get(key := prefix + digest)
                    if (array := _decode(key, value)) is not None:
                        found[digest] = array
                    elif len(claimed) < _CLAIMED and not _is_anothers_claim(value):
                        store.set(key, os.getpid(), expire=_PATIENCE)
                        claimed.append(digest)
        return ({}, digests) if self.store is None else (found, claimed)

    def settle(self, prefix: bytes, arrays: dict[bytes, np.ndarray | None]) -> None:
        """Replace each claim by its array, or give it up if there is none."""
        if (store := self.store) is None:
            return
        with self.off_on_failure():
            with store.transact():
                for digest, array in arrays.items():
                    if array is None:
                        store.delete(prefix + digest)
                    else:
                        store.set(prefix + digest, _encode(prefix + digest, array))
            store.cull()

    @contextmanager
    def off_on_failure(self) -> Iterator[None]:
        """Turn the cache off for this process if the disk is full, read-only or damaged."""
        try:
            yield
        except Exception as error:  # damaged settings or rows can raise anything
            self.store = None
            if _is_damage(error):  # the next process starts afresh
                with suppress(OSError):
                    for file in self.folder.glob(f"{diskcache.core.DBNAME}*"):
                        file.unlink()


def _is_damage(error: Exception) -> bool:
    """Tell a fault in the database from one of the disk, or of waiting for a lock."""
    if isinstance(error, sqlite3.OperationalError):
        return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) == sqlite3.SQLITE_ERROR
    return not isinstance(error, OSError | diskcache.Timeout)


def _disk() -> _Disk:
    size = os.environ.get("SKROAR_CACHE_GB") or str(_GIGABYTES)
    if not size.replace(".", "", 1).isdecimal():
        raise ValueError(f"SKROAR_CACHE_GB must be a number of gigabytes, or 0; got {size!r}.")
    return _open(home() / "skroar-cache", int(float(size) * 1e9))


_open = cache(_Disk)


def _is_anothers_claim(value: Any) -> bool:
    return isinstance(value, int) and value != os.getpid() and psutil.pid_exists(value)


def _encode(key: bytes, array: np.ndarray) -> bytes:
    np.save(file := io.BytesIO(), array, allow_pickle=False)
    return xxhash.xxh3_128_digest(key + file.getvalue()) + file.getvalue()


def _decode(key: bytes, value: Any) -> np.ndarray | None:
    if not isinstance(value, bytes):
        return None
    checksum, content = value[:_CHECK_BYTES], value[_CHECK_BYTES:]
    is_whole = checksum == xxhash.xxh3_128_digest(key + content)
    return np.load(io.BytesIO(content), allow_pickle=False) if is_whole else None
