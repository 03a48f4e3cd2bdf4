"""AudioEmbedding's windows, pooling and cache, with a function for a model."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline

from skroar.audio import Clip
from skroar.features import AudioEmbedding
from skroar.features._windows import cut_windows
from skroar.persistence import ModelFileError, load_model, save_model


def spectra(waves):
    """Frames of 100 samples, with 51 features each."""
    return np.abs(np.fft.rfft(waves[:, : waves.shape[1] // 100 * 100].reshape(1, -1, 100)))


@given(n=st.integers(1, 500), length=st.integers(1, 90), overlap=st.integers(0, 89))
def test_windows_are_full_and_cover_the_clip(n, length, overlap):
    hop = max(1, length - overlap)
    windows = cut_windows(np.arange(n), length, hop)
    assert {len(window) for window in windows} == {min(n, length)}
    assert set(np.concatenate(windows)) == set(range(n))
    assert all(0 < step <= hop for step in np.diff([window[0] for window in windows]))


@pytest.mark.parametrize(
    ("pooling", "functions"),
    [("mean", [np.mean]), ("max", [np.max]), ("mean_std", [np.mean, np.std])],
)
@pytest.mark.parametrize("window", [None, 0.125, 3])
def test_frames_are_pooled_over_windows_and_padding_is_left_out(pooling, functions, window, tone):
    clip = tone(noise=0.1)
    step = AudioEmbedding(spectra, window=window, pooling=pooling, remove_dc=False)
    expected = np.hstack([f(spectra(clip.samples[None])[0], axis=0) for f in functions])
    np.testing.assert_allclose(step.fit_transform([clip])[0], expected, rtol=1e-4)
    assert len(set(step.get_feature_names_out())) == step.n_features_out_ == len(expected)


def test_clips_are_resampled_and_lose_their_offset(tone):
    clips = [tone(800, rate=rate) for rate in (8000, 44_100)]
    clips.append(Clip(clips[0].samples + 0.3, 8000))
    vectors = AudioEmbedding(spectra, sample_rate=8000).fit_transform(clips)
    np.testing.assert_allclose(vectors, vectors[[0, 0, 0]], atol=0.05)
    assert vectors[1].argmax() == 10


def test_a_model_that_looks_across_its_batch_sees_one_clip(tone):
    def relative(waves):
        return (waves / np.abs(waves).max()).std(axis=1, keepdims=True)

    quiet, loud = Clip(tone().samples / 100, 8000), tone()
    np.testing.assert_allclose(AudioEmbedding(relative).fit_transform([quiet, loud]), 0.707, 1e-2)


def test_a_method_embeds_each_clip_once_in_all_folds(tone):
    class Model:
        def embed(self, waves):
            seen.append(waves.tobytes())
            return torch.from_numpy(spectra(waves)) * torch.ones(1, requires_grad=True)

    seen, clips = [], [tone(100 * k) for k in range(1, 9)]
    model = make_pipeline(AudioEmbedding(Model().embed), DummyClassifier())
    cross_validate(model, clips, [0, 1] * 4, cv=4, error_score="raise")
    assert len(seen) == len(set(seen)) == 8


def test_functions_of_one_name_share_no_results(tone):
    def constant(value):
        return lambda waves: [[value]]

    results = [AudioEmbedding(constant(k)).fit_transform([tone()]).item() for k in range(30)]
    assert results == list(range(30))


def test_features_may_lie_on_another_axis(tone):
    def upright(waves):
        return spectra(waves).swapaxes(1, 2)

    clips = [tone(), tone(seconds=1)]
    with pytest.raises(ValueError, match=r"80 features .* set feature_axis"):
        AudioEmbedding(upright).fit_transform(clips)
    vectors = AudioEmbedding(upright, feature_axis=1).fit_transform(clips)
    np.testing.assert_allclose(vectors, AudioEmbedding(spectra).fit_transform(clips), rtol=1e-5)


@pytest.mark.parametrize("options", [{"window": 0.2}, {"sample_rate": 384_000}])
def test_a_saved_function_needs_trust(options, tone, tmp_path):
    step = AudioEmbedding(spectra, **options).fit([tone()])
    save_model(step, path := tmp_path / "model.skroar")
    with pytest.raises(ModelFileError, match="trusted="):
        load_model(path)
    loaded = load_model(path, trusted=[spectra])
    np.testing.assert_array_equal(loaded.compute([tone(900)]), step.compute([tone(900)]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": None}, "model must be"),
        ({"model": torch.nn.Identity()}, "Call it from a function"),
        ({"model": lambda waves: [[np.nan]]}, "NaN or infinity for a clip"),
        ({"model": lambda waves: np.zeros((1, 0, 4))}, "no values"),
        ({"model": lambda waves: {"embedding": waves}}, "array of real numbers"),
        ({"layer": 2}, "no layer"),
        ({"pooling": "median"}, "pooling must be"),
        ({"window": 144_000}, "seconds, not samples"),
        ({"window": 1, "hop": 2}, "skip sound"),
        ({"feature_axis": 5}, "feature_axis"),
    ],
)
def test_bad_parameters_and_outputs_are_named(options, message, tone):
    with pytest.raises((ValueError, TypeError), match=message):
        AudioEmbedding(**{"model": spectra} | options).fit([tone()])
