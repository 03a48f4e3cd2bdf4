import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from skroar.cli import main
from skroar.datasets import load_calls, make_nights, save_calls
from skroar.evaluation import identify
from skroar.persistence import load_model, save_model

pytestmark = pytest.mark.filterwarnings("default::UserWarning", "ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def model(nights, tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    save_calls(nights[nights.day < "2024-06-04"], folder / "calls.csv")
    assert main(["train", str(folder), "-o", str(folder / "lions.skroar")]) == 0
    return folder / "lions.skroar"


@pytest.fixture
def night(nights):
    return nights[nights.day == "2024-06-04"]


def test_calls_are_found_and_named_in_recordings_beside_clips(run, model, night, roars, tmp_path):
    wave, rate = soundfile.read(night.path.iloc[0])
    (card := tmp_path / "card").mkdir()
    soundfile.write(card / "20240604_220000.wav", np.tile(wave, 2), rate)
    soundfile.write(card / "20240605_220000.wav", wave[: 30 * rate], rate)
    (card / "broken.wav").write_text("not audio")
    (tmp_path / "empty.wav").touch()
    status, _, err = run("identify", model, card, "empty.wav", roars.path[0], "-o", "named.csv")
    assert status == 0 and "broken.wav" in err and "empty.wav" in err
    named = load_calls("named.csv", labelled=False)
    assert named.groupby("day").size().tolist() == [2 * len(night), sum(night.end < 30)]
    assert named.path[named.start.isna()].tolist() == [roars.path[0]]
    expected = identify(load_model(model), night).nearest
    assert np.mean(named.nearest[1 : 1 + len(night)] == expected.to_numpy()) > 0.8


def test_the_history_tells_a_silent_night_from_one_with_no_recording(run, model, night, tmp_path):
    (card := tmp_path / "card").mkdir()
    wave, rate = soundfile.read(night.path.iloc[0], frames=40 * 16_000)
    soundfile.write(card / "20240604_220000.wav", wave, rate)
    (card / "20240605_220000.wav").write_text("not audio")
    soundfile.write(card / "20240606_220000.wav", 0 * wave, rate)
    assert run("identify", model, card, "-o", "named.csv", "--history", "h.csv")[0] == 0
    lion = night.label.iloc[0]
    expected = ["animal,2024-06-04,2024-06-05,2024-06-06", f"{lion},1,,0"]
    assert (tmp_path / "h.csv").read_text("utf-8").splitlines() == expected
    assert run("identify", model, "named.csv", "--history", "h.inp", "--period", 7)[0] == 0
    assert (tmp_path / "h.inp").read_text("utf-8") == f"/* {lion} */ 1 1;\n"
    status, _, err = run("identify", "gone", card, "--history", "w.csv", "--period", "often")
    assert status == 1 and "--period must be" in err


@pytest.mark.parametrize("kind", ["--find", "--clips"])
def test_a_history_with_no_times_is_refused_before_the_work(run, model, kind):
    soundfile.write("undated.wav", np.zeros(16_000), 16_000)
    status, _, err = run(
        "identify", model, "undated.wav", kind, "-o", "a.csv", "--history", "h.csv"
    )
    assert status == 1 and "'time'" in err and not Path("a.csv").exists()
    Path("undated.wav").rename("20240604_220000.wav")
    assert run("identify", model, "20240604_220000.wav", kind, "--history", "h.csv")[0] == 0


def test_the_practice_nights_are_half_marked_and_replace_nothing(run, monkeypatch):
    monkeypatch.setattr("skroar.datasets.make_nights", partial(make_nights, n_nights=2))
    assert run("demo", "--practice", "lions")[0] == 0
    marks, season = load_calls("lions/marked"), list(Path("lions/season").iterdir())
    assert marks.label.nunique() == 3 and marks.path.nunique() == len(season) == 1
    assert "not empty" in run("demo", "--practice", "lions")[2]


def test_find_writes_tables_that_load_again(run, model, night, tmp_path):
    for name in ("found.csv", "found.txt"):
        assert run("find", model, night.path.iloc[0], "-o", name)[0] == 0
        np.testing.assert_allclose(load_calls(name, labelled=False).start, night.start, atol=0.3)
    assert "prediction" not in pd.read_csv("found.csv")
    soundfile.write("quiet.wav", np.zeros(160_000), 16_000)
    for command in ("find", "identify"):
        assert run(command, model, "quiet.wav")[:2] == (0, "No calls.\n")
        assert run(command, model, "quiet.wav", "-o", f"{command}.txt")[0] == 0


def test_marks_are_named_as_they_are_unless_a_search_is_asked_for(run, model, night, tmp_path):
    shutil.copy(night.path.iloc[0], "a.wav")
    shutil.copy(night.path.iloc[0], "b.wav")
    (tmp_path / "a.txt").write_text("3\t4\t\n")
    for option, in_a in (("--threshold=0.3", 1), ("--find", len(night))):
        out = run("identify", model, ".", option)[1]
        assert (out.count("a.wav"), out.count("b.wav")) == (in_a, len(night))


def test_enrolling_keeps_the_detector(run, model, night):
    save_calls(night[:4], "new.csv")
    assert run("enroll", model, "new.csv", "--name", "Zuri", "-o", "more.skroar")[0] == 0
    enrolled = load_model("more.skroar")
    assert "Zuri" in enrolled.classes_ and enrolled.detector_.score(night) == 1


def test_a_model_with_no_detector_refuses_a_recording(run, model, night):
    plain = load_model(model)
    del plain.detector_
    save_model(plain, "plain.skroar")
    for command in ("identify", "find"):
        status, _, err = run(command, "plain.skroar", night.path.iloc[0])
        assert status == 1 and "can't find calls" in err
    assert run("identify", "plain.skroar", night.path.iloc[0], "--clips")[1].count(".wav") == 1


def test_marks_with_no_names_train_a_detector(run, night):
    save_calls(night[["path", "start", "end"]], "marks.csv")
    assert run("train", "marks.csv", "--detector-only", "-o", "d.skroar")[0] == 0
    assert run("find", "d.skroar", "marks.csv")[1].count(".wav") == len(night)
    assert "use skroar find" in run("identify", "d.skroar", "marks.csv")[2]


def test_clips_with_one_mark_each_train_no_detector(run, roars, tmp_path):
    roars[:20].assign(start=0.2, end=1.4).to_csv(tmp_path / "boxed.csv", index=False)
    run("train", tmp_path / "boxed.csv", "-o", tmp_path / "boxed.skroar")
    assert not hasattr(load_model(tmp_path / "boxed.skroar"), "detector_")
