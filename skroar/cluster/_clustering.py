"""The estimator that groups calls by caller."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
    clone,
)
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from .._groups import digests_of
from .._groups._codes import join
from .._messages import Message
from .._progress import progress
from .._upstream import Front
from ..audio import AudioInputMixin, Clips, as_clips
from ..classifiers import OpenSetClassifier, find_ridge
from ..presets import make_identifier
from ..voices import VoiceSpace
from ._axes import learn_space, voice_axes
from ._count import OVERLAP, count, place
from ._pairs import describe_clusters, pair_scores
from ._tree import renumber

_MOST_LEARNED = 2000  # calls, from which the voice space is learned
_CHUNK = 256


class CallerClustering(
    AudioInputMixin, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseEstimator
):
    """Group calls by the animal that made them, given no labels and no number of animals.

    Calls are described by the default identifier's features. Altered copies of them, with echoes,
    noise and another microphone's response, show what to ignore. The calls are clustered, what
    varies within the clusters is ignored too, and they are clustered again. Only the sound is
    used: no ``label``, ``prediction``, ``bout`` or ``time`` column of X is read.

    An animal needs three calls to be counted, and about ten to be counted reliably. One that has
    two kinds of call is counted twice, so give calls of one kind.

    Read more in :doc:`/counting`.

    Parameters
    ----------
    identifier : classifier, optional
        A pipeline from audio to a :class:`~skroar.classifiers.RidgeDiscriminant`, alone or in an
        :class:`~skroar.classifiers.OpenSetClassifier`. A fitted one lends its voice space, and
        stays fitted under ``clone``. An unfitted one lends only its features. By default,
        :func:`~skroar.presets.make_identifier`.
    sample_rate : int, optional
        The rate of bare waveforms.

    Attributes
    ----------
    labels_ : ndarray of shape (n_clips,)
        Each call's animal, from 0 for the one with most calls; -1 for a call that fits none.
    n_animals_ : int
        The number of animals.
    n_animals_range_ : tuple of two ints
        The fewest and the most that are plausible. It is wide where voices overlap.
    typicality_ : ndarray of shape (n_clips,)
        How near each call lies to its animal's centre, as a rank of up to 1; NaN for -1.
    pair_scores_ : ndarray of shape (n_animals, n_animals)
        The mean of ``pair_scores`` between two animals' calls.
    silhouette_ : float
        How well the animals stand apart, up to 1; NaN if there is only one.
    overlap_ : bool
        Whether they stand apart so little that the labels are often wrong.
    centres_, shares_ : ndarray
        Each animal's mean voice, and its share of the calls.

    See Also
    --------
    skroar.classifiers.OpenSetClassifier : Finds the strangers, and enrols them afterwards.

    References
    ----------
    Lapp et al. (2025) counted ovenbirds with a network that was trained for that species. This
    estimator needs none, and is measured on their recordings in :doc:`/counting`.

    Examples
    --------
    >>> from skroar.audio import Clip
    >>> t, rng = np.arange(2000) / 8000, np.random.default_rng(0)
    >>> waves = [np.sin(hertz * t) + rng.normal(0, 0.1, 2000) for hertz in [3000] * 7 + [9000] * 6]
    >>> clustering = CallerClustering().fit([Clip(wave, 8000) for wave in waves])
    >>> clustering.n_animals_, clustering.labels_.tolist()
    (2, [0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1])
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(self, identifier: Any = None, *, sample_rate: int | None = None) -> None:
        self.identifier = identifier
        self.sample_rate = sample_rate

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Group the calls.

        Parameters
        ----------
        X : DataFrame or sequence
            Clips, in any form. A clip that is listed twice counts once.
        y : None
            Ignored.
        groups : array-like of shape (n_clips,), optional
            Calls with the same value are known to share a caller, and get one label. A missing
            value says nothing.

        Returns
        -------
        self
        """
        identifier, clips = _unwrapped(self.identifier), as_clips(X, self.sample_rate)
        groups = _numbered(groups, len(clips))
        clips.describe()  # reports all unreadable files at once
        # In order of their hashes, the clips are a random sample, whatever X's order.
        digests = np.array([(digest or b"").hex() for digest in digests_of(clips)])
        _, firsts, originals = np.unique(digests, return_index=True, return_inverse=True)
        groups = pd.factorize(join(groups, originals)[firsts])[0]

        sample = Clips([clips.sources[k] for k in firsts[:_MOST_LEARNED]])
        self.steps_, space = _learn(identifier, sample)
        features = self._features(sample)
        self.mean_, self.axes_ = features.mean(axis=0), voice_axes(space, features)
        points = self._points(clips)[firsts]

        clusters, axes, self.n_animals_range_, self.silhouette_ = count(points, groups)
        labels, typicality = place(points, clusters, groups)
        self.axes_ = self.axes_ @ axes
        self.labels_, self.typicality_ = labels[originals], typicality[originals]
        self.n_animals_ = int(labels.max()) + 1
        voices = normalize(points @ axes)
        described = describe_clusters(voices[labels >= 0], labels[labels >= 0])
        self.centres_, self.shares_, self.pair_scores_ = described
        return self

    @property
    def overlap_(self) -> bool:
        return bool(self.silhouette_ < OVERLAP)

    def transform(self, X: Any) -> np.ndarray:
        """Return each call's voice, as a unit vector of up to 50 numbers."""
        check_is_fitted(self)
        return normalize(self._points(as_clips(X, self.sample_rate))).astype(np.float32)

    def pair_scores(self, X: Any, Y: Any = None) -> np.ndarray:
        """Return the probability that two calls are one animal's, for each pair.

        Parameters
        ----------
        X : DataFrame or sequence
            Clips, in any form: those that ``fit`` saw, or others from the same population.
        Y : DataFrame or sequence, optional
            The clips to compare them with; by default X.

        Returns
        -------
        ndarray of shape (len(X), len(Y))
        """
        voices = self.transform(X)
        others = voices if Y is None else self.transform(Y)
        return pair_scores(voices, others, self.centres_, self.shares_)

    def _features(self, X: Any) -> np.ndarray:
        for step in self.steps_:
            X = step.transform(X)
        return np.asarray(X)

    def _points(self, clips: Clips) -> np.ndarray:
        chunks = list(gen_batches(len(clips), _CHUNK))
        points = ((self._features(clips[chunk]) - self.mean_) @ self.axes_ for chunk in chunks)
        return np.vstack(list(progress(points, len(chunks), "Listening")))

    @property
    def _n_features_out(self) -> int:
        return self.axes_.shape[1]

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        if _is_fitted(_unwrapped(self.identifier)):
            twin.identifier = self.identifier  # it is never changed, so it can be shared
        return twin


def _unwrapped(identifier: Any) -> Any:
    while isinstance(identifier, FrozenEstimator | OpenSetClassifier):
        identifier = getattr(identifier, "estimator_", identifier.estimator)
    return identifier


def _is_fitted(identifier: Any) -> bool:
    parts = find_ridge(identifier)
    return parts is not None and hasattr(parts.ridge, "space_")


def _learn(identifier: Any, clips: Clips) -> tuple[list[Any], VoiceSpace]:
    """Return the fitted steps from clips to features, and the voice space of those."""
    if not _is_fitted(identifier):
        identifier = make_identifier() if identifier is None else clone(identifier)
    if (parts := find_ridge(identifier)) is None or not parts.steps:
        python = (
            "identifier must be a pipeline from audio to a RidgeDiscriminant, such as "
            f"make_identifier(); a {type(identifier).__name__} has no voice space to count in."
        )
        raise ValueError(Message(python, "--model has no voice space. Use one from skroar train."))
    if _is_fitted(identifier):
        parts.ridge._check_voice_space()
        return parts.steps, parts.ridge.space_
    features = clips
    for step in parts.steps:
        features = step.fit_transform(features)
    front = Front(identifier, clips, getattr(identifier, "n_copies", 0))
    space = learn_space(np.asarray(features), front.feature_weights(), front.copies())
    return parts.steps, space


def _numbered(groups: Any, n_clips: int) -> np.ndarray:
    """Number the groups. A call with none is a group by itself."""
    if groups is None:
        return np.arange(n_clips)
    if np.shape(groups) != (n_clips,):
        raise ValueError(
            f"groups must hold a value for each of the {n_clips} clips, as a column of the table "
            f"does; got shape {np.shape(groups)}."
        )
    values = pd.Series(groups).astype(object)
    codes = pd.factorize(values.mask(values.astype(str).str.strip() == ""))[0]
    return renumber(np.where(codes < 0, -1 - np.arange(n_clips), codes))
