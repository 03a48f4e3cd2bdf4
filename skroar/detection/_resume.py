"""Keep each file's calls on disk until a run is over, so that an interrupted one can go on."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import xxhash

from .._files import atomic_write
from ..audio import file_version

Channel = tuple[str, int | None]  # a path, and one of its channels or the mix of all


class Checkpoints:
    """One detector's folder of results, each of which starts with the version of its recording.

    A full or read-only disk costs only the chance to resume.
    """

    def __init__(self, folder: Path, sources: list[Channel]) -> None:
        self.folder = folder
        self.versions: dict[Channel, bytes] = {}
        for source in sources:
            with suppress(OSError):
                self.versions[source] = f"{file_version(source[0])}\n".encode()

    def read(self, source: Channel) -> np.ndarray | None:
        """Return the calls that an earlier run found, unless the file has changed since."""
        with suppress(KeyError, OSError, ValueError, EOFError), self._place(source).open("rb") as f:
            if f.readline() == self.versions[source]:
                return np.load(f)
        return None

    def write(self, source: Channel, calls: np.ndarray) -> None:
        """Keep a recording's calls."""
        with suppress(KeyError, OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            with atomic_write(self._place(source)) as partial, partial.open("wb") as file:
                file.write(self.versions[source])
                np.save(file, calls)

    def clear(self) -> None:
        """Remove this run's results, and the folder unless another run has some there."""
        with suppress(OSError):
            for source in self.versions:
                self._place(source).unlink(missing_ok=True)
            self.folder.rmdir()

    def _place(self, source: Channel) -> Path:
        return self.folder / xxhash.xxh3_128_hexdigest(ascii(source).encode())
