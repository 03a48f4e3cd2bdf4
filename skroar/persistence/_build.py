"""Make a model of its parts, checking each before it is built. `_take_apart` is the inverse."""

import inspect
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

from sklearn.base import BaseEstimator

from ..networks import fill_network
from ._compiled import check_compiled_state, check_estimator, check_place
from ._guards import guard, guard_callback, is_skorch_net
from ._parts import Foreign, ModelFileError, Name, Part, map_items
from ._sizes import check_sizes
from ._trust import Trust, entry_of, listed_bases, untrusted
from ._values import FORMS


class Builder:
    """Build objects of trusted classes, and call ``on_sklearn`` before each of scikit-learn's."""

    def __init__(self, trust: Trust, on_sklearn: Callable[[], None]) -> None:
        self.trust, self.on_sklearn = trust, on_sklearn

    def build(self, value: Any, attribute: str = "") -> Any:
        """Return the value with objects for its parts. It is, or lies in, this attribute."""
        match value := guard_callback(value, self.trust):
            case Name(name):
                function = self.trust.callable(name)
                check_place(function, attribute)
                return function
            case Part(name) if name in FORMS:
                return self._form(value)
            case Part():
                return self._part(value)
            case Foreign():
                return self._foreign(value, attribute)
        return map_items(lambda item: self.build(item, attribute), value)

    def _form(self, part: Part) -> Any:
        form, params = FORMS[part.name], part.params
        if part.state:
            raise ModelFileError(f"its {part.name} has unknown state.")
        if part.name == "partial" and not self._vouched(params["function"]):
            params = guard(params, self.trust)
            # Positional arguments have no names, and so would get past the guards.
            if params["args"] and not self.trust.vouches_for("functools.partial"):
                raise untrusted("functools.partial")
        return form.make(**self._attributes(params) if form.holds_objects else params)

    def _part(self, part: Part) -> Any:
        kind = self.trust.part_class(part.name)
        entry = entry_of(kind)
        if not (entry or issubclass(kind, BaseEstimator)):
            raise ModelFileError(f"its {part.name} is not an estimator.")
        if entry:
            entry.check_params(kind, part.params)
        module = part.params.get("module", "")
        if is_skorch_net(kind) and not (isinstance(module, str) or self._vouched(module)):
            self.build(module)  # if it is the user's own, the error says how to trust it
            raise ModelFileError("its network's module is neither a name nor trusted code.")
        self._admit(kind, part.state)
        params = self._attributes(self._guarded(kind, part.params))
        state = self._attributes(self._guarded(kind, part.state))
        if entry and entry.is_for(kind):
            entry.check_state(state)
            check_sizes(entry.name, params)
            check_sizes(entry.name, state)
        instance = kind(**params)
        if hasattr(kind, "_set_state"):
            instance._set_state(state)
            return instance
        vars(instance).update(state)
        if "network_" in state and hasattr(kind, "_blank_network"):
            instance.network_ = instance._blank_network()
            fill_network(instance.network_, state["network_"], "its weights don't fit")
            instance.network_.eval().requires_grad_(False)
        check_estimator(instance)
        return instance

    def _foreign(self, foreign: Foreign, attribute: str) -> Any:
        kind = self.trust.foreign_class(foreign.name)
        if not isinstance(kind, type) or is_skorch_net(kind):  # whose __setstate__ unpickles
            raise ModelFileError(f"it holds a {foreign.name} in a form that could run code.")
        state = foreign.state
        self._admit(kind, state)
        check_place(kind, attribute)
        if isinstance(state, dict):
            state = self._attributes(self._guarded(kind, state))
        else:
            state = self.build(state, attribute)
        args = self.build(foreign.args)
        if not self.trust.vouches_for(foreign.name):
            check_compiled_state(kind, args, state)
        instance = kind.__new__(kind) if args is None else kind(*args)  # type: ignore[call-overload]
        if state and hasattr(kind, "__setstate__") and not foreign.as_attributes:
            instance.__setstate__(state)
        elif state:
            vars(instance).update(state)
        check_estimator(instance)
        return instance

    def _admit(self, kind: type, state: Any) -> None:
        """Check scikit-learn's release and, unless the class is the user's alone, the state."""
        entry = entry_of(kind)
        borrowed = any(name.startswith("sklearn.") for name in listed_bases(kind))
        if borrowed:
            self.on_sklearn()
        if entry or listed_bases(kind):
            _check_attributes(kind, state)

    def _guarded(self, kind: type, values: dict[str, Any]) -> dict[str, Any]:
        """Apply the guards, unless the class and the meaning of its names are the user's alone."""
        known = entry_of(kind) or listed_bases(kind)
        return guard(values, self.trust, kind) if known else values

    def _attributes(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self.build(value, name) for name, value in values.items()}

    def _vouched(self, function: Any) -> bool:
        match function:
            case Part("partial", {"function": inner}):
                return self._vouched(inner)
            case Name(name) | Foreign(name):
                return self.trust.vouches_for(name)
        return False


def _check_attributes(kind: type, state: Any) -> None:
    """Refuse state that the guards can't read, or that would take the place of a method."""
    if state is None or (isinstance(state, tuple) and hasattr(kind, "__setstate__")):
        return
    if not isinstance(state, dict):
        raise ModelFileError(f"the state of its {kind.__name__} is not a plain dict.")
    for name in state:
        if _belongs_to_the_class(kind, name):
            raise ModelFileError(f"its {kind.__name__} has the unknown state {name}.")


@lru_cache(4096)
def _belongs_to_the_class(kind: type, name: str) -> bool:
    inherited = inspect.getattr_static(kind, name, None)
    is_method = inspect.isroutine(inherited) and not isinstance(inherited, cached_property)
    return is_method or name.endswith("__") or name in ("_impl", "_parameter_constraints")
