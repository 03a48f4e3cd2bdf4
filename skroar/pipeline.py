"""A pipeline whose later steps still know which calls belong together."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from ._checks import check_count
from ._chunks import in_chunks
from ._groups import remember_bouts, warn_of_trained_bouts
from ._routing import groups_for, routed_groups
from ._upstream import Front

__all__ = ["GroupedPipeline"]


def _inherits(method: str) -> Callable[[Pipeline], bool]:
    return lambda self: hasattr(super(GroupedPipeline, self), method)


class GroupedPipeline(Pipeline):
    """A ``Pipeline`` that hands the groups to its steps, and predicts a few clips at a time.

    In a plain ``Pipeline`` only the first step sees the table of calls, so a later step that
    splits its training data can't find the bouts unless metadata routing is on. This one finds
    the groups itself (those passed to ``fit``, else X's ``bout``, ``time`` or ``day`` column)
    and gives them to each step that asks for them, with routing on or off.

    A :class:`~skroar.classifiers.RidgeDiscriminant` at its end is also told which features came
    from which block of a ``FeatureUnion``, so that each block counts equally, whatever its width.

    It warns if it is given other calls of the bouts that it was trained on, as it is by
    scikit-learn's default folds, because a score from those is too high.

    Read more in :doc:`/evaluation`.

    Parameters
    ----------
    steps : list of (str, estimator)
        The transformers, in order, and then the last estimator.
    n_copies : int, default=0
        How many copies of each training clip to give a ``RidgeDiscriminant``, if the first step
        encodes audio: with echoes, in noise, with a narrower band, and cut more tightly. They
        teach it what to ignore. At most 2,000 are made in all.
    transform_input : list of str, optional
        Metadata to put through the earlier steps, as X is, before a step gets it.
    memory : str or joblib.Memory, optional
        Where to cache the fitted transformers.
    verbose : bool, default=False
        Print how long each step takes to fit.

    See Also
    --------
    sklearn.pipeline.Pipeline : The parent class.

    References
    ----------
    Buitinck and others (2013), API design for machine learning software, arXiv:1309.0238.

    Examples
    --------
    >>> from sklearn.calibration import CalibratedClassifierCV
    >>> from sklearn.model_selection import GroupKFold
    >>> from sklearn.svm import SVC
    >>> model = GroupedPipeline([("svm", CalibratedClassifierCV(SVC(), cv=GroupKFold(2)))])
    >>> X, y = [[0], [9], [1], [8], [2], [7], [1], [9]], ["a", "b"] * 4
    >>> model.fit(X, y, groups=[1, 1, 1, 1, 2, 2, 2, 2]).predict([[8]]).tolist()
    ['b']
    """

    def __init__(
        self,
        steps: list[tuple[str, Any]],
        *,
        n_copies: int = 0,
        transform_input: list[str] | None = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(steps, transform_input=transform_input, memory=memory, verbose=verbose)
        self.n_copies = n_copies

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        if isinstance(index, slice):
            part.n_copies = self.n_copies
        return part

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Fit the steps; ``groups`` may be among ``params`` whether routing is on or off."""
        return self._with_groups(super().fit, X, y, params)

    @available_if(_inherits("fit_transform"))
    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Any:
        """Fit the steps as ``fit`` does, and return the last one's output."""
        return self._with_groups(super().fit_transform, X, y, params)

    @available_if(_inherits("fit_predict"))
    def fit_predict(self, X: Any, y: Any = None, **params: Any) -> np.ndarray:
        """Fit the steps as ``fit`` does, and return the last one's labels."""
        return self._with_groups(super().fit_predict, X, y, params)

    @available_if(_inherits("predict"))
    def predict(self, X: Any, **params: Any) -> np.ndarray:
        """Return each clip's label."""
        return self._in_chunks(super().predict, X, params)

    @available_if(_inherits("predict_proba"))
    def predict_proba(self, X: Any, **params: Any) -> np.ndarray:
        """Return each clip's probabilities, in the order of ``classes_``."""
        return self._in_chunks(super().predict_proba, X, params)

    @available_if(_inherits("decision_function"))
    def decision_function(self, X: Any, **params: Any) -> np.ndarray:
        """Return each clip's scores from the last step."""
        return self._in_chunks(super().decision_function, X, params)

    @available_if(_inherits("score"))
    def score(self, X: Any, y: Any = None, sample_weight: Any = None, **params: Any) -> float:
        """Return the last step's score, which for a classifier is its accuracy."""
        warn_of_trained_bouts(self, X)
        return super().score(X, y, sample_weight=sample_weight, **params)

    def _in_chunks(self, method: Callable[..., Any], X: Any, params: dict[str, Any]) -> np.ndarray:
        warn_of_trained_bouts(self, X)
        # Metadata may have a row for each clip.
        return method(X, **params) if params else np.concatenate(in_chunks(method, X))

    def _with_groups(self, fit: Callable[..., Any], X: Any, y: Any, params: dict[str, Any]) -> Any:
        check_count("n_copies", self.n_copies)
        groups = groups_for(self, X, y, params.pop("groups", None))
        remember_bouts(self, X)
        with routed_groups(self, groups, params) as routed:
            name, last = self.steps[-1]
            if has_fit_parameter(last, "upstream"):
                key = "upstream" if get_config()["enable_metadata_routing"] else f"{name}__upstream"
                routed = routed | {key: Front(self, X, self.n_copies)}
            return fit(X, y, **routed)
