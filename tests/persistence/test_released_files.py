"""Files that a release saved must open, and give the answers that they gave then.

When a format is released, add a folder like the last one's. Never remake an old one.
"""

import json
import shutil
import tarfile
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import sklearn
import torch
from sklearn.exceptions import NotFittedError

from skroar.audio import Clip
from skroar.persistence import ModelFileError, load_model, save_model
from skroar.persistence._migrations import FORMAT
from skroar.representations import MFCC
from tests.persistence.files import rewrite

FOLDER = Path(__file__).parent
ANSWERS = {}
for number in range(1, FORMAT + 1):
    with np.load(FOLDER / f"format{number}/answers.npz") as recorded:
        ANSWERS[number] = dict(recorded)
CLIPS = [Clip(samples, 16_000) for samples in ANSWERS[1]["clips"]]
FILES = sorted({(n, key.split(".")[0]) for n in ANSWERS for key in ANSWERS[n] if "." in key})


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)  # the answers are from float32


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    root = tmp_path_factory.mktemp("released")

    @cache
    def unpack(number):
        with tarfile.open(FOLDER / f"format{number}/models.tar.xz") as archive:
            archive.extractall(root / str(number), filter="data")
        return root / str(number)

    yield unpack
    shutil.rmtree(root)  # VGGish takes 288 MB, and pytest keeps its last runs' folders


def load_unless_tied_to_another_scikit_learn(path):
    with zipfile.ZipFile(path) as archive:
        made = json.loads(archive.read("model.json"))["versions"]["scikit-learn"]
    try:
        return load_model(path)
    except ModelFileError as error:
        if made != sklearn.__version__ and f"estimators of scikit-learn {made}" in str(error):
            pytest.skip(f"holds estimators of scikit-learn {made}")
        raise


def assert_gives_recorded_answers(model, number, name):
    methods = [key.split(".")[1] for key in ANSWERS[number] if key.startswith(f"{name}.")]
    for method in methods:
        answer = np.asarray(getattr(model, method)(CLIPS))
        expected = ANSWERS[number][f"{name}.{method}"]
        if method == "predict":
            assert answer.astype(str).tolist() == expected.tolist()
        else:
            np.testing.assert_allclose(answer, expected, atol=1e-3 * np.abs(expected).max())


@pytest.mark.parametrize("number, name", FILES)
def test_a_file_gives_its_recorded_answers(number, name, folder_of, request, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    if name.startswith(("identifier", "lion", "trained")):  # which hold none of its estimators
        monkeypatch.setattr("sklearn.__version__", "99.0.0")
        model = load_model(folder_of(number) / f"{name}.skroar")
    else:
        model = load_unless_tied_to_another_scikit_learn(folder_of(number) / f"{name}.skroar")
    if "music_cnn" in name:
        weights = request.getfixturevalue("shared") / "weights/music_cnn"
        monkeypatch.setenv("SKROAR_HOME", str(weights))
    assert_gives_recorded_answers(model, number, name)
    if number < FORMAT and name != "vggish":  # takes seconds, and the sweep saves a small one
        save_model(model, "again.skroar")
        assert_gives_recorded_answers(load_model("again.skroar"), number, name)
    assert {file.name for file in tmp_path.iterdir()} <= {"again.skroar"}


def test_a_detector_finds_what_it_found(folder_of):
    found = load_model(folder_of(2) / "trained.skroar").detector_.predict(
        folder_of(2) / "night.wav"
    )
    assert len(found) > 0
    np.testing.assert_allclose(found[["start", "end", "score"]], ANSWERS[2]["found"], atol=2e-3)


class MyMFCC(MFCC):
    pass


def test_a_users_subclass_is_migrated_as_its_base_is(folder_of, path):
    def rename(description, _):
        description["model"][1] = f"{__name__}.MyMFCC"
        description["model"][3].append(["mine_", 7])

    shutil.copy(folder_of(1) / "mfcc.skroar", path)
    rewrite(path, rename)
    save_model(load_model(path, trusted=[MyMFCC]), path)
    model = load_model(path, trusted=[MyMFCC])
    assert type(model) is MyMFCC and model.mine_ == 7
    assert_gives_recorded_answers(model, 1, "mfcc")


def test_a_file_of_unfitted_models_opens(folder_of):
    path = folder_of(1) / "unfitted.skroar"
    identifier, lions, cats = load_unless_tied_to_another_scikit_learn(path)
    assert identifier["features"].network == "resnet18" and len(lions.estimators) == 3
    with pytest.raises(NotFittedError):
        cats.predict(CLIPS)
