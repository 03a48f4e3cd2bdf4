"""A classifier that can say that it does not know the animal."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import Tags, _safe_indexing, column_or_1d, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from .._checks import estimator_has
from .._chunks import in_chunks
from .._groups import encode, pack_groups, require_groups
from .._progress import progress
from .._routing import fit_with_groups
from ..metrics import two_sided

_N_FOLDS = 5
_N_PARTS = 10  # of the animals, of which a refit leaves out one
_RATE_WITHOUT_STRANGERS = 0.1


class OpenSetClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Name the animal, or answer ``unknown_label`` for one that was not trained on.

    A clip is named if its margin, the best animal's lead over the runner-up, reaches a threshold.
    Margins are differences of ``decision_function``, or else of log probabilities. The threshold
    comes from ten refits, each without a fifth of the bouts; five also lack a tenth of the
    animals, or at least one, which play the strangers.

    Parameters
    ----------
    estimator : classifier
        Any with ``decision_function`` or ``predict_proba``.
    false_reject_rate : float, optional
        The share of known animals' clips, from new bouts, that may be called unknown. The final
        model has more training than the refits, so it tends to reject fewer. By default the share
        equals that of strangers' clips that get a name. With only two animals none can play the
        stranger, and the default is 0.1.
    unknown_label : str or int, optional
        By default ``"unknown"`` if the labels are text, and -1 if they are numbers.

    Attributes
    ----------
    estimator_ : classifier
        The clone of ``estimator`` that was fitted on all the clips.
    classes_ : ndarray of shape (n_classes,)
        The known animals.
    unknown_label_ : str or int
        The label of a stranger.
    threshold_ : float
        The least margin that earns a name.
    false_reject_rate_, false_accept_rate_ : float
        On held-out clips, the shares of known animals' that were rejected and of strangers' that
        were named. The second is None if no animal could be held out.

    Examples
    --------
    >>> from skroar.classifiers import RidgeDiscriminant
    >>> voices = np.eye(4).repeat(20, axis=0) + np.random.default_rng(0).normal(0, 0.05, (80, 4))
    >>> names, bouts = np.repeat(["Asha", "Enzi", "Leo", "Nala"], 20), np.arange(80) // 4
    >>> model = OpenSetClassifier(RidgeDiscriminant()).fit(voices, names, groups=bouts)
    >>> model.predict([[0, 0, 1, 0], [0, 0, 0, 0]]).tolist()
    ['Leo', 'unknown']
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        estimator: Any,
        *,
        false_reject_rate: float | None = None,
        unknown_label: str | int | None = None,
    ) -> None:
        self.estimator = estimator
        self.false_reject_rate = false_reject_rate
        self.unknown_label = unknown_label

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit ``estimator`` and set the threshold.

        Parameters
        ----------
        X : object
            Whatever ``estimator`` takes.
        y : array-like of shape (n_clips,)
            The animals.
        groups : array-like of shape (n_clips,), optional
            By default X's ``bout`` column, else its ``day`` column. One of the three is needed.

        Returns
        -------
        self
        """
        rate = self.false_reject_rate
        if rate is not None and not (isinstance(rate, Real) and 0 <= float(rate) < 1):
            raise ValueError(f"false_reject_rate must be 0 or more, and below 1; got {rate!r}.")
        X, y = indexable(X, column_or_1d(y, warn=True))
        animals = encode(pd.Series(y, name="label"))
        check_classification_targets(y)
        unknown = self.unknown_label
        if unknown is None:
            unknown = "unknown" if isinstance(y[0], str) else -1
        if unknown in set(y):
            raise ValueError(
                f"Some training clips are labelled {unknown!r}, which is the answer for a "
                "stranger. Leave them out or, if that is one animal, set unknown_label."
            )
        groups = require_groups(X, y, groups, self)
        estimator = fit_with_groups(clone(self.estimator), X, y, groups)

        known, _ = self._trials(X, y, groups, animals, 0)
        if not len(known):
            raise ValueError(
                "OpenSetClassifier sets its threshold on held-out bouts, so it needs at least two "
                "animals, one of them with two bouts or more. Add recordings of other bouts."
            )
        others, strangers = self._trials(X, y, groups, animals, min(_N_PARTS, animals.max() + 1))
        if len(others) and np.median(others) > 0:  # all margins grow when an animal is removed
            strangers *= np.median(known) / np.median(others)
        if rate is None and len(strangers):
            self.threshold_ = _balance(known, strangers)
        else:
            rate = _RATE_WITHOUT_STRANGERS if rate is None else rate
            self.threshold_ = float(np.quantile(known, rate, method="lower")) if rate else 0.0
        self.false_reject_rate_ = float(np.mean(known < self.threshold_))
        named = strangers >= self.threshold_
        self.false_accept_rate_ = float(named.mean()) if len(named) else None
        self.estimator_, self.classes_, self.unknown_label_ = estimator, estimator.classes_, unknown
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each clip's animal, or ``unknown_label_``."""
        check_is_fitted(self)
        leaders, margins = _rank(self.estimator_, X)
        return self._answers(leaders[:, 0], margins)

    @available_if(estimator_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities of ``classes_``, supposing that the caller is among them."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    @available_if(estimator_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """Return the known animals' scores."""
        check_is_fitted(self)
        return self.estimator_.decision_function(X)

    def identify(self, X: Any) -> pd.DataFrame:
        """Return each clip's answer together with its two likeliest animals.

        Parameters
        ----------
        X : object
            Whatever ``estimator`` takes. It is read a few clips at a time.

        Returns
        -------
        DataFrame
            ``label``, as from ``predict``; the known animals ``best`` and ``runner_up``; the
            ``margin`` between them; and, if ``estimator`` gives them, ``probability`` and
            ``runner_up_probability``. It has X's index, if X has one.
        """
        check_is_fitted(self)
        table = pd.concat(in_chunks(self._table, X), ignore_index=True)
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame | pd.Series) else table

    def _table(self, X: Any) -> pd.DataFrame:
        leaders, margins = _rank(self.estimator_, X)
        table = pd.DataFrame({"label": self._answers(leaders[:, 0], margins)})
        table["best"], table["runner_up"] = self.classes_[leaders].T
        table["margin"] = margins
        if hasattr(self, "predict_proba"):
            probabilities = np.take_along_axis(self.predict_proba(X), leaders, axis=1)
            table["probability"], table["runner_up_probability"] = probabilities.T
        return table

    def _answers(self, best: np.ndarray, margins: np.ndarray) -> np.ndarray:
        alike = isinstance(self.unknown_label_, str) == isinstance(self.classes_[0], str)
        alike &= self.classes_.dtype.kind not in "bu"  # which have no room for -1
        labels = np.append(
            self.classes_ if alike else self.classes_.astype(object), self.unknown_label_
        )
        return labels[np.where(margins >= self.threshold_, best, -1)]

    def _trials(
        self, X: Any, y: np.ndarray, groups: np.ndarray, animals: np.ndarray, n_parts: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the margins of known animals' held-out clips, and those of strangers' clips.

        Each refit also leaves out one of ``n_parts`` parts of the animals, if there are parts.
        """
        folds = pack_groups(groups, y, _N_FOLDS)
        known, strangers = [np.empty(0)], [np.empty(0)]
        for fold in progress(np.unique(folds), folds.max() + 1, "Setting the threshold"):
            kept = folds != fold
            if n_parts:
                kept &= animals % n_parts != fold % n_parts
            train, test = np.flatnonzero(kept), np.flatnonzero(~np.isin(groups, groups[kept]))
            if len(np.unique(animals[train])) < 2:
                continue
            model = clone(self.estimator)
            fit_with_groups(model, _safe_indexing(X, train), y[train], groups[train])
            margins = _rank(model, _safe_indexing(X, test))[1]
            trained_on = np.isin(animals[test], animals[train])
            known.append(margins[trained_on])
            strangers.append(margins[~trained_on])
        return np.concatenate(known), np.concatenate(strangers)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def _rank(estimator: Any, X: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns of each clip's best two animals, and the margin between them."""
    if hasattr(estimator, "decision_function"):
        scores = two_sided(estimator.decision_function(X))
    else:
        scores = np.log(np.asarray(estimator.predict_proba(X), dtype=float) + 1e-30)
    leaders = np.argsort(-scores, axis=1, kind="stable")[:, :2]
    first, second = np.take_along_axis(scores, leaders, axis=1).T
    return leaders, first - second


def _balance(known: np.ndarray, strangers: np.ndarray) -> float:
    """Return the threshold, midway between two margins, at which the worse error rate is least."""
    margins = np.unique(np.concatenate([[0], known, strangers]))
    candidates = np.append(0, (margins[:-1] + margins[1:]) / 2)
    rejected = np.searchsorted(np.sort(known), candidates) / len(known)
    accepted = 1 - np.searchsorted(np.sort(strangers), candidates) / len(strangers)
    return float(candidates[np.lexsort((rejected + accepted, np.maximum(rejected, accepted)))[0]])
