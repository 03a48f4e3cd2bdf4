"""Disarm the values that would make a later predict or refit write, fetch or run something.

A guard goes by a parameter's name, wherever that is set: on the object itself, as
``part__name`` on its owner, in a search's grid, or among a function's keywords.
"""

import re
from numbers import Real
from typing import Any

import numpy as np

from ..networks import present_device
from ._listed import CALLBACKS_WITH_EFFECTS, LEFT_OUT
from ._parts import Foreign, ModelFileError, Name, Part, map_items
from ._trust import Trust, public_name

# What each is set to, unless the user trusts the code that it would put to work.
_SWITCHED_OFF = {
    "memory": (None, "joblib.memory.Memory"),  # writes pickles to a folder, and loads any there
    "n_jobs": (None, "joblib.parallel.Parallel"),  # starts processes
    "num_workers": (0, "torch.utils.data.dataloader.DataLoader"),
    "persistent_workers": (False, "torch.utils.data.dataloader.DataLoader"),
    "prefetch_factor": (None, "torch.utils.data.dataloader.DataLoader"),
    "multiprocessing_context": (None, "torch.utils.data.dataloader.DataLoader"),
    "compile": (False, "torch.compile"),  # runs a compiler, which compile__options can name
    "torch_load_kwargs": (None, "torch.load"),  # can let it unpickle
}
# These name a method or a function, which is looked up and called.
_RESPONSES = ("auto", "predict", "predict_proba", "predict_log_proba", "decision_function")
_METHODS = ("response_method", "stack_method")
_GRIDS = ("param_grid", "param_distributions")
_KEYWORDS = ("keywords", "kw_args", "inv_kw_args", "kwargs", "metric_params", "best_params")
_PATHS = ("weights", "recordings")
_REMOTE = re.compile(r"[\\/][\\/?]|\w\w+://")  # a share on another machine, or a URL
# Sizes in skroar's own parts, each of which sets aside memory in proportion.
_MOST = {
    "size": 1 << 13,
    "image_shape": 1 << 20,
    "sample_rate": 10_000_000,
    "n_fft": 1 << 22,
    "n_mels": 1 << 13,
    "n_maps": 1 << 10,
    "n_copies": 10_000,
    "order": 3,
    "pad_to": 120,
}


def guard(values: dict[str, Any], trust: Trust, owner: type = object) -> dict[str, Any]:
    """Return an object's parameters or attributes, still unbuilt, with the guards applied."""
    return {key: _guard(_last_name(key), value, trust, owner) for key, value in values.items()}


def guard_callback(value: Any, trust: Trust) -> Any:
    """Replace a callback that has effects outside the training, unless the user trusts it."""
    if not isinstance(value, Name | Foreign) or trust.vouches_for(value.name):
        return value
    if public_name(value.name) not in CALLBACKS_WITH_EFFECTS:
        return value
    return Name(LEFT_OUT) if isinstance(value, Name) else Foreign(LEFT_OUT, None)


def is_skorch_net(kind: type) -> bool:
    """Say whether a class is one of skorch's networks, without importing skorch."""
    return _derives_from(kind, "NeuralNet")


def _guard(name: str, value: Any, trust: Trust, owner: type) -> Any:
    if name in _SWITCHED_OFF:
        harmless, code = _SWITCHED_OFF[name]
        threads = name == "n_jobs" and _derives_from(owner, "BaseForest")
        return value if threads or trust.vouches_for(code) else harmless
    if name in _GRIDS:
        return _guard_grid(value, trust)
    if name in _KEYWORDS and value is not None:
        return guard(value, trust)
    if name in _PATHS:
        return _local(value)
    if name == "device" and isinstance(value, str):
        return present_device(value)
    if name in _METHODS:
        _check_choice(name, value, (None, *_RESPONSES))
    if name == "input" and isinstance(value, str):  # a text vectorizer's, which can open files
        _check_choice(name, value, ("content", "passthrough", "drop"))
    if name == "method" and _derives_from(owner, "PitchContour"):
        _check_choice(name, value, ("yin", "pyin"))
    if name in _MOST and owner.__module__.startswith("skroar."):
        _check_size(name, value, owner)
    return value


def _guard_grid(grid: Any, trust: Trust) -> Any:
    if isinstance(grid, list | tuple):
        return map_items(lambda each: _guard_grid(each, trust), grid)
    guarded = {}
    for key, choices in grid.items():
        name = _last_name(key)
        if isinstance(choices, np.ndarray) and name in (*_SWITCHED_OFF, *_PATHS):
            choices = choices.tolist()
        if isinstance(choices, list | tuple) or getattr(choices, "dtype", None) == object:  # noqa: E721
            guarded[key] = map_items(lambda c: _guard(name, c, trust, object), choices)  # noqa: B023
        else:  # a distribution, or an array of numbers or text
            guarded[key] = _guard(name, choices, trust, object)
    return guarded


def _last_name(key: str) -> str:
    """Return "memory" for "memory", "_memory", "memory_" and "step__memory"."""
    return key.strip("_").rpartition("__")[2].strip("_")


def _local(value: Any) -> Any:
    """Spoil each path that leads to another machine, so that its use fails with a message."""
    if isinstance(value, str):
        return f"[not followed from a model file] {value}" if _REMOTE.match(value) else value
    if isinstance(value, Part):
        return Part(value.name, _local(value.params), value.state)
    if isinstance(value, np.ndarray) and value.dtype.kind == "U":
        value = value.astype(object)
    return map_items(_local, value)


def _check_choice(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    for item in value if isinstance(value, list | tuple | np.ndarray) else [value]:
        if not isinstance(item, str | None) or item not in choices:
            raise ModelFileError(f"it sets {name} to {item!r}, which is not allowed.")


def _check_size(name: str, value: Any, owner: type) -> None:
    if value is None:
        return
    for item in value if isinstance(value, list | tuple) else np.ravel(value):
        if not (isinstance(item, Real) and 0 <= float(item) <= _MOST[name]):
            raise ModelFileError(
                f"its {owner.__name__} has a {name} of {item}, and the limit is {_MOST[name]}."
            )


def _derives_from(kind: type, name: str) -> bool:
    return any(base.__name__ == name for base in kind.__mro__)
