"""Counting, from audio. The rule that groups the voices has its own tests in test_count.py."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

from skroar.audio import AudioError, Clip, as_clips
from skroar.classifiers import OpenSetClassifier, RidgeDiscriminant
from skroar.cluster import CallerClustering
from skroar.features import SummaryFeatures
from skroar.presets import make_identifier
from skroar.representations import MFCC


def small():
    return make_identifier().set_params(features__representation__size=(32, 16))


@pytest.fixture(scope="module")
def tones(tone):
    """Three voices, with 10, 8 and 6 calls."""
    truth = np.repeat([0, 1, 2], [10, 8, 6])
    return [tone(400 + 700 * k, 0.2, noise=0.05, seed=i) for i, k in enumerate(truth)], truth


@pytest.fixture(scope="module")
def lions(roars):
    calls = roars[roars.label.isin(["Asha", "Bakari", "Dalila"])].groupby("label").head(12)
    return calls, CallerClustering().fit(calls[["path"]])


def test_the_default_counts_synthetic_lions(lions):
    calls, clustering = lions
    low, high = clustering.n_animals_range_
    assert low <= clustering.n_animals_ == 3 <= high and not clustering.overlap_
    assert adjusted_rand_score(calls.label, clustering.labels_) > 0.9


def test_pair_scores_tell_the_same_lion_in_new_calls(lions, roars):
    calls, clustering = lions
    new = roars.drop(calls.index).query("label in ['Asha', 'Bakari']").groupby("label").head(4)
    scores, same = (
        clustering.pair_scores(new, calls),
        np.equal.outer(new.label.to_numpy(), calls.label.to_numpy()),
    )
    assert scores.shape == (8, 36) and scores[same].mean() > 0.75 and scores[~same].mean() < 0.2
    np.testing.assert_allclose(clustering.pair_scores(new[:1], calls), scores[:1], atol=1e-3)
    among = clustering.pair_scores(calls)
    np.testing.assert_allclose(among, among.T, atol=1e-6)
    between = among[np.ix_(clustering.labels_ == 0, clustering.labels_ == 1)].mean()
    assert clustering.pair_scores_[0, 1] == pytest.approx(between, abs=1e-3)


def test_no_column_but_the_audio_is_read_nor_the_order_of_rows(lions):
    calls, clustering = lions
    misleading = calls.assign(label=None, prediction="unknown", bout="one", time="soon")[::-1]
    assert CallerClustering().fit_predict(misleading)[::-1].tolist() == clustering.labels_.tolist()


def test_labels_go_by_size_and_a_repeated_clip_counts_once(tones):
    clips, truth = tones
    clustering = CallerClustering(small()).fit(clips + clips[-1:] * 20)
    assert clustering.labels_.tolist() == [*truth, *[2] * 20]
    twin = pickle.loads(pickle.dumps(clustering))
    np.testing.assert_allclose(twin.transform(clips[:2]), clustering.transform(clips[:2]))


def test_groups_share_a_label_and_blanks_say_nothing(tones):
    clips, truth = tones
    groups = pd.Series([None] * 12 + [""] * 12, index=range(100, 124), dtype=object)
    groups.iloc[[0, 1, 2, 10]] = "seen"
    labels = CallerClustering(small()).fit_predict(clips, groups=groups)
    assert labels[10] == labels[0] and np.delete(labels == truth, 10).all()
    assert CallerClustering(small()).fit(clips, groups=[7] * 24).n_animals_range_ == (1, 1)


@pytest.mark.parametrize("rows", [[0], [0, 0], [0, 23], [0, 10, 23]])
def test_a_few_calls_are_one_animal_at_least(tones, rows):
    clips = [tones[0][k] for k in rows]
    clustering = CallerClustering(small()).fit(clips)
    assert clustering.labels_.tolist() == [0] * len(rows)
    assert clustering.n_animals_range_ == (1, len(set(rows)))
    assert np.isfinite(clustering.pair_scores(clips)).all()


def test_another_sound_is_left_unplaced(tones):
    clips, truth = tones
    sweep = Clip(np.sin(np.arange(1600) ** 2 / 1200), 8000)
    clustering = CallerClustering(small()).fit([*clips, sweep])
    assert clustering.labels_.tolist() == [*truth, -1] and np.isnan(clustering.typicality_[-1])


@pytest.mark.parametrize("wrap", [lambda model: model, FrozenEstimator])
def test_a_fitted_identifier_lends_its_space_and_survives_clone(tones, tone, wrap):
    clips, truth = tones
    known = [tone(700 + 1200 * (k % 3), 0.2, noise=0.05, seed=50 + k) for k in range(12)]
    model = OpenSetClassifier(small()).fit(known, np.arange(12) % 3, groups=np.arange(12))
    clustering = clone(CallerClustering(wrap(model))).fit(clips)
    assert clustering.labels_.tolist() == truth.tolist()
    assert clustering.steps_[0] is model.estimator_[0]
    alone = CallerClustering(small()).fit(clips).transform(clips)
    assert not np.allclose(abs(alone), abs(clustering.transform(clips)), atol=0.01)


def test_an_unfitted_identifier_lends_its_features_and_is_left_alone(tones):
    clips, truth = tones
    identifier = make_pipeline(MFCC(size=None), SummaryFeatures(), RidgeDiscriminant())
    waves = [clip.samples for clip in clips]
    labels = CallerClustering(identifier, sample_rate=8000).fit_predict(waves)
    assert adjusted_rand_score(truth, labels) > 0.8 and not hasattr(identifier[0], "settings_")


def test_calls_past_the_samples_are_placed_too(tones, monkeypatch):
    monkeypatch.setattr("skroar.cluster._clustering._MOST_LEARNED", 18)
    monkeypatch.setattr("skroar.cluster._clustering._CHUNK", 5)
    assert adjusted_rand_score(tones[1], CallerClustering(small()).fit_predict(tones[0])) > 0.9


def test_bad_input_is_named(tones, tmp_path):
    clips = tones[0]
    with pytest.raises(ValueError, match="LogisticRegression has no voice space"):
        CallerClustering(LogisticRegression()).fit(clips)
    with pytest.raises(ValueError, match="each of the 24 clips"):
        CallerClustering().fit(clips, groups="bout")
    with pytest.raises(ValueError, match="no clips"):
        CallerClustering().fit(pd.DataFrame({"path": []}))
    with pytest.raises(AudioError, match=r"gone\.wav"):
        CallerClustering().fit([*clips, tmp_path / "gone.wav"])
    with pytest.raises(NotFittedError):
        CallerClustering().pair_scores(clips)


def test_real_finches_are_counted(shared):
    calls = pd.read_csv(shared / "data/zebra_finch/calls.csv")
    calls = calls[calls.label.isin(calls.label.unique()[:2])]
    clustering = CallerClustering().fit(
        as_clips([shared / "data/zebra_finch" / p for p in calls.path])
    )
    assert clustering.n_animals_ == 2
    assert adjusted_rand_score(calls.label, clustering.labels_) > 0.9
