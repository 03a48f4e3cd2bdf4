"""Add the members' probabilities."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn import get_config
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.utils import Bunch, column_or_1d
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from .._groups import find_groups
from .._routing import fit_with_groups, takes_groups
from ..metrics import class_scores
from ..model_selection import aligned, map_folds


class SumRuleEnsemble(VotingClassifier):
    """Average the probabilities of several classifiers or pipelines.

    Unlike scikit-learn's soft vote, it gives members the user's own labels and the groups, lines
    their columns up by ``classes_``, and takes members that have no ``predict_proba``: it uses the
    softmax of their ``decision_function``, or else their vote.

    Parameters
    ----------
    estimators : list of (str, classifier)
        The members. Wrap one that is already fitted in ``sklearn.frozen.FrozenEstimator``, and
        test it only on clips that it was not trained on. ``"drop"`` leaves a member out.
    weights : array-like of shape (n_members,), optional
        By default equal.
    n_jobs : int, optional
        How many members to fit at once.

    Attributes
    ----------
    classes_ : ndarray
        The animals that any member knows.
    estimators_ : list
        The fitted members; ``named_estimators_`` has them by name.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.svm import SVC
    >>> ensemble = SumRuleEnsemble([("linear", LogisticRegression()), ("svm", SVC())])
    >>> ensemble.fit([[0], [1], [5], [6]], ["Leo", "Leo", "Nala", "Nala"]).predict([[5.5]]).tolist()
    ['Nala']
    """

    voting = "soft"
    flatten_transform = True

    def __init__(
        self, estimators: list[tuple[str, Any]], *, weights: Any = None, n_jobs: int | None = None
    ) -> None:
        self.estimators = estimators
        self.weights = weights
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Fit the members. ``groups`` may be among ``params`` whether routing is on or off."""
        given = params.pop("groups", None)
        groups = find_groups(X, y, given, self) if takes_groups(self, "fit") else None
        return self._fit_members(self._members(), X, y, groups, params)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the weighted mean of the members' probabilities."""
        return np.average(self._tables(X), axis=0, weights=self.weights_)

    def transform(self, X: Any) -> np.ndarray:
        """Return the members' probabilities side by side."""
        return np.hstack(self._tables(X))

    def predict(self, X: Any) -> np.ndarray:
        """Return each clip's most likely animal."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    @property
    def named_estimators_(self) -> Bunch:
        """The fitted members by name."""
        return Bunch(**dict(zip(self.names_, self.estimators_, strict=True)))

    def _tables(self, X: Any) -> list[np.ndarray]:
        check_is_fitted(self)
        return [
            aligned(probabilities(m, X), m.classes_, self.classes_, 0) for m in self.estimators_
        ]

    def _members(self) -> dict[str, Any]:
        named = dict(self.estimators)
        reserved = any("__" in name or name in self.get_params(deep=False) for name in named)
        if len(named) < len(self.estimators) or reserved:
            raise ValueError("Members need distinct names, with no '__' and unlike any parameter.")
        members = {name: member for name, member in named.items() if member != "drop"}
        if not members:
            raise ValueError("estimators must hold at least one (name, classifier) pair.")
        return members

    def _fit_members(
        self, members: dict[str, Any], X: Any, y: Any, groups: Any, params: dict[str, Any]
    ) -> Self:
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        given = np.ones(len(self.estimators)) if self.weights is None else np.asarray(self.weights)
        if given.shape != (len(self.estimators),):
            raise ValueError(f"weights must hold one number for each member; got {self.weights!r}.")
        weights = given[[name in members for name, _ in self.estimators]].astype(float)
        if not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
            raise ValueError(f"weights must be 0 or more, and not all 0; got {self.weights!r}.")
        routed: Any = {name: {"fit": params} for name in members}
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params)
        jobs = [(member, X, y, groups, routed[name]["fit"]) for name, member in members.items()]
        fitted = map_folds(_fit_member, jobs, self.n_jobs)
        unknown = set(y.tolist()).difference(*(member.classes_.tolist() for member in fitted))
        if unknown:
            raise ValueError(f"No member knows {sorted(unknown)}: all were fitted on other labels.")
        self.estimators_, self.names_, self.weights_ = fitted, list(members), weights
        self.classes_ = np.unique(np.concatenate([member.classes_ for member in fitted]))
        return self


def probabilities(member: Any, X: Any) -> np.ndarray:
    """Return scores that add up to 1 for each clip, from any fitted classifier."""
    if hasattr(member, "predict_proba"):
        return class_scores(member, X)
    if hasattr(member, "decision_function"):
        return softmax(class_scores(member, X), axis=1)
    return (np.asarray(member.predict(X))[:, None] == member.classes_).astype(float)


def _fit_member(member: Any, X: Any, y: Any, groups: Any, params: dict[str, Any]) -> Any:
    return fit_with_groups(clone(member), X, y, groups, **params)
