import os
import signal
import subprocess
import sys
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn
import torch
from scipy import stats
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.cluster import KMeans
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import RandomizedSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, SplineTransformer
from sklearn.random_projection import SparseRandomProjection
from sklearn.utils import Bunch
from skorch import NeuralNetClassifier
from skorch.callbacks import Freezer

from skroar._cache import clear_cache
from skroar._files import atomic_write
from skroar.augmentation import Background, Effect
from skroar.classifiers import CNNClassifier, RidgeDiscriminant
from skroar.features import FDAP, CNNFeatures
from skroar.persistence import ModelFileError, load_model, save_model
from skroar.representations import MFCC
from tests.persistence.files import VECTORS, Y, summarised

IMAGES = np.random.default_rng(0).normal(size=(12, 32, 32))


class Holder(TransformerMixin, BaseEstimator):
    def __init__(self, held):
        self.held = held

    def fit(self, X, y=None):
        self.memory = self.size_ = 10**9  # the user's own names, which no guard may touch
        return self

    def transform(self, X):
        return X


class Invert(Effect):
    def alter(self, samples, sample_rate, amount, rng):
        return -samples


def round_trip(model, path, **options):
    save_model(model, path)
    return load_model(path, **options)


def test_an_unfitted_model_is_refused_and_the_earlier_file_stays(path):
    save_model("earlier", path)
    fitted = RidgeDiscriminant().fit(VECTORS, Y)
    for model in [
        MFCC(),
        LogisticRegression(),
        summarised(RidgeDiscriminant()),
        make_pipeline(MFCC(), FDAP(), fitted),
        Bunch(a=fitted, b=CNNClassifier()),
    ]:
        with pytest.raises(NotFittedError, match=r"Can't save .*model\.skroar.* is not fitted"):
            save_model(model, path)
    assert load_model(path) == "earlier"


def onnx_session():
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    text = "<ir_version: 8, opset_import: ['': 13]> g (float[1] x) => (float[1] y) {y = Relu(x)}"
    graph = onnx.parser.parse_model(text.replace("'", '"'))
    return runtime.InferenceSession(graph.SerializeToString())


def circular():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    "make, cause",
    [
        (onnx_session, "InferenceSession"),
        (torch._C.Graph, "torch.*Graph"),  # made with pybind11, as that is
        (threading.Lock, "_thread.lock"),
        (lambda: (k for k in range(2)), "generator"),
        (lambda: lambda: 0, "top level of a module"),
        (lambda: NeuralNetClassifier(torch.nn.Identity), "NeuralNetClassifier"),
        (circular, "refers back to itself"),
    ],
)
def test_a_part_that_cannot_be_stored_is_named(make, cause, path):
    model = make_pipeline(Holder(make()), RidgeDiscriminant()).fit(VECTORS, Y)
    with pytest.raises(ModelFileError, match=rf"model\.skroar.*Holder\.held.*{cause}"):
        save_model(model, path)
    assert not list(path.parent.iterdir())


def test_an_attribute_that_the_registry_lacks_is_not_silently_lost(path):
    model = RidgeDiscriminant().fit(VECTORS, Y)
    model.notes_ = "Serengeti"
    with pytest.raises(ModelFileError, match="unknown state notes_"):
        save_model(model, path)


def test_a_users_own_classes_come_back_as_they_were(path):
    network = torch.nn.Sequential(torch.nn.Linear(4, 2), torch.nn.ReLU())
    saved = [Holder(network).fit(VECTORS), Invert(1, 2)]
    holder, effect = round_trip(saved, path, trusted=[Holder, Invert])
    assert holder.memory == holder.size_ == 10**9 and effect.high == 2
    assert torch.equal(holder.held(torch.ones(4)), network(torch.ones(4)))


def test_a_table_of_background_recordings_comes_back(path):
    times = pd.to_datetime(["2024-03-01 22:00", "2024-03-02 01:00"])
    table = pd.DataFrame({"path": ["a.wav", "b.wav"], "start": [0, np.nan], "time": times})
    table["zoned"] = times.tz_localize("UTC")
    loaded = round_trip(Background(table), path).recordings
    assert loaded.path.tolist() == ["a.wav", "b.wav"] and loaded.start.equals(table.start)
    assert (loaded.time == table.time).all() and (loaded.zoned == table.zoned).all()


def test_holders_of_our_own_parts_tie_a_file_to_no_release_of_scikit_learn(
    clips, path, monkeypatch
):
    union = make_union(summarised()[:2], FrozenEstimator(make_pipeline(MFCC(), FDAP()).fit(clips)))
    model = make_pipeline(union, RidgeDiscriminant()).fit(clips, Y)
    save_model(model, path)
    monkeypatch.setattr("sklearn.__version__", "99.0.0")
    np.testing.assert_array_equal(load_model(path).predict_proba(clips), model.predict_proba(clips))


def test_a_random_search_draws_the_same_candidates_again(path):
    choices = [{"alpha": stats.loguniform(0.01, 1)}, {"alpha": stats.randint(low=1, high=9)}]
    search = RandomizedSearchCV(RidgeDiscriminant(), choices, n_iter=4, cv=2, random_state=0)
    loaded = round_trip(search.fit(VECTORS, Y), path)
    np.testing.assert_array_equal(loaded.predict_proba(VECTORS), search.predict_proba(VECTORS))
    assert clone(loaded).fit(VECTORS, Y).cv_results_["params"] == search.cv_results_["params"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "steps",
    [
        [SimpleImputer(), SplineTransformer(), SGDClassifier(loss="log_loss")],
        [FunctionTransformer(np.tanh), SparseRandomProjection(3), MLPClassifier(max_iter=2)],
        [SelectKBest(partial(mutual_info_classif, n_neighbors=1), k=2), KNeighborsClassifier()],
        [KMeans(3), GradientBoostingClassifier(n_estimators=2)],
        [HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=2)],
    ],
    ids=lambda steps: type(steps[-1]).__name__,
)
def test_scikit_learns_parts_come_back_with_what_they_hold(steps, path):
    model = make_pipeline(*steps).fit(VECTORS, Y)
    loaded = round_trip(model, path)
    np.testing.assert_array_equal(loaded.predict_proba(VECTORS), model.predict_proba(VECTORS))
    assert loaded.fit(VECTORS, Y).predict(VECTORS).shape == (12,)


def test_a_request_for_metadata_does_not_stop_a_save(path):
    with sklearn.config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=True).fit(VECTORS, Y)
    np.testing.assert_array_equal(round_trip(model, path).coef_, model.coef_)


def test_mnasnet_comes_back_though_its_weights_carry_a_version(path):
    features = CNNFeatures("mnasnet0_5", layers=["layers.8"], weights=None).fit(IMAGES)
    network = CNNClassifier("mnasnet0_5", weights=None, max_epochs=1).fit(IMAGES, Y)
    loaded = round_trip([features, network], path)
    expected = features.transform(IMAGES)
    clear_cache()
    np.testing.assert_array_equal(loaded[0].transform(IMAGES), expected)
    np.testing.assert_array_equal(loaded[1].predict_proba(IMAGES), network.predict_proba(IMAGES))


def test_a_loaded_network_trains_further_with_its_callbacks(path):
    options = {"weights": None, "max_epochs": 1, "warm_start": True, "schedule": None}
    model = CNNClassifier("squeezenet1_1", callbacks=[Freezer("features*", at=2)], **options)
    loaded = round_trip(model.fit(IMAGES, Y), path).set_params(lr=1e-4).fit(IMAGES, Y)
    assert len(loaded.history) == 2 and loaded.optimizer_.param_groups[0]["lr"] == 1e-4
    assert torch.equal(loaded.module_.features[0].weight, model.module_.features[0].weight)
    assert not torch.equal(loaded.module_.classifier[1].weight, model.module_.classifier[1].weight)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_save_leaves_the_earlier_file_whole_and_the_next_clears_up(path):
    save_model("earlier", path)
    script = """
import os, signal, sys
from skroar._cache import clear_cache
from skroar._files import atomic_write
with atomic_write(sys.argv[1]) as partial:
    partial.write_bytes(b"half")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    assert len(list(path.parent.iterdir())) == 2 and load_model(path) == "earlier"
    save_model("later", path)
    assert list(path.parent.iterdir()) == [path]


def test_clearing_up_spares_a_write_in_progress_and_other_files(path):
    elsewhere = path.with_name(f".00000000-999999999-00000000.{path.name}")
    others = [path.with_name(f".old.{path.name}"), path.with_name(f"{elsewhere.name}.bak")]
    for file in [elsewhere, *others]:
        file.touch()
    with atomic_write(path) as partial:
        partial.write_text("slow")
        save_model("quick", path)
    assert path.read_text() == "slow" and elsewhere.exists()
    for file in [elsewhere, *others]:
        os.utime(file, (0, 0))
    save_model("later", path)
    assert set(path.parent.iterdir()) == {path, *others}
