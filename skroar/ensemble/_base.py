"""What the ensembles share: named members, and the sum of their probabilities."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, TransformerMixin, clone
from sklearn.utils import Bunch, Tags, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from .._groups import remember_bouts, warn_of_trained_bouts
from .._routing import fit_with_groups
from ..metrics import class_scores
from ..model_selection import aligned, map_folds


class BaseEnsemble(ClassifierMixin, TransformerMixin, MetaEstimatorMixin, BaseEstimator):
    """Members that are parameters by name. A subclass's ``fit`` picks and weighs them."""

    estimators: list[tuple[str, Any]]
    n_jobs: int | None

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the weighted mean of the members' probabilities."""
        return np.average(self._tables(X), axis=0, weights=self.weights_)

    def predict(self, X: Any) -> np.ndarray:
        """Return each clip's most likely animal."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def transform(self, X: Any) -> np.ndarray:
        """Return the members' probabilities side by side."""
        return np.hstack(self._tables(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns of ``transform``."""
        check_is_fitted(self)
        prefix, columns = type(self).__name__.lower(), range(len(self.classes_))
        return np.array([f"{prefix}_{name}{k}" for name in self.names_ for k in columns], object)

    @property
    def named_estimators(self) -> Bunch:
        """The unfitted members by name."""
        return Bunch(**dict(self.estimators)) if _are_named(self.estimators) else Bunch()

    @property
    def named_estimators_(self) -> Bunch:
        """The fitted members by name."""
        return Bunch(**dict(zip(self.names_, self.estimators_, strict=True)))

    @property
    def n_features_in_(self) -> int:
        """The number of features that the first member was fitted on."""
        return self.estimators_[0].n_features_in_

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters; with ``deep``, also each member and its own, under its name."""
        params = super().get_params(deep=False)
        for name, member in self.named_estimators.items() if deep else ():
            inside = member.get_params() if hasattr(member, "get_params") else {}
            params |= {name: member} | {f"{name}__{key}": value for key, value in inside.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set any of the parameters that ``get_params`` lists."""
        self.estimators = params.pop("estimators", self.estimators)
        if params.keys() & self.named_estimators.keys():
            self.estimators = [(name, params.pop(name, old)) for name, old in self.estimators]
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        members = [m for m in self.named_estimators.values() if isinstance(m, BaseEstimator)]
        tags.input_tags.allow_nan = all(get_tags(m).input_tags.allow_nan for m in members)
        tags.input_tags.sparse = all(get_tags(m).input_tags.sparse for m in members)
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _members(self) -> dict[str, Any]:
        """Return the members that are not dropped."""
        if not _are_named(self.estimators):
            raise ValueError(
                "estimators must be a list of (name, classifier) pairs, such as "
                f"[('first', a), ('second', b)]; got {self.estimators!r}."
            )
        named = dict(self.estimators)
        reserved = any("__" in name or name in self.get_params(deep=False) for name in named)
        if len(named) < len(self.estimators) or reserved:
            raise ValueError("Members need distinct names, with no '__' and unlike any parameter.")
        members = {name: member for name, member in named.items() if member != "drop"}
        if not members:
            raise ValueError("estimators must hold at least one (name, classifier) pair.")
        return members

    def _fit_members(
        self, weights: dict[str, float], X: Any, y: Any, groups: Any, params: dict[str, Any]
    ) -> Self:
        """Fit the members that ``weights`` names, each with its own of ``params``."""
        y, members = column_or_1d(y, warn=True), self._members()
        check_classification_targets(y)
        jobs = [(members[name], X, y, groups, params.get(name, {})) for name in weights]
        fitted = map_folds(_fit_member, jobs, self.n_jobs)
        unknown = set(y.tolist()).difference(*(member.classes_.tolist() for member in fitted))
        if unknown:
            raise ValueError(f"No member knows {sorted(unknown)}: all were fitted on other labels.")
        remember_bouts(self, X)
        self.estimators_, self.names_ = fitted, list(weights)
        self.weights_ = np.array(list(weights.values()), dtype=float)
        self.classes_ = np.unique(np.concatenate([member.classes_ for member in fitted]))
        return self

    def _tables(self, X: Any) -> list[np.ndarray]:
        check_is_fitted(self)
        warn_of_trained_bouts(self, X)
        return [
            aligned(probabilities(m, X), m.classes_, self.classes_, 0) for m in self.estimators_
        ]


def _are_named(estimators: Any) -> bool:
    return isinstance(estimators, list | tuple) and all(
        isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str)
        for pair in estimators
    )


def probabilities(member: Any, X: Any) -> np.ndarray:
    """Return scores that add up to 1 for each clip, from any fitted classifier."""
    if hasattr(member, "predict_proba"):
        return class_scores(member, X)
    if hasattr(member, "decision_function"):
        return softmax(class_scores(member, X), axis=1)
    return (np.asarray(member.predict(X))[:, None] == member.classes_).astype(float)


def _fit_member(member: Any, X: Any, y: Any, groups: Any, params: dict[str, Any]) -> Any:
    return fit_with_groups(clone(member), X, y, groups, **params)
