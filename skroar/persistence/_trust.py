"""Name classes and functions, and decide which names a model file may use."""

import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
import scipy.special

from . import _listed
from ._entry import Entry
from ._parts import ModelFileError
from ._registry import NAMES, PARTS

_PARTS = {entry.name: entry for entry in PARTS}
_NAMES = {entry.name: entry for entry in NAMES}
_UFUNCS = {
    f"{module.__name__}.{name}": thing
    for module in (scipy.special, np)
    for name, thing in vars(module).items()
    if isinstance(thing, np.ufunc) and name == thing.__name__
}


def public_name(name: str) -> str:
    """Leave the private modules out of a dotted name, since code moves between them."""
    module, _, last = name.rpartition(".")
    return f"{module.split('._')[0]}.{last}"


_OBJECTS = {public_name(name): name for name in _listed.OBJECTS} | _listed.ALIASES
_CALLABLES = {public_name(name): name for name in _listed.CALLABLES}


def name_of(thing: Any) -> str:
    """Return the name under which a class or function can be found again."""
    for entry in (*PARTS, *NAMES):
        if entry.is_for(thing):
            return entry.name
    if isinstance(thing, np.ufunc):
        for name, ufunc in _UFUNCS.items():
            if ufunc is thing:
                return name
    module, name = getattr(thing, "__module__", None), getattr(thing, "__qualname__", "<unnamed>")
    if module is None or "<" in name:
        raise ModelFileError(
            f"{getattr(thing, '__qualname__', thing)} can't be found again by name. Define it with "
            "def or class at the top level of a module."
        )
    public = module.split("._")[0]
    found = public and getattr(importlib.import_module(public), name, None) is thing
    return f"{public if found else module}.{name}"


def entry_named(name: str) -> Entry | None:
    """Return the registry's entry for a part of this name."""
    return _PARTS.get(name)


@cache
def entry_of(kind: type) -> Entry | None:
    """Return the registry's entry for a class, or else for the nearest that it derives from."""
    return next((entry for base in kind.__mro__ for entry in PARTS if entry.is_for(base)), None)


@cache
def listed_bases(kind: type) -> list[str]:
    """Name the classes of other libraries' lists that a class is, or derives from."""
    names = [public_name(f"{base.__module__}.{base.__name__}") for base in kind.__mro__]
    return [_OBJECTS[name] for name in names if name in _OBJECTS]


class Trust:
    """The names that a file may use: those known to be harmless, and those the user vouches for."""

    def __init__(self, trusted: Iterable[Any]) -> None:
        items = [trusted] if isinstance(trusted, str) or callable(trusted) else trusted
        self._named = {item if isinstance(item, str) else name_of(item): item for item in items}

    def vouches_for(self, name: str) -> bool:
        """Say whether the user named this."""
        return name in self._named or public_name(name) in self._named

    def part_class(self, name: str) -> Any:
        """Return the class of a `Part`."""
        return _PARTS[name].load() if name in _PARTS else self._resolve(name, {})

    def foreign_class(self, name: str) -> Any:
        """Return the class of a `Foreign`."""
        return self._resolve(name, _OBJECTS)

    def callable(self, name: str) -> Any:
        """Return the function or class of a `Name`."""
        if name in _NAMES:
            return _NAMES[name].load()
        return _UFUNCS.get(public_name(name)) or self._resolve(name, _CALLABLES)

    def _resolve(self, name: str, listed: dict[str, str]) -> Any:
        if self.vouches_for(name):
            item = self._named[name if name in self._named else public_name(name)]
            return _find(item) if isinstance(item, str) else item
        if public_name(name) in listed:
            return _find_listed(listed[public_name(name)])
        raise untrusted(name)


def untrusted(name: str) -> ModelFileError:
    """Return the error for code that only the user can vouch for."""
    return ModelFileError(
        f"it uses {name} in a way that skroar doesn't know to be harmless. If you know and trust "
        f"that code and the file, open it in Python with load_model(path, trusted=[{name!r}])."
    )


def _find(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ModelFileError(f"it needs {name}, which can't be imported here ({error}).") from None


_find_listed = cache(_find)  # a forest names the same few classes thousands of times
