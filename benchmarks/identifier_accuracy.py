"""Measure the default identifier on real calls, as they are and as the field changes them.

    python benchmarks/identifier_accuracy.py DATA --birdnet BirdNET_GLOBAL_6K_V2.4_Model_FP32.tflite

Every figure is pooled over folds of whole bouts or days.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from field_changes import CHANGES, changed
from real_sets import BIRDNET_HELP, DATA_HELP, birdnet, mfcc_svm, read_set
from sklearn.base import clone

from skroar.metrics import class_scores, equal_error_rate
from skroar.presets import make_identifier


def fit_folds(model, calls, folds, trained=True):
    """Return each fold's model, fitted on the other folds' calls that are ``trained`` on."""
    subsets = {fold: calls[(folds != fold) & trained] for fold in folds.unique()}
    return {fold: clone(model).fit(train, train.label) for fold, train in subsets.items()}


def scores_of(models, folds, X):
    """Return a column of scores for each animal, from the model of each clip's fold."""
    tables = []
    for fold, model in models.items():
        if len(rows := np.flatnonzero(folds == fold)):
            part = X.iloc[rows] if isinstance(X, pd.DataFrame) else [X[row] for row in rows]
            tables.append(pd.DataFrame(class_scores(model, part), rows, model.classes_))
    return pd.concat(tables).sort_index()


def with_eer(scores, labels):
    right = scores.idxmax(axis=1).to_numpy() == labels.to_numpy()
    eer = equal_error_rate(labels, scores.fillna(scores.min(axis=None)), scores.columns)
    return f"{100 * right.mean():.1f} / {100 * eer:.1f}"


def with_confidence(scores, labels):
    right = scores.idxmax(axis=1).to_numpy() == labels.to_numpy()
    probable = np.allclose(scores.sum(axis=1), 1, atol=1e-3)
    return f"{100 * right.mean():.1f}" + probable * f" ({100 * scores.max(axis=1).mean():.0f})"


def measure(model, data, names):
    """Return one model's column of each table."""
    plain, field = {}, {}
    for name in names:
        calls = read_set(data, name)
        models = fit_folds(model, calls, calls.fold)
        scores = scores_of(models, calls.fold, calls)
        plain[name] = with_eer(scores, calls.label)
        field[f"{name}, unchanged"] = with_confidence(scores, calls.label)
        if name in ("zebra_finch", "catmeows"):
            for title, change in CHANGES.items():
                scores = scores_of(models, calls.fold, changed(calls, change))
                field[f"{name}, {title}"] = with_confidence(scores, calls.label)
        if name == "catmeows":
            home = calls[calls.owner.str.startswith("SIM")]
            scores = scores_of(fit_folds(model, home, home.fold), home.fold, home)
            plain["catmeows, one home"] = with_eer(scores, home.label)
        if name == "ovenbird":
            field |= ovenbirds(model, calls)
    return plain, field


def ovenbirds(model, calls):
    near, far = (calls[calls.microphone == name] for name in ("near", "far"))
    models = fit_folds(model, calls, calls.fold, calls.microphone == "near")
    regulars = calls[calls.groupby("label").day.transform("nunique") > 1]
    by_day = fit_folds(model, regulars, regulars.day)
    tests = {
        "near to far": (scores_of(models, far.fold, far), far),
        "3 s boxes to 5 s": (scores_of(models, near.fold, near[["path"]]), near),
        "a new day": (scores_of(by_day, regulars.day, regulars), regulars),
    }
    return {f"ovenbird, {name}": with_confidence(s, t.label) for name, (s, t) in tests.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help=DATA_HELP)
    parser.add_argument("--birdnet", help=BIRDNET_HELP)
    sets = ["zebra_finch", "zebra_finch_short", "catmeows", "ovenbird"]
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets)
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "This step keeps only sound below|Warning: Enabling")
    models = {"MFCC + SVM": mfcc_svm(), "make_identifier()": make_identifier()}
    if args.birdnet:
        models = {"BirdNET": birdnet(args.birdnet)} | models
    results = {name: measure(model, args.data, args.sets) for name, model in models.items()}
    titles = ["Accuracy / equal error rate", "Accuracy (mean probability) when test calls differ"]
    for part, title in enumerate(titles):
        table = pd.DataFrame({name: columns[part] for name, columns in results.items()})
        print(f"\n{title}, in percent\n{table.to_string()}")


if __name__ == "__main__":
    main()
