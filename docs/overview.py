"""Draw the README's picture: python docs/overview.py."""

from pathlib import Path

import matplotlib.pyplot as plt
from sklearn.metrics import ConfusionMatrixDisplay

from skroar.datasets import make_roars
from skroar.evaluation import evaluate
from skroar.plotting import FeatureMapDisplay, RepresentationDisplay
from skroar.presets import make_identifier
from skroar.representations import LMSpectrogram

calls = make_roars()
figure, (left, middle, right) = plt.subplots(
    1, 3, figsize=(12, 3.5), layout="constrained", width_ratios=[1.2, 1.1, 1]
)
RepresentationDisplay.from_clip(
    calls.path[0], {"A synthetic roar": LMSpectrogram(fmax=1500)}, axes=left
)
features = make_identifier()["features"].fit_transform(calls)
FeatureMapDisplay.from_features(features, calls.label, method="tsne", ax=middle)
middle.set_title("164 synthetic roars", size=10)
found = evaluate(make_identifier(), calls, calls.label).predictions
ConfusionMatrixDisplay.from_predictions(
    found.label, found.prediction, ax=right, cmap="Blues", colorbar=False, xticks_rotation=45
)
right.set_title("Named with days held out", size=10)
figure.savefig(Path(__file__).with_suffix(".png"), dpi=90)
