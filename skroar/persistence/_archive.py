"""Read a zip archive, within limits that keep a small file from taking all the memory."""

import io
import json
import math
import zipfile
from collections.abc import Sequence
from typing import IO, Any

from ._parts import ModelFileError

MOST_DESCRIPTION = 64 << 20  # bytes of model.json: a forest of 50,000 trees
MOST_GROWTH = 1 << 30  # bytes beyond twice the file's size; `save_model` compresses only the JSON
MOST_VALUES = 10_000_000  # in all of a file's JSON
MOST_DEPTH = 100  # values within values; a search over an ensemble of pipelines takes about 25


class Allowance:
    """What is left of the bytes and the JSON values that one file may unpack to."""

    def __init__(self, file_size: int) -> None:
        self._bytes, self._values = 2 * file_size + MOST_GROWTH, MOST_VALUES

    def spend(self, n_bytes: int) -> None:
        """Count bytes that are about to be set aside."""
        self._bytes -= n_bytes
        if self._bytes < 0:
            raise ModelFileError(
                f"it is too large: it unpacks to more than {MOST_GROWTH >> 30} GB beyond twice "
                "its own size."
            )

    def parse(self, text: bytes) -> Any:
        """Parse JSON that is within the limit."""
        self.count_values(text)
        try:
            return json.loads(text)
        except RecursionError:
            raise _too_deep() from None

    def count_values(self, text: bytes) -> None:
        """Count the values in JSON, which take far more memory than its text."""
        self._values -= sum(map(text.count, (b",", b"[", b"{")))
        if self._values < 0:
            raise ModelFileError(f"it is too large: it lists over {MOST_VALUES:,} values.")


class Archive:
    """A zip archive whose members' sizes have been checked, from the headers alone."""

    def __init__(self, file: IO[bytes], allowance: Allowance | None = None) -> None:
        self.allowance = allowance or Allowance(file.seek(0, io.SEEK_END))
        self._zip = zipfile.ZipFile(file)
        self._unread = {member.filename: member for member in self._zip.infolist()}
        self.allowance.spend(sum(member.file_size for member in self._unread.values()))
        for name, member in self._unread.items():
            # zipfile can't stop other methods at the stated size.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"{name} is compressed by an unknown method")
            if name == "model.json":
                check_description_size(member.file_size)

    def read(self, name: str) -> bytes:
        """Return a member, which can be read once, and no further than its header says."""
        member = self._unread.pop(name)
        with self._zip.open(member) as stream:
            return stream.read(member.file_size)

    def read_json(self, name: str) -> Any:
        """Return a member's JSON, parsed."""
        return self.allowance.parse(self.read(name))

    def read_archive(self, name: str) -> "Archive":
        """Return a member that is an archive too."""
        return Archive(io.BytesIO(self.read(name)), self.allowance)

    def unread(self) -> list[str]:
        """Name the members that have not been read."""
        return list(self._unread)


def check_description_size(n_bytes: int) -> None:
    """Refuse a model.json of this size if it is past the limit."""
    if n_bytes > MOST_DESCRIPTION:
        raise ModelFileError(
            f"it is too large: its description takes {n_bytes >> 20} MB, and the limit is "
            f"{MOST_DESCRIPTION >> 20} MB."
        )


def check_shape(shape: Sequence[int]) -> None:
    """Refuse an empty array with so many rows that a loop over them would not end."""
    if 0 in shape and math.prod(side for side in shape if side) > MOST_VALUES:
        raise ValueError(f"an empty array has the shape {tuple(shape)}")


def check_depth(depth: int) -> None:
    """Refuse a value that lies within this many others if that is past the limit."""
    if depth > MOST_DEPTH:
        raise _too_deep()


def _too_deep() -> ModelFileError:
    return ModelFileError(f"its parts are nested too deeply: the limit is {MOST_DEPTH} levels.")
