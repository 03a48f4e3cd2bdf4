"""Put a model together again from what `_encode` made, with no unpickling."""

import datetime
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator
from sklearn.utils import Bunch

from ..audio import Clip
from ..networks import fill_network, present_device
from ._encode import MAPPINGS, SEQUENCES
from ._trust import ModelFileError, Trust


class Decoder:
    """Turn JSON nodes back into values."""

    def __init__(
        self, arrays: dict[str, torch.Tensor], read_part: Callable[[int], bytes], trust: Trust
    ) -> None:
        self.arrays, self.read_part, self.trust = arrays, read_part, trust

    def __call__(self, node: Any) -> Any:
        match node:
            case None | bool() | int() | float() | str():
                return node
            case [kind, *items] if kind in SEQUENCES:
                return SEQUENCES[kind](map(self, items))
            case [kind, *pairs] if kind in MAPPINGS:
                content = {self(key): self(item) for key, item in pairs}
                return Bunch(**content) if kind == "Bunch" else MAPPINGS[kind](content)
            case ["tensor", key]:
                return self.arrays[key]
            case ["array", tensor]:
                return self(tensor).numpy()
            case ["scalar", array]:
                return self(array)[()]
            case ["masked", data, mask]:
                return np.ma.MaskedArray(self(data), self(mask))
            case ["items", dtype, shape, *items]:
                return np.fromiter(map(self, items), object).astype(dtype).reshape(shape)
            case ["name", name]:
                return self.trust.resolve(name)
            case ["time", text]:
                return datetime.time.fromisoformat(text)
            case ["clip", samples, rate]:
                return Clip(self(samples), rate)
            case ["table", columns]:
                return pd.DataFrame(self(columns))
            case ["estimator", name, params, state]:
                return self._estimator(self.trust.resolve(name), self(params), self(state))
            case ["object", name, state]:
                instance = object.__new__(self.trust.resolve(name))
                vars(instance).update(self(state))
                return instance
            case ["skops", number]:
                return self._skops(self.read_part(number))
        raise ValueError(f"unknown entry {str(node)[:40]}")

    def _estimator(self, kind: Any, params: dict[str, Any], state: dict[str, Any]) -> Any:
        if not issubclass(kind, BaseEstimator):
            raise ValueError(f"{kind} is not an estimator")
        if "device" in params:
            params["device"] = present_device(params["device"])
        estimator = kind(**params)
        if hasattr(estimator, "_set_state"):
            estimator._set_state(state)
            return estimator
        vars(estimator).update(state)
        if "network_" in state:
            estimator.network_ = estimator._blank_network()
            fill_network(estimator.network_, state["network_"], "its weights don't fit")
            estimator.network_.eval().requires_grad_(False)
        return estimator

    def _skops(self, data: bytes) -> Any:
        import skops.io
        from skorch import NeuralNet

        names = skops.io.get_untrusted_types(data=data)
        for name in names:
            thing = self.trust.resolve(name)
            # skops calls __setstate__, and skorch's unpickles.
            if isinstance(thing, type) and issubclass(thing, NeuralNet):
                raise ModelFileError(f"it holds a {name} in a form that could run code.")
        return skops.io.loads(data, trusted=names)
