"""Checks of parameters and arrays, with messages that say what is allowed."""

import math
import re
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array, check_random_state

NOBODY = re.compile(
    r"unknown|unk|unusable|unidentified|n/a|#n/a|#[a-z/0]+[!?]|[?-]*", re.IGNORECASE
)


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Raise ``ValueError`` unless ``value`` is one of ``choices``."""
    if value not in list(choices):
        allowed = ", ".join(map(repr, choices))
        raise ValueError(name + f" must be one of {allowed}; got {value!r}.")


def check_positive(name: str, value: Any, *, whole: bool = False, optional: bool = False) -> None:
    """Raise ``ValueError`` unless ``value`` is a finite number above zero."""
    if optional and value is None:
        return
    if not (isinstance(value, Integral if whole else Real) and 0 < float(value) < math.inf):
        kind = "a whole number" if whole else "a number"
        raise ValueError(name + f" must be {kind} above 0; got {value!r}.")


def check_count(name: str, value: Any) -> None:
    """Raise ``ValueError`` unless ``value`` is a whole number, 0 or more."""
    if not (isinstance(value, Integral) and int(value) >= 0):
        raise ValueError(f"{name} must be a whole number, 0 or more; got {value!r}.")


def estimator_has(method: str) -> Callable[[Any], bool]:
    """Return the condition, for ``available_if``, that a wrapped estimator has this method."""
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


def as_seed(random_state: Any) -> int:
    """Turn a ``random_state`` into a number, leaving NumPy's global generator alone."""
    rng = np.random.RandomState() if random_state is None else check_random_state(random_state)
    return int(rng.randint(2**31 - 1))


def as_weights(sample_weight: Any, n_clips: int) -> np.ndarray:
    """Return a weight for each clip, by default 1."""
    if sample_weight is None:
        return np.ones(n_clips)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_clips,) or weights.min() < 0 or not weights.any():
        raise ValueError(
            f"sample_weight must hold a weight of 0 or more for each of the {n_clips} clips, and "
            f"not all of them zero; got shape {weights.shape}."
        )
    return weights


def as_matrices(X: Any) -> list[np.ndarray]:
    """Return a representation's output as float32 (rows, frames) matrices; a vector is one row."""
    if issparse(X):
        raise TypeError("X must hold a matrix for each clip; sparse input is not supported.")
    items = np.asarray(X) if hasattr(X, "__array__") else X
    if len(items) == 0:
        raise ValueError("X holds no clips.")
    matrices = []
    for item in items:
        array = np.asarray(item)
        if array.ndim not in (1, 2) or (array.dtype.kind in "OU" and isinstance(item[0], str)):
            raise ValueError(
                "X must hold a matrix of shape (rows, frames) for each clip. Reshape your data, "
                "or put a representation such as MFCC(size=None) before this step."
            )
        if array.dtype != np.float32 or not array.size or not np.isfinite(array).all():
            array = check_array(np.atleast_2d(array), dtype=np.float32)
        matrices.append(np.atleast_2d(array))
    return matrices
