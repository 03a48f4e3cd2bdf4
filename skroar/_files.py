"""Write files whole or not at all, and tell files apart by content."""

import hashlib
import os
import re
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import xxhash

from ._messages import Message

_HOST = xxhash.xxh32_hexdigest(socket.gethostname().encode())
_DAY = 24 * 3600


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces ``path`` once the block succeeds.

    What a killed writer of the same path left behind is removed first.
    """
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Can't write {path}: there is no folder {target.parent}.")
    _remove_abandoned(target)
    partial = target.with_name(f".{_HOST}-{os.getpid()}-{secrets.token_hex(4)}.{target.name}")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        with _naming(path):
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def check_new(path: Path, overwrite: bool) -> None:
    """Raise ``FileExistsError`` if the file is there, and may not be replaced."""
    if path.exists() and not overwrite:
        advice = Message("overwrite it", "add --overwrite")
        raise FileExistsError(f"{path} exists already. Choose another name, or " + advice + ".")


def check_writable(path: Path) -> None:
    """Raise ``OSError`` if the file is locked, as Excel's are, or its folder is read-only."""
    with _naming(path):
        if path.exists():
            path.open("r+b").close()
        else:
            path.resolve().touch()
            path.resolve().unlink()


@contextmanager
def _naming(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise PermissionError(
            f"Can't write {path}: another program has it open, or it or its folder is read-only."
        ) from error


def write_text(path: str | os.PathLike[str], text: str, for_excel: bool = False) -> None:
    """Write text as UTF-8, whole or not at all, with the same bytes on every system."""
    encoding = "utf-8-sig" if for_excel and not text.isascii() else "utf-8"  # Excel needs the mark
    with atomic_write(path) as partial:
        # A file's name may hold bytes that are not text, which must not cost the results.
        partial.write_bytes(text.encode(encoding, "backslashreplace"))


def _remove_abandoned(target: Path) -> None:
    pattern = re.compile(rf"\.([0-9a-f]{{8}})-(\d{{1,9}})-[0-9a-f]{{8}}\.{re.escape(target.name)}")
    with suppress(OSError):  # a folder may be open for writing and not for listing
        for match in filter(None, map(pattern.fullmatch, os.listdir(target.parent))):  # noqa: PTH208
            partial, host, process = target.with_name(match[0]), match[1], int(match[2])
            with suppress(OSError):  # another writer removed it, or it is another user's
                # Whether a process on another machine still runs can't be known from here.
                stale = time.time() - partial.stat().st_mtime > _DAY
                if stale or (host == _HOST and not psutil.pid_exists(process)):
                    partial.unlink()


def file_digest(path: Path) -> str:
    """Return a fast hash of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()  # type: ignore[arg-type]
