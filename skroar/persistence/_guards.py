"""Disarm the values that would make a later predict or refit write, fetch or run something.

A guard goes by a parameter's name, wherever that is set: on the object itself, as
``part__name`` on its owner, in a search's grid, or among a function's keywords.
"""

import re
from dataclasses import replace
from pathlib import Path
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
    "n_threads": (1, "joblib.parallel.Parallel"),
    "num_workers": (0, "torch.utils.data.dataloader.DataLoader"),
    "persistent_workers": (False, "torch.utils.data.dataloader.DataLoader"),
    "prefetch_factor": (None, "torch.utils.data.dataloader.DataLoader"),
    "multiprocessing_context": (None, "torch.utils.data.dataloader.DataLoader"),
    "compile": (False, "torch.compile"),  # runs a compiler
    "torch_load_kwargs": (None, "torch.serialization.load"),  # can let it unpickle
}
# These name a method or a function, which is looked up and called.
_RESPONSES = ("auto", "predict", "predict_proba", "predict_log_proba", "decision_function")
_METHODS = ("response_method", "stack_method")
_GRIDS = ("param_grid", "param_distributions")
_KEYWORDS = ("keywords", "kw_args", "kwargs", "params")  # as the end of a name
_NOT_FOLLOWED = "[not followed from a model file] "
_HUB_NAME = re.compile(r"[\w.-]+(/[\w.-]+)?")
_PATHS = ("weights", "recordings")
_REMOTE = re.compile(r"^[\\/][\\/?]|://")  # a share on another machine, or a URL


def guard(values: dict[str, Any], trust: Trust, owner: type = object) -> dict[str, Any]:
    """Return an object's parameters or attributes, still unbuilt, with the guards applied."""
    kept = _without_compiler_options(values, trust)
    return {key: _guard(_last_name(key), value, trust, owner) for key, value in kept.items()}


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
    if name.endswith(_KEYWORDS) and isinstance(value, dict):
        return guard(value, trust)
    if name.endswith(_KEYWORDS) and isinstance(value, Part | Foreign):
        raise ModelFileError(f"its {name} are not a plain dict.")
    if name in _PATHS:
        return _local(value)
    if name == "model" and isinstance(value, str):
        return _NOT_FOLLOWED + value if _would_download(value, trust) else _local(value)
    if name == "device" and isinstance(value, str):
        return present_device(value)
    if name in _METHODS:
        _check_choice(name, value, (None, *_RESPONSES))
    if name == "resource" and _last_name(value) in _SWITCHED_OFF:  # a halving search would set it
        raise ModelFileError(f"it sets resource to {value!r}, which is not allowed.")
    if name == "input" and isinstance(value, str):  # a text vectorizer's, which can open files
        _check_choice(name, value, ("content", "passthrough", "drop"))
    if name == "layers" and owner.__module__.startswith("skroar."):
        _check_layers(value)
    return value


def _guard_grid(grid: Any, trust: Trust) -> Any:
    if isinstance(grid, list | tuple):
        return map_items(lambda each: _guard_grid(each, trust), grid)
    kept = _without_compiler_options(grid, trust)
    return {key: _guard_choices(_last_name(key), choices, trust) for key, choices in kept.items()}


def _guard_choices(name: str, choices: Any, trust: Trust) -> Any:
    if isinstance(choices, np.ndarray) and choices.dtype.kind == "U" and name == "model":
        choices = choices.tolist()
    of_objects = isinstance(choices, np.ndarray) and choices.dtype == object
    if of_objects or isinstance(choices, list | tuple):
        return map_items(lambda choice: _guard(name, choice, trust, object), choices)
    if name == "model" and not isinstance(choices, np.ndarray):
        raise ModelFileError("its choices of model are not a list.")
    guarded = _guard(name, choices, trust, object)  # a distribution, or an array of numbers or text
    return [guarded] if name in _SWITCHED_OFF and guarded is not choices else guarded


def _without_compiler_options(values: dict[str, Any], trust: Trust) -> dict[str, Any]:
    """These can name any program, and would come alive if the user switched ``compile`` on."""
    if trust.vouches_for("torch.compile"):
        return values
    return {key: value for key, value in values.items() if "compile" not in key.split("__")[:-1]}


def _last_name(key: str) -> str:
    """Return "memory" for "memory", "_memory", "memory_" and "step__memory"."""
    return key.strip("_").rpartition("__")[2].strip("_")


def _local(value: Any) -> Any:
    """Spoil each path that leads to another machine, so that its use fails with a message."""
    if isinstance(value, str):
        remote = _REMOTE.search(value) and not value.startswith(_NOT_FOLLOWED)
        return _NOT_FOLLOWED + value if remote else value
    if isinstance(value, Part):
        return replace(value, params=_local(value.params), state=_local(value.state))
    if isinstance(value, Foreign):
        return replace(value, state=_local(value.state))
    if isinstance(value, np.ndarray) and value.dtype.kind == "U":
        value = value.astype(object) if any(map(_REMOTE.search, value.flat)) else value
    return map_items(_local, value)


def _would_download(model: str, trust: Trust) -> bool:
    """Say whether a refit would fetch a Hugging Face model that the user has never asked for."""
    is_name = _HUB_NAME.fullmatch(model) and not model.lower().endswith(".onnx")
    if not is_name or model in ("passthrough", "drop") or Path(model).exists():
        return False
    from huggingface_hub import try_to_load_from_cache

    is_here = isinstance(try_to_load_from_cache(model, "config.json"), str)
    return not (is_here or trust.vouches_for(model))


def _check_choice(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    for item in value if isinstance(value, list | tuple | np.ndarray) else [value]:
        if not isinstance(item, str | None) or item not in choices:
            raise ModelFileError(f"it sets {name} to {item!r}, which is not allowed.")


def _check_layers(layers: Any) -> None:
    """Torchvision takes each name for a regular expression, which could run for years."""
    for layer in [] if layers is None else [layers] if isinstance(layers, str) else layers:
        if not re.fullmatch(r"[\w.]+", layer):
            raise ModelFileError(f"{layer!r} is not the name of a layer.")


def _derives_from(kind: type, name: str) -> bool:
    return any(base.__name__ == name for base in kind.__mro__)
