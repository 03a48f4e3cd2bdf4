"""Bound the numbers in skroar's own parts that decide how much memory a prediction takes."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ._parts import ModelFileError

# The least and the most, by the name of a parameter or an attribute.
_RANGES = {
    "size": (1, 1 << 13),
    "image_shape": (1, 1 << 20),
    "sample_rate": (0, 2_000_000),
    "window": (0, 120),
    "hop": (0, 120),
    "pad_to": (0, 120),
    "n_fft": (1, 1 << 22),
    "n_mels": (1, 1 << 13),
    "n_frames": (1, 1 << 14),
    "n_maps": (1, 1 << 10),
    "n_rows": (1, 1 << 22),
    "n_features_out": (1, 1 << 24),
    "n_copies": (0, 10_000),
    "order": (1, 3),
    "row_step": (1.001, 10),
    "reach": (0, 16),  # of the Stockwell transform
}
_MOST_PIXELS = 1 << 22
_MOST_OVERLAP = 1 << 13  # frames that cover one sample
_MOST_FILTER_CELLS = 1 << 28


def check_sizes(owner: str, values: Mapping[str, Any]) -> None:
    """Refuse a part's parameters, or its attributes, if any is past its limit."""
    given = {
        name.removesuffix("_"): value
        for name, value in values.items()
        if value is not None and name != "reach_"  # a discriminant's, which sets no size
    }
    for name in given.keys() & _RANGES.keys():
        value = given[name]
        items = value if isinstance(value, list | tuple) or np.ndim(value) == 1 else [value]
        if len(items) > 3 or not all(isinstance(item, Real) for item in items):
            raise ModelFileError(f"its {owner} has no number for {name}.")
        for item in items:
            _check(owner, name, item, *_RANGES[name])
    rate = float(given.get("sample_rate", 0))
    frame = max(float(given.get("n_fft", 0)), float(given.get("window", 0)) * rate)
    step = max(1, float(given.get("hop", math.inf)) * rate)
    _check(owner, "pixels", math.prod(map(float, given.get("size", []))), 0, _MOST_PIXELS)
    _check(owner, "samples in a frame", frame, 0, _RANGES["n_fft"][1])
    _check(owner, "frames that overlap", frame / step, 0, _MOST_OVERLAP)
    _check(owner, "filter weights", frame * float(given.get("n_mels", 0)), 0, _MOST_FILTER_CELLS)


def _check(owner: str, name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise ModelFileError(
            f"its {owner} has {value} for {name}, and the limits are {least} to {most}."
        )
