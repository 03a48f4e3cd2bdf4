"""Time and score the default identifier beside OpenSoundscape's resnet18, on fixed folds.

    pip install opensoundscape
    python benchmarks/against_opensoundscape.py calls.csv    # a table with a 'fold' column

OpenSoundscape keeps its own spectrogram, augmentation and optimiser. It gets torchvision's ImageNet
resnet18 with one input channel, clips as long as the longest call, and 20 epochs in batches of 30.
It always trains in bfloat16 on a CPU; where that is emulated, and slow, it gets float32.
"""

import argparse
import contextlib
import io
import math
import tempfile
import time

import numpy as np
import opensoundscape
import pandas as pd
import torch
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from timing import describe_machine
from torchvision.models import ResNet

from skroar.audio import as_clips
from skroar.datasets import load_calls
from skroar.metrics import equal_error_rate
from skroar.networks import autocast, build_network, replace_head
from skroar.presets import make_identifier


class NativePrecision(ResNet):
    def forward(self, x):
        with autocast(x.device):
            return super().forward(x)


def ours():
    return cross_val_predict(make_identifier(), calls, calls.label, cv=cv, method="predict_proba")


def theirs():
    rates, durations = as_clips(calls).describe()
    duration = math.ceil(100 * durations.max()) / 100
    clips = pd.MultiIndex.from_product(
        [calls.path, [0], [duration]], names=["file", "start_time", "end_time"]
    )
    labels = pd.get_dummies(calls.label).set_axis(clips)
    scores = np.zeros(labels.shape)
    for train, test in cv.split():
        torch.manual_seed(0)
        network = build_network("resnet18").to(memory_format=torch.contiguous_format)
        network.conv1.weight = torch.nn.Parameter(network.conv1.weight.mean(1, keepdim=True))
        network.conv1.in_channels = 1
        replace_head(network, labels.shape[1])
        network.__class__ = NativePrecision
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
            model = opensoundscape.CNN(
                network, list(labels), duration, int(rates.min()), single_target=True
            )
            steps = args.epochs * math.ceil(len(train) / 30)
            quiet = {"batch_size": 30, "progress_bar": False, "invalid_samples_log": None}
            model.train(
                labels.iloc[train],
                steps=steps,
                save_path=folder,
                raise_errors=True,
                reload_best_at_end=False,
                **quiet,
            )
            scores[test] = model.predict(labels.iloc[test], activation_layer="softmax", **quiet)
    return scores


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("calls")
parser.add_argument("--epochs", type=int, default=20)
args = parser.parse_args()
describe_machine()
calls = load_calls(args.calls).dropna(subset="fold")
cv = PredefinedSplit(calls.fold)
for name, run in {"skroar": ours, f"OpenSoundscape {opensoundscape.__version__}": theirs}.items():
    start = time.perf_counter()
    scores = run()
    seconds = time.perf_counter() - start
    accuracy = np.mean(np.unique(calls.label)[scores.argmax(axis=1)] == calls.label)
    eer = equal_error_rate(calls.label, scores)
    print(f"{name:24}{seconds:8.1f} s, accuracy {accuracy:.1%}, EER {eer:.1%}", flush=True)
