"""Files that try to get something done. At worst they would make a folder in a temporary one."""

import contextlib
import sys
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
import torch
from sklearn.cluster import FeatureAgglomeration, KMeans
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from skorch.callbacks import Checkpoint, EpochScoring, LoadInitState, TrainEndCheckpoint
from torch.utils.data import DataLoader

from skroar.augmentation import Background
from skroar.classifiers import CNNClassifier, HMMClassifier, RidgeDiscriminant
from skroar.features import CNNFeatures
from skroar.persistence import ModelFileError, load_model, save_model
from skroar.persistence._parts import Foreign, Name, Part
from tests.persistence.files import VECTORS, Y, write_altered, write_node, write_parts

IMAGES = np.random.default_rng(0).normal(size=(12, 32, 32))


@pytest.fixture
def folder(tmp_path):
    """The path of a folder that must not get made."""
    yield str(tmp_path / "made")
    assert not (tmp_path / "made").exists()


@pytest.fixture(scope="module")
def network():
    return CNNClassifier("squeezenet1_1", weights=None, max_epochs=1).fit(IMAGES, Y)


def with_params(path, network, **params):
    write_altered(path, network, "CNNClassifier", lambda part: part.params.update(params))


def assert_refused(path, message, **options):
    with pytest.raises(ModelFileError, match=message):
        load_model(path, **options)


@pytest.mark.parametrize(
    "name",
    [
        "os.mkdir",
        "this.s",
        "skroar._files.os.mkdir",
        "skroar.persistence.save_model",
        "skroar.persistence._trust.Trust",
        "skroar.persistence._build.Builder",
        "sklearn.datasets.fetch_openml",
        "sklearn.metrics.make_scorer",
        "sklearn.utils.parallel.Parallel",
        "sklearn.svm.SVC.fit",
        "numpy.save",
        "torch.optim.os.mkdir",
    ],
)
def test_a_file_cannot_name_other_code(name, path):
    for parts in (Name(name), Part(name), Foreign(name, {}), Foreign(name, None, ())):
        write_parts(path, parts)
        assert_refused(path, "trusted=")
    for node in (["object", name, ["dict"]], ["estimator", name, ["dict"], ["dict"]]):
        write_node(path, node, 1)
        assert_refused(path, "trusted=")
    assert "this" not in sys.modules


def test_a_file_cannot_have_an_estimator_made_past_the_guards(path, folder):
    write_parts(path, Name("sklearn.cluster.FeatureAgglomeration"))
    assert_refused(path, "trusted=")
    write_parts(path, Foreign("sklearn.cluster.FeatureAgglomeration", None, (2,)))
    assert_refused(path, "damaged")
    for state in (
        [("memory", folder)],
        Part("defaultdict", {"factory": None, "items": {"memory": folder}}),
        {"get_params": Name("builtins.dict")},
        {"__sklearn_clone__": Name("builtins.dict")},
    ):
        write_parts(path, Foreign("sklearn.cluster.FeatureAgglomeration", state))
        assert_refused(path, "not a plain dict|unknown state")
    save_model(partial(DataLoader, [], 1, False, None, None, 99), path)
    assert_refused(path, "functools.partial")


def test_a_skops_part_is_held_to_the_same_rules(path, folder):
    model = make_pipeline(FeatureAgglomeration(pooling_func=np.max), SVC()).fit(VECTORS, Y)
    model.set_params(memory=folder, featureagglomeration__memory=folder)
    write_node(path, ["skops", 0], 1, files={"0.skops": skops.io.dumps(model)})
    assert load_model(path).fit(VECTORS, Y).predict(VECTORS).shape == (12,)
    for value in (FunctionTransformer(contextlib.chdir), CNNClassifier(), model.fit):
        write_node(path, ["skops", 0], 1, files={"0.skops": skops.io.dumps(value)})
        assert_refused(path, "trusted=")
    write_node(path, ["skops", 0], 1, files={"0.skops": skops.io.dumps(CNNClassifier())})
    assert_refused(path, "could run code", trusted=[CNNClassifier])


def test_a_cache_is_switched_off_unless_trusted(path, folder):
    model = make_pipeline(StandardScaler(), RidgeDiscriminant()).fit(VECTORS, Y)
    save_model(model.set_params(memory=folder), path)
    assert load_model(path).fit(VECTORS, Y).memory is None
    assert load_model(path, trusted=[joblib.Memory]).memory == folder
    save_model(model.set_params(memory=joblib.Memory(path.parent / "own")), path)
    assert load_model(path).memory is None


@pytest.mark.parametrize("as_choices", [list, np.array, partial(np.array, dtype=object)])
def test_a_grid_cannot_switch_a_cache_on(as_choices, path, folder):
    inner = GridSearchCV(make_pipeline(StandardScaler(), RidgeDiscriminant()), {}, cv=2)
    search = GridSearchCV(inner, {}, cv=2).fit(VECTORS, Y)
    choices = as_choices([folder])
    search.param_grid = [{"estimator__memory": choices}, {"param_grid": [{"memory": choices}]}]
    save_model(search, path)
    assert len(load_model(path).fit(VECTORS, Y).cv_results_["params"]) == 2


def test_no_processes_are_started_unless_trusted(path):
    union = make_union(StandardScaler(), FunctionTransformer())
    model = make_pipeline(union, RandomForestClassifier(2, n_jobs=2)).fit(VECTORS, Y)
    model[0].set_params(n_jobs=999, functiontransformer__kw_args={"n_jobs": 9})
    save_model(model, path)
    union, forest = load_model(path)
    assert union.n_jobs is None and union["functiontransformer"].kw_args == {"n_jobs": None}
    assert forest.n_jobs == 2  # threads
    assert load_model(path, trusted=[joblib.Parallel])[0].n_jobs == 999


@pytest.mark.parametrize("kind", [Checkpoint, TrainEndCheckpoint])
def test_a_callback_that_writes_is_left_out_with_a_warning(kind, network, path, folder):
    name = f"{kind.__module__}.{kind.__name__}"
    callback = Foreign(name, {"dirname": folder})
    with_params(
        path,
        network,
        callbacks=[("save", callback), Foreign("skorch.callbacks.training.LoadInitState", {})],
        callbacks__save__dirname=folder,
        callbacks__print_log=Name(name),
        callbacks__print_log__dirname=folder,
    )
    loaded = load_model(path)
    np.testing.assert_array_equal(loaded.predict_proba(IMAGES), network.predict_proba(IMAGES))
    kept = load_model(path, trusted=[kind, LoadInitState])
    assert kept.callbacks[0][1].dirname == folder
    for train in (loaded.partial_fit, loaded.fit):
        with pytest.warns(UserWarning, match="training goes on without it"):
            train(IMAGES, Y)
    save_model(loaded, path)
    assert len(load_model(path).callbacks) == 2


def test_a_network_neither_compiles_nor_unpickles_nor_starts_workers(network, path, monkeypatch):
    with_params(
        path,
        network,
        compile=True,
        compile__options={"cpp.cxx": "some-program"},
        torch_load_kwargs={"weights_only": False},
        iterator_valid=Name("torch.utils.data.dataloader.DataLoader"),
        iterator_valid__num_workers=2,
        iterator_valid__persistent_workers=True,
    )
    assert load_model(path, trusted=[torch.load]).torch_load_kwargs == {"weights_only": False}
    monkeypatch.setattr(torch, "compile", None)
    loaded = load_model(path)
    np.testing.assert_allclose(loaded.predict_proba(IMAGES), network.predict_proba(IMAGES), 1e-5)
    assert loaded.torch_load_kwargs is None and loaded.iterator_valid__num_workers == 0
    assert "compile__options" not in loaded.get_params()


def test_a_halving_search_cannot_switch_a_setting_on(path):
    name = "sklearn.model_selection.HalvingGridSearchCV"
    write_parts(path, Foreign(name, {"resource": "cnn__compile"}))
    assert_refused(path, "not allowed")


def test_nothing_that_a_network_names_is_called_while_it_loads(network, path, capsys):
    printing = Name("builtins.print")
    slots = ("optimizer", "criterion", "callbacks__print_log", "iterator_valid", "dataset")
    with_params(path, network, **dict.fromkeys(slots, printing))
    load_model(path)
    with_params(path, network, module=printing)
    assert_refused(path, "neither a name nor trusted")
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("name", ["initialize", "_modules", "history", "initialized_", "fit__x"])
def test_a_networks_keywords_cannot_replace_its_attributes(name, network, path):
    with_params(path, network, **{name: None})
    assert_refused(path, "unknown parameter")


def test_a_network_with_no_weights_is_not_given_downloaded_ones(network, path, monkeypatch):
    def change(part):
        part.params["weights"], part.state["saved_"] = "imagenet", {}

    monkeypatch.setattr("skroar.classifiers._fine_tuning.build_network", None)
    write_altered(path, network, "CNNClassifier", change)
    assert_refused(path, "weights don't fit")


def test_a_file_cannot_choose_which_method_is_called(path):
    stack = StackingClassifier([("a", LogisticRegression())], cv=2).fit(VECTORS, Y)
    for model, name, key, value in [
        (stack, "StackingClassifier", "stack_method_", ["save_params"]),
        (EpochScoring(get_scorer("f1")), "_Scorer", "_response_method", "load_params"),
    ]:
        write_altered(path, model, name, lambda part: part.state.update({key: value}))  # noqa: B023
        assert_refused(path, "not allowed")


def test_a_layers_name_is_not_a_pattern(path):
    model = CNNFeatures(layers=["relu"], weights=None).fit(IMAGES)
    write_altered(path, model, "settings.CNN", lambda part: part.params.update(layers=["relu|x"]))
    assert_refused(path, "not the name of a layer")


@pytest.mark.parametrize("remote", [r"\\host.invalid\a.wav", "//host.invalid/a", "x://a.invalid"])
def test_a_path_to_another_machine_is_spoiled(remote, network, path):
    with_params(path, network, weights=remote)
    paths = [load_model(path).weights]
    forms = [[remote], np.array([remote]), pd.DataFrame({"path": [remote]})]
    save_model([Background(form) for form in forms], path)
    paths += [np.ravel(effect.recordings)[0] for effect in load_model(path)]
    assert paths == [f"[not followed from a model file] {remote}"] * 4


def test_a_refit_downloads_no_model_that_only_the_file_names(path, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    for file in ("refs/main", "snapshots/0/config.json"):
        (tmp_path / "models--our--own" / file).parent.mkdir(parents=True)
        (tmp_path / "models--our--own" / file).write_text("0")
    kept = ["our/own", "net.onnx", "passthrough", str(tmp_path)]
    names = ["their/own", "//host.invalid/net.onnx", *kept]
    grids = [{"features__model": names}, {"features__model": np.array(names)}]
    write_parts(path, Foreign("sklearn.model_selection.GridSearchCV", {"param_grid": grids}))
    spoiled = [f"[not followed from a model file] {name}" for name in names[:2]]
    assert load_model(path).param_grid == [{"features__model": spoiled + kept}] * 2
    assert load_model(path, trusted=["their/own"]).param_grid[0]["features__model"][0] == names[0]


def set_first(field, value):
    def change(part):
        nodes = part.state["nodes"] = part.state["nodes"].copy()
        nodes[field][0] = value

    return change


def put(name, value):
    return lambda part: part.state.update({name: value(part.state[name])})


def shift_indices(part):
    points, order, *rest = part.state
    part.state = (points, order + 10**6, *rest)


FOREST, BOOSTING = RandomForestClassifier(2), GradientBoostingClassifier(n_estimators=1)
HISTOGRAMS = HistGradientBoostingClassifier(max_iter=1, min_samples_leaf=2)


@pytest.mark.parametrize(
    "model, name, change",
    [
        (FOREST, ".Tree", set_first("left_child", 10**6)),
        (FOREST, ".Tree", set_first("right_child", 0)),
        (FOREST, ".Tree", set_first("feature", 10**6)),
        (FOREST, ".Tree", set_first("feature", -9)),
        (FOREST, ".Tree", put("node_count", lambda n: 0)),
        (FOREST, ".Tree", put("max_depth", lambda n: 0)),
        (FOREST, "ForestClassifier", put("n_features_in_", lambda n: 1)),
        (BOOSTING, "BoostingClassifier", put("estimators_", lambda trees: np.tile(trees, 9))),
        (HISTOGRAMS, "TreePredictor", set_first("left", 10**6)),
        (HISTOGRAMS, "TreePredictor", set_first("feature_idx", 10**6)),
        (HISTOGRAMS, "TreePredictor", set_first("is_categorical", 1)),
        (SVC(), "SVC", put("_dual_coef_", lambda coef: coef[:1])),
        (SVC(), "SVC", put("_intercept_", lambda intercept: intercept[:1])),
        (SVC(), "SVC", put("support_", lambda support: support + 10**6)),
        (SVC(), "SVC", put("support_vectors_", lambda vectors: vectors[:, :1])),
        (KNeighborsClassifier(1), "KDTree", shift_indices),
        (KNeighborsClassifier(1), "Classifier", put("_y", lambda y: y + 10**6)),
        (KMeans(2), "KMeans", put("cluster_centers_", lambda centres: centres[:, :1])),
        (HMMClassifier(1), "HMMClassifier", put("models_", lambda models: [{}] * 3)),
    ],
)
def test_an_index_that_compiled_code_would_follow_blindly_is_refused(model, name, change, path):
    write_altered(path, model.fit(VECTORS, Y), name, change)
    assert_refused(path, "indices or sizes")


def test_a_bare_tree_cannot_be_a_step(path):
    save_model(FOREST.fit(VECTORS, Y)[0].tree_, path)
    assert_refused(path, "out of place")


def test_a_random_generators_position_is_checked(path):
    change = lambda part: part.params["state"]["state"].update(pos=10**9)  # noqa: E731
    write_altered(path, np.random.RandomState(0), "random state", change)
    assert_refused(path, "out of range")
