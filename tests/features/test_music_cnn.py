import json
import pickle
import shutil

import numpy as np
import pytest

from skroar._cache import clear_cache
from skroar.audio import Clip
from skroar.features import MusicCNNFeatures
from skroar.networks import _music_cnn


@pytest.fixture
def weights(shared):
    return shared / "weights/music_cnn/model_best.hdf5"


def test_a_chirp_gives_the_reference_features(weights):
    t = np.arange(120000) / 12000
    chirp = 0.5 * np.sin(2 * np.pi * (200 * t + 150 * t**2))
    chirp += 0.25 * np.sin(2 * np.pi * 440 * t) * (np.floor(2 * t) % 2)
    expected = json.loads(weights.with_name("chirp_features.json").read_text())
    features = MusicCNNFeatures(1, weights=weights).fit_transform([chirp])
    np.testing.assert_allclose(features[0], expected, atol=0.01)


def test_any_clip_gives_the_same_416_values_alone_or_not(weights, tone):
    clips = [tone(noise=0.1), tone(seconds=8), Clip(np.zeros(900), 8000), Clip([0.5], 8000)]
    step = MusicCNNFeatures(weights=weights)
    together = step.fit_transform(clips)
    assert together.shape == (4, 416) and together.dtype == np.float32
    assert np.isfinite(together).all()
    assert len(set(step.get_feature_names_out())) == 416
    clear_cache()
    np.testing.assert_array_equal(step.transform(clips[:1]), together[:1])


def test_padding_is_silence_on_the_right_and_cuts_nothing(weights, tone):
    clip = tone(rate=12000, noise=0.1)
    silenced = np.pad(clip.samples - clip.samples.mean(), (0, 18000))
    plain, padded, short = (
        MusicCNNFeatures(weights=weights, pad_to=seconds).fit_transform([clip, silenced])
        for seconds in (None, 2, 0.1)
    )
    np.testing.assert_allclose(padded[0], plain[1], atol=1e-4)
    np.testing.assert_array_equal(short, plain)
    assert abs(padded[0] - plain[0]).max() > 0.1


def test_each_pooling_comes_from_one_pass(weights, tone, monkeypatch):
    step = MusicCNNFeatures(weights=weights).fit([tone()])
    gap, rows = step.transform_each([tone()], [1, 96])
    layers = np.split(rows[0], 32 * np.cumsum([96, 48, 16, 8]))
    means = np.concatenate([layer.reshape(32, -1).mean(axis=1) for layer in layers])
    np.testing.assert_allclose(gap[0], means, atol=1e-5)
    monkeypatch.setattr(_music_cnn.MusicCNN, "forward", None)
    np.testing.assert_array_equal(step.set_params(n_bands=1).transform([tone()]), gap)


def test_a_model_holds_only_the_hash_and_reads_the_file_at_use(
    weights, tone, tmp_path, monkeypatch
):
    monkeypatch.setenv("SKROAR_HOME", str(tmp_path))
    shutil.copy(weights, tmp_path)
    step = MusicCNNFeatures()
    features = step.fit_transform([tone()])
    saved = pickle.dumps(step)
    assert len(saved) < 1000 and step.checksum_.startswith("sha256:b5042bd4")
    clear_cache()
    np.testing.assert_array_equal(pickle.loads(saved).transform([tone()]), features)


def test_missing_or_wrong_weights_are_refused(tone, tmp_path):
    path = tmp_path / "model_best.hdf5"
    with pytest.raises(FileNotFoundError, match=r"no weights file .*model_best"):
        MusicCNNFeatures(weights=path).fit([tone()])
    path.write_text("<html>")
    with pytest.raises(OSError, match="not the published file"):
        MusicCNNFeatures(weights=path).fit([tone()])


@pytest.mark.parametrize(
    "options",
    [
        {"n_bands": 0},
        {"n_bands": (4, 4)},
        {"n_bands": 1.5},
        {"pad_to": 1813},
        {"sample_rate": None},
    ],
    ids=str,
)
def test_bad_settings_are_named(tone, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        MusicCNNFeatures(**options).fit([tone()])
