"""A classifier that adds altered copies to its training clips."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._checks import estimator_has
from .._groups import find_groups, remember_bouts, warn_of_trained_bouts
from .._routing import fit_with_groups, ungrouped_splits
from ..audio import AudioInputMixin, Clips, as_clips
from ._copies import make_copies
from ._effects import Effect


class AugmentedClassifier(AudioInputMixin, ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Train a classifier on the clips and on altered copies of them.

    Copies are made inside ``fit`` and nowhere else, so none can reach a test fold. Each has its
    clip's label and group, so a split inside ``estimator`` keeps it with its clip.

    Read more in :doc:`/cat-paper`.

    Parameters
    ----------
    estimator : classifier
        Takes clips, so it is usually a pipeline that starts with a representation or features.
        Any ``cv`` in it must split by groups.
    n_copies : int, default=3
        How many copies of each clip to add.
    effects : list of Effect, optional
        By default `Speed`, `PitchShift`, `Gain`, `Noise` and `TimeShift`. See `make_copies`.
    sample_rate : int, optional
        The rate of bare waveforms.
    random_state : int, RandomState or None, default=0
        With a whole number, a clip has the same copies in every fold, so they and their features
        are computed once.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone of ``estimator``.
    classes_ : ndarray of shape (n_classes,)
        The labels.

    See Also
    --------
    make_copies : The copies alone, to listen to.
    Effect : The base of the effects.

    References
    ----------
    Pandeya, Kim and Lee (2018), doi:10.3390/app8101949, section 3.1.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import FunctionTransformer
    >>> durations = FunctionTransformer(lambda clips: [[clip.duration] for clip in clips])
    >>> model = make_pipeline(durations, KNeighborsClassifier(3))
    >>> model = AugmentedClassifier(model, n_copies=2, sample_rate=8000)
    >>> calls = [np.sin(np.arange(n)) for n in (2000, 8000, 7000)]
    >>> model.fit(calls[:2], ["chirp", "howl"]).predict(calls[2:]).tolist()
    ['howl']
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        estimator: Any,
        n_copies: int = 3,
        *,
        effects: Sequence[Effect] | None = None,
        sample_rate: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.n_copies = n_copies
        self.effects = effects
        self.sample_rate = sample_rate
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit a clone of ``estimator`` on the clips, followed by their copies.

        Parameters
        ----------
        X : DataFrame or sequence
            Clips, in any form.
        y : array-like of shape (n_clips,)
            The labels.
        groups : array-like of shape (n_clips,), optional
            By default X's ``bout`` column, else its ``day`` column. With neither, each clip is a
            group together with its copies.

        Returns
        -------
        self
        """
        sources = as_clips(X, self.sample_rate)
        y = column_or_1d(y, warn=True)
        check_consistent_length(sources, y)
        groups = find_groups(X, y, groups, self)
        if groups is None:
            groups = np.arange(len(y))
        if self.n_copies and (careless := ungrouped_splits(self.estimator)):
            raise ValueError(
                f"{careless[0]} ignores groups, so it would test on copies of the clips it trained "
                "on. Use a splitter such as LeaveOneBoutOut(n_splits=5), or put the "
                "AugmentedClassifier inside it."
            )
        sources.describe()  # reports all unreadable files at once
        clips = list(sources)
        clips += make_copies(
            clips, self.n_copies, effects=self.effects, random_state=self.random_state
        )
        origins = np.arange(len(clips)) % len(y)
        self.estimator_ = fit_with_groups(clone(self.estimator), clips, y[origins], groups[origins])
        remember_bouts(self, X)
        self.classes_ = self.estimator_.classes_
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each clip's label. The clips are not altered."""
        clips = self._clips(X)
        return self.estimator_.predict(clips)

    @available_if(estimator_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each clip's probabilities, in the order of ``classes_``."""
        clips = self._clips(X)
        return self.estimator_.predict_proba(clips)

    @available_if(estimator_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """Return each clip's scores."""
        clips = self._clips(X)
        return self.estimator_.decision_function(clips)

    def _clips(self, X: Any) -> Clips:
        check_is_fitted(self)
        warn_of_trained_bouts(self, X)
        return as_clips(X, self.sample_rate)
