"""A model as plain values, in which inert records stand for its objects and functions."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.utils import Bunch

ROUTING = "_metadata_request"  # is not stored: it refers back to its owner, and serves only a fit
SEQUENCES: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
MAPPINGS = {kind.__name__: kind for kind in (dict, OrderedDict, Bunch)}


class ModelFileError(ValueError):
    """A model file that can't be opened or saved. The message names the file and the cause.

    Read more in :doc:`/model-files`.

    See Also
    --------
    load_model : Raises it for a file that is damaged or not trusted.
    save_model : Raises it for a model that a file can't hold.
    """


@dataclass(frozen=True)
class Name:
    """A function or a class, as a value."""

    name: str


@dataclass(eq=False)
class Part:
    """What is made from named parameters and then given its state: skroar's own objects, above all.

    For a user's subclass in an old file, ``base`` names the registered class that it derives from.
    """

    name: str
    params: dict[str, Any] = field(default_factory=dict)
    state: dict[str, Any] = field(default_factory=dict)
    base: str | None = None


@dataclass(eq=False)
class Foreign:
    """An object whose state is for another library, or the user, to define.

    Its class is called with ``args`` if there are any. The state goes to its ``__setstate__``
    unless it has none or ``as_attributes`` is set.
    """

    name: str
    state: Any
    args: tuple[Any, ...] | None = None
    as_attributes: bool = False


def map_items(function: Callable[[Any], Any], value: Any) -> Any:
    """Return a container with ``function`` applied to each item, and any other value as it is."""
    kind = type(value)
    if kind in SEQUENCES.values():
        return kind(map(function, value))
    if kind in MAPPINGS.values():
        return make_mapping(kind, {function(key): function(item) for key, item in value.items()})
    if kind is np.ndarray and value.dtype == object:
        return object_array(map(function, value.ravel()), value.shape)
    return value


def map_parts(function: Callable[[Part | Foreign], Any], value: Any) -> Any:
    """Replace each part within ``value`` by what ``function`` makes of it, the innermost first."""

    def visit(item: Any) -> Any:
        if isinstance(item, Part):
            item.params, item.state = visit(item.params), visit(item.state)
        elif isinstance(item, Foreign):
            item.args, item.state = visit(item.args), visit(item.state)
        else:
            return map_items(visit, item)
        return function(item)

    return visit(value)


def make_mapping(kind: type, content: dict[Any, Any]) -> Any:
    """Return a dict's content as one of `MAPPINGS`."""
    return Bunch(**content) if kind is Bunch else kind(content)


def object_array(items: Any, shape: Any) -> np.ndarray:
    """Return an array of these very items, even if they are sequences."""
    return np.fromiter(items, object).reshape(shape)
