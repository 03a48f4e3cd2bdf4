"""A pipeline whose later steps still know which calls belong together."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from ._chunks import in_chunks
from ._groups import find_groups
from ._routing import routed_groups, takes_groups

__all__ = ["GroupedPipeline"]


def _last_step_has(method: str) -> Callable[[Pipeline], bool]:
    return lambda self: hasattr(self.steps[-1][1], method)


class GroupedPipeline(Pipeline):
    """A ``Pipeline`` that hands the groups to its steps, and predicts a few clips at a time.

    In a plain ``Pipeline`` only the first step sees the table of calls, so a later step that
    splits its training data can't find the bouts unless metadata routing is on. This one finds
    the groups itself (those passed to ``fit``, else X's ``bout`` column, else its ``day`` column)
    and gives them to each step that asks for them, with routing on or off.

    Parameters
    ----------
    steps : list of (str, estimator)
        As for :class:`sklearn.pipeline.Pipeline`, whose other parameters also apply.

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
        groups = find_groups(X, y, params.pop("groups", None), self)
        if params and not get_config()["enable_metadata_routing"]:  # given as step__parameter
            asking = [name for name, step in self.steps if takes_groups(step, "fit")]
            given = {} if groups is None else {f"{name}__groups": groups for name in asking}
            return super().fit(X, y, **given | params)
        with routed_groups(self, groups) as routed:
            return super().fit(X, y, **params, **routed)

    @available_if(_last_step_has("predict"))
    def predict(self, X: Any, **params: Any) -> np.ndarray:
        """Return each clip's label."""
        return _in_chunks(super().predict, X, params)

    @available_if(_last_step_has("predict_proba"))
    def predict_proba(self, X: Any, **params: Any) -> np.ndarray:
        """Return each clip's probabilities, in the order of ``classes_``."""
        return _in_chunks(super().predict_proba, X, params)

    @available_if(_last_step_has("decision_function"))
    def decision_function(self, X: Any, **params: Any) -> np.ndarray:
        """Return each clip's scores from the last step."""
        return _in_chunks(super().decision_function, X, params)


def _in_chunks(method: Callable[..., np.ndarray], X: Any, params: dict[str, Any]) -> np.ndarray:
    # Metadata may have a row for each clip.
    return method(X, **params) if params else np.concatenate(in_chunks(method, X))
