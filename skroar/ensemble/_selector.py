"""Choose an ensemble's members without looking at the test clips."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from sklearn.utils import column_or_1d, indexable

from .._checks import check_positive
from .._groups import pack_groups, require_groups, split_folds
from ..model_selection import out_of_fold_scores
from ._base import BaseEnsemble, probabilities
from ._ranking import rank_ensembles


class EnsembleSelector(BaseEnsemble):
    """Pick the best sum-rule ensemble in inner folds of whole groups, and refit its members.

    The choice sees only the training clips, so cross-validating this estimator gives an honest
    score, unlike the top of `rank_ensembles`. The groups are those passed to ``fit``, else X's
    ``bout``, ``time`` or ``day`` column; with none, ``fit`` raises an error.

    Read more in :doc:`/lion-paper`.

    Parameters
    ----------
    estimators : list of (str, classifier)
        The candidates.
    sizes : sequence of int, default=(1, 2, 3)
        The numbers of members to try.
    n_splits : int, default=5
        The number of inner folds, or fewer if there are fewer groups.
    n_jobs : int, optional
        How many models to fit at once.

    Attributes
    ----------
    names_ : list of str
        The chosen members; ``estimators_`` has them fitted.
    classes_ : ndarray
        The animals.

    See Also
    --------
    SumRuleEnsemble : Adds the probabilities of the members that you choose.
    rank_ensembles : Ranks ensembles from stored scores.

    References
    ----------
    Cawley and Talbot (2010), On over-fitting in model selection and subsequent selection bias in
    performance evaluation, Journal of Machine Learning Research 11, 2079.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.linear_model import LogisticRegression
    >>> selector = EnsembleSelector([("guess", DummyClassifier()), ("line", LogisticRegression())])
    >>> X, y = [[0], [5], [1], [6]], ["Leo", "Nala", "Leo", "Nala"]
    >>> selector.fit(X, y, groups=[1, 1, 2, 2]).names_
    ['line']
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        estimators: list[tuple[str, Any]],
        *,
        sizes: Sequence[int] = (1, 2, 3),
        n_splits: int = 5,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.sizes = sizes
        self.n_splits = n_splits
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Score each candidate out of fold, choose the best ensemble, and fit it on all of X."""
        check_positive("n_splits", self.n_splits, whole=True)
        members = self._members()
        X, y = indexable(X, column_or_1d(y, warn=True))
        groups = require_groups(X, y, groups, self)
        splits = split_folds(pack_groups(groups, y, self.n_splits))
        if len(splits) < 2:
            raise ValueError(
                f"Choosing members takes at least two groups, and n_splits of 2 or more; got "
                f"{groups.max() + 1} among {len(y)} sample(s), and n_splits={self.n_splits}."
            )
        scores = {
            name: out_of_fold_scores(
                member, X, y, groups, splits, score=probabilities, n_jobs=self.n_jobs
            )
            for name, member in members.items()
        }
        best = rank_ensembles(scores, y, sizes=self.sizes).members[0]
        return self._fit_members(dict.fromkeys(best, 1.0), X, y, groups, {})
