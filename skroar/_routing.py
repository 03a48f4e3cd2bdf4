"""Deliver groups to the parts of an estimator that split their training data."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn import config_context, get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from ._groups import find_groups, parts_of


def has_routing(part: Any) -> bool:
    """Say whether a part can route metadata. AdaBoost can't, nor can whatever holds it."""
    try:
        with config_context(enable_metadata_routing=True):
            get_routing_for_object(part)
    except NotImplementedError:
        return False
    return True


def routing_of(part: Any) -> Any:
    """Return what a part asks for. One with no routing asks for groups, if a part of it does."""
    if has_routing(part):
        with config_context(enable_metadata_routing=True):
            return get_routing_for_object(part)
    request = MetadataRequest(owner=type(part).__name__)
    request.fit.add_request(
        param="groups", alias=bool(_keywords_for_groups(part) or _cut_off(part))
    )
    return request


def takes_groups(part: Any, method: str) -> bool:
    """Say whether an estimator's ``fit`` or a splitter's ``split`` asks for groups."""
    return bool(routing_of(part).consumes(method, ["groups"]))


def groups_for(estimator: Any, X: Any, y: Any, groups: Any) -> Any:
    """Call `find_groups` if any part of ``estimator`` has a use for the result."""
    return find_groups(X, y, groups, estimator) if takes_groups(estimator, "fit") else None


def _keywords_for_groups(part: Any) -> list[str]:
    """Return the ``fit`` parameters that deliver groups while metadata routing is off."""
    if isinstance(part, Pipeline):
        return [f"{name}__{key}" for name, step in part.steps for key in _keywords_for_groups(step)]
    if has_routing(part):
        return ["groups"] if takes_groups(part, "fit") else []
    return ["groups"] if takes_groups(getattr(part, "cv", None), "split") else []  # a search


def _cut_off(part: Any) -> list[str]:
    """Describe each part that asks for groups, but lies in one that can't hand them on."""
    if has_routing(part):
        return []
    if isinstance(part, Pipeline):
        return [found for _, step in part.steps for found in _cut_off(step)]
    asking = [p for p in parts_of(part)[1:] if has_routing(p) and takes_groups(p, "fit")]
    return [f"{type(p).__name__} inside {type(part).__name__}" for p in asking]


@contextmanager
def routed_groups(estimator: Any, groups: Any, params: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the ``fit`` parameters ``params``, with ``groups`` for each part that asks for them.

    Inside the block, metadata routing is on or off as those parameters need it to be.
    """
    if groups is None or not takes_groups(estimator, "fit"):
        yield params
        return
    if cut_off := _cut_off(estimator):
        warnings.warn(
            f"The groups can't reach {cut_off[0]}, because a part such as AdaBoost has no metadata "
            "routing. SumRuleEnsemble and GroupedPipeline deliver them all the same.",
            stacklevel=2,
        )
    routing = has_routing(estimator) and (get_config()["enable_metadata_routing"] or not params)
    keywords = ["groups"] if routing else _keywords_for_groups(estimator)
    with config_context(enable_metadata_routing=routing):
        yield dict.fromkeys(keywords, groups) | params


def fit_with_groups(estimator: Any, X: Any, y: Any, groups: Any, **params: Any) -> Any:
    """Fit ``estimator``, handing ``groups`` to each part of it that asks for them."""
    with routed_groups(estimator, groups, params) as routed:
        return estimator.fit(X, y, **routed)


def ungrouped_splits(estimator: Any) -> list[str]:
    """Describe each setting inside an estimator that splits its clips with no regard to groups."""
    found = _cut_off(estimator)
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
