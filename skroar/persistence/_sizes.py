"""Bound the numbers in skroar's own parts that decide how much memory a prediction takes."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ._parts import ModelFileError

# The least and the most, by the name of a parameter, a field or an attribute.
_RANGES = {
    "size": (1, 1 << 13),
    "sample_rate": (0, 2_000_000),
    "window": (0, 120),
    "hop": (0, 120),
    "pad_to": (0, 120),
    "n_fft": (1, 1 << 22),
    "n_mels": (1, 1 << 13),
    "n_frames": (1, 1 << 14),
    "n_maps": (1, 1 << 10),
    "n_copies": (0, 10_000),
    "order": (1, 3),
    "row_step": (1.001, 10),
    "reach": (0, 16),
    "longest": (1, 1 << 12),
    "image_shape_": (1, 1 << 20),
    "input_size_": (1, 1 << 20),
    "n_maps_": (1, 1 << 10),
    "n_rows_": (1, 1 << 22),
    "n_features_out_": (1, 1 << 24),
}
_MOST_PIXELS = 1 << 22
_MOST_HOPS = 1 << 13  # in a frame
_MOST_FILTER_WEIGHTS = 1 << 28
_MOST_PADDED = 1 << 25  # samples


def check_sizes(owner: str, values: Mapping[str, Any]) -> None:
    """Refuse a part's parameters, or its attributes, if any is past its limit."""

    def check(name: str, value: Any, most: float, least: float = 0) -> None:
        if not (isinstance(value, Real) and least <= float(value) <= most):
            raise ModelFileError(
                f"its {owner} has {value!s:.20} for {name}, and the limits are {least} to {most}."
            )

    given = {n: v for n, v in values.items() if n in _RANGES and not isinstance(v, str | None)}
    for name, value in given.items():
        least, most = _RANGES[name]
        is_shape = isinstance(value, list | tuple | np.ndarray) and len(value) <= 3
        for item in value if is_shape else [value]:
            check(name, item, most, least)

    def number(name: str, default: float = 0) -> float:
        return float(np.max(given.get(name, default)))

    rate = number("sample_rate")
    frame = max(number("n_fft"), number("window") * rate)
    check("pixels", np.prod(given.get("size", 1), dtype=float), _MOST_PIXELS)
    if "input_size_" in given:  # images are only ever shrunk
        for side, most in zip(given["input_size_"], given["image_shape_"], strict=True):
            check("input_size_", side, most, 1)
    check("the samples in a frame", frame, _RANGES["n_fft"][1])
    check("the hops in a frame", frame / max(1, number("hop", math.inf) * rate), _MOST_HOPS)
    check("filter weights", frame * number("n_mels"), _MOST_FILTER_WEIGHTS)
    if owner.startswith("skroar.settings."):  # an estimator's own fmax is cut to fit, in `fit`
        for name in {"fmin", "fmax"} & values.keys():
            check(name, values[name], rate or _RANGES["sample_rate"][1])
    check("padded samples", number("pad_to") * rate, _MOST_PADDED)
