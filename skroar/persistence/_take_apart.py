"""Take a model apart into parts. `_build` is the inverse."""

import copyreg
import sys
from functools import partial
from pathlib import PurePath
from types import MethodType
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator

from ..audio import Clips
from ._archive import MOST_DEPTH
from ._entry import Entry, parameter_names
from ._guards import is_skorch_net
from ._listed import LEFT_OUT
from ._parts import MAPPINGS, ROUTING, SEQUENCES, Foreign, ModelFileError, Name, Part, map_items
from ._sizes import check_sizes
from ._trust import entry_of, name_of
from ._values import FORMS

_PLAIN = (type(None), bool, int, float, str, bytes)
_CONTAINERS = (*SEQUENCES.values(), *MAPPINGS.values(), np.ndarray)


def take_apart(value: Any, place: tuple[str, ...] = (), depth: int = 0) -> Any:
    """Return the parts of a value, which is reached through the attributes in ``place``."""
    if depth > MOST_DEPTH:
        raise _unstorable(place[:4], "it refers back to itself, or is nested too deeply.")
    inner, kind = partial(take_apart, place=place, depth=depth + 1), type(value)
    if kind in _PLAIN or isinstance(value, np.generic) or kind is torch.Tensor:
        return value
    if kind in _CONTAINERS:
        return map_items(inner, value)
    try:
        outline = _outline(value)
    except Exception as error:  # each library refuses in its own way
        cause = f"it is a {kind.__module__}.{kind.__qualname__}, and {error}"
        raise _unstorable(place, str(error) if type(error) is ModelFileError else cause) from error

    def attributes(state: Any) -> Any:
        if not isinstance(state, dict):
            return inner(state)
        return {
            name: take_apart(item, (*place, f"{kind.__name__}.{name}"), depth + 1)
            for name, item in state.items()
        }

    match outline:
        case Part(name, params, state):
            return Part(name, attributes(params), attributes(state))
        case Foreign(name, state, args):
            return Foreign(name, attributes(state), inner(args))
    return outline if isinstance(outline, Name) else inner(outline)


def _outline(value: Any) -> Any:
    """Take one object apart, but not what is in it."""
    kind: type = type(value)
    if isinstance(value, MethodType):
        value = partial(value.__func__, value.__self__)
    for name, form in FORMS.items():
        if form.matches(value):
            return Part(name, form.fields(value))
    if isinstance(value, type | np.ufunc) or (callable(value) and hasattr(value, "__qualname__")):
        return Name(name_of(value))
    if isinstance(value, PurePath | torch.device):
        return str(value)
    if isinstance(value, range | Clips):
        return list(value)
    if isinstance(value, np.ndarray | pd.Series | pd.Index):
        return np.asarray(value)
    entry = entry_of(kind)
    if entry and entry.is_for(kind):
        return _registered(value, entry)
    if kind.__module__.startswith("skroar.") and name_of(kind) != LEFT_OUT:
        raise TypeError("skroar's registry has no entry for it.")
    ours = any(base.__module__.startswith("skroar.") for base in kind.__mro__)
    if ours and isinstance(value, BaseEstimator):
        params = _params(value)
        return Part(name_of(kind), params, _state(value, params))
    return _foreign(value)


def _registered(value: Any, entry: Entry) -> Part:
    params = _params(value)
    # A private attribute that is not declared is a cache, or a library's note to itself.
    state = {n: v for n, v in _state(value, params).items() if n in entry.declared or n[0] != "_"}
    if not isinstance(value, BaseEstimator):  # what else it has, its constructor worked out
        state = {name: item for name, item in state.items() if name in entry.declared}
    entry.check_params(type(value), params)
    entry.check_state(state)
    check_sizes(entry.name, params)
    check_sizes(entry.name, state)
    return Part(entry.name, params, state)


def _params(value: Any) -> dict[str, Any]:
    if isinstance(value, BaseEstimator):
        params = value.get_params(deep=False) | getattr(value, "_replaced_params", dict)()
        return {name: item for name, item in params.items() if name[0] != "_"}
    return {name: getattr(value, name) for name in parameter_names(type(value))}


def _state(value: Any, params: dict[str, Any]) -> dict[str, Any]:
    if hasattr(type(value), "_get_state"):
        return value._get_state()
    state = {name: item for name, item in vars(value).items() if name not in (*params, ROUTING)}
    if isinstance(state.get("network_"), torch.nn.Module):
        state["network_"] = dict(state["network_"].state_dict())
    return state


def _foreign(value: Any) -> Foreign:
    """Ask an object for its state as pickle would, and keep it only if that names no other code."""
    kind = type(value)
    if is_skorch_net(kind):
        raise TypeError("skorch keeps its state as a pickle. Use CNNClassifier.")
    for base in (dict, list, set):
        if isinstance(value, base):
            return Foreign(name_of(kind), getattr(value, "__dict__", None), (base(value),))
    # Not `__reduce__`, which ends the process when it meets an object made with pybind11.
    make, args, *rest = value.__reduce_ex__(4)
    state = rest[0] if rest else None
    if make is copyreg.__newobj__ or getattr(make, "__name__", None) == "newObj":  # type: ignore[attr-defined]
        args = args[1:] or None
    elif "_loss" in kind.__module__.split(".") and make is not kind:  # scikit-learn's, in Cython
        args, state = args[2] or (), None
    elif make is not kind:
        raise TypeError("only code could make it again.")
    if isinstance(state, dict):
        state = {name: item for name, item in state.items() if name != ROUTING}
        if "skorch" in sys.modules and isinstance(value, sys.modules["skorch"].callbacks.Callback):
            state = _before_training(value, state)
    return Foreign(name_of(kind), state, args)


def _before_training(callback: Any, state: dict[str, Any]) -> dict[str, Any]:
    """Leave out what a callback makes afresh when training starts."""
    state = {name: item for name, item in state.items() if not name.endswith("_")}
    # A Freezer, and its like, replaces two of its parameters by its own methods.
    if getattr(state.get("schedule"), "__self__", None) is callback:
        state["schedule"] = None
    if isinstance(at := state.get("at"), partial) and "epoch" in at.keywords:
        state["at"] = at.keywords["epoch"]
    return state


def _unstorable(place: tuple[str, ...], cause: str) -> ModelFileError:
    return ModelFileError(f"{' > '.join(place) or 'the model'} can't be stored: {cause}")
