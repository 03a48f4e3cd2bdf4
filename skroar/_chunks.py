"""Work through many clips a few at a time."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing, gen_batches

from ._progress import progress

T = TypeVar("T")

_CHUNK = 256  # clips: few enough that their features are still cached when asked for again


def in_chunks(method: Callable[[Any], T], X: Any) -> list[T]:
    """Return ``method`` of each chunk of X; of X itself, if it is short or can't be cut."""
    rows = isinstance(X, Sequence | pd.DataFrame | pd.Series | np.ndarray) and not np.isscalar(X)
    if not rows or len(X) <= _CHUNK:
        return [method(X)]
    chunks = list(gen_batches(len(X), _CHUNK))
    results = (method(_safe_indexing(X, chunk)) for chunk in chunks)
    return list(progress(results, len(chunks), "Identifying"))
