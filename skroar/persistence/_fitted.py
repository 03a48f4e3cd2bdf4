"""Refuse a model that could not predict because it, or a step of it, is not fitted."""

from collections.abc import Iterable
from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from ._parts import Foreign, Part
from ._trust import entry_named

# Where scikit-learn keeps fitted parts, as opposed to those that it only clones.
_FITTED = ("steps", "transformer_list", "best_estimator_", "estimators_", "final_estimator_")


def require_fitted_model(model: Any) -> None:
    """Check a model, or each in a list or a dict, by scikit-learn's own test."""
    if hasattr(model, "fit") and hasattr(model, "__sklearn_tags__"):
        check_is_fitted(model, msg="its %(name)s is not fitted. Call fit first.")
    else:
        for item in _items(model):
            require_fitted_model(item)


def require_fitted_parts(value: Any) -> None:
    """Check skroar's own steps and members too: a pipeline looks only at its last step."""
    match value:
        case Part(name, params, state) if entry := entry_named(name):
            if entry.is_unfitted(state):
                raise NotFittedError(f"its {name} is not fitted. Call fit first.")
            require_fitted_parts([state, *map(params.get, _FITTED)])
            if name == "sklearn.frozen.FrozenEstimator":
                require_fitted_parts(params.get("estimator"))
        case Foreign(_, dict(state)):
            require_fitted_parts([state.get(name) for name in _FITTED])
        case _:
            for item in _items(value):
                require_fitted_parts(item)


def _items(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list | tuple) else ()
