"""Measure the default identifier on real calls, beside MFCCs with an SVM on the same folds.

    python benchmarks/identifier_accuracy.py zebra_finch/calls.csv catmeows/calls.csv --owner SIM

Each table needs `path`, `label` and `bout` columns. If it has a `fold` column, those are the five
fixed folds, and calls with no fold are left out.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skroar.classifiers import OpenSetClassifier
from skroar.datasets import load_calls
from skroar.features import SummaryFeatures
from skroar.metrics import equal_error_rate
from skroar.model_selection import LeaveOneBoutOut
from skroar.presets import make_identifier
from skroar.representations import MFCC


def compare(title, calls, cv):
    """Print both models' pooled figures, and return the identifier's probabilities."""
    print(f"\n{title}: {len(calls)} calls, {calls.label.nunique()} animals")
    baseline = make_pipeline(MFCC(size=None), SummaryFeatures(), StandardScaler(), SVC(C=10))
    for name, model, method in [
        ("MFCC + SVM", baseline, "decision_function"),
        ("make_identifier()", make_identifier(), "predict_proba"),
    ]:
        scores = cross_val_predict(model, calls, calls.label, cv=cv, method=method)
        names = np.unique(calls.label)[scores.argmax(axis=1)]
        print(
            f"  {name:18} accuracy {np.mean(names == calls.label):6.1%}"
            f"  balanced {balanced_accuracy_score(calls.label, names):6.1%}"
            f"  EER {equal_error_rate(calls.label, scores):5.1%}",
            flush=True,
        )
    return scores


def calibration(labels, probabilities):
    """Print how often the first choice is right, for each level of confidence."""
    right = np.unique(labels)[probabilities.argmax(axis=1)] == labels.to_numpy()
    table = pd.DataFrame({"confidence": probabilities.max(axis=1), "accuracy": right})
    bins = table.groupby(pd.cut(table.confidence, [0, 0.4, 0.6, 0.8, 0.95, 1]), observed=True)
    means = bins.mean().assign(calls=bins.size())
    gap = np.average(abs(means.confidence - means.accuracy), weights=means.calls)
    print(f"  Calibration on unseen bouts: mean gap {gap:.1%}")
    print(means.round(3).to_string(index=False))


def strangers(calls, folds):
    """Print how unseen bouts fare when each animal in turn is missing from training."""
    answers = []
    for stranger in calls.label.unique():
        for train, test in folds:
            known, tested = calls.iloc[train].query("label != @stranger"), calls.iloc[test]
            names = OpenSetClassifier(make_identifier()).fit(known, known.label).predict(tested)
            answers.append(tested.assign(answer=names, stranger=tested.label == stranger))
    table = pd.concat(answers)
    rejected, right = table.answer == "unknown", table.answer == table.label
    print(
        f"\nEach animal in turn as the stranger, on the five folds\n"
        f"  strangers' calls rejected {rejected[table.stranger].mean():.1%}\n"
        f"  known animals' calls named rightly {right[~table.stranger].mean():.1%}, "
        f"rejected {rejected[~table.stranger].mean():.1%}, "
        f"named wrongly {(~right & ~rejected)[~table.stranger].mean():.1%}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="+", help="tables of calls")
    parser.add_argument("--owner", help="also score the calls whose owner starts with this, alone")
    args = parser.parse_args()
    for path in args.tables:
        print(f"\n== {path}")
        calls, five = load_calls(path), LeaveOneBoutOut(n_splits=5)
        if "fold" in calls:
            fold = pd.to_numeric(calls.fold, errors="coerce")
            calls, five = calls[fold.notna()], PredefinedSplit(fold.dropna())
        calibration(calls.label, compare("One bout out", calls, LeaveOneBoutOut()))
        if args.owner and "owner" in calls:
            home = calls[calls.owner.str.startswith(args.owner)]
            compare(f"One bout out, owner {args.owner}", home, LeaveOneBoutOut())
        folds = list(five.split(calls, calls.label))
        compare("Five folds", calls, folds)
        strangers(calls, folds)


if __name__ == "__main__":
    main()
