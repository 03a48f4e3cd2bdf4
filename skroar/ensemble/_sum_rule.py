"""Add the members' probabilities."""

from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from .._routing import groups_for, routing_of
from ._base import BaseEnsemble


class SumRuleEnsemble(BaseEnsemble):
    """Average the probabilities of several classifiers or pipelines.

    Unlike scikit-learn's soft vote, it gives members the user's own labels and the groups, lines
    their columns up by ``classes_``, and takes members that have no ``predict_proba``: it uses the
    softmax of their ``decision_function``, or else their vote.

    Read more in :doc:`/lion-paper`.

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

    See Also
    --------
    EnsembleSelector : Chooses the members on held-out bouts.
    sklearn.ensemble.VotingClassifier : scikit-learn's vote.

    References
    ----------
    Trapanotto, Nanni, Brahnam and Guo (2022), doi:10.3390/jimaging8040096, section 3.1.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.svm import SVC
    >>> ensemble = SumRuleEnsemble([("linear", LogisticRegression()), ("svm", SVC())])
    >>> ensemble.fit([[0], [1], [5], [6]], ["Leo", "Leo", "Nala", "Nala"]).predict([[5.5]]).tolist()
    ['Nala']
    """

    def __init__(
        self, estimators: list[tuple[str, Any]], *, weights: Any = None, n_jobs: int | None = None
    ) -> None:
        self.estimators = estimators
        self.weights = weights
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Fit the members. ``groups`` may be among ``params`` whether routing is on or off."""
        weights = self._weights()
        groups = groups_for(self, X, y, params.pop("groups", None))
        own = dict.fromkeys(weights, params)
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params)
            own = {name: routed[name]["fit"] for name in weights}
        return self._fit_members(weights, X, y, groups, own)

    def get_metadata_routing(self) -> MetadataRouter:
        """Ask for whatever the members' ``fit`` methods ask for."""
        members = {name: routing_of(member) for name, member in self._members().items()}
        mapping = MethodMapping().add(caller="fit", callee="fit")
        mapping.add(caller="fit_transform", callee="fit")
        return MetadataRouter(owner=type(self).__name__).add(method_mapping=mapping, **members)

    def _weights(self) -> dict[str, float]:
        members = self._members()
        given = np.ones(len(self.estimators)) if self.weights is None else np.asarray(self.weights)
        if given.shape != (len(self.estimators),):
            raise ValueError(f"weights must hold one number for each member; got {self.weights!r}.")
        weights = given[[name in members for name, _ in self.estimators]].astype(float)
        if not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
            raise ValueError(f"weights must be 0 or more, and not all 0; got {self.weights!r}.")
        return dict(zip(members, weights, strict=True))
