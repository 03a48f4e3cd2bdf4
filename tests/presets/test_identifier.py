import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer

from skroar.audio import Clip, as_clips
from skroar.classifiers import OpenSetClassifier
from skroar.features import AudioEmbedding
from skroar.model_selection import LeaveOneBoutOut
from skroar.presets import make_identifier


def synthetic_calls(hertz, seconds, rate, sweep, harmonics, bits):
    """Return calls of three animals 8% apart in pitch, each with four bouts of two calls."""
    rng = np.random.default_rng(0)
    groups = np.arange(24) // 2
    y, drifts, clips = groups % 3, rng.normal(1, 0.008, 12), []
    for animal, bout in zip(y, groups, strict=True):
        t = np.linspace(0, 1, round(seconds * rate * rng.uniform(0.8, 1.2)))
        phase = 2 * np.pi * np.cumsum(hertz * 1.08**animal * drifts[bout] * sweep(t)) / rate
        call = sum(np.sin(k * phase) / k for k in range(1, harmonics + 1)) * np.hanning(len(t))
        call = np.pad(call, rng.integers(len(t) // 3, size=2)) * rng.uniform(0.1, 0.4)
        call += rng.normal(-0.1, 0.01, len(call))
        clips.append(Clip(np.round(call * 2 ** (bits - 1)) / 2 ** (bits - 1), rate))
    return clips, y, groups


def lions(rate=16_000):
    return synthetic_calls(150, 1.2, rate, lambda t: 1 + 0.3 * np.sin(np.pi * t), 6, 8)


def bats(rate=384_000):
    return synthetic_calls(42_000, 0.004, rate, lambda t: 1 + np.exp(-6 * t), 1, 16)


@pytest.mark.parametrize(
    ("species", "rate"), [(lions, 16_000), (lions, 48_000), (bats, 250_000), (bats, 500_000)]
)
def test_one_set_of_defaults_serves_lions_and_bats(species, rate):
    clips, y, groups = species(rate)
    answers = cross_val_predict(make_identifier(), clips, y, groups=groups, cv=GroupKFold(4))
    assert np.mean(answers == y) > 0.9


def test_shuffled_labels_give_chance(roars):
    calls = roars[:100].copy()
    bouts = calls.bout.unique()
    shuffled = np.random.default_rng(0).permutation(len(bouts)) % 5
    cv = LeaveOneBoutOut(n_splits=5)
    assert (
        np.mean(cross_val_predict(make_identifier(), calls, calls.label, cv=cv) == calls.label)
        > 0.85
    )
    calls["label"] = y = calls.bout.map(dict(zip(bouts, shuffled, strict=True)))
    probabilities = cross_val_predict(make_identifier(), calls, y, cv=cv, method="predict_proba")
    assert np.mean(probabilities.argmax(axis=1) == y) < 0.35
    assert probabilities.max(axis=1).mean() < 0.35


@pytest.mark.parametrize("routing", [False, True])
def test_a_tables_bouts_reach_the_calibration(roars, routing):
    calls = roars[:16]
    with config_context(enable_metadata_routing=routing):
        model = make_identifier().fit(calls, calls.label)
    clips = list(as_clips(calls))
    grouped = make_identifier().fit(clips, calls.label, groups=calls.bout)[1].sharpness_
    assert model[1].sharpness_ == pytest.approx(grouped, rel=1e-3)
    ungrouped = make_identifier().fit(clips, calls.label)[1].sharpness_
    assert grouped != pytest.approx(ungrouped, rel=0.01)


def test_two_animals_with_two_bouts_of_bare_waveforms():
    clips, y, groups = bats()
    waves = np.array([clip.samples for clip in clips], dtype=object)
    train, test = (y < 2) & (groups < 6), (y < 2) & (groups >= 6)
    model = OpenSetClassifier(make_identifier(sample_rate=384_000))
    model.fit(waves[train], y[train], groups=groups[train])
    assert model.identify(waves[test]).nearest.tolist() == y[test].tolist()


def test_silence_and_other_sounds_are_unknown(roars, tone):
    model = OpenSetClassifier(make_identifier()).fit(roars[:24], roars.label[:24])
    sounds = [Clip(np.zeros(8000), 8000), tone(2000), tone(noise=5)]
    assert model.predict(sounds).tolist() == ["unknown"] * 3


def test_it_holds_no_fitted_scikit_learn_estimator(roars):
    parts = [step for _, step in make_identifier().fit(roars[:8], roars.label[:8]).steps]
    for part in parts:
        assert type(part).__module__.startswith("skroar.")
        parts += [value for value in vars(part).values() if isinstance(value, BaseEstimator)]
    assert len(parts) > 2


def test_bfloat16_gives_the_answers_of_float32(roars):
    train, test = roars.groupby("label").head(2)[:6], roars[40:50]
    single, half = (
        make_identifier().set_params(features__precision=precision).fit(train, train.label)
        for precision in ("float32", "bfloat16")
    )
    assert not np.array_equal(single[0].transform(test), half[0].transform(test))
    np.testing.assert_allclose(half.predict_proba(test), single.predict_proba(test), atol=0.1)


def test_callers_that_differ_only_in_the_rate_of_their_notes():
    rng, t = np.random.default_rng(0), np.arange(12_000) / 8000
    groups = np.arange(48) // 2
    y, drifts, clips = groups % 4, rng.normal(1, 0.01, 24), []
    for animal, bout in zip(y, groups, strict=True):
        notes = (14 * 1.1**animal * drifts[bout] * t + rng.random()) % 1 / (14 * 1.1**animal)
        call = np.sin(np.pi * (notes / 0.025).clip(0, 1)) * np.sin(rng.normal(11_000, 400) * t)
        call = call[: rng.integers(7000, 12_000)]
        clips.append(Clip(call + rng.normal(0, 0.03, len(call)), 8000))
    answers = cross_val_predict(make_identifier(), clips, y, groups=groups, cv=GroupKFold(3))
    assert np.mean(answers == y) >= 0.9


def test_a_long_clip_costs_little_more_memory_than_its_samples():
    clips, y, groups = bats()
    model = make_identifier().fit(clips, y, groups=groups)
    night = np.random.default_rng(0).standard_normal(20 * 384_000, dtype=np.float32) * 0.01 - 0.1
    night[5_000_000:][: clips[2].n_samples] = clips[2].samples
    long = Clip(night, 384_000)
    tracemalloc.start()
    answer, peak = model.predict([long]), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert answer == y[2] and peak < night.nbytes / 2


def narrow_voice(waves):
    return np.array([[np.mean(np.diff(np.sign(waves[0] - waves.mean())) != 0)]])


@pytest.mark.parametrize("routing", [False, True])
def test_a_joined_embedding_counts_as_much_as_the_default_features(roars, routing):
    calls = roars[:12]
    with config_context(enable_metadata_routing=routing):
        model = make_identifier(embeddings=[AudioEmbedding(narrow_voice)]).fit(calls, calls.label)
    variances = model[1].space_.standardise(model[0].transform(calls)).var(axis=0)
    assert variances[-1] == pytest.approx(0.5, abs=0.06) and variances.sum() == pytest.approx(
        1, 1e-3
    )


def test_another_classifier_or_first_step_can_take_a_place(roars):
    calls = roars[:12].assign(pitch=lambda table: pd.factorize(table.label)[0])
    plain = make_identifier().set_params(classifier=KNeighborsClassifier(1))
    columns = make_identifier().set_params(features=FunctionTransformer(lambda X: X[["pitch"]]))
    assert plain.fit(calls, calls.label).score(calls, calls.label) == 1
    assert len(columns.fit(calls, calls.label)[1].gallery_.coef) == 1


def test_a_silent_training_clip_does_not_make_silence_an_animal(roars):
    calls, silence = roars[:24], Clip(np.zeros(8000), 16_000, name="flat.wav")
    clips, labels = [*as_clips(calls), silence], [*calls.label, calls.label[0]]
    with pytest.warns(UserWarning, match="only silence.*flat.wav"):
        model = OpenSetClassifier(make_identifier()).fit(clips, labels, [*calls.bout, "last"])
    answer = model.identify([Clip(np.zeros(9000), 16_000)]).iloc[0]
    assert (answer.prediction, answer.problem) == ("unusable", "silent")
