"""The cat paper's system (Pandeya, Kim and Lee 2018), as settings."""

import os
from typing import Any

from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, VotingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from .._checks import check_choice
from ..augmentation import AugmentedClassifier
from ..features import CDBNFeatures, MusicCNNFeatures
from ..pipeline import GroupedPipeline
from ._lda import ShrunkLDA
from ._voters import CalibratedSVM

_RATE = 16_000


def make_cat_classifier(
    features: str = "music_cnn",
    pooling: str = "fdap",
    n_copies: int = 3,
    *,
    weights: str | os.PathLike[str] | None = None,
    random_state: Any = 0,
) -> AugmentedClassifier:
    """Return the cat paper's pipeline: copies, a network's pooled maps, and a vote of five.

    The vote is the mean of the probabilities from a random forest, the nearest neighbour, extra
    trees, linear discriminant analysis and an RBF SVM. The SVM's are calibrated on held-out
    groups: those passed to ``fit``, else X's ``bout`` or ``day`` column, else single clips.

    Parameters
    ----------
    features : {"music_cnn", "cdbn"}, default="music_cnn"
        `MusicCNNFeatures` or `CDBNFeatures`. Both work at 16 kHz, which bare waveforms are taken
        to have.
    pooling : {"fdap", "gap"}, default="fdap"
        The paper's frequency bands, or one average for each map.
    n_copies : int, default=3
        How many altered copies of each training clip to add.
    weights : str or path, optional
        A copy of the music CNN's ``model_best.hdf5``, to use in place of the download.
    random_state : int, RandomState or None, default=0
        Seeds the copies, the CDBN and the trees.

    Returns
    -------
    AugmentedClassifier
        Its ``estimator`` is a pipeline with the steps "features", "scale" and "vote".

    Examples
    --------
    >>> model = make_cat_classifier("cdbn", n_copies=1)
    >>> [name for name, _ in model.estimator["vote"].estimators]
    ['forest', 'knn', 'extra_trees', 'lda', 'svm']
    """
    check_choice("features", features, ["music_cnn", "cdbn"])
    check_choice("pooling", pooling, ["fdap", "gap"])
    extractor = (
        MusicCNNFeatures(sample_rate=_RATE, pad_to=29.0, weights=weights)
        if features == "music_cnn"
        else CDBNFeatures(sample_rate=_RATE, window=0.064, hop=0.032, random_state=random_state)
    )
    if pooling == "gap":
        extractor.set_params(n_bands=1)
    voters = [
        ("forest", RandomForestClassifier(random_state=random_state)),
        ("knn", KNeighborsClassifier(1, algorithm="brute")),
        ("extra_trees", ExtraTreesClassifier(random_state=random_state)),
        ("lda", ShrunkLDA()),
        ("svm", CalibratedSVM()),
    ]
    vote = VotingClassifier(voters, voting="soft")
    steps = [("features", extractor), ("scale", StandardScaler()), ("vote", vote)]
    return AugmentedClassifier(
        GroupedPipeline(steps), n_copies, sample_rate=_RATE, random_state=random_state
    )
