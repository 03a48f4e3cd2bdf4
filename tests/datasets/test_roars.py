from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy import fft, signal
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skroar.datasets import make_roars


def cepstral_statistics(calls, stop=None):
    edges = (np.geomspace(45, 557, 65) - 45).astype(int)  # mel bands
    rows = []
    for path in calls.path:
        power = signal.spectrogram(soundfile.read(path, stop=stop)[0], nperseg=1024)[2]
        cepstra = fft.dct(np.log(np.add.reduceat(power, edges[:-1])), axis=0)[:20]
        rows.append(np.r_[cepstra.mean(axis=1), cepstra.std(axis=1)])
    return np.array(rows)


def accuracy(features, calls, *, by_day):
    split = {"cv": GroupKFold(10), "groups": calls.day}
    if not by_day:
        split = {"cv": KFold(10, shuffle=True, random_state=0)}
    model = make_pipeline(StandardScaler(), SVC(C=10))
    return np.mean(cross_val_predict(model, features, calls.label, **split) == calls.label)


def test_shape_of_the_set(roars):
    assert roars.nunique().to_dict() == dict(path=164, label=5, day=20, bout=74, time=164)
    bouts = roars.groupby("bout")
    assert set(bouts.size()) == {1, 2, 3}
    assert (bouts[["label", "day"]].nunique() == 1).all(axis=None)
    assert (bouts.time.min().dt.date != bouts.time.max().dt.date).any()
    assert not roars.time.dt.hour.between(5, 18).any()
    assert roars.groupby("label").day.nunique().min() >= 5
    info = soundfile.info(roars.path[0])
    assert (info.samplerate, info.subtype) == (16_000, "PCM_U8")


def test_a_random_split_flatters(roars):
    features = cepstral_statistics(roars)
    honest = accuracy(features, roars, by_day=True)
    assert 0.7 < honest < 0.92
    assert accuracy(features, roars, by_day=False) > honest + 0.08


def test_only_a_hum_gives_the_lion_away(roars, tmp_path):
    hummed = make_roars(tmp_path, hum=True)
    assert accuracy(cepstral_statistics(roars, stop=4800), roars, by_day=True) < 0.33
    assert accuracy(cepstral_statistics(hummed, stop=4800), hummed, by_day=True) > 0.9


def test_default_folder_is_seeded_and_repaired(roars, tmp_path, monkeypatch):
    monkeypatch.setenv("SKROAR_HOME", str(tmp_path))
    first = make_roars()
    assert Path(first.path[0]).is_relative_to(tmp_path.resolve())
    Path(first.path[0]).write_bytes(b"half a file")
    pd.testing.assert_frame_equal(make_roars(), first)
    assert Path(first.path[0]).read_bytes() == Path(roars.path[0]).read_bytes()


def test_a_users_table_is_not_overwritten(tmp_path):
    (tmp_path / "calls.csv").write_text("path,label\n")
    with pytest.raises(FileExistsError, match="other calls"):
        make_roars(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["calls.csv"]
