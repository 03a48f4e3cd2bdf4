"""Checks of parameters, with messages that say what is allowed."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Raise ``ValueError`` unless ``value`` is one of ``choices``."""
    if value not in list(choices):
        allowed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {allowed}; got {value!r}.")


def check_positive(name: str, value: Any, *, whole: bool = False, optional: bool = False) -> None:
    """Raise ``ValueError`` unless ``value`` is a finite number above zero."""
    if optional and value is None:
        return
    if not (isinstance(value, Integral if whole else Real) and 0 < float(value) < math.inf):
        kind = "a whole number" if whole else "a number"
        raise ValueError(f"{name} must be {kind} above 0; got {value!r}.")
