"""A pipeline whose later steps still know which calls belong together."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from ._chunks import in_chunks
from ._routing import groups_for, routed_groups

__all__ = ["GroupedPipeline"]


def _inherits(method: str) -> Callable[[Pipeline], bool]:
    return lambda self: hasattr(super(GroupedPipeline, self), method)


class GroupedPipeline(Pipeline):
    """A ``Pipeline`` that hands the groups to its steps, and predicts a few clips at a time.

    In a plain ``Pipeline`` only the first step sees the table of calls, so a later step that
    splits its training data can't find the bouts unless metadata routing is on. This one finds
    the groups itself (those passed to ``fit``, else X's ``bout``, ``time`` or ``day`` column)
    and gives them to each step that asks for them, with routing on or off.

    Parameters
    ----------
    steps : list of (str, estimator)
        The transformers, in order, and then the last estimator.
    transform_input : list of str, optional
        Metadata to put through the earlier steps, as X is, before a step gets it.
    memory : str or joblib.Memory, optional
        Where to cache the fitted transformers.
    verbose : bool, default=False
        Print how long each step takes to fit.

    See Also
    --------
    sklearn.pipeline.Pipeline : The parent class.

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
        return _in_chunks(super().predict, X, params)

    @available_if(_inherits("predict_proba"))
    def predict_proba(self, X: Any, **params: Any) -> np.ndarray:
        """Return each clip's probabilities, in the order of ``classes_``."""
        return _in_chunks(super().predict_proba, X, params)

    @available_if(_inherits("decision_function"))
    def decision_function(self, X: Any, **params: Any) -> np.ndarray:
        """Return each clip's scores from the last step."""
        return _in_chunks(super().decision_function, X, params)

    def _with_groups(self, fit: Callable[..., Any], X: Any, y: Any, params: dict[str, Any]) -> Any:
        groups = groups_for(self, X, y, params.pop("groups", None))
        with routed_groups(self, groups, params) as routed:
            return fit(X, y, **routed)


def _in_chunks(method: Callable[..., np.ndarray], X: Any, params: dict[str, Any]) -> np.ndarray:
    # Metadata may have a row for each clip.
    return method(X, **params) if params else np.concatenate(in_chunks(method, X))
