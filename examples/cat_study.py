"""Run the cat paper's study: its Tables 1 to 4, and its ROC curves.

    python examples/cat_study.py results
    python examples/cat_study.py results --target context --hold-out label
    python examples/cat_study.py results --data CatSound --folds 10

The data are CatMeows, which is downloaded, or anything that `load_calls` reads, such as a folder
for each class. Every figure is pooled over the test folds, and copies are trained on only.
"""

import argparse
import time
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.metrics import confusion_matrix, f1_score, roc_auc_score, roc_curve
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import LabelEncoder

from skroar.audio import as_clips
from skroar.augmentation import make_copies
from skroar.datasets import fetch_catmeows, load_calls
from skroar.model_selection import LeaveOneBoutOut
from skroar.presets import make_cat_classifier

EXTRACTORS = {  # the preset's features, and what is changed in them
    "music_cnn": ("music_cnn", {}),
    "cdbn": ("cdbn", {}),
    "untrained_cdbn": ("cdbn", {"estimator__features__n_epochs": 0}),
}
MOST_ROWS = 10  # of Table 1, as in the paper
QUICK = {
    "estimator__features__n_maps": 4,
    "estimator__features__n_epochs": 1,
    "estimator__features__pad_to": None,
    "estimator__vote__forest__n_estimators": 5,
    "estimator__vote__extra_trees__n_estimators": 5,
}


def parse_arguments(arguments):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("output", type=Path, help="the folder to write the scores and the figures into")
    add("--data", help="a table of calls, or a folder for each class (default: CatMeows)")
    add("--target", default="label", help="the column to predict (default: label)")
    add("--hold-out", help="the column whose groups stay whole (default: bout, else day)")
    add("--folds", type=int, help="how many (default: those of a 'fold' column, else 5)")
    add("--features", nargs="+", choices=EXTRACTORS, default=list(EXTRACTORS))
    add("--copies", nargs="+", type=int, default=[0, 3], help="the paper has 0 1 2 3")
    add("--weights", help="the music CNN's model_best.hdf5 (default: download it)")
    add("--seed", type=int, default=0)
    add("--quick", action="store_true", help="tiny models, to see that everything runs")
    return parser.parse_args(arguments)


def split_calls(calls, args):
    """Return the calls to use, their groups, and each fold's training and test positions."""
    for name in filter(None, (args.target, args.hold_out)):
        if name not in calls or calls[name].isna().any():
            raise SystemExit(f"Each call needs a {name!r}; the columns are {list(calls)}.")
    fixed = "fold" in calls and not (args.hold_out or args.folds)
    if fixed:
        calls = calls.dropna(subset="fold")
    unit = args.hold_out or next((name for name in ("bout", "day") if name in calls), None)
    if unit is None:
        print(
            "No bouts are known. If clips were cut from one recording, these scores are too high."
        )
    groups = np.arange(len(calls)) if unit is None else calls[unit].to_numpy()
    if fixed:
        if calls["fold"].groupby(groups).nunique().max() > 1:
            raise SystemExit(f"The 'fold' column splits a {unit}. Use --folds to make new folds.")
        folds = PredefinedSplit(pd.factorize(calls["fold"], sort=True)[0]).split()
    else:
        folds = LeaveOneBoutOut(args.folds or 5).split(calls, calls[args.target], groups)
    return calls, groups, list(folds)


def build_model(name, n_copies, args):
    features, changes = EXTRACTORS[name]
    model = make_cat_classifier(
        features, n_copies=n_copies, weights=args.weights, random_state=args.seed
    )
    if args.quick:
        changes = {key: QUICK[key] for key in QUICK.keys() & model.get_params()} | changes
    return model.set_params(**changes)


def run_fold(model, clips, y, groups, train, test):
    """Do what ``model.fit`` and ``predict_proba`` do, for both poolings and each voter at once."""
    training, testing = [clips[i] for i in train], [clips[i] for i in test]
    training += make_copies(training, model.n_copies, random_state=model.random_state)
    origins = np.tile(train, 1 + model.n_copies)
    start = time.perf_counter()
    extractor = clone(model.estimator["features"]).fit(training)
    seconds = time.perf_counter() - start

    results = {}
    matrices = extractor.transform_each(training + testing, [1, extractor.n_bands])
    for pooling, matrix in zip(("GAP", "FDAP"), matrices, strict=True):
        head = clone(model.estimator[1:])
        head.fit(matrix[: len(training)], y[origins], groups=groups[origins])
        scaled, vote = head["scale"].transform(matrix[len(training) :]), head["vote"]
        for name, voter in {**vote.named_estimators_, "vote": vote}.items():
            results[pooling, name] = np.zeros((len(test), y.max() + 1))
            results[pooling, name][:, vote.classes_] = voter.predict_proba(scaled)
    return results, extractor, seconds


def score(y, probabilities, folds):
    guesses = probabilities.argmax(axis=1)
    truth = np.eye(probabilities.shape[1])[y]
    return {
        "accuracy": 100 * np.mean(guesses == y),
        "fold SD": 100 * np.std([np.mean(guesses[test] == y[test]) for _, test in folds]),
        "F1": f1_score(y, guesses, average="macro", zero_division=0),
        "AUC": roc_auc_score(truth, probabilities, average="macro"),
    }


def draw_features(extractor, clips):
    """Draw Table 1: for a clip of each class, the CDBN's input and each layer's first map."""
    figure = Figure(figsize=(11, 0.7 + 1.15 * len(clips)), layout="constrained")
    figure.suptitle("The CDBN's first map in each layer. Time runs right, and frequency up")
    rows = figure.subplots(len(clips), 6, squeeze=False)
    for row, (name, clip) in zip(rows, clips.items(), strict=True):
        (image,) = extractor.compute([clip])
        layers = extractor.network_(torch.tensor(image)[None, None])
        for axes, values in zip(
            row, [image, *(maps[0, 0].numpy() for maps in layers)], strict=True
        ):
            axes.imshow(values, origin="lower", aspect="auto", cmap="magma")
            axes.set(xticks=[], yticks=[])
        row[0].set_ylabel(name)
    for depth, axes in enumerate(rows[0]):
        axes.set_title(f"Layer {depth}" if depth else "Whitened input")
    return figure


def draw_curves(y, pooled, names, n_copies):
    """Draw each classifier's one-against-the-rest ROC curve, averaged over the classes."""
    figure = Figure(figsize=(5 * len(names), 4.8), layout="constrained")
    panels = dict(zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True))
    grid, truth = np.linspace(0, 1, 501), np.eye(y.max() + 1)[y]
    for (name, copies, pooling, voter), probabilities in pooled.items():
        if (copies, pooling) == (n_copies, "FDAP"):
            curves = map(roc_curve, truth.T, probabilities.T)
            mean = np.mean([np.interp(grid, false, true) for false, true, _ in curves], axis=0)
            label = f"{voter} (AUC {roc_auc_score(truth, probabilities):.3f})"
            panels[name].plot(grid, mean, label=label, linewidth=2.5 if voter == "vote" else 1)
    for name, axes in panels.items():
        axes.set(title=f"{name}, FDAP, {n_copies} copies", xlabel="False positive rate")
        axes.set(ylabel="True positive rate", xlim=(0, 1), ylim=(0, 1.01))
        axes.legend(loc="lower right")
    return figure


def show(title, table):
    formats = dict.fromkeys(("accuracy", "fold SD"), "{:.1f}".format)
    print(f"\n{title}\n{table.to_string(formatters=formats, float_format='{:.3f}'.format)}")


def main(arguments=None):
    args = parse_arguments(arguments)
    calls = fetch_catmeows() if args.data is None else load_calls(args.data)
    calls, groups, folds = split_calls(calls, args)
    args.output.mkdir(parents=True, exist_ok=True)
    encoder = LabelEncoder()
    clips, y = list(as_clips(calls)), encoder.fit_transform(calls[args.target])
    print(
        f"{len(y)} clips, {y.max() + 1} classes, {len(set(groups))} groups, {len(folds)} folds. "
        f"Always naming the commonest class scores {np.bincount(y).max() / len(y):.1%}."
    )

    names, most = list(dict.fromkeys(args.features)), max(args.copies)
    pooled, layers = defaultdict(lambda: np.zeros((len(y), y.max() + 1))), defaultdict(list)
    for name, n_copies in product(names, sorted(set(args.copies))):
        model, times = build_model(name, n_copies, args), []
        for train, test in folds:
            results, extractor, seconds = run_fold(model, clips, y, groups, train, test)
            for key, probabilities in results.items():
                pooled[name, n_copies, *key][test] = probabilities
            if hasattr(extractor, "diagnose") and n_copies == most:
                layers[name].append(extractor.diagnose([clips[i] for i in test]))
            times.append(seconds)
        print(f"{name}, {n_copies} copies: the slowest fit took {max(times):.1f} s", flush=True)
        if (name, n_copies) == ("cdbn", most):  # the last fold's network, on clips new to it
            firsts = test[np.unique(y[test], return_index=True)[1]][:MOST_ROWS]
            figure = draw_features(extractor, {encoder.classes_[y[i]]: clips[i] for i in firsts})
            figure.savefig(args.output / "features.png", dpi=120)
            print(f"Table 1. The CDBN's learned features: {args.output / 'features.png'}")

    scores = pd.DataFrame([score(y, probabilities, folds) for probabilities in pooled.values()])
    levels = ["features", "copies", "pooling", "classifier"]
    scores.index = pd.MultiIndex.from_tuples(pooled, names=levels)
    scores.to_csv(args.output / "scores.csv")
    title = f"Table 2. Each classifier, with FDAP and {most} copies"
    show(title, scores.xs((most, "FDAP"), level=["copies", "pooling"]))
    show("Table 3. The vote, by copies and pooling", scores.xs("vote", level="classifier"))
    for name in names:
        gap, fdap = (
            confusion_matrix(y, pooled[name, most, pooling, "vote"].argmax(axis=1)).astype(str)
            for pooling in ("GAP", "FDAP")
        )
        cells = np.where((gap == "0") & (fdap == "0"), "-", gap + "/" + fdap)
        title = f"Table 4. Clips by true class (rows) and vote, GAP/FDAP: {name}, {most} copies"
        show(title, pd.DataFrame(cells, encoder.classes_, encoder.classes_))
    if layers:
        means = {name: sum(tables) / len(tables) for name, tables in layers.items()}
        show("The CDBN's layers on test clips, mean of the folds", pd.concat(means, axis=1))
    draw_curves(y, pooled, names, most).savefig(args.output / "roc.png", dpi=120)
    print(f"\nWrote scores.csv and roc.png in {args.output}")
    return pooled


if __name__ == "__main__":
    main()
