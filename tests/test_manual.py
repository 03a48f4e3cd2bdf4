"""Run every Python block of the README and the manual, and the tutorial's commands.

A page's blocks run in order, as one script, in a folder with the files that the pages speak of.
Only the size of the work is changed: see `small`.
"""

import re
import shlex
import shutil
from functools import partial, wraps
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dask import distributed

from skroar import cli, datasets, presets
from skroar.classifiers import CNNClassifier

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^ *```+ *(?P<language>\S*).*\n(?P<code>(?s:.*?))^ *```+$", re.MULTILINE)
NOT_PYTHON = {"console", "text", "r", "{toctree}", "{eval-rst}"}


def blocks(page):
    """Return each block's language, and its code under blank lines that keep its line numbers."""
    text = page.read_text("utf-8")
    return [
        (found["language"], "\n" * text.count("\n", 0, found.start("code")) + found["code"])
        for found in BLOCK.finditer(text)
    ]


def run_command(line, monkeypatch):
    program, *arguments = shlex.split(line, comments=True)
    if program == "cd":
        monkeypatch.chdir(*arguments)
    else:
        assert program == "skroar" and cli.main(arguments) == 0, line


def run_page(page, monkeypatch, commands=False):
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        elif language == "console" and commands:
            for line in code.strip().splitlines():
                run_command(line, monkeypatch)
    return names


@pytest.fixture(scope="module")
def calls(roars):
    """A few roars of each lion on the four busiest days, with the columns that pages suppose."""
    days = roars.groupby("day").label.nunique().nlargest(4).index
    calls = roars[roars.day.isin(days)].groupby(["label", "day"]).head(2).reset_index(drop=True)
    pitch, duration, distance = np.random.default_rng(0).uniform(1, 200, (3, len(calls)))
    return calls.assign(
        site=np.resize(["north", "south"], len(calls)),
        context=np.resize(["food", "brushing"], len(calls)),
        distance_m=distance,
        pitch=pitch,
        duration=duration,
    )


@pytest.fixture(scope="module", autouse=True)
def small(calls):
    """Shrink the data and the models. What would need a download or a cluster gets a stand-in."""
    identifier, cat = presets.make_identifier, presets.make_cat_classifier
    client, fit = distributed.Client, CNNClassifier.fit

    def small_cat(features, **options):  # the music CNN's weights may be out of reach
        return cat("cdbn", **options).set_params(
            estimator__features__n_maps=2,
            estimator__features__n_epochs=0,
            estimator__vote__forest__n_estimators=2,
            estimator__vote__extra_trees__n_estimators=2,
        )

    def local_client(address):
        return client(processes=False, threads_per_worker=1, dashboard_address=None)

    @wraps(fit)
    def one_epoch(self, *args, **options):
        return fit(self.set_params(max_epochs=1), *args, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(datasets, "make_roars", calls.copy)
        patch.setattr(datasets, "fetch_catmeows", calls.copy)
        patch.setattr(datasets, "make_nights", partial(datasets.make_nights, n_nights=8))
        patch.setattr(presets, "make_identifier", lambda: identifier().set_params(n_copies=0))
        patch.setattr(presets, "make_cat_classifier", small_cat)
        patch.setattr(distributed, "Client", local_client)
        patch.setattr(CNNClassifier, "fit", one_epoch)
        yield


@pytest.fixture(scope="module")
def files(small, calls, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "files"
    assert cli.main(["demo", "--practice", str(folder)]) == 0
    (folder / "clips").mkdir()
    for path in calls.path:
        shutil.copy(path, folder / "clips")
    (folder / "roars").mkdir()
    datasets.save_calls(calls[["path", "label", "day", "bout"]], folder / "roars/calls.csv")
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_hides_under_another_name(page):
    found = blocks(page)
    assert 2 * len(found) == len(re.findall(r"```+|~~~+", page.read_text("utf-8")))
    assert {language for language, _ in found} <= NOT_PYTHON | {"python"}


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "python" in dict(blocks(page)) and page.stem != "tutorial"],
    ids=lambda page: page.name,
)
def test_a_pages_python_runs(page, files, monkeypatch):
    monkeypatch.chdir(files)
    run_page(page, monkeypatch)


def test_the_api_page_lists_every_name_that_a_page_or_an_example_imports():
    listed = set(re.findall(r"\w+", (ROOT / "docs/api.md").read_text("utf-8")))
    examples = set(ROOT.glob("examples/*.py")) - set(ROOT.glob("examples/*_study.py"))
    texts = [path.read_text("utf-8") for path in [*PAGES, *examples]]
    imports = re.findall(r"^from skroar\S* import (\([^)]*|.*)", "\n".join(texts), re.MULTILINE)
    assert set(re.findall(r"\w+", " ".join(imports))) - listed == set()


def test_the_tutorial_gives_one_history_by_command_and_by_script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    heard = run_page(ROOT / "docs/tutorial.md", monkeypatch, commands=True)["history"].astype(float)
    by_command = pd.read_csv("history.csv", index_col=0).astype(float)
    pd.testing.assert_frame_equal(heard, by_command, check_names=False, check_index_type=False)

    roars = datasets.make_nights(tmp_path / "truth")
    truth = pd.crosstab(roars.label, roars.day).clip(upper=1).reindex(columns=heard.columns)
    assert heard.isna().all().equals(truth.isna().all())
    assert not (heard > truth.loc[heard.index]).any(axis=None)
    assert np.nansum(heard) > 0.6 * np.nansum(truth)
