"""The size and the epochs that `CNNClassifier` works out for itself."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from skroar.classifiers import CNNClassifier
from skroar.classifiers._recipe import enough_epochs, least_size
from skroar.persistence import ModelFileError, load_model, save_model
from tests.classifiers.test_cnn import net, stripes, tiny
from tests.persistence.files import write_altered


def ripples(down, across, shape=(224, 160)):
    """Images that differ by a cosine of so many half-waves each way, over shared fine noise."""
    rows, columns = (
        np.cos(np.pi * k * (np.arange(n) + 0.5) / n)
        for k, n in zip((down, across), shape, strict=True)
    )
    noise = np.random.default_rng(0).normal(0, 5, shape)
    return np.arange(4)[:, None, None] * np.outer(rows, columns) + noise


@pytest.fixture
def quick(monkeypatch):
    """Let each architecture's name stand for a tiny network."""
    for name in ("build_network", "blank_network"):
        monkeypatch.setattr(f"skroar.classifiers._fine_tuning.{name}", lambda *_: tiny())


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 223), st.integers(0, 159))
def test_the_size_just_holds_what_differs_between_images(down, across):
    size = least_size(torch.tensor(ripples(down, across)))
    assert size == (max(64, down // 32 * 32 + 32), max(64, across // 32 * 32 + 32))


def test_small_images_are_left_alone_and_identical_ones_do_no_harm():
    assert least_size(torch.tensor(ripples(1, 1, (70, 20)))) == (64, 20)
    assert least_size(torch.ones(3, 40, 100)) == (40, 64)


@pytest.mark.parametrize(
    "params, size",
    [
        ({}, (96, 64)),
        ({"size": None}, (224, 160)),
        ({"size": (50, 999)}, (50, 160)),
        ({"module": "vgg16"}, (224, 160)),
        ({"module": "vit_b_16"}, (224, 160)),
        ({"module": tiny}, (224, 160)),
    ],
)
def test_the_network_sees_the_size_asked_for(params, size, quick):
    X = ripples(80, 3)
    model, seen = CNNClassifier(max_epochs=1, **params).fit(X, [0, 0, 1, 1]), []
    model.module_.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][1, 0].cpu()))
    model.set_params(size=(8, 8)).predict(X)  # which is for the next fit
    image = Image.fromarray(((X[1] - X.mean()) / X.std()).astype(np.float32))
    np.testing.assert_allclose(seen[0], image.resize(size[::-1], Image.BICUBIC), atol=1e-3)
    assert model.input_size_ == size


def test_a_model_file_keeps_the_size_and_cannot_enlarge_images(quick, tmp_path):
    X, path = ripples(80, 3), tmp_path / "model.skroar"
    save_model(model := CNNClassifier(max_epochs=1).fit(X, [0, 0, 1, 1]), path)
    np.testing.assert_allclose(load_model(path).predict_proba(X), model.predict_proba(X), 1e-6)
    write_altered(path, model, "CNNClassifier", lambda p: p.state.update(input_size_=(9999, 9999)))
    with pytest.raises(ModelFileError, match="input_size_"):
        load_model(path)


@pytest.mark.parametrize(
    "params, epochs",
    [({}, 25), ({"max_epochs": 3}, 3), ({"weights": None}, 40), ({"module": tiny}, 40)],
)
def test_only_a_pretrained_network_gets_fewer_epochs(params, epochs, quick):
    assert len(CNNClassifier(batch_size=4, **params).fit(*stripes()).history) == epochs


def test_epochs_stay_within_their_bounds():
    assert [enough_epochs(n, 30) for n in (10, 150, 9000)] == [40, 30, 15]
    assert enough_epochs(9000, -1) == 40


@pytest.mark.parametrize("size", ["small", 64, (64, 0), (64.5, 64), (1, 2, 3)])
def test_a_bad_size_is_refused(size):
    with pytest.raises(ValueError, match="size must be"):
        net(size=size).fit(*stripes())
