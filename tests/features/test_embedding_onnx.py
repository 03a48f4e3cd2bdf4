import pickle
import sys
import warnings
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from skroar._cache import clear_cache
from skroar.audio import Clip
from skroar.features import AudioEmbedding
from skroar.networks import OnnxGraph, seeded
from skroar.persistence import load_model, save_model

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

RAW = {"sample_rate": 8000, "remove_dc": False}
WAVE = np.random.default_rng(0).normal(0, 0.3, 4000).astype(np.float32)


class Tagger(nn.Module):
    """Like Perch, gives scores and an embedding."""

    def __init__(self):
        super().__init__()
        self.filters, self.head = nn.Conv1d(1, 6, 100, stride=100), nn.Linear(6, 3)

    def maps(self, waves):
        return self.filters(waves.reshape(waves.shape[0], 1, -1)).relu()

    def forward(self, waves):
        embedding = self.maps(waves).mean(2)
        return self.head(embedding), embedding


@pytest.fixture(scope="module")
def tagger():
    with seeded(0, torch.device("cpu")):
        return Tagger().eval().requires_grad_(False)


@pytest.fixture
def export(tagger, tmp_path):
    def write(shape=(1, 2000), free=()):
        path, axes = tmp_path / "tagger.onnx", {"audio": {axis: f"n{axis}" for axis in free}}
        names = {"input_names": ["audio"], "output_names": ["scores", "embedding"]}
        with warnings.catch_warnings(action="ignore"):  # the older exporter is far quicker
            torch.onnx.export(
                tagger, (torch.zeros(shape),), path, dynamo=False, dynamic_axes=axes, **names
            )
        return path

    return write


def embedding(tagger, wave):
    return tagger(torch.from_numpy(wave)[None])[1][0].numpy()


@pytest.mark.parametrize(
    ("shape", "free"),
    [((1, 2000), []), ((2, 2000), [0]), ((4, 2000), []), ((1, 1, 2000), []), ((1, 2000, 1), [])],
)
def test_a_fixed_length_is_filled_or_tiled_at_any_batch_size(shape, free, export, tagger):
    vectors = AudioEmbedding(export(shape, free), **RAW).fit_transform([WAVE[:700], WAVE])
    np.testing.assert_allclose(vectors[0], embedding(tagger, np.pad(WAVE[:700], (0, 1300))), 1e-4)
    np.testing.assert_allclose(vectors[1], embedding(tagger, WAVE), 1e-4)


def test_a_free_length_takes_each_clip_whole(export, tagger):
    step = AudioEmbedding(export(free=[0, 1]), **RAW)
    waves = [WAVE[:700], WAVE]
    expected = [embedding(tagger, wave) for wave in waves]
    np.testing.assert_allclose(step.fit_transform(waves), expected, 1e-4)
    with pytest.raises(ValueError, match=r"can't run on 5 samples.*window"):
        step.transform([WAVE[:5]])


@pytest.mark.parametrize("free", [[], [1]])
def test_a_layer_is_an_output_or_an_inner_tensor(free, export, tagger):
    path, wave = export(free=free), WAVE[:2000]
    scores = tagger(torch.from_numpy(wave)[None])[0]
    for layer in ("scores", np.int64(0)):
        vectors = AudioEmbedding(path, layer=layer, **RAW).fit_transform([wave])
        np.testing.assert_allclose(vectors, scores, 1e-4)
    # The maps have channels before time, and their frames of padding are left out.
    maps = AudioEmbedding(path, layer="/Relu_output_0", **RAW).fit_transform([WAVE[:700]])
    np.testing.assert_allclose(maps[0], embedding(tagger, WAVE[:700]), 1e-4)
    with pytest.raises(ValueError, match=r"\['scores', 'embedding'\].*/Relu_output_0"):
        AudioEmbedding(path, layer="pool", **RAW).fit([wave])


def test_the_rate_is_never_guessed(export, tone):
    path = export()
    with pytest.raises(ValueError, match="sample_rate"):
        AudioEmbedding(path).fit([tone()])
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"sample_rate": "4000"})
    onnx.save(model, path)
    assert AudioEmbedding(path).fit([tone()]).sample_rate_ == 4000


def test_weights_in_a_second_file_are_watched_and_saved(export, tmp_path):
    path = export()
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="data", size_threshold=0)
    step, data = AudioEmbedding(path, **RAW), tmp_path / "data"
    before = step.fit_transform([WAVE])
    (2 * np.fromfile(data, np.float32)).tofile(data)
    after = step.fit_transform([WAVE])
    np.testing.assert_allclose(after, 2 * before, 1e-5)

    save_model(step, tmp_path / "model.skroar")
    data.unlink()
    with pytest.raises(ValueError, match=r"tagger\.onnx is damaged"):
        AudioEmbedding(path, **RAW).fit([WAVE])
    path.unlink()
    for restored in (load_model(tmp_path / "model.skroar"), pickle.loads(pickle.dumps(step))):
        clear_cache()
        np.testing.assert_array_equal(restored.transform([WAVE]), after)


def external_weights(model):
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "data")
    model.graph.initializer[0].ClearField("raw_data")


def external_constant_in_a_branch(model):
    tensor = onnx.TensorProto(name="t", data_type=1, dims=[1], data_location=1)
    tensor.external_data.add(key="location", value="data")
    constant = onnx.helper.make_node("Constant", [], ["c"], value=tensor)
    branch = onnx.helper.make_graph([constant], "branch", [], [onnx.ValueInfoProto(name="c")])
    model.graph.node.append(onnx.helper.make_node("If", ["x"], ["y"], then_branch=branch))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (external_weights, "another file"),
        (external_constant_in_a_branch, "another file"),
        (lambda model: model.graph.node.add(op_type="EPContext"), "another file"),
        (lambda model: model.metadata_props.add(key="ort_config", value="{}"), "options"),
        (lambda model: setattr(model.graph.node[-1], "domain", "mine"), "custom operators"),
    ],
)
def test_a_saved_graph_that_names_other_files_or_code_is_refused(change, message, export, tmp_path):
    step = AudioEmbedding(path := export(), **RAW).fit([WAVE])
    change(model := onnx.load(path))
    content = torch.tensor(list(model.SerializeToString()), dtype=torch.uint8)
    step.network_ = OnnxGraph(content)
    step.settings_ = replace(step.settings_, architecture=len(content))
    save_model(step, tmp_path / "model.skroar")
    with pytest.raises(ValueError, match=message):
        load_model(tmp_path / "model.skroar").transform([WAVE])


def test_unsuitable_files_are_named(export, tmp_path):
    with pytest.raises(ValueError, match=r"waveform.*audio \[1, 20, 100\]"):
        AudioEmbedding(export((1, 20, 100)), **RAW).fit([WAVE])
    with pytest.raises(ValueError, match=r"the model takes 0\.25 s"):
        AudioEmbedding(export(), window=1, **RAW).fit([WAVE])
    with pytest.raises(FileNotFoundError, match=r"gone\.onnx"):
        AudioEmbedding("gone.onnx", **RAW).fit([WAVE])
    for content in (b"", b"<html>"):
        (path := tmp_path / "page.onnx").write_bytes(content)
        with pytest.raises(ValueError, match=r"page\.onnx is damaged"):
            AudioEmbedding(path, **RAW).fit([WAVE])


@pytest.mark.parametrize("library", ["onnx", "onnxruntime"])
def test_a_missing_library_names_the_extra(library, export, monkeypatch):
    path = export((1, 300 + 100 * len(library)))  # a model that is not loaded yet
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=r"skroar\[onnx\]"):
        AudioEmbedding(path, **RAW).fit([Clip(WAVE, 8000)])
