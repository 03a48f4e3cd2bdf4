"""What skorch's manual promises of any network."""

import pickle

import numpy as np
import pytest
import torch
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from skorch.callbacks import Checkpoint, EpochScoring, LoadInitState, LRScheduler
from skorch.dataset import Dataset, ValidSplit
from skorch.helper import predefined_split
from torch.utils.data import DataLoader, TensorDataset, WeightedRandomSampler

from skroar.networks import replace_head
from skroar.persistence import load_model, save_model
from tests.classifiers.test_cnn import net, stripes, tiny

X, Y = stripes()
X = 40 * X - 300  # so that losing the mean or the deviation shows


def rates(model):
    groups = model.optimizer_.param_groups
    rate = {id(weights): group["lr"] for group in groups for weights in group["params"]}
    return {name: rate[id(weights)] for name, weights in model.module_.named_parameters()}


def test_parameter_groups_reach_the_last_layer():
    groups = [("6.weight", {"lr": 0.0}), ("*.bias", {"weight_decay": 0.5})]
    model = net(optimizer__param_groups=groups, schedule=None, classes=np.unique(Y)).initialize()
    before = model.module_[6].weight.clone()
    assert torch.equal(model.partial_fit(X, Y).module_[6].weight, before)
    expected = {"0.weight": 0.02, "1.weight": 0.02, "1.bias": 0.02, "6.weight": 0, "6.bias": 0.1}
    assert rates(model) == expected
    decayed = [g["params"] for g in model.optimizer_.param_groups if g["weight_decay"] == 0.5]
    assert [weights.shape for (weights,) in decayed] == [(4,), (3,)]


def test_a_new_rate_reaches_the_schedule_and_keeps_the_last_layers_factor():
    model = net(warm_start=True).fit(X, Y).set_params(lr=0.001)
    assert (rates(model)["0.weight"], rates(model)["6.weight"]) == (0.001, 0.005)
    before = model.module_[0].weight.clone()
    assert torch.equal(model.set_params(lr=0).fit(X, Y).module_[0].weight, before)


@pytest.mark.parametrize("safetensors", [False, True])
def test_loading_the_best_checkpoint_leaves_the_device_open(safetensors, tmp_path):
    options = {"load_best": True, "use_safetensors": safetensors, "f_optimizer": None}
    first = Checkpoint(lambda net: len(net.history) == 1, dirname=tmp_path, **options)
    model = net(callbacks=[first], schedule=None).fit(X, Y)
    expected = net(max_epochs=1, schedule=None).fit(X, Y).predict_proba(X)
    np.testing.assert_array_equal(model.predict_proba(X), expected)
    assert model.device is None


def test_a_checkpoint_restores_a_new_network_whole(tmp_path):
    checkpoint = Checkpoint(monitor=None, dirname=tmp_path, f_pickle="net.pkl")
    trained = net(callbacks=[checkpoint], warm_start=True).fit(X, Y)
    loaded = net(random_state=0)
    loaded.load_params(checkpoint=checkpoint)
    for model in (loaded, pickle.loads((tmp_path / "net.pkl").read_bytes())):
        np.testing.assert_array_equal(model.predict_proba(X), trained.predict_proba(X))
    assert len(net(callbacks=[LoadInitState(checkpoint)]).fit(X, Y).history) == 4
    expected = trained.fit(X, Y).predict_proba(X)
    np.testing.assert_allclose(loaded.partial_fit(X, Y).predict_proba(X), expected, atol=1e-6)


@pytest.mark.parametrize("state", ["new", "told the animals", "fitted on others"])
def test_saved_weights_bring_their_animals_and_scale(state, tmp_path):
    trained = net(size=(8, 6)).fit(X, Y)
    trained.save_params(f_params=tmp_path / "weights.pt")
    model = net(classes=np.unique(Y) if state == "told the animals" else None).initialize()
    if state == "fitted on others":
        model.fit(X / 7, np.arange(24) % 2)
    model.load_params(f_params=tmp_path / "weights.pt")
    np.testing.assert_array_equal(model.predict_proba(X), trained.predict_proba(X))
    assert (model.predict(X) == trained.predict(X)).all() and model.device is None
    replace_head(plain := tiny(), 3)
    plain.load_state_dict(torch.load(tmp_path / "weights.pt"))
    with pytest.raises(ValueError, match="for the animals"):
        net(classes=["a", "b", "c"]).load_params(f_params=tmp_path / "weights.pt")


def test_bare_weights_train_further_but_do_not_predict(tmp_path):
    trained = net().fit(X, Y)
    torch.save(trained.module_.state_dict(), tmp_path / "weights.pt")
    model = net(lr=0).initialize()
    model.load_params(f_params=tmp_path / "weights.pt")
    with pytest.raises(NotFittedError, match="scale of the images"):
        model.predict(X)
    assert torch.equal(model.partial_fit(X, Y).module_[6].weight, trained.module_[6].weight)


def test_a_network_initialised_by_hand_learns_its_last_layer():
    model = net(max_epochs=25).initialize()
    module = model.module_
    assert (model.partial_fit(X, Y).predict(X) == Y).all() and model.module_ is module
    assert set(rates(model).values()) == {group["lr"] for group in model.optimizer_.param_groups}


@pytest.mark.parametrize("kind", [Dataset, TensorDataset])
def test_a_predefined_validation_set_is_scored(kind):
    y = Y if kind is Dataset else 2 * np.unique(Y, return_inverse=True)[1]
    held = [part[18:] if kind is Dataset else torch.tensor(part[18:]) for part in (X, y)]
    model = net(train_split=predefined_split(kind(*held)), label_smoothing=0, precision="float32")
    last = model.fit(X[:18], y[:18]).history[-1]
    assert last["valid_loss"] == pytest.approx(log_loss(y[18:], model.predict_proba(X[18:])), 1e-4)
    assert last["valid_acc"] == model.score(X[18:], y[18:])


def test_an_unknown_animal_in_the_validation_set_is_refused():
    with pytest.raises(ValueError, match=r"not trained on .'Mufasa'"):
        net(train_split=predefined_split(Dataset(X[:2], np.array(["Leo", "Mufasa"])))).fit(X, Y)


@pytest.mark.parametrize(
    "options, sizes",
    [
        ({"iterator_train__drop_last": True}, [10, 10]),
        ({"iterator_train__sampler": WeightedRandomSampler([1] * 24, 13)}, [7, 6]),
        ({"iterator_train": DataLoader}, [10, 10, 4]),
        ({"iterator_train__batch_size": -1}, [24]),
    ],
)
def test_a_loaders_options_shape_the_batches(options, sizes):
    model = net(batch_size=10, **options).fit(X, Y)
    assert model.history[0, "batches", :, "train_batch_size"] == sizes


def test_dropping_every_batch_is_refused():
    with pytest.raises(ValueError, match="drop_last"):
        net(iterator_train__drop_last=True).fit(X, Y)


def test_workers_change_no_result():
    options = {"train_split": ValidSplit(3), "max_epochs": 1, "batch_size": 8}
    expected = net(**options).fit(X, Y).predict_proba(X)
    model = net(iterator_train__num_workers=1, **options).fit(X, Y)
    np.testing.assert_array_equal(model.predict_proba(X), expected)
    model.device_ = "meta"  # workers can't read from a GPU
    assert model.get_dataset(X, Y).X.device.type == "cpu"
    assert model.set_params(iterator_train__num_workers=0).get_dataset(X, Y).X.is_meta


def test_a_trimmed_network_still_gives_probabilities():
    model = net().fit(X, Y)
    expected = model.predict_proba(X)
    model.trim_for_prediction()
    np.testing.assert_array_equal(model.predict_proba(X), expected)


def test_a_model_fitted_with_a_predefined_split_opens(tmp_path):
    model = net(train_split=predefined_split(Dataset(X[:6], Y[:6]))).fit(X[6:], Y[6:])
    save_model(model, tmp_path / "model.skroar")
    loaded = load_model(tmp_path / "model.skroar", trusted=[tiny])
    np.testing.assert_allclose(loaded.predict_proba(X), model.predict_proba(X), 1e-6)
    assert loaded.train_split is None and model.train_split is not None


def test_a_scheduler_callback_replaces_the_one_cycle():
    def fit(**params):
        return net(callbacks=[LRScheduler("StepLR", step_size=1, gamma=0.5)], **params).fit(X, Y)

    np.testing.assert_array_equal(fit().predict_proba(X), fit(schedule=None).predict_proba(X))
    assert rates(fit())["0.weight"] == 0.02 / 4


@pytest.mark.parametrize("model", [lambda: net().fit(X, Y), lambda: net().initialize()])
def test_new_options_of_the_optimiser_reach_further_training(model):
    model = model()
    assert rates(model)["0.weight"] == 0.02
    before = model.module_[0].weight.clone()
    model.set_params(lr=0, optimizer__eps=0.1).partial_fit(X, Y)
    assert torch.equal(model.module_[0].weight, before)
    assert [group["eps"] for group in model.optimizer_.param_groups] == [0.1, 0.1]


def test_scoring_without_the_cache_agrees():
    callbacks = [EpochScoring("accuracy", use_caching=False, name="again")]
    last = net(callbacks=callbacks, train_split=ValidSplit(2)).fit(X, Y).history[-1]
    assert last["again"] == last["valid_acc"]


def test_a_dataset_trains_as_its_arrays_do():
    dataset = Dataset(X, Y)
    scores = net().fit(dataset, None).predict_proba(dataset)
    np.testing.assert_array_equal(scores, net().fit(X, Y).predict_proba(X))
