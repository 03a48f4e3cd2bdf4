"""A stranger's calls
==================

Train without one animal, and see whether its calls are answered with "unknown".

Run it on synthetic roars, or on your table::

    python examples/strangers.py [calls.csv]
"""

import sys

import matplotlib.pyplot as plt
import pandas as pd

from skroar.classifiers import OpenSetClassifier
from skroar.datasets import load_calls, make_roars
from skroar.model_selection import LeaveOneDayOut
from skroar.presets import make_identifier

calls = load_calls(sys.argv[1]) if len(sys.argv) > 1 else make_roars()
stranger = calls.label.iloc[0]

train, test = next(LeaveOneDayOut(n_splits=3).split(calls, calls.label))
train, test = calls.iloc[train].query("label != @stranger"), calls.iloc[test]

# %%
# The threshold comes from bouts and animals that are held out within the training calls.
model = OpenSetClassifier(make_identifier()).fit(train, train.label)

print(f"{sys.argv[1] if len(sys.argv) > 1 else 'Synthetic roars'}: {stranger} is the stranger")
print(pd.crosstab(test.label, model.predict(test), colnames=["answer"]))

# %%
# Each dot is a call. It gets a name if its score is at least 0.5.
_, ax = plt.subplots(figsize=(6, 3), layout="constrained")
callers = test.label.replace(stranger, f"{stranger} (stranger)")
ax.plot(model.identify(test).score, callers, "o", alpha=0.5)
ax.axvline(0.5, color="black", linestyle=":")
ax.set(xlabel="Score", xlim=(0, 1))
plt.show()
