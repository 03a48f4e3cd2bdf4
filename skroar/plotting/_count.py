"""One self-contained HTML report of a count."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from .._progress import progress
from ..audio import as_clips
from ..cluster import CallerClustering
from ._html import clip_name, player, render

_MOST_PAIRS, _MOST_UNPLACED = 5, 4
_MANY_ANIMALS = 30  # with more, one call is played at each end, and not two


def render_count(
    clustering: CallerClustering, calls: pd.DataFrame, names: Sequence[str], title: str
) -> str:
    """Return the page on which each animal of a fitted clustering can be seen and heard."""
    table, clips, labels = calls.reset_index(drop=True), as_clips(calls), clustering.labels_

    @cache
    def shown(position: int) -> dict[str, Any]:
        return {"name": clip_name(table, position)} | player(clips[position])

    animals, n_played = [], 1 if len(names) > _MANY_ANIMALS else 2
    for label, name in progress(enumerate(names), len(names), "Writing the report"):
        own = np.flatnonzero(labels == label)
        own = own[np.argsort(-clustering.typicality_[own], kind="stable")].tolist()
        animals.append(
            {
                "name": name,
                "n_calls": len(own),
                "n_files": table.path[own].nunique(),
                "n_days": table.day[own].nunique() if "day" in table else None,
                "typical": [shown(k) for k in own[:n_played]],
                "odd": [shown(k) for k in own[n_played:][-n_played:]],
            }
        )
    scores, (first, second) = clustering.pair_scores_, np.triu_indices(len(names), 1)
    closest = np.argsort(-scores[first, second], kind="stable")[:_MOST_PAIRS]
    unplaced = np.flatnonzero(labels < 0).tolist()
    return render(
        "count.html",
        title=title,
        clustering=clustering,
        animals=animals,
        pairs=[(first[k], second[k], scores[first[k], second[k]]) for k in closest],
        n_unplaced=len(unplaced),
        unplaced=[shown(k) for k in unplaced[:_MOST_UNPLACED]],
    )
