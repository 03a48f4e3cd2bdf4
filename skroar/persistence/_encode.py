"""Take a model apart into JSON, arrays and skops parts. `_decode` is the inverse."""

import datetime
import re
from collections import OrderedDict
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator
from sklearn.ensemble import VotingClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch

from ..audio import Clip
from ._trust import name_of

SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
MAPPINGS = {kind.__name__: kind for kind in (dict, OrderedDict, Bunch)}
_NOT_FOR_SKOPS = ("skroar", "skorch", "torch")
_CONTAINERS = (*Pipeline.__mro__, *VotingClassifier.__mro__)
_ALGORITHM = r"sklearn\.(?!base|utils)"
_ROUTING = "_metadata_request"  # refers back to its owner, and matters only to a later fit


class Encoder:
    """Turn values into JSON nodes of the form ``[kind, *fields]``, collecting their bulk."""

    def __init__(self) -> None:
        self.arrays: dict[str, torch.Tensor] = {}
        self.parts: list[bytes] = []
        self.needs_sklearn = False

    def __call__(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind in SEQUENCES.values():
            return [kind.__name__, *map(self, value)]
        if kind in MAPPINGS.values():
            return [kind.__name__, *([self(key), self(item)] for key, item in value.items())]
        if isinstance(value, np.ndarray | np.generic | torch.Tensor):
            return self._array(value)
        if isinstance(value, type | FunctionType | BuiltinFunctionType):
            return ["name", name_of(value)]
        if isinstance(value, PurePath | torch.device):
            return str(value)
        if isinstance(value, range):
            return self(list(value))
        if isinstance(value, datetime.time):
            return ["time", value.isoformat()]
        if isinstance(value, Clip):
            return ["clip", self(value.samples), value.sample_rate]
        if isinstance(value, pd.Series | pd.Index):
            return self(value.to_numpy())
        if isinstance(value, pd.DataFrame):
            return ["table", self(dict(value.items()))]
        if kind is Pipeline or (isinstance(value, BaseEstimator) and _made_by(value, "skroar")):
            return self._estimator(value)
        self.needs_sklearn |= _made_by(value, "sklearn") and not _made_by(value, "skroar")
        if _holds_ours(value, set()):
            state = {name: item for name, item in vars(value).items() if name != _ROUTING}
            if _made_by(value, "skorch"):  # a callback's state is remade when training starts
                state = {name: item for name, item in state.items() if not name.endswith("_")}
            return ["object", name_of(kind), self(state)]
        import skops.io

        self.parts.append(skops.io.dumps(value))
        return ["skops", len(self.parts) - 1]

    def _array(self, value: Any) -> list[Any]:
        if isinstance(value, torch.Tensor):
            key = str(len(self.arrays))
            layout = torch.contiguous_format
            self.arrays[key] = value.detach().to("cpu", copy=True, memory_format=layout)
            return ["tensor", key]
        if isinstance(value, np.generic):
            return ["scalar", self(np.asarray(value))]
        if isinstance(value, np.ma.MaskedArray):
            return ["masked", self(value.data), self(np.ma.getmaskarray(value))]
        if value.dtype.kind in "biuf":
            return ["array", self(torch.from_numpy(value.copy()))]
        items = value.astype(str) if value.dtype.kind == "M" else value
        return ["items", value.dtype.str, value.shape, *map(self, items.ravel().tolist())]

    def _estimator(self, estimator: Any) -> list[Any]:
        params = {k: v for k, v in estimator.get_params(deep=False).items() if k[0] != "_"}
        if hasattr(estimator, "_get_state"):
            state = estimator._get_state()
        else:
            state = {k: v for k, v in vars(estimator).items() if k not in (*params, _ROUTING)}
        # A part that inherits a scikit-learn algorithm inherits its private state too.
        parents = {kind.__module__ for kind in type(estimator).__mro__ if kind not in _CONTAINERS}
        self.needs_sklearn |= any(re.match(_ALGORITHM, module) for module in parents)
        if "network_" in state:
            state["network_"] = dict(state["network_"].state_dict())
        return ["estimator", name_of(type(estimator)), self(params), self(state)]


def _made_by(value: Any, *packages: str) -> bool:
    kinds = [value] if isinstance(value, FunctionType) else type(value).__mro__
    return any(kind.__module__.partition(".")[0] in packages for kind in kinds)


def _holds_ours(value: Any, seen: set[int]) -> bool:
    """Say whether skops would meet a network, or a part whose format is skroar's to keep."""
    if id(value) in seen:
        return False
    seen.add(id(value))
    if _made_by(value, *_NOT_FOR_SKOPS):
        return True
    if isinstance(value, np.ndarray):
        inside = value.ravel().tolist() if value.dtype == object else []
    elif isinstance(value, dict):
        inside = list(value.values())
    elif isinstance(value, list | tuple):
        inside = list(value)
    else:
        inside = [] if isinstance(value, type) else list(getattr(value, "__dict__", {}).values())
    return any(_holds_ours(item, seen) for item in inside)
