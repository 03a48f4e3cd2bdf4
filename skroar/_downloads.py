"""Hash-checked downloads into the folder named by ``SKROAR_HOME``."""

import os
from pathlib import Path

import pooch

from ._files import atomic_write


def home() -> Path:
    """Return the folder that downloads go to."""
    return Path(os.environ.get("SKROAR_HOME") or pooch.os_cache("skroar")).expanduser()


def local_path(url: str) -> Path:
    """Return where the file at ``url`` is kept: in `home`, under its published name."""
    return home() / url.rsplit("/", 1)[-1]


def fetch(url: str, checksum: str) -> Path:
    """Return the local copy of ``url``, downloading it unless it is there already.

    ``checksum`` reads like ``"sha256:1f0c..."``. It may stop early, as torchvision's do.
    """
    path = local_path(url)
    if path.exists():
        check_hash(path, checksum)
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with atomic_write(path) as partial:
            pooch.HTTPDownloader(timeout=60)(url, str(partial), None)
            check_hash(partial, checksum)
    except OSError as error:
        raise OSError(
            f"Could not download {path.name} from {url} ({error}). Download it on another "
            f"machine and put it in {path.parent}, or in the folder that SKROAR_HOME names."
        ) from error
    return path


def check_hash(path: Path, checksum: str) -> None:
    """Raise ``OSError`` unless the file has this checksum."""
    algorithm, expected = checksum.split(":")
    if not pooch.file_hash(str(path), algorithm).startswith(expected):
        raise OSError(
            f"{path} is damaged or is not the published file: its {algorithm} hash should be "
            f"{expected}. Delete it and try again."
        )
