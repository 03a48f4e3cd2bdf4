"""Searching for the best image
============================

Search over representations and scales, holding out whole days.

:class:`sklearn.model_selection.GridSearchCV` needs a splitter that keeps each bout whole, and the
groups. Run it on synthetic roars, or on your table::

    python examples/grid_search.py [calls.csv]
"""

import sys

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.model_selection import GridSearchCV

from skroar.classifiers import RidgeDiscriminant
from skroar.datasets import load_calls, make_roars
from skroar.features import CNNFeatures
from skroar.model_selection import LeaveOneDayOut
from skroar.pipeline import GroupedPipeline
from skroar.representations import MFCC, MelSpectrogram, Spectrogram

calls = load_calls(sys.argv[1]) if len(sys.argv) > 1 else make_roars()

# %%
# A frozen network keeps this quick: each image goes through it once, whatever the fold.
# To fine-tune instead, put ``("cnn", CNNClassifier())`` in place of the last two steps.
model = GroupedPipeline(
    [("image", Spectrogram()), ("features", CNNFeatures()), ("classifier", RidgeDiscriminant())]
)
size = (128, 64)
grid = {
    "image": [Spectrogram(size=size), MelSpectrogram(size=size), MFCC(size=size)],
    "image__scale": ["db", "minmax"],
}
search = GridSearchCV(model, grid, cv=LeaveOneDayOut(n_splits=3))
search.fit(calls, calls.label, groups=calls.day)

results = pd.DataFrame(search.cv_results_).sort_values("rank_test_score")
print(sys.argv[1] if len(sys.argv) > 1 else "Synthetic roars")
for row in results.itertuples():
    print(f"{type(row.param_image).__name__:15}{row.param_image__scale:8}{row.mean_test_score:.1%}")
print("The best score is optimistic. For one to report, pass the search itself to evaluate().")

# %%
# The folds show how little a small difference means.
names = [f"{type(row['image']).__name__}, {row['image__scale']}" for row in results.params]
_, ax = plt.subplots(figsize=(6, 3), layout="constrained")
ax.plot(results.filter(regex=r"split\d+_test_score"), names, "o", alpha=0.6)
ax.set_xlabel("Accuracy in each fold")
ax.invert_yaxis()
plt.show()
