from typing import ClassVar

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from skroar.audio import as_clips
from skroar.augmentation import AugmentedClassifier, Gain, Noise, PitchShift, make_copies
from skroar.features import FDAP
from skroar.representations import MelSpectrogram


class Spy(ClassifierMixin, BaseEstimator):
    __metadata_request__fit: ClassVar = {"groups": True}

    def fit(self, X, y, groups=None):
        self.clips_, self.y_, self.groups_, self.classes_ = list(X), y, groups, np.unique(y)
        return self

    def predict(self, X):
        self.asked_ = list(X)
        return np.full(len(X), self.classes_[0])


@pytest.fixture
def tones(tone):
    return [tone(hertz, 0.2, noise=0.01, seed=i) for i, hertz in enumerate([300, 2000] * 4)]


def bands(classifier):
    return make_pipeline(MelSpectrogram(n_mels=8, size=None), FDAP(), classifier)


@pytest.mark.parametrize("routing", [False, True])
def test_folds_train_on_their_own_clips_and_copies_with_bouts_kept(roars, routing):
    calls = roars.iloc[::4]
    clips = np.array(list(as_clips(calls)))
    delivery = {"params": {"groups": calls.bout}} if routing else {"groups": calls.bout}
    with config_context(enable_metadata_routing=routing):
        results = cross_validate(
            AugmentedClassifier(make_pipeline(Spy()), 2, effects=[Gain()]),
            calls,
            calls.label,
            cv=GroupKFold(2),
            return_estimator=True,
            return_indices=True,
            **delivery,
        )
    for model, train, test in zip(results["estimator"], *results["indices"].values(), strict=True):
        spy = model.estimator_[-1]
        assert spy.clips_ == [*clips[train], *make_copies(clips[train], 2, effects=[Gain()])]
        assert spy.asked_ == list(clips[test])
        np.testing.assert_array_equal(spy.y_, np.tile(calls.label.iloc[train], 3))
        bouts = np.tile(calls.bout.iloc[train], 3)
        np.testing.assert_array_equal(spy.groups_[:, None] == spy.groups_, bouts[:, None] == bouts)


def test_groups_are_requested_and_default_to_one_for_each_clip(tones):
    model, y = AugmentedClassifier(Spy(), 1), [0, 5] * 4
    assert model.fit(tones, y).estimator_.groups_.tolist() == [*range(8)] * 2
    with config_context(enable_metadata_routing=True):
        make_pipeline(model).fit(tones, y, groups=list("aaaabbbb"))
    assert model.estimator_.groups_.tolist() == [0, 0, 0, 0, 1, 1, 1, 1] * 2


def test_an_inner_split_must_go_by_groups(tones):
    def calibrated(cv):
        return bands(CalibratedClassifierCV(KNeighborsClassifier(1), cv=cv))

    y = ["low", "high"] * 4
    for cv in (None, 2, KFold(2)):
        with pytest.raises(ValueError, match="would test on copies"):
            AugmentedClassifier(calibrated(cv)).fit(tones, y)
    model = AugmentedClassifier(calibrated(GroupKFold(2))).fit(tones, y, groups=list("aaaabbbb"))
    assert model.score(tones, y) == 1


def test_copies_and_effects_can_be_searched_on_bare_waveforms(tones):
    waves, y = np.array([clip.samples for clip in tones]), ["low", "high"] * 4
    model = AugmentedClassifier(bands(KNeighborsClassifier(1)), sample_rate=8000)
    grid = {"n_copies": [0, 1], "effects": [[Noise()], [PitchShift(-1, 1), Gain()]]}
    search = GridSearchCV(model, grid, cv=2, error_score="raise").fit(waves, y)
    assert search.cv_results_["mean_test_score"].tolist() == [1] * 4
    assert search.predict_proba(waves[:1]).tolist() == [[0, 1]]
    assert not hasattr(model, "decision_function")
    with pytest.raises(NotFittedError):
        model.predict(waves)
    with pytest.raises(ValueError, match="inconsistent numbers"):
        model.fit(waves, y[1:])
