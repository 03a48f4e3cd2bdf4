"""The CatMeows data set."""

import zipfile
from pathlib import PurePosixPath

import pandas as pd

from .._downloads import fetch, home
from ._store import write_if_changed

_URL = "https://zenodo.org/records/4008297/files/dataset.zip"
_CHECKSUM = "md5:b5fa911bcd6514e39dfef6876f747df4"
_CONTEXTS = {"B": "brushing", "F": "food", "I": "isolation"}


def fetch_catmeows() -> pd.DataFrame:
    """Return the table of CatMeows, 440 meows of 21 cats, downloading it (9 MB) on first use.

    The recordings are by Ludovico and others (doi:10.5281/zenodo.4008297), for research and
    non-commercial use. They are kept in the folder that ``SKROAR_HOME`` names. To work offline,
    put the published ``dataset.zip`` there.

    Returns
    -------
    DataFrame
        ``path``; ``label``, the cat; ``bout``, one recording of one cat in one context;
        ``context``, which is "brushing", "food" or "isolation"; and ``owner``.

    Examples
    --------
    >>> fetch_catmeows().label.nunique()  # doctest: +SKIP
    21
    """
    rows = []
    with zipfile.ZipFile(fetch(_URL, _CHECKSUM)) as archive:
        folder = home().resolve() / "catmeows"
        folder.mkdir(exist_ok=True)
        for member in map(PurePosixPath, sorted(archive.namelist())):
            if member.match("dataset/[BFI]_*.wav"):
                write_if_changed(folder / member.name, archive.read(str(member)))
                context, cat, _, _, owner, take = member.stem.split("_")
                bout = f"{cat}_{context}{take[0]}"
                rows.append((str(folder / member.name), cat, bout, _CONTEXTS[context], owner))
    return pd.DataFrame(rows, columns=["path", "label", "bout", "context", "owner"])
