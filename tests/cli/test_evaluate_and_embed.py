import numpy as np
import pandas as pd
import pytest

from skroar import presets
from skroar.classifiers import RidgeDiscriminant
from skroar.cli import main
from skroar.datasets import load_calls, save_calls
from skroar.features import SummaryFeatures
from skroar.pipeline import GroupedPipeline
from skroar.representations import MFCC

pytestmark = pytest.mark.filterwarnings("default::UserWarning", "ignore::DeprecationWarning")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, roars):
    """Run the command on calls.csv, with a quick model in place of the default."""
    steps = [
        ("mfcc", MFCC(size=None)),
        ("summary", SummaryFeatures()),
        ("ridge", RidgeDiscriminant()),
    ]
    monkeypatch.setattr(presets, "make_identifier", lambda: GroupedPipeline(steps))
    monkeypatch.chdir(tmp_path)
    calls = roars.groupby("bout").head(2)[["path", "label", "day", "bout"]]
    save_calls(calls.assign(site=np.resize(["north", "south"], len(calls))), "calls.csv")
    return lambda text, *more: (main([*text.split(), *more]), *capsys.readouterr())


def test_evaluate_covers_the_model_that_train_saves(run, tmp_path):
    status, out, err = run(
        "evaluate calls.csv --folds 3 --by site --predictions p.csv --report r.html"
    )
    assert (status, err) == (0, "") and "Strangers' calls given a name" in out and "north" in out
    found = pd.read_csv("p.csv")
    assert f"rejected{np.mean(found.prediction == 'unknown'):14.1%}" in out
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "OpenSetClassifier" in html and "By site" in html
    assert "no column 'wind'" in run("evaluate calls.csv --by wind")[2]


def test_evaluate_holds_out_bouts_if_only_some_calls_have_a_day(run):
    calls = load_calls("calls.csv")
    save_calls(calls.assign(day=calls.day.mask(calls.bout == calls.bout[0])), "some.csv")
    status, out, err = run("evaluate some.csv --folds 3")
    assert status == 0 and "3 folds of whole bouts" in out and "have no day" in err


def test_embed_writes_vectors_beside_the_users_columns(run):
    assert run("train calls.csv -o lions.skroar")[0] == 0
    status, out, _ = run("embed lions.skroar calls.csv -o all.csv --dimensions 8")
    table = pd.read_csv("all.csv")
    assert status == 0 and "voice_1 to voice_8" in out and {"label", "site"} < set(table)
    assert run("embed -o one.csv lions.skroar", table.path[5])[0] == 0
    names = [f"voice_{k}" for k in range(1, 9)]
    np.testing.assert_allclose(pd.read_csv("one.csv")[names], table[names][5:6], atol=1e-5)
    assert "--overwrite" in run("embed lions.skroar calls.csv -o all.csv")[2]
    assert "end in .csv" in run("embed lions.skroar calls.csv -o all.txt")[2]
