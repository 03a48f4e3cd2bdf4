import io
import pickle
import random
import sys

import numpy as np
import pytest
import torch
from joblib import parallel_config
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from skorch.callbacks import Callback, EarlyStopping, EpochScoring, LRScheduler
from skorch.dataset import ValidSplit
from torch import nn

from skroar import _progress
from skroar.classifiers import CNNClassifier
from skroar.networks import blank_network, build_network, replace_head

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def tiny(maps=4):
    # A bias before batch norm has no true gradient, so Adam would follow rounding errors.
    layers = [
        nn.Conv2d(3, maps, 3, bias=False),
        nn.BatchNorm2d(maps),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d((4, 1)),
    ]
    return nn.Sequential(*layers, nn.Flatten(), nn.Dropout(0.1), nn.Linear(4 * maps, 1000))


def stripes(n=24, labels=("Nala", "Leo", "Scar"), side=12):
    X = np.random.default_rng(0).normal(0, 0.3, (n, side, side))
    for i in range(n):
        X[i, (i % 3) * side // 3 :][: side // 3] += 2
    return X, np.array(labels)[np.arange(n) % 3]


def net(**params):
    return CNNClassifier(tiny, **{"max_epochs": 2, "lr": 0.02, "random_state": 0} | params)


@pytest.mark.parametrize("labels", [("Nala", "Leo", "Scar"), (5, 0, 2)])
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_it_learns_and_answers_in_the_users_labels(labels, precision):
    X, y = stripes(labels=labels)
    model = net(max_epochs=25, precision=precision).fit(X, y)
    assert model.classes_.tolist() == sorted(labels)
    assert (model.predict(X) == y).all()
    scores = model.predict_proba(X)
    np.testing.assert_allclose(
        model.set_params(precision="float32").predict_proba(X), scores, atol=0.03
    )


@pytest.mark.parametrize("n, sizes", [(31, [16, 15]), (3, [3])])
def test_every_clip_is_trained_on(n, sizes):
    model = net().fit(*stripes(n))
    assert model.history[0, "batches", :, "train_batch_size"] == sizes


def test_fits_start_from_the_pretrained_weights():
    X, y = stripes(6)
    model = CNNClassifier("resnet18", max_epochs=1, random_state=0)
    first = model.fit(X, y).predict_proba(X)
    np.testing.assert_array_equal(model.fit(X, y).predict_proba(X), first)
    still = clone(model).set_params(lr=0).fit(X, y).module_
    assert torch.equal(still.conv1.weight.cpu(), build_network("resnet18").conv1.weight)
    assert not torch.equal(still.conv1.weight, model.module_.conv1.weight)


def test_a_built_module_cannot_carry_training_over():
    X, y = stripes()
    module = tiny()
    before = module[0].weight.clone()
    with pytest.raises(TypeError, match="fold to fold"):
        CNNClassifier(module).fit(X, y)
    CNNClassifier(lambda: module, max_epochs=1).fit(X, y)
    assert torch.equal(module[0].weight, before)


@pytest.mark.parametrize("name", ["alexnet", "mobilenet_v2", "squeezenet1_1"])
def test_each_kind_of_last_layer_trains_and_predicts(name, monkeypatch):
    # Drawing AlexNet's 60 million random weights would take most of this test's time.
    monkeypatch.setattr(nn.init, "kaiming_uniform_", lambda w, **kwargs: w.data.fill_(1e-4))
    X, y = stripes(3, side=64)
    model = CNNClassifier(name, weights=None, optimizer=torch.optim.SGD, max_epochs=1).fit(X, y)
    assert model.predict_proba(X).shape == (3, 3) and np.isfinite(model.history[0, "train_loss"])


@pytest.mark.parametrize("name", ["vgg16", "resnet50", "vgg19", "resnet101"])
def test_the_papers_large_networks_get_a_new_last_layer(name):
    with torch.device("meta"):
        replace_head(network := blank_network(name), 3)
        assert network(torch.empty(2, 3, 64, 64)).shape == (2, 3)


def test_results_repeat_in_threads_and_global_state_is_untouched():
    X, y = stripes()

    def state():
        settings = torch.get_num_threads(), torch.is_grad_enabled(), torch.backends.cudnn.benchmark
        return (
            torch.get_rng_state().tolist(),
            random.getstate(),
            str(np.random.get_state()),  # noqa: NPY002
            settings,
        )

    before = state()
    model = net(precision="float32")
    serial = cross_val_predict(model, X, y, cv=2, method="predict_proba")
    net(random_state=None).initialize().partial_fit(X, y).predict(X)
    assert state() == before
    with parallel_config("threading"):  # which share torch's generator, as processes don't
        parallel = cross_val_predict(model, X, y, cv=2, method="predict_proba", n_jobs=2)
    np.testing.assert_allclose(parallel, serial, atol=1e-4)


def test_skorch_grids_work_and_settings_survive_a_refit():
    X, y = stripes()
    grid = {"optimizer__weight_decay": [0.3], "module__maps": [2]}
    model = GridSearchCV(net(), grid, cv=2).fit(X, y).best_estimator_
    body, head = model.optimizer_.param_groups
    assert (body["weight_decay"], body["fused"], model.module_[0].out_channels) == (0.3, True, 2)
    assert head["initial_lr"] == 5 * body["initial_lr"] and len(head["params"]) == 2
    scores = model.predict_proba(X)
    model.set_params(optimizer__weight_decay=0.7, module__maps=3)
    np.testing.assert_array_equal(model.predict_proba(X), scores)
    assert model.fit(X, y).optimizer_.param_groups[0]["weight_decay"] == 0.7


@pytest.mark.parametrize("routing", [False, True])
def test_callbacks_and_a_grouped_validation_split_work(routing):
    X, y = stripes()
    callbacks = [
        EpochScoring("accuracy", on_train=True, name="train_acc"),
        LRScheduler("StepLR", step_size=1, gamma=0.9),
        EarlyStopping(monitor="valid_acc", lower_is_better=False, patience=8),
    ]
    model = net(
        max_epochs=99, schedule=None, callbacks=callbacks, train_split=ValidSplit(GroupKFold(2))
    )
    with config_context(enable_metadata_routing=routing):
        model.fit(X, y, groups=np.arange(24) < 15)
        assert (
            net().fit(X, y, groups=np.arange(24)).history[0, "batches", 0, "train_batch_size"] == 24
        )
    assert model.history[0, "batches", 0, "train_batch_size"] == 9
    assert len(model.history) < 99 and model.history[-1, "valid_acc"] == 1


class Raise(Callback):
    def __init__(self, error):
        self.error = error

    def on_batch_end(self, net, **kwargs):
        raise self.error


def test_ctrl_c_stops_the_program_and_gpu_memory_gets_advice():
    with pytest.raises(KeyboardInterrupt):
        net(callbacks=[Raise(KeyboardInterrupt)]).fit(*stripes())
    with pytest.raises(MemoryError, match="batch_size"):
        net(callbacks=[Raise(torch.OutOfMemoryError)]).fit(*stripes())


def test_training_can_go_on():
    X, y = stripes()
    model = net().partial_fit(X[:2], y[:2], classes=np.unique(y)).partial_fit(X, y)
    assert len(model.history) == 4 and len(model.classes_) == 3
    assert len(net(warm_start=True).fit(X, y).fit(X, y).history) == 4


def test_one_bar_shows_on_a_terminal_and_none_elsewhere(monkeypatch, capsys):
    monkeypatch.setattr(_progress, "_DELAY", 0)
    net().fit(*stripes())
    assert capsys.readouterr() == ("", "")
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda self: True})()
    monkeypatch.setattr(sys, "stderr", terminal)
    net().fit(*stripes())
    assert terminal.getvalue().count("Training") > 0
    terminal.truncate(0)
    with _progress.progress_bar(1, "Folds"):
        net().fit(*stripes())
    assert "Folds" in terminal.getvalue() and "Training" not in terminal.getvalue()


def test_a_model_that_names_an_absent_device_loads_and_predicts():
    X, y = stripes()
    model = net(device="cpu").fit(X, y)
    scores = model.predict_proba(X)
    vars(model).update(device="xpu", device_="xpu")
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(model)).predict_proba(X), scores, atol=0.03
    )


def test_an_absent_device_gives_way_to_another():
    with pytest.warns(UserWarning, match="no cuda:99"):
        model = net(device="cuda:99").fit(*stripes())
    assert model.device == "cuda:99" != model.device_


@needs_gpu
def test_a_gpu_fit_repeats_and_agrees_with_float32_on_the_cpu(monkeypatch):
    X, y = stripes(side=48)
    model = CNNClassifier("resnet18", max_epochs=30, random_state=0).fit(X, y)
    assert model.device_ == "cuda" and (model.predict(X) == y).all()
    np.testing.assert_array_equal(clone(model).fit(X, y).predict_proba(X), model.predict_proba(X))
    scores, saved = model.predict_proba(X), pickle.dumps(model)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    loaded = pickle.loads(saved).set_params(precision="float32")
    assert loaded.device_ == "cpu"
    np.testing.assert_allclose(loaded.predict_proba(X), scores, atol=0.05)


@pytest.mark.parametrize(
    "X, cause", [(["a.wav", "b.wav"], "representation"), (np.full((2, 9, 9), np.nan), "NaN")]
)
def test_bad_images_are_refused(X, cause):
    with pytest.raises(ValueError, match=cause):
        net().fit(X, [0, 1])
