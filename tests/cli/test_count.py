import base64
import io
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from bs4 import BeautifulSoup

from skroar.cli import main
from skroar.datasets import load_calls, save_calls
from skroar.persistence import load_model

ROOT = Path(__file__).parents[2]


@pytest.fixture
def season(tmp_path, monkeypatch, tone):
    """Write a recording of some voices' calls, and return the name of its table."""
    monkeypatch.chdir(tmp_path)

    def write(name, pitches, hiss=False):
        hertz = np.tile(pitches, 8)
        waves = [tone(f, 0.2, noise=0.05, seed=f + k).samples for k, f in enumerate(hertz)]
        waves += [np.random.default_rng(0).normal(0, 0.2, 1600)] * hiss
        soundfile.write(f"{name}.wav", np.hstack(waves), 8000)
        k = np.arange(len(waves))
        table = {"path": f"{name}.wav", "start": k / 5, "end": (k + 1) / 5, "bout": k}
        save_calls(pd.DataFrame(table | {"label": "old", "seen": k % len(pitches)}), f"{name}.csv")
        return f"{name}.csv"

    return write


def test_the_table_trains_and_the_report_plays(season, capsys):
    assert main(["count", season("a&lt;b", [400, 1100], hiss=True)]) == 0
    assert "Animals: 2 (range" in capsys.readouterr().out
    table = load_calls("counted.csv")
    assert table.groupby("seen").label.nunique().tolist() == [1, 1]
    assert set(table.label) == {"animal01", "animal02"} and set(table.input_label) == {"old"}
    assert load_calls("counted_unplaced.csv", labelled=False).start.tolist() == [3.2]

    page = BeautifulSoup(Path("counted.html").read_text("utf-8"), "html.parser")
    assert page.h1.text == "Animals in a&lt;b.csv"
    assert page.text.count("Most typical") == page.text.count("Least typical") == 4
    assert "animal01 and animal02" in page.text
    for player in page("audio"):
        samples, rate = soundfile.read(io.BytesIO(base64.b64decode(player["src"].split(",")[1])))
        assert len(samples) / rate == pytest.approx(0.2)

    assert main(["train", "counted.csv", "-o", "model.skroar"]) == 0
    assert load_model("model.skroar").classes_.tolist() == ["animal01", "animal02"]


def test_strangers_get_names_that_the_model_lacks(season):
    assert main(["count", season("first", [400, 1100, 1800]), "--groups", "seen"]) == 0
    assert main(["train", "counted.csv", "-o", "model.skroar"]) == 0
    flags = ["--model", "model.skroar", "--strangers", "-o", "new.csv"]
    assert main(["count", season("second", [400, 750]), *flags]) == 0
    new = load_calls("new.csv")
    assert set(new.label) == {"animal04"} and new.seen.mean() > 0.75


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--groups", "ring"], "no column 'ring'"),
        (["--strangers"], "needs a --model"),
        (["-o", "calls.csv"], "exists already"),
        (["--report", "counted_unplaced.csv"], "two outputs"),
    ],
)
def test_a_mistake_is_refused_before_the_work(season, capsys, flags, message):
    assert main(["count", season("calls", [400]), *flags]) == 1
    assert message in capsys.readouterr().err and not Path("counted.csv").exists()


def test_the_example_follows_lions_through_two_seasons(roars, monkeypatch):
    monkeypatch.setattr("skroar.datasets.make_roars", roars.copy)
    names = runpy.run_path(str(ROOT / "examples/two_seasons.py"))
    assert names["known"].label.nunique() == 3 and len(names["model"].classes_) == 5
    newcomers, unseen = names["newcomers"], names["unseen"]
    enrolled_as = newcomers.groupby("truth").label.agg(lambda labels: labels.mode()[0])
    assert (unseen.prediction == unseen.truth.map(enrolled_as)).mean() > 0.7
