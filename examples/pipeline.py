"""A pipeline of your own
======================

Compose a pipeline, fit it on the earlier days, save it, and name the callers of the last days.

skroar's steps go into :func:`sklearn.pipeline.make_pipeline` beside scikit-learn's. Run it on
synthetic roars, or on your table::

    python examples/pipeline.py [calls.csv]
"""

import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skroar.datasets import load_calls, make_roars
from skroar.features import CNNFeatures
from skroar.persistence import load_model, save_model
from skroar.representations import LMSpectrogram

calls = load_calls(sys.argv[1]) if len(sys.argv) > 1 else make_roars()
late = calls.day.isin(sorted(set(calls.day))[-3:])

# %%
# Clips become images, images become vectors, and any scikit-learn classifier can follow.
model = make_pipeline(
    LMSpectrogram(size=(224, 112)), CNNFeatures("resnet18"), StandardScaler(), LogisticRegression()
)
model.fit(calls[~late], calls.label[~late])

# %%
# A saved model holds its network's weights, so it opens offline.
with tempfile.TemporaryDirectory() as folder:
    save_model(model, Path(folder, "model.skroar"))
    model = load_model(Path(folder, "model.skroar"))

accuracy = model.score(calls[late], calls.label[late])
print(sys.argv[1] if len(sys.argv) > 1 else "Synthetic roars")
print(f"Accuracy: {accuracy:.1%}, on the {late.sum()} calls of the last three days")

ConfusionMatrixDisplay.from_estimator(model, calls[late], calls.label[late], cmap="Blues")
plt.show()
