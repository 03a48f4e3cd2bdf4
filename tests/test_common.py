"""One contract, swept over every estimator."""

import importlib
import inspect
import pickle
import pkgutil
from unittest import SkipTest

import joblib
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import estimator_checks_generator

import skroar
from skroar import augmentation
from skroar._cache import clear_cache
from skroar.augmentation import AugmentedClassifier
from skroar.classifiers import CNNClassifier, HMMClassifier, OpenSetClassifier, RidgeDiscriminant
from skroar.cluster import CallerClustering
from skroar.detection import CallDetector
from skroar.ensemble import EnsembleSelector, SumRuleEnsemble
from skroar.features import (
    FDAP,
    AudioEmbedding,
    CDBNFeatures,
    CNNFeatures,
    MusicCNNFeatures,
    PitchContour,
    SummaryFeatures,
)
from skroar.networks import Encoder
from skroar.persistence import load_model, save_model
from skroar.pipeline import GroupedPipeline
from skroar.presets import make_identifier
from skroar.presets._lda import ShrunkLDA
from skroar.presets._voters import CalibratedSVM
from skroar.representations import (
    MFCC,
    AdaptiveSpectrogram,
    CallSpectrogram,
    LMSpectrogram,
    MelSpectrogram,
    Representation,
    Spectrogram,
    Stockwell,
    VGGish,
)
from skroar.voices import VoiceSpace

AUDIO = {"sample_rate": 8000, "size": (12, 10)}
MEMBERS = [("line", LogisticRegression()), ("nb", GaussianNB())]
Y, GROUPS = np.tile(["Nala", "Leo", "Scar"], 3), np.arange(9)


def moments(waves):
    return np.stack([waves.std(axis=1), waves.max(axis=1)], axis=1)


# Each estimator, with the kind of X that it takes.
CASES = [
    (Spectrogram(**AUDIO), "waves"),
    (MelSpectrogram(n_mels=8, **AUDIO), "waves"),
    (LMSpectrogram(2, n_mels=8, **AUDIO), "waves"),
    (MFCC(4, n_mels=8, **AUDIO), "waves"),
    (AdaptiveSpectrogram(**AUDIO), "waves"),
    (CallSpectrogram(**AUDIO), "clips"),
    (Stockwell(**AUDIO), "waves"),
    (VGGish(size=(12, 10)), "clips"),
    (PitchContour(), "clips"),
    (FDAP(), "images"),
    (SummaryFeatures(), "images"),
    (CNNFeatures(layers=["layer1"]), "images"),
    (AudioEmbedding(moments, sample_rate=8000), "waves"),
    (MusicCNNFeatures(), "clips"),
    (CDBNFeatures(n_maps=3, n_epochs=1, random_state=0), "clips"),
    (CNNClassifier(max_epochs=1, random_state=0), "images"),
    (HMMClassifier(2, max_iter=2), "images"),
    (RidgeDiscriminant(), "vectors"),
    (VoiceSpace(), "vectors"),
    (ShrunkLDA(), "vectors"),
    (CalibratedSVM(), "vectors"),
    (OpenSetClassifier(RidgeDiscriminant()), "vectors"),
    (AugmentedClassifier(make_pipeline(MFCC(), FDAP(), LogisticRegression(C=1e-3)), 1), "clips"),
    (SumRuleEnsemble(MEMBERS), "vectors"),
    (EnsembleSelector(MEMBERS, n_splits=3), "vectors"),
    (GroupedPipeline([("ridge", RidgeDiscriminant())]), "vectors"),
    (make_identifier().set_params(features__representation__size=(32, 16)), "clips"),
    (
        CallerClustering(make_identifier().set_params(features__representation__size=(32, 16))),
        "clips",
    ),
]


def name(case):
    return type(case).__name__ if isinstance(case, BaseEstimator) else ""


class SmallVGGish(torch.nn.Linear):
    """Stands in for VGGish's 72 million weights, which have a test of their own."""

    def __init__(self):
        super().__init__(64, 128)

    def forward(self, patches):
        return super().forward(patches.mean(1))


@pytest.fixture
def ready(request, monkeypatch, tmp_path, tone):
    """Return a fresh copy of an estimator, and two sets of X for it."""

    def prepare(estimator, kind):
        estimator = clone(estimator)
        if isinstance(estimator, VGGish):
            monkeypatch.setattr("skroar.representations._vggish.VGGishNetwork", SmallVGGish)
            torch.save(SmallVGGish().state_dict(), tmp_path / "vggish.pth")
            estimator.set_params(weights=str(tmp_path / "vggish.pth"))
        if isinstance(estimator, MusicCNNFeatures):
            weights = request.getfixturevalue("shared") / "weights/music_cnn/model_best.hdf5"
            estimator.set_params(weights=str(weights))
        clips = [tone(200 + 300 * (k % 3), 0.3, noise=0.05, seed=k) for k in range(18)]
        images = LMSpectrogram(size=(32, 16)).fit_transform(clips) / 100
        X = {
            "clips": clips,
            "waves": np.array([clip.samples for clip in clips]),
            "images": images,
            "vectors": images.mean(axis=2)[:, :8],
        }[kind]
        return estimator, X[:9], X[9:]

    return prepare


def fit(estimator, X):
    needs_groups = isinstance(estimator, OpenSetClassifier | EnsembleSelector)
    return estimator.fit(X, Y, **({"groups": GROUPS} if needs_groups else {}))


def output(estimator, X):
    clear_cache()
    return estimator.predict_proba(X) if is_classifier(estimator) else estimator.transform(X)


def assert_same(first, second):
    for a, b in zip(first, second, strict=True):
        np.testing.assert_allclose(a, b, atol=1e-4 * np.abs(b).max())


def test_the_sweep_misses_no_estimator():
    """Private classes count too, apart from those that serve only as parents."""
    found = pkgutil.walk_packages(skroar.__path__, "skroar.")
    modules = [importlib.import_module(m.name) for m in found if m.name != "skroar.__main__"]
    kinds = {
        kind
        for module in modules
        for _, kind in inspect.getmembers(module, inspect.isclass)
        if issubclass(kind, BaseEstimator) and kind.__module__ == module.__name__
    }
    public = {name for module in modules for name in getattr(module, "__all__", ())}
    parents = {p for kind in kinds for p in kind.__mro__[1:] if p.__name__ not in public}
    effects = {kind for kind in kinds if issubclass(kind, augmentation.Effect)}
    apart = {CallDetector}  # it gives no row for each row of X: see tests/detection
    assert kinds - parents - effects - apart - {Encoder, Representation} == {
        type(case) for case, _ in CASES
    }


@pytest.mark.parametrize("estimator, kind", CASES, ids=name)
def test_contract(estimator, kind, ready, tmp_path):
    estimator, X, other = ready(estimator, kind)
    with pytest.raises(NotFittedError):
        output(estimator, X)

    keys, given, data = set(estimator.get_params()), joblib.hash(clone(estimator)), joblib.hash(X)
    assert estimator.set_params(**estimator.get_params(deep=False)) is estimator
    assert fit(estimator, X) is estimator
    expected = output(estimator, X)
    assert len(expected) == len(X) and all(np.isfinite(row).all() for row in expected)
    assert set(estimator.get_params()) == keys, "fitting changed the parameters"
    if not isinstance(estimator, CNNClassifier):  # skorch's set_params leaves notes of its own
        assert joblib.hash(clone(estimator)) == given
    if kind != "clips":
        assert joblib.hash(X) == data, "X was changed"
    if is_classifier(estimator):
        assert estimator.classes_.tolist() == ["Leo", "Nala", "Scar"]
        np.testing.assert_allclose(expected.sum(axis=1), 1, rtol=1e-5)
        assert set(estimator.predict(X)) <= {*Y, "unknown"}
    else:
        assert all(row.dtype == np.float32 for row in expected)
    if not is_classifier(estimator) and not isinstance(estimator, Representation):
        assert len(set(estimator.get_feature_names_out())) == expected.shape[1]
        table = pickle.loads(pickle.dumps(estimator)).set_output(transform="pandas").transform(X)
        assert isinstance(table, pd.DataFrame)

    assert_same(output(estimator, X[4:5]), expected[4:5])
    assert_same(output(estimator, X[::-1]), expected[::-1])
    assert_same(output(pickle.loads(pickle.dumps(estimator)), X), expected)
    save_model(estimator, tmp_path / "model.skroar")
    assert_same(output(load_model(tmp_path / "model.skroar", trusted=[moments]), X), expected)
    assert_same(output(fit(fit(clone(estimator), other), X), X), expected)


class SelectorOfRows(EnsembleSelector):
    """scikit-learn's checks pass no groups, so here each row is one."""

    def fit(self, X, y):
        return super().fit(X, y, groups=None if y is None else np.arange(len(np.asarray(y))))


# The checks that can't pass, each with words from the one assertion at which it may stop.
# A row is a clip, and clips may have any length, so X has no fixed number of features.
NO_WIDTH = {
    "check_n_features_in": "",
    "check_n_features_in_after_fitting": "does not set the `n_features_in_` attribute",
}
TRANSFORMS_ANY_WIDTH = NO_WIDTH | {"check_transformer_general": "features in transform is diff"}
PREDICTS_ANY_WIDTH = NO_WIDTH | {"check_classifiers_train": "features in predict is different"}
# An empty waveform is refused for having no samples, and not for having "0 feature(s)".
TAKES_AUDIO = TRANSFORMS_ANY_WIDTH | {"check_estimators_empty_data_messages": "0 feature"}
# scikit-learn's own Pipeline fits its steps in place, and fails these two as well.
FITS_IN_PLACE = {
    "check_estimators_overwrite_params": "the parameter steps",
    "check_dont_overwrite_parameters": "but steps changed",
}
CHECKED = [(estimator, TAKES_AUDIO) for estimator, kind in CASES if kind == "waves"] + [
    (FDAP(), TRANSFORMS_ANY_WIDTH),
    (SummaryFeatures(), TRANSFORMS_ANY_WIDTH),
    (HMMClassifier(2, max_iter=1), PREDICTS_ANY_WIDTH),
    (GroupedPipeline([("line", LogisticRegression())]), FITS_IN_PLACE),
    # With no groups it calibrates on runs of clips, which the check shuffles and repeats.
    (RidgeDiscriminant(), {"check_sample_weight_equivalence_on_dense_data": "predict_proba"}),
    (VoiceSpace(), {}),
    (ShrunkLDA(), {}),
    (CalibratedSVM(), {}),
    (SumRuleEnsemble(MEMBERS), {}),
    (SelectorOfRows(MEMBERS, n_splits=2), {}),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator, expected", CHECKED, ids=name)
def test_scikit_learns_own_checks(estimator, expected):
    checks, failed = list(estimator_checks_generator(estimator)), set()
    for instance, check in checks:
        try:
            check(instance)
        except SkipTest:
            pass
        except AssertionError as error:
            failed.add(check.func.__name__)
            if check.func.__name__ not in expected or expected[check.func.__name__] not in str(
                error
            ):
                raise
    assert len(checks) > 30 and failed == set(expected)
