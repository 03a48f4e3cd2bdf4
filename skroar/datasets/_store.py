"""Keep the files of a data set on disk."""

from pathlib import Path

from .._files import atomic_write


def write_if_changed(path: Path, content: bytes) -> None:
    """Make the file hold ``content``, repairing it if it is stale or damaged."""
    if not path.exists() or path.read_bytes() != content:
        with atomic_write(path) as partial:
            partial.write_bytes(content)
