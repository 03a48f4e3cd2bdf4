"""An entry of the registry: a class's stable name, where it lives, and the state that it has."""

import inspect
import pkgutil
from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field, is_dataclass
from typing import Any, Protocol, runtime_checkable

from ._parts import ModelFileError

_ANY_ESTIMATOR = {"_sklearn_output_config": dict}  # what `set_output` notes


@runtime_checkable
class Estimator(Protocol):
    """The type of an attribute that holds an estimator."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return its parameters."""


@dataclass(frozen=True)
class Entry:
    """A class that model files may hold. It is imported only for a file that uses it.

    A file holds all the parameters of its constructor, which are a dataclass's fields. The
    constructor is called on loading, so a dataclass can check its values in ``__post_init__``.

    Two hooks serve state that is not plain. ``network_`` is stored as a dict of its weights, and
    rebuilt from ``_blank_network()``. A class with ``_get_state()`` and ``_set_state(state)``
    decides for itself what the declared names hold. One with ``_replaced_params()`` has those
    values stored in place of its own parameters.

    Parameters
    ----------
    name : str
        What files call it. It never changes, and by default it is also where the class is.
    state : dict
        The attributes that ``fit`` always sets, each with its type, as for ``isinstance``.
    optional : dict
        Those that it may have.
    at : str, optional
        Where the class is, as ``"module:Class"``.
    params : tuple of str, optional
        For another library's constructor, which may grow: the parameters that a file must hold.
    """

    name: str
    state: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    optional: Mapping[str, Any] = field(default_factory=dict)
    at: str | None = None
    params: tuple[str, ...] | None = None

    def load(self) -> Any:
        """Import the class."""
        return pkgutil.resolve_name(self.at or self.name)

    def is_for(self, thing: Any) -> bool:
        """Say whether this is the entry of a class, importing no other class to find out."""
        last = (self.at or self.name).replace(":", ".").rpartition(".")[2]
        return last == getattr(thing, "__name__", None) and self.load() is thing

    @property
    def declared(self) -> dict[str, Any]:
        """All the attributes that a file may hold, with their types."""
        return {**self.state, **self.optional, **_ANY_ESTIMATOR}

    def is_unfitted(self, state: Collection[str]) -> bool:
        """Say whether fitting gives the class attributes, and ``state`` has none of them."""
        return bool(self.state) and not any(name in state for name in self.state)

    def check_params(self, kind: type, params: Collection[str]) -> None:
        """Refuse missing or unknown parameters for the class, or for a user's subclass."""
        known = {name for parent in kind.__mro__ for name in parameter_names(parent)}
        required = parameter_names(kind) if self.params is None else self.params
        # skorch hands optimizer__momentum, and the like, on to a part.
        unknown = [name for name in params if name.partition("__")[0] not in known]
        missing = [name for name in required if name not in params] if self.is_for(kind) else []
        self._refuse("parameter", missing, unknown if _takes_any(kind) or self.is_for(kind) else [])

    def check_state(self, state: Mapping[str, Any]) -> None:
        """Refuse missing or unknown attributes, and those of the wrong type."""
        declared = self.declared
        missing = [] if self.is_unfitted(state) else [n for n in self.state if n not in state]
        self._refuse("state", missing, [name for name in state if name not in declared])
        for name, value in state.items():
            if not isinstance(value, declared[name]) or (
                name == "settings_" and not _frozen(value)
            ):
                raise ModelFileError(
                    f"its {self.name} has a {type(value).__name__} for {name}, which can't be."
                )

    def _refuse(self, what: str, missing: list[str], unknown: list[str]) -> None:
        if missing:
            raise ModelFileError(f"its {self.name} lacks the {what} {missing[0]}.")
        if unknown:
            raise ModelFileError(f"its {self.name} has the unknown {what} {unknown[0]}.")


def parameter_names(kind: Any) -> list[str]:
    """Name the parameters of a class's constructor, but for ``*args`` and ``**kwargs``."""
    return [p.name for p in _parameters(kind) if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def _frozen(settings: Any) -> bool:
    """Say whether this is a frozen dataclass: a look-alike's values would escape the limits."""
    return is_dataclass(type(settings)) and settings.__dataclass_params__.frozen


def _takes_any(kind: Any) -> bool:
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in _parameters(kind))


def _parameters(kind: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(kind.__init__).parameters.values())[1:]
