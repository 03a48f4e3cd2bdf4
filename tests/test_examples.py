"""Run the examples on a small table. The manual's build runs the short ones on their own data."""

import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
import torch

from skroar import datasets, presets
from skroar.classifiers import CNNClassifier

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def table(roars, tmp_path_factory):
    """Three lions, each heard on the same few days and on some of its own."""
    lions = roars[roars.label.isin(roars.label.unique()[:3])]
    calls = lions.drop_duplicates(["label", "day"]).groupby("label").head(4)
    path = tmp_path_factory.mktemp("examples") / "calls.csv"
    datasets.save_calls(calls, path)
    return path


@pytest.fixture
def run(table, monkeypatch, capsys, tmp_path):
    def run_example(name, options=""):
        monkeypatch.setattr(sys, "argv", [name, str(table), *options.split()])
        monkeypatch.setattr(plt, "show", lambda: None)
        monkeypatch.chdir(tmp_path)
        names = runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out, names

    return run_example


@pytest.mark.parametrize(
    "name, options, expected",
    [
        ("pipeline.py", "", r"Accuracy: \d+"),
        ("cross_validation.py", "--folds 2 --epochs 1 --size 16 16", r"EER.*: \d+"),
        ("grid_search.py", "", r"MFCC +minmax +\d+"),
        ("strangers.py", "", r"answer .*unknown"),
        ("held_out_days.py", "", r"Equal error rate +\d+"),
        ("looking_at_calls.py", "", ""),
    ],
)
def test_a_short_example_prints_and_draws(run, monkeypatch, name, options, expected):
    identifier = presets.make_identifier().set_params(n_copies=0)
    monkeypatch.setattr(presets, "make_identifier", lambda: identifier)
    assert re.search(expected, run(name, options)[0]) and plt.get_fignums()


def test_the_lion_study_prints_nine_tables_and_resumes(run, monkeypatch):
    options = (
        "--small --folds 2 --epochs 1 --size 16 16 --representations lm s mfcc --others resnet18"
    )
    first = run("lion_study.py", options)[0]
    assert re.findall(r"Table (\d)", first) == list("123456789") and "HMM" in first
    fits, fit = [], CNNClassifier.fit
    monkeypatch.setattr(CNNClassifier, "fit", lambda *args: fits.append(1) or fit(*args))
    again = run("lion_study.py", options)[0]
    assert again.split("Table 8")[0] == first.split("Table 8")[0]
    assert len(fits) == 1  # for the timing in Table 8
    verified = run("lion_study.py", options + " --representations lm --trials one-vs-rest")[0]
    assert re.search(r"one-vs-rest trials.*\n.*\nresnet18 lm +\d", verified)


def test_a_dask_cluster_gives_the_serial_result(run, table):
    names = run("dask_search.py")[1]
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as in the workers: threads reorder sums
    try:
        serial = names["search"](datasets.load_calls(table))
    finally:
        torch.set_num_threads(threads)
    np.testing.assert_allclose(names["scores"], serial, rtol=1e-3)
