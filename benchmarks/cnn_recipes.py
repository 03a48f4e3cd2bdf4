"""Compare recipes for fine-tuning resnet18 on small LM images, over folds of whole bouts.

python benchmarks/cnn_recipes.py calls.csv
"""

import sys

import numpy as np
from sklearn.pipeline import make_pipeline

from skroar.classifiers import CNNClassifier
from skroar.datasets import load_calls
from skroar.evaluation import evaluate
from skroar.model_selection import LeaveOneBoutOut
from skroar.presets import make_lion_network
from skroar.representations import LMSpectrogram

RECIPES = {
    "The default": CNNClassifier(),
    "The default at lr=3e-4": CNNClassifier(lr=3e-4),
    "The default with no crops or mixup": CNNClassifier(time_crop=0, mixup=0),
    "The lion paper's": make_lion_network("resnet18")["cnn"],
}

calls = load_calls(sys.argv[1])
calls = calls[calls.groupby("label").bout.transform("nunique") > 1]
for name, network in RECIPES.items():
    model = make_pipeline(LMSpectrogram(size=(64, 32)), network.set_params(random_state=0))
    result = evaluate(model, calls, calls.label, cv=LeaveOneBoutOut(3))
    low, high = 100 * np.array(result.summary.loc["accuracy", ["low", "high"]])
    figures = f"{result['accuracy']:.1%} ({low:.0f} to {high:.0f}), EER {result['eer']:.1%}"
    print(f"{name:36}{figures}", flush=True)
