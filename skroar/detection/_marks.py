"""Sort a table of marks into cut clips, and stretches of longer recordings."""

import os
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ..audio import Clip, Clips, Stretch, read_header

_WHOLE = 0.9  # of its file: a mark that covers more leaves no background to learn from

Marks = dict[tuple[str, int | None], np.ndarray]  # in seconds, for each path and channel


def sort_marks(clips: Clips) -> tuple[Marks, Clips]:
    """Return the marks in recordings, each once and in order, and the cut clips."""
    header_of = cache(read_header)
    edges: dict[Any, list[tuple[float, float]]] = {}
    cut: list[Clip | Stretch] = []
    for source in clips.sources:
        if isinstance(source, Stretch):
            path = os.path.abspath(source.path)  # noqa: PTH100 (links keep their names)
            header = header_of(path)
            first, count = source.locate(header)
            if count < _WHOLE * header.frames:
                channel = int(source.channel) if source.channel and header.channels > 1 else None
                stretch = first / header.sample_rate, (first + count) / header.sample_rate
                edges.setdefault((path, channel), []).append(stretch)
                continue
        cut.append(source)
    order = sorted(edges, key=lambda key: (key[0], key[1] or 0))
    return {key: np.unique(edges[key], axis=0) for key in order}, Clips(cut)


def edges_by_path(table: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return the starts and ends of each recording's calls. A blank is the file's own end."""
    edges = table.reindex(columns=["start", "end"]).astype(float).fillna({"start": 0})
    paths = np.array([os.path.abspath(path) for path in table["path"]], dtype=object)  # noqa: PTH100
    is_open = edges["end"].isna().to_numpy()
    edges.loc[is_open, "end"] = [read_header(path).duration for path in paths[is_open]]
    return {path: own.to_numpy() for path, own in edges.groupby(paths)}
