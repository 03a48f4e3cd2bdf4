"""Fine-tuned networks, cross-validated
====================================

Cross-validate a sum-rule ensemble of two fine-tuned networks, holding out whole days or bouts.

skroar's splitters and scorers plug into :func:`sklearn.model_selection.cross_validate`::

    python examples/cross_validation.py              # synthetic roars, days held out
    python examples/cross_validation.py calls.csv    # your table; whole bouts if it has them

The manual's copy is run with ``--folds 2 --epochs 5 --size 48 16``, which is quick and rough.
"""

import argparse

import matplotlib.pyplot as plt
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline

from skroar.audio import as_clips
from skroar.classifiers import CNNClassifier
from skroar.datasets import load_calls, make_roars
from skroar.ensemble import SumRuleEnsemble
from skroar.metrics import eer_scorer
from skroar.model_selection import LeaveOneBoutOut, LeaveOneDayOut
from skroar.plotting import RepresentationDisplay
from skroar.representations import LMSpectrogram, Spectrogram

parser = argparse.ArgumentParser(description="Cross-validate two fine-tuned networks.")
parser.add_argument("calls", nargs="?", help="a table of calls (default: synthetic roars)")
parser.add_argument("--folds", type=int, default=5)
parser.add_argument("--epochs", type=int, default=15)
parser.add_argument("--size", type=int, nargs=2, default=(96, 32), metavar=("HEIGHT", "WIDTH"))
args = parser.parse_args()

calls = load_calls(args.calls) if args.calls else make_roars()
unit = "bout" if args.calls and "bout" in calls else "day"
splitter = {"bout": LeaveOneBoutOut, "day": LeaveOneDayOut}[unit](n_splits=args.folds)

# %%
# Small images and few epochs keep this to minutes on a laptop. With a GPU, use the defaults.
size = tuple(args.size)
network = CNNClassifier("resnet18", size=None, max_epochs=args.epochs, random_state=0)
ensemble = SumRuleEnsemble(
    [
        ("lm", make_pipeline(LMSpectrogram(size=size), network)),
        ("stft", make_pipeline(Spectrogram(scale="minmax", size=size), network)),
    ]
)

scores = cross_validate(
    ensemble,
    calls,
    calls.label,
    groups=calls[unit],
    cv=splitter,
    scoring={"accuracy": "accuracy", "neg_eer": eer_scorer},
)
print(f"{args.calls or 'Synthetic roars'}: {len(calls)} calls, {args.folds} folds of whole {unit}s")
print(f"Accuracy, mean over folds: {scores['test_accuracy'].mean():.1%}")
print(f"EER, mean over folds: {abs(scores['test_neg_eer'].mean()):.1%}")

# %%
# This is all that each network sees of the first call.
images = {name: member[0] for name, member in ensemble.estimators}
RepresentationDisplay.from_clip(as_clips(calls)[0], images)
plt.show()
