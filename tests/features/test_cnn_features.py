import pickle

import numpy as np
import pytest
import torch

from skroar._cache import clear_cache
from skroar.features import FDAP, CNNFeatures
from skroar.networks import build_network, fill_network
from skroar.representations import LMSpectrogram

IMAGES = np.random.default_rng(0).normal(size=(3, 64, 32)).astype(np.float32)


def plain_features(network, layer, n_bands):
    """Pool one layer of an unchanged network, fed three channels."""
    maps = []
    network.get_submodule(layer).register_forward_hook(lambda *call: maps.append(call[2].clone()))
    with torch.no_grad():
        for image in IMAGES:
            stretched = np.interp(image, [image.min(), image.max()], [-2, 2])
            network.eval()(torch.tensor(stretched).float().expand(1, 3, -1, -1))
    return np.array([FDAP(n_bands).fit_transform(m[0].numpy()).ravel() for m in maps])


@pytest.mark.parametrize(
    ("name", "layers"),
    [
        ("resnet18", ["bn1", "layer1.0.conv1", "layer3"]),
        ("squeezenet1_1", ["features.0", "features.4"]),
        ("googlenet", ["conv2"]),
    ],
)
def test_the_fast_path_equals_the_plain_network(name, layers, tmp_path):
    if name == "resnet18":
        weights = "imagenet"
    else:
        with torch.random.fork_rng():
            torch.manual_seed(0)
            torch.save(build_network(name, None).state_dict(), weights := tmp_path / "own.pth")
    expected = np.hstack([plain_features(build_network(name, weights), n, 3) for n in layers])
    step = CNNFeatures(name, layers=layers, n_bands=3, weights=weights, precision="float32")
    features = step.fit_transform(IMAGES)
    assert features.dtype == np.float32
    np.testing.assert_allclose(features, expected, atol=1e-4)
    assert len(set(step.get_feature_names_out())) == features.shape[1]


def test_the_network_stops_after_the_early_layers_and_is_shared():
    first, second = CNNFeatures().fit(IMAGES), CNNFeatures(n_bands=2).fit(IMAGES)
    assert first.layers_ == ["relu", "layer1", "layer2", "layer3"]
    assert first.network_ is second.network_
    assert not any(key.startswith(("layer4", "fc")) for key in first.network_.state_dict())


def test_clips_give_the_features_of_their_images_and_are_computed_once(tone, monkeypatch):
    clips = [tone(hertz, noise=0.01) for hertz in (300, 500, 900)]
    representation = LMSpectrogram(size=(64, 32))
    step = CNNFeatures(representation=representation, precision="float32")
    expected = CNNFeatures(precision="float32").fit_transform(representation.fit_transform(clips))
    np.testing.assert_allclose(step.fit_transform(clips), expected, atol=1e-5)
    with monkeypatch.context() as patch:
        patch.delattr(CNNFeatures, "_pool")
        step.fit_transform(clips[1:])
    changed = step.set_params(representation__fmax=2000).fit_transform(clips)
    assert not np.allclose(changed, expected, atol=1e-2)


def test_a_clip_alone_and_beside_a_long_one_gives_the_same(tone):
    clips = [tone(seconds=0.3), tone(seconds=1.0), tone(seconds=0.001)]
    step = CNNFeatures(representation=LMSpectrogram(n_mels=32, size=None), pooling="onset_offset")
    together = step.fit_transform(clips)
    clear_cache()
    np.testing.assert_allclose(step.transform(clips[:1]), together[:1], atol=1e-5)
    assert np.isfinite(together).all()


def test_rewritten_weights_are_used(tmp_path):
    network, path = build_network("resnet18"), tmp_path / "own.pth"
    step = CNNFeatures(layers=["conv1"], weights=path, precision="float32")
    results = []
    for _ in range(2):
        network.conv1.weight.data *= 2
        torch.save(network.state_dict(), path)
        results.append(step.fit_transform(IMAGES))
    np.testing.assert_allclose(results[1], 2 * results[0], atol=1e-5)


def test_onset_and_offset_tell_a_rise_from_a_fall_and_ignore_margins():
    def call(rows, margin):
        image = np.zeros((64, 48 + 2 * margin))
        image[rows[0], margin : margin + 24] = image[rows[1], margin + 24 : margin + 48] = 1
        return image

    images = [call([10, 50], 8), call([10, 50], 64), call([50, 10], 8)]
    ratios = []
    for pooling in ("onset_offset", "mean"):
        rise, padded, fall = CNNFeatures(layers=["relu"], pooling=pooling).fit_transform(images)
        ratios.append(np.linalg.norm(rise - padded) / np.linalg.norm(rise - fall))
    assert ratios[0] < 0.1 < 1 < ratios[1]


def test_square_root_keeps_the_sign():
    plain = CNNFeatures(layers=["conv1"]).fit_transform(IMAGES)
    roots = CNNFeatures(layers=["conv1"], square_root=True).fit_transform(IMAGES)
    np.testing.assert_allclose(roots * abs(roots), plain, atol=1e-5)


def test_a_stored_network_works_with_no_weights_file():
    step = CNNFeatures().fit(IMAGES)
    expected = step.transform(IMAGES)
    step.weights = "gone.pth"
    pickled = pickle.loads(pickle.dumps(step))
    state, step.network_ = step.network_.state_dict(), step._blank_network()
    fill_network(step.network_, state, "no fit")
    for restored in (step, pickled):
        clear_cache()
        np.testing.assert_allclose(restored.transform(IMAGES), expected, atol=1e-5)


def test_untrained_filters_leave_the_global_generator_alone():
    state = torch.get_rng_state()
    assert CNNFeatures("squeezenet1_1", weights=None).fit_transform(IMAGES).std() > 0
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layers": ["stage1"]}, "such as 'conv1'"),
        ({"layers": ["fc"]}, "gives no maps"),
        ({"network": "swin_t"}, "convolutional"),
        ({"pooling": "max"}, "pooling must be"),
        ({"representation": "mel"}, "representation must be"),
        ({"weights": "gone.pth"}, "gone.pth"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        CNNFeatures(**options).fit_transform(IMAGES)


def test_images_of_another_height_are_refused():
    with pytest.raises(ValueError, match="32 rows"):
        CNNFeatures().fit(IMAGES).transform(IMAGES[:, :32])


def test_bfloat16_stays_close_to_float32():
    images = np.random.default_rng(0).normal(size=(2, 64, 32))
    exact, fast = (CNNFeatures(precision=p).fit_transform(images) for p in ("float32", "bfloat16"))
    assert 0 < np.linalg.norm(fast - exact) < 0.02 * np.linalg.norm(exact)
