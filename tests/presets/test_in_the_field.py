"""The default identifier on real calls that are not cut or recorded like its training calls."""

import numpy as np
import pytest
import soxr
from field_changes import CHANGES, changed, noise
from real_sets import read_set

from skroar.audio import Clip, as_clips
from skroar.classifiers import OpenSetClassifier
from skroar.evaluation import identify
from skroar.persistence import load_model, save_model
from skroar.presets import make_identifier


@pytest.fixture(scope="module")
def finches(shared):
    """A model of six finches, their calls from other bouts, and the calls of a seventh."""
    calls = read_set(shared / "data", "zebra_finch")
    stranger = calls.label == calls.label.unique()[2]
    train, test = calls[~stranger & (calls.fold > 0)], calls[~stranger & (calls.fold == 0)]
    return OpenSetClassifier(make_identifier()).fit(train, train.label), test, calls[stranger]


def at_rate(clip, rate):
    return Clip(soxr.resample(clip.samples, clip.sample_rate, rate), rate)


@pytest.mark.parametrize("change", CHANGES)
def test_finches_are_named_and_probabilities_stay_honest(finches, change):
    model, test, _ = finches
    table = model.identify(changed(test, CHANGES[change]))
    accuracy = np.mean(table.nearest.to_numpy() == test.label)
    assert accuracy >= (0.8 if change == "Noise at 0 dB" else 0.94)
    assert table.probability.mean() == pytest.approx(accuracy, abs=0.1)
    assert np.mean(table.prediction == "unknown") < 0.25


def test_calls_beyond_the_model_are_marked_with_the_cause_and_are_not_strangers(finches):
    model, test, _ = finches
    clips = list(as_clips(test[:12]))
    for problem, beyond in {
        "sample rate too low": [at_rate(clip, 4000) for clip in clips],
        "noisier or more distant": changed(clips, lambda *given: noise(*given, decibels=-15)),
        "too short": [Clip(clip.samples[2000:2200], clip.sample_rate) for clip in clips],
        "silent": [Clip(np.zeros(8000), 44_100)],
    }.items():
        table = identify(model, beyond)
        assert "unknown" not in set(table.prediction), (problem, table.problem)
        marked = table.problem.fillna("").str.startswith(problem)
        assert marked[table.prediction == "unusable"].all() and marked.mean() > 0.7, table
    assert identify(model, test).problem.notna().mean() < 0.1


def test_other_species_get_no_name(finches, shared):
    for species in ("piha", "meerkat", "canary"):
        calls = read_set(shared / "data", f"marked/{species}")
        assert set(finches[0].predict(calls[:: len(calls) // 15])) == {"unknown"}


def test_a_stranger_is_rejected_until_a_loaded_model_enrols_it(finches, tmp_path):
    model, test, stranger = finches
    assert np.mean(model.predict(stranger) == "unknown") > 0.8
    save_model(model, tmp_path / "finches.skroar")
    first = stranger.bout == stranger.bout.value_counts().index[0]
    loaded = load_model(tmp_path / "finches.skroar").enroll(stranger[first][:3], ["Zuri"] * 3)
    save_model(loaded, tmp_path / "finches.skroar")
    loaded = load_model(tmp_path / "finches.skroar")
    assert np.mean(loaded.predict(stranger[~first]) == "Zuri") >= 0.7
    assert np.mean(loaded.predict(test) == model.predict(test)) > 0.85


def test_a_sample_rate_is_not_a_voice(shared):
    clips = list(as_clips(read_set(shared / "data", "zebra_finch")))
    halves = np.random.default_rng(0).permutation(len(clips)) % 2
    clips = [
        at_rate(clip, 48_000) if half else clip for clip, half in zip(clips, halves, strict=True)
    ]
    model = make_identifier().set_params(n_copies=0).fit(clips[::2], halves[::2])
    assert model.score(clips[1::2], halves[1::2]) < 0.65


def test_ovenbirds_learned_from_nearby_are_named_from_afar_and_in_wider_boxes(shared):
    calls = read_set(shared / "data", "ovenbird")
    calls = calls[calls.label.isin(calls.label.value_counts().index[:8])]
    near, tested = calls.microphone == "near", calls.fold < 2
    train = calls[near & ~tested].groupby("label").head(12)
    model = make_identifier().fit(train, train.label)
    far, wide = calls[(calls.microphone == "far") & tested][::2], calls[near & tested][::3]
    assert model.score(far, far.label) > 0.82
    assert model.score(wide[["path"]], wide.label) > 0.93
