"""How well the files' formats alone name the animals."""

import os
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from ..audio import Clip, Clips, read_header

PROPERTIES = ["sample_rate", "codec", "bit_depth", "channels"]
_BITS = {"FLOAT": "32 float", "DOUBLE": "64 float"}


def read_formats(clips: Clips) -> pd.DataFrame:
    """Return each clip's format as text. Samples in memory have only a rate."""
    format_of = cache(_file_format)
    rows = [
        (source.sample_rate, "", "", "")
        if isinstance(source, Clip)
        else format_of(os.fspath(source.path))
        for source in clips.sources
    ]
    return pd.DataFrame(rows, columns=PROPERTIES).astype(str)


def _file_format(path: str) -> tuple[int, str, str, int]:
    header = read_header(path)
    try:
        with soundfile.SoundFile(path) as file:
            kind, subtype = file.format, file.subtype
    except soundfile.LibsndfileError:  # M4A and AAC, which have no bit depth
        kind, subtype = Path(path).suffix.upper(), ""
    bits = "".join(re.findall(r"^PCM_\D?(\d+)", subtype)) or _BITS.get(subtype, "")
    return header.sample_rate, kind if bits else f"{kind} {subtype}", bits, header.channels


def format_hits(
    formats: pd.DataFrame, y: np.ndarray, splits: list[tuple[np.ndarray, np.ndarray]]
) -> pd.DataFrame:
    """Return each test clip's chance of being named by each property, by ``all`` and by ``none``.

    The guess is the animal with the greatest share of its training clips in the clip's format.
    """
    animals = np.unique(y, return_inverse=True)[1]
    hits = {}
    for name, values in formats.assign(all=formats.agg("|".join, axis=1), none="").items():
        kinds, found = pd.factorize(values)[0], []
        for train, test in splits:
            counts = np.zeros((kinds.max() + 1, animals.max() + 1))
            np.add.at(counts, (kinds[train], animals[train]), 1)
            totals = counts.sum(axis=0)
            shares = np.where(totals > 0, counts / totals.clip(1), -1)
            best = shares == shares.max(axis=1, keepdims=True)
            found.append(best[kinds[test], animals[test]] / best.sum(axis=1)[kinds[test]])
        hits[name] = np.concatenate(found)
    return pd.DataFrame(hits, np.concatenate([test for _, test in splits]))
