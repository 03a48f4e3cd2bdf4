"""How the files beside this one were made. It runs under skroar 0.2.0 alone, from the root:

    SKROAR_HOME=folder/of/model_best.hdf5 python -m tests.persistence.format2.make

Never run it again: the files stand for those that users have. They are the models of format 1's
files, on the same synthetic calls and random weights, and the estimators that 0.2.0 added.
"""

import contextlib
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import torch
import torchvision
from sklearn.pipeline import make_pipeline

import skroar
from skroar.audio import Clip
from skroar.classifiers import OpenSetClassifier
from skroar.cluster import CallerClustering
from skroar.detection import CallDetector
from skroar.features import FDAP, AudioEmbedding
from skroar.networks import VGGishNetwork
from skroar.persistence import save_model
from skroar.presets import make_identifier
from skroar.representations import CallSpectrogram
from skroar.voices import VoiceSpace
from tests.persistence.format1 import make as first
from tests.persistence.format1.make import GROUPS, METHODS, RATE, Y

FOLDER = Path(__file__).resolve().parent


def small_identifier(**options):
    """The preset with few features, as what it learns of them does not compress."""
    model = make_identifier(weights="resnet18.pth", **options)
    step = model[0].transformer_list[0][1] if options else model[0]
    step.set_params(layers=["relu"], n_bands=1)
    return model


def new_models():
    layers = torch.nn.Unflatten(1, (1, -1)), torch.nn.Conv1d(1, 6, 100, stride=100), torch.nn.ReLU()
    torch.onnx.export(torch.nn.Sequential(*layers), (torch.zeros(1, 2000),), "a.onnx", dynamo=False)
    return {
        "identifier": make_identifier(weights="resnet18.pth").set_params(
            features__n_bands=1, n_copies=1
        ),
        "identifier_open_set": OpenSetClassifier(small_identifier()),
        "identifier_embedding": small_identifier(
            embeddings=[AudioEmbedding("a.onnx", sample_rate=RATE)]
        ),
        "call_spectrogram": make_pipeline(CallSpectrogram(size=(16, 16)), FDAP(4)),
        "voice_space": make_pipeline(*first.summary(), VoiceSpace()),
    }


def write_night(calls, path):
    """Write the calls a second apart, in noise, and return their marks."""
    night = np.pad(calls / 32768, [(0, 0), (6000, 6000)]).ravel()
    soundfile.write(path, night + np.random.default_rng(0).normal(0, 0.01, len(night)), RATE)
    starts = np.arange(len(calls)) + 6000 / RATE
    return pd.DataFrame({"path": str(path), "start": starts, "end": starts + 0.25})


def main():
    assert skroar.__version__ == "0.2.0"
    torch.cpu.get_capabilities = dict  # hides bfloat16
    torch.cuda.is_available = lambda: False
    rng = np.random.default_rng(0)
    calls = first.make_calls(24, rng)
    clips = [Clip(call, RATE) for call in calls]
    train, test = clips[:18], clips[18:]
    first.write_weights(VGGishNetwork(), "vggish.pth", rng)
    for name in ("resnet18", "squeezenet1_1"):
        first.write_weights(torchvision.models.get_model(name), f"{name}.pth", rng)

    answers = {"clips": calls[18:]}

    def record(name, model, methods):
        save_model(model, f"{name}.skroar")
        for method in methods:
            answer = np.asarray(getattr(model, method)(test))
            answers[f"{name}.{method}"] = answer.astype(str if method == "predict" else np.float32)

    models = first.transformers() | first.classifiers(train) | new_models()
    for name, model in models.items():
        grouped = any(word in name for word in ("identifier", "open_set", "selector", "search"))
        groups = {"groups": GROUPS} if grouped or name == "calibrated_by_group" else {}
        model.fit(train, np.where(Y == "Leo", 5, 2) if "two" in name else Y, **groups)
        record(name, model, [m for m in METHODS if hasattr(model, m)] or ["transform"])
    record("clustering", CallerClustering(small_identifier()).fit(train), ["pair_scores"])

    trained = models["identifier_open_set"]  # as `skroar train` leaves it
    trained.detector_ = CallDetector(weights="resnet18.pth").fit(write_night(calls[:18], "a.wav"))
    trained.longest_call_ = 0.25
    record("trained", trained, ["predict"])
    write_night(calls[18:], "night.wav")
    found = trained.detector_.predict("night.wav")
    answers["found"] = found[["start", "end", "score"]].to_numpy()

    np.savez_compressed(FOLDER / "answers.npz", **answers)
    with tarfile.open(FOLDER / "models.tar.xz", "w:xz") as archive:
        for path in [*sorted(Path().glob("*.skroar")), "night.wav"]:
            archive.add(path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
