"""Testing on held-out days
========================

Evaluate the default identifier, and draw its errors for a paper.

Run it on synthetic roars, or on your table::

    python examples/held_out_days.py [calls.csv]
"""

import sys

import matplotlib.pyplot as plt
from sklearn.metrics import ConfusionMatrixDisplay

from skroar.datasets import load_calls, make_roars
from skroar.evaluation import evaluate
from skroar.plotting import ScoreHistogramDisplay
from skroar.presets import make_identifier

calls = load_calls(sys.argv[1]) if len(sys.argv) > 1 else make_roars()

# %%
# Each call is named by a model that heard nothing of its day. With no days, bouts are held out.
result = evaluate(make_identifier(), calls, calls.label, cv=3)
print(result)

# %%
# On the left, :class:`sklearn.metrics.ConfusionMatrixDisplay` shows who is taken for whom. On the
# right, the less that the two kinds of score overlap, the lower is the equal error rate.
_, (left, right) = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
named = result.predictions
ConfusionMatrixDisplay.from_predictions(
    named.label, named.prediction, ax=left, cmap="Blues", colorbar=False
)
ScoreHistogramDisplay.from_predictions(calls.label, result.scores, ax=right)
plt.show()
