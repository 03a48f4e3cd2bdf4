"""Train without one animal, and see whether its calls are answered with "unknown".

python examples/strangers.py [calls.csv]    # default: synthetic roars
"""

import sys

import pandas as pd

from skroar.classifiers import OpenSetClassifier
from skroar.datasets import load_calls, make_roars
from skroar.model_selection import LeaveOneDayOut
from skroar.presets import make_identifier

calls = load_calls(sys.argv[1]) if len(sys.argv) > 1 else make_roars()
stranger = calls.label.iloc[0]

train, test = next(LeaveOneDayOut(n_splits=3).split(calls, calls.label))
train, test = calls.iloc[train].query("label != @stranger"), calls.iloc[test]

# The threshold comes from bouts and animals that are held out within the training calls.
model = OpenSetClassifier(make_identifier()).fit(train, train.label)

print(f"{sys.argv[1] if len(sys.argv) > 1 else 'Synthetic roars'}: {stranger} is the stranger")
print(pd.crosstab(test.label, model.predict(test), colnames=["answer"]))
