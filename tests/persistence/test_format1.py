"""Files that skroar 0.1.0 saved must open, and give the answers that they gave then."""

import json
import shutil
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
import sklearn
import torch
from sklearn.exceptions import NotFittedError

from skroar.audio import Clip
from skroar.persistence import load_model, save_model
from skroar.representations import MFCC
from tests.persistence.files import rewrite

FOLDER = Path(__file__).parent / "format1"
with np.load(FOLDER / "answers.npz") as recorded:
    ANSWERS = dict(recorded)
CLIPS = [Clip(samples, 16_000) for samples in ANSWERS.pop("clips")]
NAMES = sorted({key.split(".")[0] for key in ANSWERS})


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format1")
    with tarfile.open(FOLDER / "models.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    yield folder
    (folder / "vggish.skroar").unlink()  # 288 MB, and pytest keeps its last runs' folders


def skip_if_tied_to_another_scikit_learn(path):
    with zipfile.ZipFile(path) as archive:
        description = json.loads(archive.read("model.json"))
    made = description["versions"]["scikit-learn"]
    if description["needs_sklearn"] and made.split(".")[:2] != sklearn.__version__.split(".")[:2]:
        pytest.skip(f"holds estimators of scikit-learn {made}")


def assert_gives_recorded_answers(model, name):
    methods = [key.split(".")[1] for key in ANSWERS if key.startswith(f"{name}.")]
    for method in methods:
        answer, expected = np.asarray(getattr(model, method)(CLIPS)), ANSWERS[f"{name}.{method}"]
        if method == "predict":
            assert answer.astype(str).tolist() == expected.tolist()
        else:
            np.testing.assert_allclose(answer, expected, atol=1e-3 * np.abs(expected).max())


@pytest.mark.parametrize("name", NAMES)
def test_a_file_gives_its_recorded_answers(name, files, request, monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)  # the answers are from float32
    monkeypatch.chdir(tmp_path)
    skip_if_tied_to_another_scikit_learn(files / f"{name}.skroar")
    model = load_model(files / f"{name}.skroar")
    if "music_cnn" in name:
        weights = request.getfixturevalue("shared") / "weights/music_cnn"
        monkeypatch.setenv("SKROAR_HOME", str(weights))
    assert_gives_recorded_answers(model, name)
    if name != "vggish":  # takes seconds, and the sweep of all estimators saves a small one
        save_model(model, "again.skroar")
        assert_gives_recorded_answers(load_model("again.skroar"), name)
    assert {file.name for file in tmp_path.iterdir()} <= {"again.skroar"}


class MyMFCC(MFCC):
    pass


def test_a_users_subclass_is_migrated_as_its_base_is(files, path):
    def rename(description, _):
        description["model"][1] = f"{__name__}.MyMFCC"
        description["model"][3].append(["mine_", 7])

    shutil.copy(files / "mfcc.skroar", path)
    rewrite(path, rename)
    save_model(load_model(path, trusted=[MyMFCC]), path)
    model = load_model(path, trusted=[MyMFCC])
    assert type(model) is MyMFCC and model.mine_ == 7
    assert_gives_recorded_answers(model, "mfcc")


def test_a_file_of_unfitted_models_opens(files):
    skip_if_tied_to_another_scikit_learn(files / "unfitted.skroar")
    identifier, lions, cats = load_model(files / "unfitted.skroar")
    assert identifier["features"].network == "resnet18" and len(lions.estimators) == 3
    with pytest.raises(NotFittedError):
        cats.predict(CLIPS)
