"""Notice that a model is given other calls of the bouts that it was trained on.

Bouts' names recur, so a name alone proves nothing: the animal and the day must agree too. Where
a table lacks those, the files' folder and the rows' numbers stand in for them.
"""

import os
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .._times import as_times, days_from_times
from ._codes import column

TRAINED_BOUTS = "This model is given other calls of bouts that it was trained on"


def remember_bouts(model: Any, X: Any) -> None:
    """Note X's bouts on a model that is being fitted. Model files leave the note out."""
    model._trained_bouts = _fingerprints(X)


def warn_of_trained_bouts(model: Any, X: Any) -> None:
    """Warn if X holds a call that the model was not trained on, from a bout that it was."""
    old = getattr(model, "_trained_bouts", None)
    if old is None or (new := _fingerprints(X)) is None:
        return
    unseen = ~np.isin(new["clip"], old["clip"])
    # Two parts of one table have no row's number in common, but for the same clip.
    one_table = not (unseen & np.isin(new["row"], old["row"])).any()
    proven = new["dated"] | one_table | np.isin(new["file"], old["file"])
    if (unseen & proven & np.isin(new["bout"], old["bout"])).any():
        warnings.warn(
            f"{TRAINED_BOUTS}, so any score from them will be too high. scikit-learn's default "
            "folds cut bouts: pass cv=skroar.model_selection.LeaveOneBoutOut(n_splits=5), or use "
            "skroar.evaluation.evaluate.",
            stacklevel=3,
        )


def _fingerprints(X: Any) -> dict[str, np.ndarray] | None:
    """Hash each call's ``bout``, ``clip``, ``file`` and ``row``, if X says what its bouts are."""
    names, labels, days, times = (column(X, name) for name in ("bout", "label", "day", "time"))
    if times is not None and (names is None or days is None):
        with suppress(ValueError):  # a column of that name may hold anything
            if (stamps := as_times(times)) is not None:
                days = days_from_times(stamps, None) if days is None else days
                if names is None and labels is not None:
                    names = pd.DatetimeIndex(stamps).floor("min")
    if names is None:
        return None
    names, days = _text(names, len(X)), _text(days, len(X))
    paths, rows = _text(column(X, "path"), len(X)), X.index.to_flat_index()
    dated = days != ""
    folders = np.where(dated & (labels is not None), "", list(map(os.path.dirname, paths)))
    stretches = [X[name] for name in ("start", "end", "channel") if name in X]
    clips = _hash(paths, *stretches) if "path" in X else _hash(rows)
    bouts = np.where(names == "", clips, _hash(names, _text(labels, len(X)), days, folders))
    files = np.where(paths == "", clips, _hash(paths))
    return {"bout": bouts, "clip": clips, "file": files, "row": _hash(rows), "dated": dated}


def _text(values: Any, n_clips: int) -> np.ndarray:
    if values is None:
        return np.full(n_clips, "")
    return np.where(pd.isna(values), "", [str(cell).strip() for cell in values])


def _hash(*columns: Any) -> np.ndarray:
    return pd.util.hash_array(np.array(list(map(str, zip(*columns, strict=True))), dtype=object))
