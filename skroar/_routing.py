"""Deliver groups to the parts of an estimator that split their training data."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sklearn import config_context
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from ._groups import parts_of


def takes_groups(part: Any, method: str) -> bool:
    """Say whether an estimator's ``fit`` or a splitter's ``split`` asks for groups."""
    with config_context(enable_metadata_routing=True), suppress(NotImplementedError):
        return bool(get_routing_for_object(part).consumes(method, ["groups"]))
    return False  # as for AdaBoost, which has no routing


@contextmanager
def routed_groups(estimator: Any, groups: Any) -> Iterator[dict[str, Any]]:
    """Yield the ``fit`` parameters that take ``groups`` to each part that asks for them.

    Metadata routing is on inside the block if it is needed, whatever the global setting.
    """
    wanted = groups is not None and takes_groups(estimator, "fit")
    with config_context(enable_metadata_routing=True if wanted else None):
        yield {"groups": groups} if wanted else {}


def fit_with_groups(estimator: Any, X: Any, y: Any, groups: Any, **params: Any) -> Any:
    """Fit ``estimator``, handing ``groups`` to each part of it that asks for them."""
    with routed_groups(estimator, groups) as routed:
        return estimator.fit(X, y, **params, **routed)


def ungrouped_splits(estimator: Any) -> list[str]:
    """Describe each setting inside an estimator that splits its clips with no regard to groups."""
    found = []
    for part in parts_of(estimator):
        settings = [n for n in ("early_stopping", "probability") if getattr(part, n, None) is True]
        if not has_fit_parameter(part, "groups"):
            owners: dict[str, Any] = {"cv": part, "train_split": getattr(part, "train_split", None)}
            settings += [
                name
                for name, owner in owners.items()
                if hasattr(owner, "cv") and not takes_groups(owner.cv, "split")
            ]
        found += [f"{type(part).__name__}({name}={getattr(part, name)!r})" for name in settings]
    return found
