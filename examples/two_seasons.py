"""Two seasons with no labels
==========================

Follow a population that nobody has labelled through two seasons, on synthetic roars.

The true names serve only to stage the seasons, and to show how well each step did::

    python examples/two_seasons.py
"""

import matplotlib.pyplot as plt
import pandas as pd

from skroar.classifiers import OpenSetClassifier
from skroar.cluster import CallerClustering
from skroar.datasets import make_roars
from skroar.evaluation import identify
from skroar.plotting import HistoryDisplay
from skroar.presets import make_identifier
from skroar.survey import detection_history


def count(calls, first_number, model=None):
    """Group the calls, and return those that have a place with their new labels."""
    clustering = CallerClustering(model).fit(calls)
    low, high = clustering.n_animals_range_
    print(f"Counted {clustering.n_animals_} (range {low} to {high}) in {len(calls)} calls")
    calls = calls.assign(label=[f"lion{first_number + k}" for k in clustering.labels_])
    return calls[clustering.labels_ >= 0]


# %%
# Enzi is gone in the second season, and Chuma and Dalila arrive.
roars = make_roars().rename(columns={"label": "truth"})
nights = pd.factorize(roars.day, sort=True)[0]
first = roars[(nights < 10) & ~roars.truth.isin(["Chuma", "Dalila"])]
second = roars[(nights >= 10) & (roars.truth != "Enzi")]

# %%
# The first season: count the lions, and train on the groups.
print("Synthetic roars, the first season")
known = count(first, first_number=1)
print(pd.crosstab(known.truth, known.label))
model = OpenSetClassifier(make_identifier()).fit(known, known.label)

# %%
# The second season: see who has come back.
print("The second season")
answers = identify(model, second)
print(pd.crosstab(answers.truth, answers.prediction))

# %%
# Group the unknown calls in the model's voice space, and enrol the groups.
strangers = answers[answers.prediction == "unknown"]
newcomers = count(strangers, first_number=len(model.classes_) + 1, model=model)
model.enroll(newcomers, newcomers.label)

# %%
# Test on the newcomers' calls from other nights, which no step has seen.
print("The newcomers on other nights")
unseen = identify(model, roars[(nights < 10) & roars.truth.isin(["Chuma", "Dalila"])])
print(pd.crosstab(unseen.truth, unseen.prediction))

# %%
# Who was heard on each night of the second season?
HistoryDisplay(detection_history(identify(model, second))).plot()
plt.show()
