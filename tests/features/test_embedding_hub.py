import json
import pickle
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from skroar._cache import clear_cache
from skroar.audio import Clip
from skroar.features import AudioEmbedding
from skroar.networks import _hub, seeded
from skroar.persistence import load_model, save_model

transformers = pytest.importorskip("transformers")

WAVE = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)
RAW = {"sample_rate": 16_000, "remove_dc": False}
SMALL = {
    "hidden_size": 16,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 8,
}

pytestmark = pytest.mark.filterwarnings("ignore:At least one mel filter")


def small_model(kind, folder):
    """Save a model of this kind with random weights, and return it with its front end."""
    config = transformers.AutoConfig.for_model(kind, **SMALL)
    if hasattr(config, "conv_dim"):
        config.conv_dim = [8] * len(config.conv_dim)
    with seeded(0, torch.device("cpu")):
        model = transformers.AutoModel.from_config(config).eval()
    front_end = getattr(transformers, _hub._FRONT_ENDS[kind])()
    model.save_pretrained(folder)
    front_end.save_pretrained(folder)
    return model, front_end


def run(model, front_end, wave):
    with torch.no_grad():
        inputs = front_end(wave, sampling_rate=16_000, return_tensors="pt")
        return model(**inputs, output_hidden_states=True)


def test_whisper_pools_only_the_frames_of_the_call(tmp_path):
    name = "openai/whisper-tiny"
    step = AudioEmbedding(name, layer=2, **RAW)
    vectors = step.fit_transform([WAVE])
    encoder = transformers.WhisperModel.from_pretrained(name).encoder
    output = run(encoder, transformers.AutoFeatureExtractor.from_pretrained(name), WAVE)
    np.testing.assert_allclose(vectors, output.hidden_states[2][:, :25].mean(1), atol=1e-4)

    save_model(step.set_params(model="gone/gone"), path := tmp_path / "model.skroar")
    assert path.stat().st_size < 40e6  # the decoder is left out
    clear_cache()
    np.testing.assert_allclose(load_model(path).transform([WAVE]), vectors, atol=1e-5)


@pytest.mark.parametrize("kind", sorted(set(_hub._FRONT_ENDS) - {"whisper"}))
def test_each_kind_matches_transformers_and_needs_no_folder_once_saved(kind, tmp_path):
    output = run(*small_model(kind, folder := tmp_path / "model"), WAVE)
    state = torch.get_rng_state()
    step = AudioEmbedding(folder, **RAW)
    vectors = step.fit_transform([WAVE, WAVE[:1], np.zeros(900)])
    np.testing.assert_allclose(vectors[:1], output.hidden_states[1].mean(1), atol=1e-4)
    for layer in (0, -1):
        other = AudioEmbedding(folder, layer=layer, **RAW).fit_transform([WAVE])
        np.testing.assert_allclose(other, output.hidden_states[layer].mean(1), atol=1e-4)

    save_model(step, tmp_path / "model.skroar")
    shutil.rmtree(folder)
    for restored in (load_model(tmp_path / "model.skroar"), pickle.loads(pickle.dumps(step))):
        assert restored.cache_key() == step.cache_key()
        clear_cache()
        np.testing.assert_allclose(restored.transform([WAVE]), vectors[:1], atol=1e-5)
    assert torch.equal(state, torch.get_rng_state())


def test_the_model_gets_its_own_rate_and_has_only_its_own_layers(tmp_path, tone):
    small_model("wav2vec2", tmp_path)
    assert AudioEmbedding(tmp_path, sample_rate=8000).fit([WAVE]).sample_rate_ == 16_000
    for layer in (4, "encoder"):
        with pytest.raises(ValueError, match="from 0 to 3"):
            AudioEmbedding(tmp_path, layer=layer).fit([tone()])


def test_code_that_a_saved_configuration_names_is_ignored_or_refused(tmp_path):
    small_model("wav2vec2", tmp_path / "model")
    step, path = AudioEmbedding(tmp_path / "model", **RAW).fit([WAVE]), tmp_path / "model.skroar"

    def reopen(**values):
        description = json.loads(step.settings_.architecture)
        description["model"] |= values
        step.settings_ = replace(step.settings_, architecture=json.dumps(description))
        save_model(step, path)
        return load_model(path)

    code = str(tmp_path / "code")
    loaded = reopen(
        auto_map={"AutoModel": code}, attn_implementation=code, _attn_implementation=code
    )
    assert code not in str(vars(loaded.network_.encoder.config))
    np.testing.assert_allclose(loaded.compute([Clip(WAVE, 16_000)]), step.transform([WAVE]), 1e-5)
    with pytest.raises(ValueError, match="at most 256 layers"):
        reopen(num_hidden_layers=10**9)
    with pytest.raises(ValueError, match="got 'timm_backbone'"):
        reopen(model_type="timm_backbone")


def test_missing_weights_are_never_made_up(tmp_path):
    with pytest.raises(OSError, match="Could not load"):
        AudioEmbedding(tmp_path, **RAW).fit([WAVE])
    model, _ = small_model("wav2vec2", tmp_path)
    model.config.num_hidden_layers = 4
    model.config.save_pretrained(tmp_path)
    with pytest.raises(ValueError, match=r"not whole: encoder\.layers\.3"):
        AudioEmbedding(tmp_path, **RAW).fit([WAVE])


def test_a_missing_library_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ImportError, match=r"skroar\[transformers\]"):
        AudioEmbedding(tmp_path, **RAW).fit([WAVE])
