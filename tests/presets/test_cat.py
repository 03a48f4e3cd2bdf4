import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn import config_context
from sklearn.datasets import make_blobs
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_validate
from sklearn.svm import SVC

from skroar.datasets import load_calls
from skroar.presets import _voters, make_cat_classifier
from skroar.presets._voters import CalibratedSVM

STUDY = Path(__file__).parents[2] / "examples/cat_study.py"


def small(**options):
    return make_cat_classifier("cdbn", **options).set_params(
        estimator__features__n_maps=3,
        estimator__features__n_epochs=0,
        estimator__vote__forest__n_estimators=5,
        estimator__vote__extra_trees__n_estimators=5,
    )


@pytest.fixture
def folder(tmp_path, tone):
    for name, hertz in {"Angry": 300, "Happy": 1000, "Resting": 3000}.items():
        (tmp_path / "sounds" / name).mkdir(parents=True)
        for i in range(4):
            clip = tone(hertz + 10 * i, noise=0.01, seed=i)
            soundfile.write(tmp_path / "sounds" / name / f"take{i}.wav", clip.samples, 8000)
    return tmp_path / "sounds"


@pytest.mark.parametrize("source", ["column", "routing", "none"])
def test_calibration_never_parts_a_bout_or_a_copy_from_its_clip(folder, monkeypatch, source):
    calls, seen, split = load_calls(folder), [], _voters.split_folds
    monkeypatch.setattr(_voters, "split_folds", lambda folds: seen.append(folds) or split(folds))
    bouts = np.arange(12) // 2
    outer = [(np.arange(12), np.arange(2))]
    params = {"groups": bouts} if source == "routing" else {}
    X = calls.assign(bout=bouts) if source == "column" else calls.path
    with config_context(enable_metadata_routing=source == "routing"):
        cross_validate(small(n_copies=1), X, calls.label, cv=outer, params=params)
    originals, copies = seen[0].reshape(2, 12)
    assert len(set(originals)) == 5
    np.testing.assert_array_equal(copies, originals)
    assert np.array_equal(originals[::2], originals[1::2]) == (source != "none")


@pytest.mark.parametrize(
    ("rows", "bouts", "n_copies"),
    [([0, 4], [0, 1], 0), ([0, 1, 2, 4, 5, 8], [0, 1, 2, 3, 3, 4], 0), ([0, 1, 4], [0, 0, 0], 1)],
)
def test_single_bouts_and_single_clips_can_be_fitted(folder, rows, bouts, n_copies):
    calls = load_calls(folder).iloc[rows].assign(bout=bouts)
    model = small(n_copies=n_copies).fit(calls, calls.label)
    assert model.predict(calls).tolist() == calls.label.tolist()
    np.testing.assert_allclose(model.predict_proba(calls).sum(axis=1), 1, atol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_svm_is_an_rbf_svm_and_is_not_made_sure_by_repeats(n_classes):
    X, y = make_blobs(700, n_features=20, centers=n_classes, cluster_std=18, random_state=0)
    groups = np.tile(np.arange(100), 3)
    honest = CalibratedSVM().fit(X[groups], y[groups], groups)
    leaky = CalibratedSVM().fit(X[groups], y[groups], np.random.default_rng(0).permutation(300))
    plain = SVC(C=10, break_ties=True).fit(X[groups], y[groups])
    np.testing.assert_array_equal(honest.predict(X[100:]), plain.predict(X[100:]))
    chances = honest.predict_proba(X[100:])
    assert chances.max(axis=1).mean() == pytest.approx(honest.score(X[100:], y[100:]), abs=0.1)
    assert log_loss(y[100:], chances) < log_loss(y[100:], leaky.predict_proba(X[100:]))


def test_the_music_preset_tells_tones_apart(shared, folder):
    calls = load_calls(folder).iloc[::2]
    weights = shared / "weights/music_cnn/model_best.hdf5"
    model = make_cat_classifier(pooling="gap", n_copies=1, weights=weights)
    assert model.fit(calls[::2], calls.label[::2]).score(calls[1::2], calls.label[1::2]) == 1
    assert model.estimator_["vote"].n_features_in_ == 160


def test_choices_are_checked():
    with pytest.raises(ValueError, match="features must be one of"):
        make_cat_classifier("cnn")
    with pytest.raises(ValueError, match="pooling must be one of"):
        make_cat_classifier(pooling="max")


def test_the_study_gives_the_presets_own_results(folder, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = runpy.run_path(str(STUDY))
    arguments = f"out --data {folder.name} --quick --folds 2 --features cdbn --copies 1".split()
    pooled = study["main"](arguments)
    printed = capsys.readouterr().out
    for text in ("No bouts are known", *(f"Table {k}" for k in "1234"), "Resting", "fit took"):
        assert text in printed
    written = {path.name for path in tmp_path.rglob("*.*") if path.suffix != ".wav"}
    assert written == {path.name for path in Path("out").iterdir()}
    assert written == {"features.png", "roc.png", "scores.csv"}
    assert len(pd.read_csv("out/scores.csv")) == 2 * 6

    args = study["parse_arguments"](arguments)
    calls, _, ((train, test), _) = study["split_calls"](load_calls(folder), args)
    model = study["build_model"]("cdbn", 1, args).fit(calls.iloc[train], calls.label.iloc[train])
    expected = model.predict_proba(calls.iloc[test])
    np.testing.assert_allclose(pooled["cdbn", 1, "FDAP", "vote"][test], expected, atol=1e-5)
