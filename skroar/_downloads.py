"""Hash-checked downloads into the folder named by ``SKROAR_HOME``."""

import os
from pathlib import Path

import pooch

from . import __version__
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
        check_hash(path, checksum)  # and never replace it: the user's own file may have this name
        return path
    download = pooch.HTTPDownloader(timeout=60, headers={"User-Agent": f"skroar/{__version__}"})
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as partial:
            download(url, str(partial), None)
            if not has_hash(partial, checksum):
                raise OSError("what arrived is not the published file")
    except OSError as error:
        raise OSError(
            f"Could not download {path.name} from {url} ({error}). Download it on another "
            f"machine and put it in {path.parent}, or in the folder that SKROAR_HOME names."
        ) from error
    return path


def has_hash(path: Path, checksum: str) -> bool:
    """Tell whether the file has this checksum."""
    algorithm, expected = checksum.split(":")
    return bool(pooch.file_hash(str(path), algorithm).startswith(expected))


def check_hash(path: Path, checksum: str) -> None:
    """Raise ``OSError`` unless the file has this checksum."""
    if not has_hash(path, checksum):
        raise OSError(
            f"{path.resolve()} is damaged or is not the published file, whose hash is {checksum}. "
            "Delete it and try again."
        )
