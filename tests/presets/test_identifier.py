import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.model_selection import GroupKFold, cross_val_predict

from skroar.audio import Clip
from skroar.classifiers import OpenSetClassifier, RidgeDiscriminant
from skroar.metrics import equal_error_rate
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
    features = model[0].transform(calls)
    grouped = RidgeDiscriminant().fit(features, calls.label, groups=calls.bout).sharpness_
    assert model[1].sharpness_ == pytest.approx(grouped, rel=1e-3)
    assert grouped != pytest.approx(
        RidgeDiscriminant().fit(features, calls.label).sharpness_, rel=0.01
    )


def test_two_animals_with_two_bouts_of_bare_waveforms():
    clips, y, groups = bats()
    waves = np.array([clip.samples for clip in clips], dtype=object)
    train, test = (y < 2) & (groups < 6), (y < 2) & (groups >= 6)
    model = OpenSetClassifier(make_identifier(sample_rate=384_000))
    model.fit(waves[train], y[train], groups=groups[train])
    assert model.identify(waves[test]).best.tolist() == y[test].tolist()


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


def test_real_finches_are_told_apart(shared):
    folder = shared / "data" / "zebra_finch"
    calls = pd.read_csv(folder / "calls.csv")
    calls["path"] = [folder / path for path in calls.path]
    cv = LeaveOneBoutOut(n_splits=5)
    scores = cross_val_predict(make_identifier(), calls, calls.label, cv=cv, method="predict_proba")
    assert np.mean(np.unique(calls.label)[scores.argmax(axis=1)] == calls.label) >= 0.985
    assert equal_error_rate(calls.label, scores) <= 0.01
