import pickle

import numpy as np
import pytest
import skorch
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from skorch.callbacks import Callback, EarlyStopping, EpochScoring, LRScheduler

from skroar.classifiers import CNNClassifier
from skroar.ensemble import SumRuleEnsemble
from skroar.metrics import class_scores, eer_scorer
from skroar.model_selection import LeaveOneBoutOut
from skroar.networks import _pretrained
from skroar.persistence import ModelFileError, load_model, save_model
from skroar.presets import make_lion_network
from skroar.representations import MFCC, LMSpectrogram
from tests.persistence.files import GROUPS, Y, rewrite, summarised


def tiny():
    return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 64, 9))


class Mine(Callback):
    pass


@pytest.mark.parametrize(
    "model",
    [
        summarised(SelectKBest(k=5), SVC()),
        summarised(KNeighborsClassifier(1)).set_output(transform="pandas"),
        summarised(RandomForestClassifier(3)),
        CalibratedClassifierCV(summarised(SVC()), cv=2),
        SumRuleEnsemble([("a", summarised(LogisticRegression())), ("b", "drop")], weights=[1, 2]),
    ],
)
def test_pipelines_with_scikit_learns_parts_come_back_whole(model, clips, path):
    save_model(model.fit(clips, Y), path)
    loaded = load_model(path)
    np.testing.assert_array_equal(class_scores(loaded, clips), class_scores(model, clips))
    assert loaded.predict(clips).tolist() == model.predict(clips).tolist()
    assert repr(loaded) == repr(model)


def test_a_search_over_fine_tuned_networks_opens_offline_with_no_unpickling(
    clips, path, monkeypatch
):
    callbacks = [EarlyStopping("train_loss"), LRScheduler("StepLR", step_size=1)]
    network = make_lion_network("resnet18", max_epochs=1, callbacks=callbacks, random_state=0)
    grid = {"image": [LMSpectrogram(size=(16, 16))]}
    search = GridSearchCV(network, grid, cv=LeaveOneBoutOut(2), scoring=eer_scorer)
    save_model(FrozenEstimator(search.fit(clips, Y, groups=GROUPS)), path)
    with monkeypatch.context() as patch:
        patch.delattr(skorch.NeuralNet, "__setstate__")
        patch.setattr(CNNClassifier, "__setstate__", None)
        for module, name in [(pickle, "loads"), (torch, "load"), (_pretrained, "weights_path")]:
            patch.setattr(module, name, None)
        loaded = load_model(path).estimator
    np.testing.assert_array_equal(loaded.predict_proba(clips), search.predict_proba(clips))
    assert loaded.best_estimator_["cnn"].history == search.best_estimator_["cnn"].history
    refitted = loaded.best_estimator_.fit(clips, Y)
    np.testing.assert_array_equal(refitted.predict_proba(clips), search.predict_proba(clips))


def test_a_users_own_code_loads_only_when_trusted(clips, path):
    callbacks = [Mine(), EpochScoring("accuracy", on_train=True)]
    model = make_pipeline(MFCC(size=(8, 8)), CNNClassifier(tiny, max_epochs=1, callbacks=callbacks))
    save_model(model.fit(clips, Y), path)
    for trusted, missing in [([], "tiny"), ([tiny], "Mine")]:
        with pytest.raises(ModelFileError, match=rf"trusted=\['[\w.]+{missing}'\]"):
            load_model(path, trusted=trusted)
    loaded = load_model(path, trusted=[tiny, f"{__name__}.Mine"])
    np.testing.assert_array_equal(loaded.predict_proba(clips), model.predict_proba(clips))
    with pytest.raises(ValueError, match="top level of a module"):
        save_model(CNNClassifier(lambda: tiny()), path)


values = st.recursive(
    st.none()
    | st.integers()
    | st.floats()
    | st.text()
    | arrays.arrays("U2", (2, 1))
    | st.binary()
    | st.dates()
    | st.slices(9)
    | arrays.arrays(arrays.scalar_dtypes() | arrays.array_dtypes(), 3),
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.integers(), inner),
    max_leaves=8,
)


@given(value=values)
def test_plain_values_come_back_as_they_were(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "value.skroar"
    save_model(value, path)
    assert repr(load_model(path)) == repr(value)


def test_damaged_and_newer_files_get_clear_errors(path):
    save_model(np.arange(1000), path)
    whole = path.read_bytes()
    flipped = whole[:4000] + bytes([whole[4000] ^ 1]) + whole[4001:]
    for damaged in (whole[:-99], flipped, b"", pickle.dumps(1)):
        path.write_bytes(damaged)
        with pytest.raises(ModelFileError, match=r"model\.skroar: it is damaged"):
            load_model(path)
    path.write_bytes(whole)
    rewrite(path, lambda description, _: description.update(format=99))
    with pytest.raises(ModelFileError, match="Upgrade skroar"):
        load_model(path)


def test_only_scikit_learns_own_estimators_tie_a_file_to_its_version(clips, path):
    def save_as_older(model):
        save_model(model.fit(clips, Y), path)
        rewrite(
            path, lambda description, _: description["versions"].update({"scikit-learn": "1.0.2"})
        )

    save_as_older(summarised()[:2])
    assert load_model(path).transform(clips).shape == (12, 40)
    save_as_older(summarised())
    with pytest.raises(ModelFileError, match=r"scikit-learn==1\.0\.2"):
        load_model(path)
    assert load_model(path, check_version=False).transform(clips).shape == (12, 40)
