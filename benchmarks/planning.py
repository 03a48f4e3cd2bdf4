"""Measure what a study should record: calls, bouts and days, and recorders that move.

    python benchmarks/planning.py DATA

No model is tested on a bout that it was trained on.
"""

import argparse

import numpy as np
import pandas as pd
from real_sets import DATA_HELP, read_set
from scipy import fft
from sklearn.model_selection import PredefinedSplit
from timing import describe_machine

from skroar.audio import Clip, as_clips
from skroar.evaluation import calls_needed, check_background
from skroar.presets import make_identifier

SETS = ["zebra_finch", "ovenbird", "catmeows", "zebra_finch_short"]


def read(data, name):
    """Return a set's calls, with each ovenbird's song once: from its nearest microphone."""
    calls = read_set(data, name)
    return calls[calls.microphone == "near"].reset_index(drop=True) if "song" in calls else calls


def amounts(calls):
    """Print the accuracy with each animal's training calls thinned to a few, from a few bouts."""
    sizes = {"n_bouts": [1, 2, 4], "n_calls": [4, 16]}
    folds = PredefinedSplit(calls.fold)
    print(calls_needed(make_identifier(), calls, calls.label, calls.bout, cv=folds, **sizes))


def days(calls, n_draws=20, n_calls=4):
    """Print the accuracy on one bout of each animal, after training on another of some day."""
    rng = np.random.default_rng(0)
    bouts = calls.drop_duplicates("bout")[["label", "day", "bout"]]
    pairs = bouts.merge(bouts, on="label", suffixes=("", "_trained")).query("bout != bout_trained")
    pairs["kind"] = np.where(pairs.day == pairs.day_trained, "the same day", "another day")
    pairs = pairs[pairs.groupby("bout").kind.transform("nunique") == 2]
    hits = []
    for _ in range(n_draws):
        tested = pairs.drop_duplicates("bout").groupby("label").sample(random_state=rng).bout
        test = calls[calls.bout.isin(tested)]
        for kind, options in pairs[pairs.bout.isin(tested)].groupby("kind"):
            trained = options.groupby("label").sample(random_state=rng).bout_trained
            train = calls[calls.bout.isin(trained)].sample(frac=1, random_state=rng)
            train = train.groupby("label").head(n_calls)
            right = make_identifier().fit(train, train.label).predict(test) == test.label
            hits += [(kind, *item) for item in right.groupby(test.label).mean().items()]
    table = pd.DataFrame(hits, columns=["trained on", "animal", "accuracy"])
    table = table.pivot_table("accuracy", "animal", "trained on")
    table.loc[f"Mean of {len(table)}"] = table.mean()
    print(f"Trained on up to {n_calls} calls of one bout, tested on another bout")
    print(table.to_string(float_format="{:.1%}".format))


def through_recorder(clip, recorder, seed):
    """Simulate a recorder: a response that strays by 3 dB, and its own hiss, 30 dB down."""
    n, traits = len(clip.samples), np.random.default_rng(recorder)
    place = np.linspace(0, 1, n // 2 + 1)
    response, colour = (
        10 ** (np.interp(place, np.linspace(0, 1, 12), traits.normal(0, spread, 12)) / 20)
        for spread in (3, 6)
    )
    wave = fft.irfft(fft.rfft(clip.samples - clip.samples.mean()) * response, n)
    hiss = fft.irfft(fft.rfft(np.random.default_rng(seed).standard_normal(n)) * colour, n)
    return Clip(wave + 10 ** (-30 / 20) * wave.std() * hiss / hiss.std(), clip.sample_rate)


def recorders(calls):
    """Print the accuracy if each animal keeps one simulated recorder, and if they move."""
    animal, animals = pd.factorize(calls.label)
    turn = calls.groupby("label").bout.transform(lambda own: pd.factorize(own)[0]).to_numpy(int)

    def recorded(numbers):
        triples = zip(as_clips(calls), numbers % len(animals), range(len(calls)), strict=True)
        return pd.Series([through_recorder(*triple) for triple in triples])

    # Next season, each bout is on the recorder of some other animal.
    shifts = np.random.default_rng(0).integers(1, len(animals), len(calls))
    later = recorded(animal + shifts[pd.factorize(calls.bout)[0]])
    for design, clips in {"kept": recorded(animal), "moved": recorded(animal + turn)}.items():
        hits = np.zeros((2, len(calls)))
        for train, test in PredefinedSplit(calls.fold).split():
            model = make_identifier()
            model.fit(list(clips[train]), calls.label[train], groups=calls.bout[train])
            hits[:, test] = [
                model.predict(list(X[test])) == calls.label[test] for X in (clips, later)
            ]
        within, after = hits.mean(axis=1)
        print(f"Recorders {design}: {within:.1%} in the study, {after:.1%} once they are swapped")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help=DATA_HELP)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    args = parser.parse_args()
    describe_machine()
    for name in args.sets:
        calls = read(args.data, name)
        print(f"\n{name}: {len(calls)} calls of {calls.label.nunique()} animals")
        amounts(calls)
        if name == "ovenbird":
            days(calls)
            folds = PredefinedSplit(calls.fold)
            print(
                check_background(make_identifier(), calls, calls.label, groups=calls.bout, cv=folds)
            )
        if name == "zebra_finch":
            recorders(calls)
        if name == "catmeows":  # the others each have a home and a recorder of their own
            recorders(calls[calls.owner.str.startswith("SIM")].reset_index(drop=True))


if __name__ == "__main__":
    main()
