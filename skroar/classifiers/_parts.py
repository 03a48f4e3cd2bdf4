"""Find the discriminant, and the steps before it, inside a classifier."""

from typing import Any, NamedTuple

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from .._groups import parts_of
from ._ridge import RidgeDiscriminant


class Parts(NamedTuple):
    """A `RidgeDiscriminant`, and the transformers that feed it."""

    steps: list[Any]
    ridge: RidgeDiscriminant

    def features(self, X: Any) -> Any:
        """Return what the discriminant is given of X."""
        for step in self.steps:
            X = step.transform(X)
        return X


def find_ridge(estimator: Any) -> Parts | None:
    """Return the parts of a discriminant, of a pipeline that ends in one, or of either frozen."""
    if isinstance(estimator, FrozenEstimator):
        return find_ridge(estimator.estimator)
    if isinstance(estimator, Pipeline) and (inner := find_ridge(estimator[-1])):
        steps = [step for _, step in estimator.steps[:-1] if step not in (None, "passthrough")]
        return Parts(steps + inner.steps, inner.ridge)
    return Parts([], estimator) if isinstance(estimator, RidgeDiscriminant) else None


def is_frozen(estimator: Any) -> bool:
    """Say whether an estimator, or any part of it, is frozen."""
    return any(isinstance(part, FrozenEstimator) for part in parts_of(estimator))


def thawed(estimator: Any) -> Any:
    """Return an unfitted clone, in which no part is frozen and so remembers any clip."""
    while isinstance(estimator, FrozenEstimator):
        estimator = estimator.estimator
    fresh = clone(estimator)
    frozen = {n: p for n, p in fresh.get_params().items() if isinstance(p, FrozenEstimator)}
    outermost = [n for n in frozen if not any(n.startswith(f"{other}__") for other in frozen)]
    return fresh.set_params(**{name: thawed(frozen[name]) for name in outermost})
