"""A classifier that can say that it does not know the animal."""

import copy
import warnings
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import Tags, check_consistent_length, column_or_1d, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from .._checks import NOBODY, estimator_has
from .._chunks import in_chunks
from .._groups import encode, remember_bouts, require_groups, resolve_groups, warn_of_trained_bouts
from .._messages import Message, option
from .._routing import fit_with_groups
from ..pipeline import GroupedPipeline
from ..voices import margins
from ._parts import find_ridge
from ._problems import FOREIGN, find_problems
from ._threshold import balance, find_trials, n_rivals, raw_scores, steepness

UNUSABLE = "unusable"
_RATE_WITHOUT_STRANGERS = 0.1
_NEAR_CHANCE = 0.85  # the sum of both error rates, which is 1 for a guess


class OpenSetClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Name the animal, or answer ``unknown_label`` for one that was not trained on.

    A clip is named if its margin, the best animal's lead over the runner-up, reaches a threshold.
    With a ``RidgeDiscriminant`` and 15 animals or more, it is the lead over the next two's mean.
    Margins are differences of ``decision_function``, or else of log probabilities. The threshold
    comes from held-out bouts, and from held-out animals, which play the strangers. For the default
    identifier these are solved in closed form. Any other classifier is refitted ten times. A
    frozen one must be given its own training calls: a thawed copy is tried in its place.

    Read more in :doc:`/strangers`.

    Parameters
    ----------
    estimator : classifier
        Any with ``decision_function`` or ``predict_proba``.
    false_reject_rate : float, optional
        The share of known animals' clips, from new bouts, that may be called unknown. By default
        the share equals that of strangers' clips that get a name. With only two animals none can
        play the stranger, and the default is 0.1.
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

    See Also
    --------
    skroar.evaluation.identify : Puts the answers beside a table of calls.
    skroar.cluster.CallerClustering : Tells the strangers from one another.

    References
    ----------
    Scheirer, Rocha, Sapkota and Boult (2013), Toward open set recognition,
    doi:10.1109/TPAMI.2012.256.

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
            By default X's ``bout``, ``time`` or ``day`` column. One of the four is needed.

        Returns
        -------
        self
        """
        rate = self.false_reject_rate
        if rate is not None and not (isinstance(rate, Real) and 0 <= float(rate) < 1):
            raise ValueError(
                option("false_reject_rate") + f" must be 0 or more, and below 1; got {rate!r}."
            )
        X, y = indexable(X, column_or_1d(y, warn=True))
        encode(pd.Series(y, name="label"))  # refuses blanks
        check_classification_targets(y)
        unknown = self.unknown_label
        if unknown is None:
            unknown = "unknown" if isinstance(y[0], str) else -1
        _check_not_unknown(y, unknown)
        groups = require_groups(X, y, groups, self)
        estimator = fit_with_groups(clone(self.estimator), X, y, groups)

        trials = find_trials(estimator, X, y, groups)
        if not len(trials.known):
            raise ValueError(
                "The threshold for strangers is set on held-out bouts, so it needs at least two "
                "animals, one of them with two bouts or more. Add recordings of other bouts."
            )
        if rate is None and len(trials.strangers):
            self.threshold_ = balance(trials)
        else:
            rate = _RATE_WITHOUT_STRANGERS if rate is None else rate
            self.threshold_ = (
                float(np.quantile(trials.known, rate, method="lower")) if rate else 0.0
            )
        self.steepness_ = steepness(trials)
        self.false_reject_rate_ = float(np.mean(trials.known < self.threshold_))
        named = trials.strangers >= self.threshold_
        self.false_accept_rate_ = float(named.mean()) if len(named) else None
        self.estimator_, self.classes_, self.unknown_label_ = estimator, estimator.classes_, unknown
        remember_bouts(self, X)
        self.warn_if_near_chance()
        return self

    def warn_if_near_chance(self) -> None:
        """Warn if the fitted error rates show that the answer "unknown" is little but a guess."""
        rejected, accepted = self.false_reject_rate_, self.false_accept_rate_ or 0
        if rejected + accepted >= _NEAR_CHANCE and min(rejected, accepted) > 0.2:
            warnings.warn(
                f"These voices can't be told from strangers: {rejected:.0%} of known animals' "
                f"held-out calls are rejected, and {accepted:.0%} of strangers' calls get a name, "
                "which is near chance. Record more bouts: with only two for each animal, "
                "these rates are pessimistic.",
                stacklevel=3,
            )

    def enroll(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Add new animals, or more calls of known ones, with none of the old audio.

        The voice space and the threshold stay as they are. So do the fitted error rates, which
        describe the animals that ``fit`` heard.

        Parameters
        ----------
        X : object
            The calls, in any form that ``estimator`` takes.
        y : array-like of shape (n_clips,)
            Their animals.
        groups : array-like of shape (n_clips,), optional
            By default X's ``bout``, ``time`` or ``day`` column; else each animal has one bout.

        Returns
        -------
        self
        """
        check_is_fitted(self)
        if (parts := find_ridge(self.estimator_)) is None:
            raise ValueError(
                f"A {type(self.estimator_).__name__} keeps no gallery of voices to enrol in: that "
                "takes "
                + Message(
                    "a pipeline that ends in RidgeDiscriminant, such as make_identifier()",
                    "a model from skroar train",
                )
                + ". Fit this model again, on the old calls together with the new."
            )
        y = column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        encode(pd.Series(y, name="label"), X=X)
        check_classification_targets(y)
        _check_not_unknown(y, self.unknown_label_)
        for label in set(y.tolist()).difference(self.classes_.tolist()):
            if isinstance(label, str) and NOBODY.fullmatch(label.strip()):
                raise ValueError(f"{label!r} is no animal. Give the calls their caller's name.")
        bouts = resolve_groups("bout", X, y, groups)
        # A copy, as a frozen estimator is shared with its owner. The steps need none.
        estimator = copy.deepcopy(self.estimator_, {id(step): step for step in parts.steps})
        (find_ridge(estimator) or parts).ridge.enroll(parts.features(X), y, bouts)
        self.estimator_, self.classes_ = estimator, estimator.classes_
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each clip's animal, or ``unknown_label_``."""
        self._check_ready_for(X)
        scores = raw_scores(self.estimator_, X)
        return self._answers(scores.argmax(axis=1), margins(scores, n_rivals(self.estimator_)))

    @available_if(estimator_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities of ``classes_``, supposing that the caller is among them."""
        self._check_ready_for(X)
        return self.estimator_.predict_proba(X)

    @available_if(estimator_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """Return the known animals' scores."""
        self._check_ready_for(X)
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
            With X's index, if it has one, and these columns.

            ``prediction``
                As from ``predict``, but "unusable" for a rejected call whose recording is at fault.
            ``score``
                What decides: from 0 to 1, and at least 0.5 for a call that is named.
            ``nearest``, ``runner_up``
                The two likeliest known animals.
            ``margin``
                The lead of the first, of which ``score`` is a logistic function.
            ``probability``, ``runner_up_probability``
                Theirs, supposing that the caller is known, if ``estimator`` gives them.
            ``problem``
                Why the call is beyond the model, if it is.
        """
        check_is_fitted(self)
        table = pd.concat(in_chunks(self._table, X), ignore_index=True)
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame | pd.Series) else table

    def _check_ready_for(self, X: Any) -> None:
        check_is_fitted(self)
        if not isinstance(self.estimator_, GroupedPipeline):  # which warns by itself
            warn_of_trained_bouts(self, X)

    def _table(self, X: Any) -> pd.DataFrame:
        parts = find_ridge(self.estimator_)  # whose steps then run only once
        model, inputs = (parts.ridge, parts.features(X)) if parts else (self.estimator_, X)
        scores = raw_scores(model, inputs)
        leaders = np.argsort(-scores, axis=1, kind="stable")[:, :2]
        leads = margins(scores, n_rivals(model))
        table = pd.DataFrame({"prediction": self._answers(leaders[:, 0], leads)})
        table["score"] = expit(self.steepness_ * (leads - self.threshold_))
        table["nearest"], table["runner_up"] = self.classes_[leaders].T
        table["margin"] = leads
        if hasattr(self, "predict_proba"):
            probabilities = np.take_along_axis(model.predict_proba(inputs), leaders, axis=1)
            table["probability"], table["runner_up_probability"] = probabilities.T
        rejected = leads < self.threshold_
        table["problem"] = problems = find_problems(parts, X, inputs, rejected)
        if (unusable := rejected & problems.notna() & (problems != FOREIGN)).any():
            table["prediction"] = table.prediction.astype(object).mask(unusable, UNUSABLE)
        return table

    def _answers(self, best: np.ndarray, leads: np.ndarray) -> np.ndarray:
        alike = isinstance(self.unknown_label_, str) == isinstance(self.classes_[0], str)
        alike &= self.classes_.dtype.kind not in "bu"  # which have no room for -1
        labels = np.append(
            self.classes_ if alike else self.classes_.astype(object), self.unknown_label_
        )
        return labels[np.where(leads >= self.threshold_, best, -1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def _check_not_unknown(y: np.ndarray, unknown: str | int) -> None:
    for label in {unknown, UNUSABLE}.intersection(y.tolist()):
        raise ValueError(
            f"Some clips are labelled {label!r}, which is the answer for a call that gets no name. "
            "Leave them out or, if that is one animal, rename it"
            + Message(" or set unknown_label.", ".")
        )
