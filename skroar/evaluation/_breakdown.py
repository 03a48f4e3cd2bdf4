"""Look inside a result: by any property of the calls, and for labels that may be wrong."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length

from ._identify import add_columns
from ._intervals import share_with_interval
from ._scores import Outcomes, ranked

_MOST_NUMBERS, _N_RANGES = 10, 4
_NAMES = ("label", "prediction", "day", "bout", "fold")  # whose numbers measure nothing


def accuracy_by(
    values: pd.Series, bins: int | Sequence[float] | None, outcomes: Outcomes
) -> pd.DataFrame:
    """Return a row for each value, or range of values, among the scored clips. Blanks get one."""
    check_consistent_length(values, outcomes.truth)
    scored = np.flatnonzero(outcomes.scored)
    values = _in_ranges(values.iloc[scored].set_axis(scored), bins)
    rows = {}
    for value, part in values.groupby(values, dropna=False, observed=True):
        clips = part.index.to_numpy()
        truth, named, groups = outcomes.truth[clips], outcomes.named[clips], outcomes.groups[clips]
        counts = len(clips), len(set(truth)), len(set(groups))
        rows[value] = (*counts, *share_with_interval(named == truth, groups), np.mean(named < 0))
    columns = ["calls", "animals", "groups", "accuracy", "low", "high", "rejected"]
    table = pd.DataFrame(
        list(rows.values()), pd.Index(list(rows), object, name=values.name), columns
    )
    return table if outcomes.can_reject else table.drop(columns="rejected")


def _in_ranges(values: pd.Series, bins: int | Sequence[float] | None) -> pd.Series:
    """Cut measurements into ranges. A table that was read as text may hold them too."""
    numbers = pd.to_numeric(values.astype(object), errors="coerce")
    numeric = values.dtype.kind != "M" and numbers.count() == values.count()
    if bins is None:
        if not numeric or values.nunique() <= _MOST_NUMBERS or values.name in _NAMES:
            return values
        bins = _N_RANGES
    if not numeric:
        raise ValueError(f"bins cut numbers into ranges, but {values.name!r} holds other values.")
    if isinstance(bins, int | np.integer):
        return pd.qcut(numbers, int(bins), duplicates="drop")
    return pd.cut(numbers, list(bins), include_lowest=True)


def suspect_labels(
    predictions: pd.DataFrame, animals: pd.Index, outcomes: Outcomes
) -> pd.DataFrame:
    """Rank the scored clips by how far another animal's score lies above their label's."""
    scores, clips = outcomes.scores, np.arange(len(outcomes.truth))
    best = ranked(scores)[:, 0]
    doubt = scores[clips, best] - scores[clips, outcomes.truth]
    suspects = np.flatnonzero(outcomes.scored & (best != outcomes.truth))
    suspects = suspects[np.argsort(-doubt[suspects], kind="stable")]
    new = pd.DataFrame({"suggested": animals[best[suspects]], "doubt": doubt[suspects]})
    return add_columns(predictions.iloc[suspects], new)
