"""Rerun the lion paper's study (doi:10.3390/jimaging8040096) and print its Tables 1 to 9.

    python examples/lion_study.py roars/calls.csv            # the paper's grid: needs a GPU
    python examples/lion_study.py roars/calls.csv --small    # minutes on a laptop

Each finished fold is kept in --out, so an interrupted study resumes where it stopped.
"""

import argparse
import time
from itertools import product

import joblib
import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import skroar
from skroar.audio import as_clips
from skroar.classifiers import HMMClassifier
from skroar.datasets import load_calls, make_roars
from skroar.ensemble import rank_ensembles
from skroar.features import PitchContour, SummaryFeatures
from skroar.metrics import as_trials, equal_error_rate
from skroar.model_selection import (
    LeaveOneBoutOut,
    LeaveOneDayOut,
    OneVsRestSplit,
    map_folds,
    out_of_fold_scores,
)
from skroar.presets import make_lion_network
from skroar.representations import MFCC

PAPER = {
    "networks": ["alexnet", "vgg16", "resnet50"],
    "others": ["vgg19", "resnet101", "mobilenet_v2"],
    "representations": [
        *("s", "minmax_s", "mel", "minmax_mel", "box_mel", "db_lm"),
        *("lm", "l2m", "l3m", "mfcc", "stockwell", "vggish"),
    ],
    "epochs": 20,
    "size": [224, 224],
    "trials": "one-vs-rest",
}
SMALL = {
    "networks": ["resnet18"],
    "others": ["resnet50"],
    "representations": ["minmax_s", "lm", "l2m", "mfcc"],
    "folds": 3,
    "epochs": 12,
    "size": [64, 32],
    "trials": "multi-class",
}
BASELINES = {
    "f0 summary, k-NN": make_pipeline(
        PitchContour(),
        SummaryFeatures(["min", "max", "mean", "duration"]),
        StandardScaler(),
        KNeighborsClassifier(3),
    ),
    "f0 contour, HMM": make_pipeline(PitchContour(), HMMClassifier()),
    "MFCC summary, SVM": make_pipeline(
        MFCC(size=None), SummaryFeatures(), StandardScaler(), SVC(C=10)
    ),
}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("calls", nargs="?", help="a table with days and bouts (default: synthetic)")
    parser.add_argument("--small", action="store_true", help="start from the small grid")
    parser.add_argument("--networks", nargs="+")
    parser.add_argument("--others", nargs="*", help="the networks of Table 7")
    parser.add_argument("--representations", nargs="+")
    parser.add_argument("--folds", type=int, help="pack the days and bouts into this many")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--size", type=int, nargs=2, metavar=("HEIGHT", "WIDTH"))
    parser.add_argument("--trials", choices=["one-vs-rest", "multi-class"], help="for the EER")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", default="lion-study", help="the folder for finished folds")
    parser.set_defaults(**(SMALL if parser.parse_args().small else PAPER))
    return parser.parse_args()


def score_fold(model, calls, key, y, train, test):
    """Fit and score one fold. On disk, ``key`` stands for the model and the calls."""
    return out_of_fold_scores(model, calls, y, None, [(train, test)])[test]


class Study:
    def __init__(self, args):
        self.args = args
        self.calls = load_calls(args.calls) if args.calls else make_roars()
        self.animals, self.truth = np.unique(self.calls.label, return_inverse=True)
        audio = joblib.hash([clip.digest for clip in as_clips(self.calls)])
        self.key = skroar.__version__, audio, args.epochs, tuple(args.size)
        self.score_fold = joblib.Memory(args.out, verbose=0).cache(
            score_fold, ignore=["model", "calls"]
        )
        splitters = {
            "Day": LeaveOneDayOut(args.folds, per_animal=True),
            "Bout": LeaveOneBoutOut(args.folds),
        }
        self.splits = {k: list(cv.split(self.calls, self.truth)) for k, cv in splitters.items()}

    def network(self, architecture, representation):
        model = make_lion_network(architecture, representation, random_state=0)
        return model.set_params(image__size=tuple(self.args.size), cnn__max_epochs=self.args.epochs)

    def scores(self, name, protocol, one_vs_rest=False):
        """Return a model's out-of-fold scores, with a column for each animal."""
        model = BASELINES[name] if name in BASELINES else self.network(*name.split())
        folds = [(None, train, test) for train, test in self.splits[protocol]]
        if one_vs_rest:
            folds = list(OneVsRestSplit(self.splits[protocol]).targets(self.calls, self.truth))
        fixed = model, self.calls, f"{name} {self.key}"
        jobs = [
            (*fixed, self.truth if who is None else self.truth == who, train, test)
            for who, train, test in folds
        ]
        table = np.full((len(self.truth), len(self.animals)), np.nan)
        results = map_folds(self.score_fold, jobs, self.args.jobs)
        for (who, _, test), scores in zip(folds, results, strict=True):
            table[test, slice(None) if who is None else who] = (
                scores if who is None else scores[:, 1]
            )
        return table

    def accuracy(self, scores, protocol):
        hits = np.nanargmax(scores, axis=1) == self.truth
        fold_mean = np.mean([hits[test].mean() for _, test in self.splits[protocol]])
        return f"{100 * hits.mean():.1f} ({100 * fold_mean:.1f})"

    def eer(self, scores, protocol):
        return f"{100 * equal_error_rate(*as_trials(self.truth, scores, skip_nan=True)):.1f}"


def show(title, rows):
    if rows:
        print(f"\n{title}\n{pd.DataFrame.from_dict(rows, orient='index').to_string()}", flush=True)


def seconds(function, *args):
    start = time.perf_counter()
    function(*args)
    return time.perf_counter() - start


def print_scores(study):
    args = study.args
    networks = [" ".join(pair) for pair in product(args.networks, args.representations)]
    names = [*networks, *BASELINES]
    scores = trials = {p: {name: study.scores(name, p) for name in names} for p in study.splits}
    if args.trials == "one-vs-rest":
        trials = {p: {name: study.scores(name, p, True) for name in names} for p in study.splits}

    # As in the paper, the ten best by Day. Ensembles that are picked on the test folds flatter.
    day = {name: scores["Day"][name] for name in networks}
    sizes = [size for size in (1, 2, 3) if size <= len(networks)]
    best = {k: list(rank_ensembles(day, study.truth, sizes=[k]).members[:10]) for k in sizes}
    best[1] += [(name,) for name in BASELINES]
    subjects = {
        1: "single networks and baselines",
        2: "pairs (optimistic)",
        3: "triples (optimistic)",
    }
    for first, what, figure, source in [
        (0, "Accuracy in %, pooled (mean over folds)", study.accuracy, scores),
        (3, f"EER in %, from {args.trials} trials", study.eer, trials),
    ]:
        for size, teams in best.items():
            rows = {
                " + ".join(team): {p: figure(sum(source[p][m] for m in team), p) for p in source}
                for team in teams
            }
            show(f"Table {first + size}. {what}: {subjects[size]}", rows)

    others = [f"{architecture} lm" for architecture in args.others]
    rows = {name: {"Bout": study.accuracy(study.scores(name, "Bout"), "Bout")} for name in others}
    show("Table 7. Accuracy of other networks", rows)


def print_times(study):
    args, calls = study.args, study.calls
    rows = {}
    for name in args.networks:
        image, cnn = study.network(name, "lm").set_params(cnn__max_epochs=1)
        images = image.fit_transform(calls.sample(100, replace=True, random_state=0))
        cnn.fit(images[:4], [0, 1, 0, 1])
        rows[name] = {"Seconds": f"{seconds(cnn.predict, images):.3f}"}
    show("Table 8. Classifying 100 images", rows)

    rows = {}
    for name in args.representations:
        image = study.network(args.networks[0], name)["image"].fit(calls)
        paths = [calls.iloc[[k]] for k in range(min(20, len(calls)))]
        # compute() bypasses the cache, which holds these clips by now.
        times = [seconds(lambda X, step=image: step.compute(as_clips(X)), X) for X in paths]
        rows[name] = {"Seconds": f"{np.median(times):.4f}"}
    show("Table 9. Reading and representing one file", rows)


if __name__ == "__main__":
    study = Study(parse_arguments())
    folds = " and ".join(f"{len(splits)} {name} folds" for name, splits in study.splits.items())
    print(f"{study.args.calls or 'Synthetic roars'}: {len(study.calls)} calls, {folds}")
    print_scores(study)
    print_times(study)
