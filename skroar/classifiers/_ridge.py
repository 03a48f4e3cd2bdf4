"""A linear discriminant that is solved, and calibrated, in closed form."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .._checks import as_weights
from .._groups import encode, find_groups, stand_in_groups
from ..voices import DTYPES, Copies, Gallery, Upstream, learn_voices


class RidgeDiscriminant(
    ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator
):
    """A closed-form linear classifier for many features and few clips.

    Features are standardised, then whitened by their scatter within animals, with a ridge
    penalty. An animal's score is a clip's projection on the unit vector from the centre of all
    animals to that animal's mean. Unit vectors keep an animal with few clips, whose mean is
    noisy, level with the rest. Scores fade to zero for a clip that lies far from all the training
    clips, such as silence or another species, where a linear score would be large by accident.

    Probabilities are a softmax of the scores. Its sharpness is fitted to the scores that each
    group gets when it is left out, which need no refit. With no groups, each third of an
    animal's clips is left out, which keeps most bouts whole only if their clips are consecutive.

    A :class:`~skroar.pipeline.GroupedPipeline` with ``n_copies`` also gives it degraded copies of
    the clips. It then fits a second discriminant, which ignores what those copies change, and
    leans on that one as far as a clip sounds degraded itself.

    Read more in :doc:`/choosing-a-model`.

    Parameters
    ----------
    alpha : float, default=0.1
        The penalty, as a share of a standardised clip's mean squared length.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The animals.
    space_ : VoiceSpace
        What ``transform`` applies.
    coef_ : ndarray of shape (n_classes, n_features)
        The weights of the standardised features, for clips like the training ones.
    mean_, factors_ : ndarray of shape (n_features,)
        What is subtracted from each feature, and what it is then multiplied by.
    reach_ : float
        The length of a standardised clip beyond which its scores fade.
    intercept_ : ndarray of shape (n_classes,)
        The scores' offsets. An animal's own mean scores about 1.
    sharpness_ : float
        What the scores are multiplied by before the softmax.

    See Also
    --------
    skroar.voices.VoiceSpace : The whitening alone.
    OpenSetClassifier : Adds the answer "unknown", and enrolment.

    References
    ----------
    Hastie, Buja and Tibshirani (1995), Penalized discriminant analysis, doi:10.1214/aos/1176324456.

    Examples
    --------
    >>> X, y = [[0, 1], [1, 1], [8, 0], [9, 1]], ["Leo", "Leo", "Nala", "Nala"]
    >>> RidgeDiscriminant().fit(X, y, groups=[1, 2, 3, 4]).predict([[7, 0]]).tolist()
    ['Nala']
    """

    __metadata_request__fit: ClassVar = {"groups": True, "upstream": True}

    mean_ = property(lambda self: self.space_.mean_)
    factors_ = property(lambda self: self.space_.factors_)
    coef_ = property(lambda self: self.gallery_.coef[0])
    intercept_ = property(lambda self: self.gallery_.intercept[0])
    reach_ = property(lambda self: self.calibration_.furthest)
    sharpness_ = property(lambda self: self.calibration_.sharpness)
    _n_features_out = property(lambda self: self.n_features_in_)

    def __init__(self, alpha: float = 0.1) -> None:
        self.alpha = alpha

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        upstream: Upstream | None = None,
    ) -> Self:
        """Fit the discriminant, and calibrate it with each of ``groups`` left out in turn.

        A clip of weight 2 counts as if it were listed twice. ``upstream`` is for a
        ``GroupedPipeline`` to give.
        """
        X, y = validate_data(self, X, y, dtype=DTYPES)
        check_classification_targets(y)
        weights, groups = as_weights(sample_weight, len(y)), find_groups(X, y, groups)
        copies = upstream.copies() if upstream else None
        if upstream:
            weights = weights * upstream.audible()
        if not (used := weights > 0).all():
            X, y, weights = X[used], y[used], weights[used]
            groups = None if groups is None else groups[used]
            copies = copies and _of_used_clips(copies, used)
        classes, animals = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(
                f"Telling animals apart needs at least two, but there is one class: {y[0]!s}."
            )
        groups = stand_in_groups(animals) if groups is None else groups
        shares = upstream.feature_weights() if upstream else None
        voices = learn_voices(X, animals, groups, weights, self.alpha, shares, copies)
        self.space_, self.gallery_, self.calibration_, self.trials_ = voices
        self.classes_ = classes
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each animal's score or, with two animals, the second one's."""
        scores = self._scores(X)
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """Return each clip's label."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each clip's probabilities, in the order of ``classes_``."""
        return softmax(self._scores(X) * self.sharpness_, axis=1)

    def transform(self, X: Any) -> np.ndarray:
        """Return each clip's voice: its features, less what varies within one animal."""
        features = self._standardised(X)
        self._check_voice_space()
        return self.space_.whiten(features)

    def conditions(self, X: Any) -> pd.DataFrame:
        """Say whether each clip is ``degraded`` as the copies were, or ``foreign`` altogether."""
        features = self._standardised(X)
        remoteness = self.space_.remoteness(features, self.calibration_.n_usual)
        degraded = features @ self.gallery_.degradation > 0.5
        return pd.DataFrame({"degraded": degraded, "foreign": remoteness > self.reach_})

    def enroll(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Add animals, or more clips of known ones, leaving the others' answers as they are.

        With no ``groups``, each animal's clips are taken for one bout.
        """
        features, y = self._standardised(X), column_or_1d(y, warn=True)
        self._check_voice_space()
        check_consistent_length(features, y, groups)
        if isinstance(y[0], str) != isinstance(self.classes_[0], str):
            raise ValueError(
                f"The labels must be of the same kind as the known ones, such as "
                f"{self.classes_.tolist()[0]!r}; got {y.tolist()[0]!r}."
            )
        bouts = encode(y if groups is None else groups)
        remoteness = self.space_.remoteness(features, self.calibration_.n_usual)
        classes, gallery = np.union1d(self.classes_, y), self.gallery_
        for position, animal in enumerate(classes):
            if animal not in self.classes_:
                gallery = gallery.with_room_at(position)
            if (own := y == animal).any():
                typical = np.median(remoteness[own])
                if typical > self.reach_:
                    raise ValueError(
                        f"The calls of {animal!s} are unlike any that the model was trained on. "
                        "Check that they are of the same kind or, if they are, train again."
                    )
                gain = 1 / self.calibration_.shrinkage(typical)
                gallery = gallery.with_clips(position, features[own], bouts[own], self.space_, gain)
        scores = self._scores(X, gallery)
        for animal in np.unique(y):
            best, counts = np.unique(scores[y == animal].argmax(axis=1), return_counts=True)
            if (winner := classes[best[counts.argmax()]]) != animal:
                raise ValueError(
                    f"The calls given for {animal!s} can't be told from those of {winner!s}. Check "
                    "that these are two animals and, if they are, train again on all the calls."
                )
        self.classes_, self.gallery_ = classes, gallery
        return self

    def _standardised(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.space_.standardise(validate_data(self, X, dtype=DTYPES, reset=False))

    def _scores(self, X: Any, gallery: Gallery | None = None) -> np.ndarray:
        features = self._standardised(X)
        gallery, calibration = gallery or self.gallery_, self.calibration_
        remoteness = self.space_.remoteness(features, calibration.n_usual)
        scores = gallery.scores(features)
        return calibration.scores(scores, features @ gallery.degradation, remoteness)

    def _check_voice_space(self) -> None:
        if not self.gallery_.counts.all():
            raise ValueError(
                "This model holds no voice space, as its file is from skroar 0.1. Train it again."
            )


def _of_used_clips(copies: Copies, used: np.ndarray) -> Copies:
    kept = used[copies.origins]
    origins = (used.cumsum() - 1)[copies.origins[kept]]
    return Copies(copies.features[kept], origins, copies.degraded[kept], copies.noises)
