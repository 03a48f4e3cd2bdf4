"""Check by simulation that the intervals cover, and that p-values are uniform under the null."""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score

from skroar.classifiers import RidgeDiscriminant
from skroar.evaluation import compare, evaluate, permutation_test
from skroar.metrics import beecher_information, equal_error_rate

N_ANIMALS, N_FEATURES = 5, 10


class NearestMean(ClassifierMixin, BaseEstimator):
    """A classifier that is quick to fit, and that uses every ``step``-th feature from ``first``."""

    def __init__(self, first=0, step=1):
        self.first, self.step = first, step

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.means_ = np.array([X[y == animal].mean(axis=0) for animal in self.classes_])
        return self

    def decision_function(self, X):
        squares = np.square(X[:, None] - self.means_)[..., self.first :: self.step].sum(axis=2)
        return squares.mean(axis=1, keepdims=True) - squares

    def predict(self, X):
        return self.classes_[self.decision_function(X).argmax(axis=1)]


def simulate(rng, n_bouts, gap, failing=0.0):
    """Return synthetic calls in bouts of 1 to 9. A ``failing`` share sound like another animal."""
    bouts = np.repeat(np.arange(n_bouts), rng.integers(1, 10, n_bouts))
    animals = bouts % N_ANIMALS
    heard = (animals + (rng.random(n_bouts) < failing)[bouts]) % N_ANIMALS
    voices = gap * np.eye(N_ANIMALS).repeat(N_FEATURES // N_ANIMALS, axis=1)
    X = voices[heard] + rng.normal(size=(n_bouts, N_FEATURES))[bouts]
    return X + rng.normal(size=X.shape), animals, bouts


def on_new_bouts(model, X, y, folds, new):
    """Return the figures that the folds' models truly have, from thousands of new calls."""
    rows = []
    for fold in np.unique(folds):
        scores = clone(model).fit(X[folds != fold], y[folds != fold]).decision_function(new[0])
        rows.append(scores[fold :: folds.max() + 1])
    scores = np.vstack(rows)
    truth = np.hstack([new[1][fold :: folds.max() + 1] for fold in np.unique(folds)])
    named = scores.argmax(axis=1)
    return pd.Series(
        {
            "accuracy": np.mean(named == truth),
            "balanced_accuracy": balanced_accuracy_score(truth, named),
            "macro_f1": f1_score(truth, named, average="macro"),
            "auc": roc_auc_score(np.eye(N_ANIMALS)[truth].ravel(), scores.ravel()),
            "eer": equal_error_rate(truth, scores),
        }
    )


def coverage(rng, n_bouts, gap, failing):
    X, y, bouts = simulate(rng, n_bouts, gap, failing)
    result = evaluate(NearestMean(), X, y, groups=bouts, cv=5)
    new = simulate(rng, 2000, gap, failing)
    true = on_new_bouts(NearestMean(), X, y, result.predictions.fold.to_numpy(), new)
    found = result.summary.loc[true.index]
    covered = (found.low <= true) & (true <= found.high)
    return {"true accuracy": true.accuracy, "width": (found.high - found.low).accuracy, **covered}


def comparison(rng, n_bouts, step):
    """Compare a model of the even features with one of the odd, or with one of them all."""
    X, y, bouts = simulate(rng, n_bouts, 2)
    models, new = (NearestMean(0, step), NearestMean(1, 2)), simulate(rng, 2000, 2)
    results = [evaluate(model, X, y, groups=bouts, cv=5) for model in models]
    folds = results[0].predictions.fold.to_numpy()
    a, b = (on_new_bouts(model, X, y, folds, new) for model in models)
    found = compare(*results)
    covered = (found.summary.low[a.index] <= a - b) & (a - b <= found.summary.high[a.index])
    return {"p <= 0.05": found.p_value <= 0.05, **covered[["accuracy", "balanced_accuracy", "eer"]]}


def permutation(rng, n_bouts, per_day):
    """Test calls whose bouts and days differ, and whose animals do not."""
    X, _, bouts = simulate(rng, n_bouts, 0)
    y, days = (rng.permutation(n_bouts) % N_ANIMALS)[bouts], bouts // per_day
    X += rng.normal(size=(n_bouts, N_FEATURES))[days]
    seed = int(rng.integers(2**31))
    found = permutation_test(RidgeDiscriminant(), X, y, days, 99, cv=5, random_state=seed)
    return {f"p <= {level}": found.p_value <= level for level in (0.01, 0.05, 0.25, 0.5, 0.75)}


def information(rng, spread):
    """Measure two traits of 20 animals, with 3 bouts of 8 calls each."""
    bouts = np.arange(480) // 8
    X = spread * rng.normal(size=(20, 2))[bouts // 3] + rng.normal(size=(60, 2))[bouts]
    X += rng.normal(size=X.shape)
    return {
        "true": np.log2(1 + spread**2 / 2),
        "with groups": beecher_information(X, bouts // 3, bouts),
        "without": beecher_information(X, bouts // 3),
    }


def run(trial, cases, n_runs):
    rng = np.random.default_rng(0)
    means = {c: pd.DataFrame([trial(rng, *c) for _ in range(n_runs)]).mean() for c in cases}
    names = trial.__code__.co_varnames[1 : trial.__code__.co_argcount]
    print(
        f"\n{trial.__name__}\n{pd.DataFrame(means).T.rename_axis(names).round(3).to_string()}",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=250)
    runs = parser.parse_args().runs
    warnings.filterwarnings("ignore", "All the calls of")
    run(
        coverage, [(15, 2, 0), (40, 2, 0), (100, 2, 0), (40, 1, 0), (20, 5, 0), (40, 8, 0.05)], runs
    )
    run(comparison, [(15, 2), (40, 2), (40, 1)], runs)
    run(permutation, [(20, 1), (30, 3)], runs)
    run(information, [(0,), (1,), (4,)], runs)
