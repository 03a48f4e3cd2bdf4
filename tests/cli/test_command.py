import io
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import soundfile

from skroar.audio import load_clip
from skroar.cli import main
from skroar.datasets import load_calls, save_calls

# As Python shows them to users.
pytestmark = pytest.mark.filterwarnings("default::UserWarning", "ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def season(roars, tmp_path_factory):
    """A folder with a table of three lions, and a model that was trained on it."""
    folder = tmp_path_factory.mktemp("season")
    lions = roars[roars.label.isin(roars.label.unique()[:3])]
    calls = lions.drop_duplicates(["label", "day"]).groupby("label").head(4)
    save_calls(calls.assign(score=7), folder / "calls.csv")
    assert main(["train", str(folder / "calls.csv"), "-o", str(folder / "lions.skroar")]) == 0
    return folder


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "skroar", "train", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--time-zone" in done.stdout and "numpy" not in done.stderr


def test_the_demo_says_that_it_is_synthetic(run, season, nights, monkeypatch, tmp_path):
    monkeypatch.setattr("skroar.datasets.make_roars", lambda: load_calls(season))
    monkeypatch.setattr("skroar.datasets.make_nights", lambda: nights)
    monkeypatch.setattr("skroar.cli.commands.demo._MARKED_NIGHTS", 3)
    status, out, err = run("demo", "--report", "demo.html")
    assert (status, err) == (0, "") and out.startswith("Synthetic") and "of whole days" in out
    assert "Synthetic nights" in out and "in truth" in out
    assert "synthetic" in (tmp_path / "demo.html").read_text(encoding="utf-8")


def test_evaluate_writes_predictions_and_keeps_the_users_columns(run, season):
    options = ["--hold-out", "bouts", "--folds", 2, "--predictions", "found.csv"]
    status, out, err = run("evaluate", season / "calls.csv", *options)
    assert (status, err) == (0, "") and "2 folds of whole bouts" in out
    found = load_calls("found.csv")
    assert all(f"{name} (4)" in out for name in found.label)
    assert f"{(found.prediction == found.label).mean():.1%}" in out
    assert set(found.input_score) == {7} and found.score.between(0, 1).all()


def test_calls_marked_in_raven_are_identified_into_a_raven_table(run, season, tmp_path):
    calls = load_calls(season).groupby("label").head(1)
    waves = [load_clip(path).samples for path in calls.path]
    soundfile.write(tmp_path / "night.wav", np.concatenate(waves), 16_000)
    ends = np.cumsum([len(wave) / 16_000 for wave in waves])
    marks = pd.DataFrame(
        {
            "path": "night.wav",
            "start": [0, *ends[:-1]],
            "end": ends,
            "selection": [5, 9, 2],
            "Call Type": "roar",
        }
    )
    save_calls(marks, "night.txt")
    assert run("identify", season / "lions.skroar", "night.txt", "-o", "named.txt")[0] == 0
    named = pd.read_csv("named.txt", sep="\t")
    assert named.prediction.tolist() == calls.label.tolist()
    assert named.Selection.tolist() == [5, 9, 2] and set(named["Call Type"]) == {"roar"}
    assert (named.runner_up != named.prediction).all()
    status, out, _ = run("identify", season / "lions.skroar", *calls.path)
    assert status == 0 and [line.split()[1] for line in out.splitlines()[1:]] == list(calls.label)


def test_train_names_the_animals_and_passes_over_unmarked_recordings(run, season, tmp_path):
    calls = load_calls(season).groupby("label").head(2).head(4)
    for i, (path, name) in enumerate(zip(calls.path, ["Leo", "None"] * 2, strict=True)):
        shutil.copy(path, tmp_path / f"{i}.wav")
        (tmp_path / f"{i}.txt").write_text(f"0\t0.5\t{name}\n")
    shutil.copy(path, tmp_path / "quiet.wav")
    status, _, err = run("train", ".", "-o", "m.skroar")
    assert status == 1 and "give --allow-labels None" in err
    status, out, _ = run("train", ".", "-o", "m.skroar", "--allow-labels", "None")
    assert status == 0 and "Leo (2), None (2)" in out and "no marks, left out: 1" in out


def test_a_recordings_day_is_the_same_in_any_batch(run, season, roars, tmp_path):
    names = ["20240301_230000", "20240302_010000", "20240302_020000", "20240302_030000"]
    for name in names:
        shutil.copy(roars.path[0], tmp_path / f"{name}.wav")
    (tmp_path / "alone").mkdir()
    shutil.copy(roars.path[0], tmp_path / "alone" / f"{names[0]}.wav")
    model = season / "lions.skroar"
    assert run("identify", model, ".", "-o", "all.csv")[0] == 0
    assert run("identify", model, "alone", f"{names[1]}.wav", "-o", "some.csv")[0] == 0
    assert {*pd.read_csv("all.csv").day, *pd.read_csv("some.csv").day} == {"2024-03-01"}


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_name_that_the_output_cannot_hold_loses_nothing(run, season, monkeypatch, encoding):
    calls = load_calls(season)
    save_calls(calls.replace({"label": {calls.label[0]: "Łucja"}}), "Łódź.csv")
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), encoding, write_through=True))
    assert run("evaluate", "Łódź.csv", "--folds", 2, "--report", "Ł.html")[0] == 0
    assert run("enroll", season / "lions.skroar", "Łąka.csv", "-o", "more.skroar")[0] == 1
    assert rb"\u0141ucja (4)" in sys.stdout.buffer.getvalue()
    assert rb"\u0141\u0105ka.csv" in sys.stderr.buffer.getvalue()
    assert "Łucja" in Path("Ł.html").read_text("utf-8")


def test_results_are_written_before_they_are_printed(run, season, monkeypatch):
    monkeypatch.setattr("skroar.cli.commands.evaluate.print_animals", lambda calls: None)
    monkeypatch.setattr(sys, "stdout", Mock(write=Mock(side_effect=BrokenPipeError)))
    options = ["--folds", 2, "--report", "r.html", "--predictions", "p.csv"]
    assert run("evaluate", season, *options)[0] == run("count", season / "calls.csv")[0] == 141
    assert all(Path(name).exists() for name in ("r.html", "p.csv", "counted.csv", "counted.html"))


def test_an_output_that_is_open_elsewhere_is_refused_before_the_work(run, monkeypatch):
    Path("named.csv").touch()
    monkeypatch.setattr(Path, "open", Mock(side_effect=PermissionError))
    status, _, err = run("identify", "gone.skroar", "a.wav", "-o", "named.csv", "--overwrite")
    assert status == 1 and "named.csv: another program has it open" in err


def test_wildcards_are_expanded_where_the_shell_does_not(run, season, roars):
    for name in ("[1]a.wav", "[1]b.wav", "1c.wav"):
        shutil.copy(roars.path[0], name)
    assert run("identify", season / "lions.skroar", "[1]*.wav")[1].count("[1]") == 2


def test_calls_with_no_bouts_give_a_model_that_says_so(run, season):
    save_calls(load_calls(season)[["path", "label"]][:6], "plain.csv")
    assert "can't tell a stranger" in run("train", "plain.csv", "-o", "plain.skroar")[2]
    status, _, err = run("identify", "plain.skroar", "plain.csv")
    assert status == 0 and "even for a stranger" in err


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("evaluate gone.csv", "gone.csv"),
        ("evaluate bad.csv", "--on-error skip"),
        ("evaluate bad.csv --report old.html", "--overwrite"),
        ("evaluate bad.csv --predictions out.xls", ".csv"),
        ("train bad.csv -o nowhere/m.skroar", "folder"),
        ("identify gone.skroar bad.csv", "error: gone.skroar: No such file"),
        ("identify old.html bad.csv", "old.html: it is damaged"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(run, roars, tmp_path, arguments, cause):
    (tmp_path / "old.html").write_text("mine")
    (tmp_path / "bad.csv").write_text(f"path,label\n{roars.path[0]},Leo\nmissing.wav,Nala\n")
    status, out, err = run(*arguments.split())
    assert (status, out) == (1, "") and err.count("skroar: error:") == 1 and cause in err
    assert (tmp_path / "old.html").read_text() == "mine" and len(list(tmp_path.iterdir())) == 2
