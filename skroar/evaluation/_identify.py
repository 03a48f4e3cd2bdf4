"""Tables of answers."""

import os
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._chunks import in_chunks
from ..classifiers import OpenSetClassifier, find_problems, find_ridge
from ..metrics import class_scores
from ._scores import ranked


def identify(model: Any, calls: Any) -> pd.DataFrame:
    """Name the caller of each call.

    Parameters
    ----------
    model : classifier
        A fitted one. Only an :class:`~skroar.classifiers.OpenSetClassifier` can answer "unknown".
    calls : DataFrame or sequence
        As from ``load_calls(..., labelled=False)``, or any other form of X.

    Returns
    -------
    DataFrame
        ``calls`` with the columns of :meth:`skroar.classifiers.OpenSetClassifier.identify`. Any
        other model gives the ``prediction``, its probability as the ``score``, the ``runner_up``
        and any ``problem``. A column of yours that has one of these names is kept, with ``input_``
        in front.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> table = pd.DataFrame({"pitch": [150, 190]})
    >>> identify(LogisticRegression().fit(table, ["Leo", "Nala"]), table).runner_up.tolist()
    ['Nala', 'Leo']
    """
    if isinstance(calls, pd.DataFrame) and calls.empty:  # as from a night with no calls
        new = pd.DataFrame({"prediction": [], "score": [], "runner_up": [], "problem": []})
    elif isinstance(model, OpenSetClassifier):
        new = model.identify(calls)
    else:
        new = pd.concat(in_chunks(partial(_closed_set, model), calls))
    return add_columns(describe(calls, len(calls)), new)


def _closed_set(model: Any, calls: Any) -> pd.DataFrame:
    parts = find_ridge(model)
    classifier, inputs = (parts.ridge, parts.features(calls)) if parts else (model, calls)
    table = answers(class_scores(classifier, inputs), model.classes_)
    return table.assign(problem=find_problems(parts, calls, inputs, table.score.to_numpy() < 0.5))


def describe(X: Any, n_clips: int) -> pd.DataFrame:
    """Return what X says about its clips, apart from samples and features."""
    if isinstance(X, pd.DataFrame):
        return X if "path" in X else X[X.columns.intersection(["day", "bout"])]
    index = X.index if isinstance(X, pd.Series) else range(n_clips)
    named = isinstance(next(iter(X)), str | os.PathLike)
    return pd.DataFrame({"path": list(map(str, X))} if named else {}, index=index)


def answers(scores: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    """Return each row's ``prediction``, ``score`` and ``runner_up``, if it has scores."""
    best, second = ranked(scores)[:, :2].T
    score = scores[np.arange(len(scores)), best]
    table = pd.DataFrame(
        {"prediction": classes[best], "score": score, "runner_up": classes[second]}
    )
    return table[~np.isnan(score)].reindex(table.index)


def add_columns(table: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Put ``new`` beside ``table``, row for row, renaming any columns that it would replace."""
    return make_room(table, new.columns).assign(**new.set_axis(table.index))


def make_room(table: pd.DataFrame, names: Any) -> pd.DataFrame:
    """Put ``input_`` before the names of those columns that new ones would replace."""
    for name in table.columns.intersection(names):
        kept = f"input_{name}"
        while kept in table:
            kept = f"input_{kept}"
        table = table.rename(columns={name: kept})
    return table
