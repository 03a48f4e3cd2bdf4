"""How well and how fast calls are found, in real recordings and in a synthetic season."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr
from finch_season import write_season
from real_sets import BIRDNET_HELP, DATA_HELP, birdnet_network, read_set
from timing import describe_machine

from skroar.audio import load_clip, read_header
from skroar.classifiers import OpenSetClassifier
from skroar.detection import CallDetector
from skroar.detection._events import is_hit, overlaps
from skroar.detection._marks import edges_by_path
from skroar.evaluation import identify
from skroar.presets import make_identifier

SETS = ("piha", "meerkat", "canary")


def fit_on_clips(marks):
    """Fit on every other call, cut out, and on the recordings with no marks."""
    clips = [load_clip(*row) for row in marks[["path", "start", "end"]][::2].to_numpy()]
    return CallDetector().fit(clips, recordings=sorted(set(marks.path)))


TRAININGS = {
    "all marks": lambda marks: CallDetector().fit(marks),
    "half": lambda marks: CallDetector().fit(marks.sample(frac=0.5, random_state=0)),
    "first ten": lambda marks: CallDetector().fit(marks.head(10)),
    "cut clips": fit_on_clips,
}


def hours(paths):
    return sum(read_header(path).duration for path in paths) / 3600


def cross_validate(marks, fit):
    """Hold out every third file in turn. Return the pooled F1, the detectors and a fit's time."""
    files, found, detectors, spent = sorted(set(marks.path)), [], [], 0
    for fold in range(3):
        start = time.process_time()
        detectors.append(fit(marks[~marks.path.isin(files[fold::3])]))
        spent += time.process_time() - start
        found.append(detectors[-1].predict(files[fold::3]))
    found, truth = pd.concat(found), edges_by_path(marks)
    hits = sum(is_hit(edges, truth[path]).sum() for path, edges in edges_by_path(found).items())
    return 2 * hits / (len(found) + len(marks)), detectors, spent / 3


def accuracy(data, trainings):
    sets = {name: read_set(data, f"marked/{name}") for name in SETS}
    for training in trainings:
        for name, marks in sets.items():
            f1, detectors, seconds = cross_validate(marks, TRAININGS[training])
            print(f"{name:8} {training:10} F1 {f1:.3f}, {seconds:.0f} s a fit", flush=True)
            if training == "all marks":
                false_alarms(detectors, {other: sets[other] for other in SETS if other != name})


def false_alarms(detectors, others):
    """Give each fold's detector a third of the other species' recordings."""
    for name, marks in others.items():
        files = sorted(set(marks.path))
        count = sum(len(own.predict(files[k::3])) for k, own in enumerate(detectors))
        print(f"    in the {name} recordings: {count} alarms, {count / hours(files):.0f} an hour")


def speed(data, birdnet):
    """Time the search of files, decoding included, against BirdNET's network alone."""
    for name in SETS:
        marks = read_set(data, f"marked/{name}")
        files, detector = sorted(set(marks.path)), CallDetector().fit(marks)
        ours = best_time(detector.predict, files)
        line = f"{name:8} {3600 * hours(files) / ours:5.0f} times real time"
        if birdnet:
            wave = np.concatenate([soxr.resample(*soundfile.read(path), 48_000) for path in files])
            windows = np.resize(wave, (-(-len(wave) // 144_000), 1, 144_000)).astype(np.float32)
            theirs = best_time(lambda x: list(map(birdnet_network(birdnet), x)), windows)
            line += f", {theirs / ours:.2f} times as fast as BirdNET"
        print(line, flush=True)


def best_time(function, argument):
    times = []
    for _ in range(2):
        start = time.process_time()
        function(argument)
        times.append(time.process_time() - start)
    return min(times)


def season(data):
    with tempfile.TemporaryDirectory() as folder:
        marks, test = write_season(data, folder)
        found = CallDetector().fit(marks).predict(sorted(set(test.path)))
        model = OpenSetClassifier(make_identifier()).fit(marks, marks.label)
        given, answers = identify(model, test), identify(model, found)
    answers["truth"] = None
    for path, own in answers.groupby("path"):
        true = test[test.path == path]
        edges = own[["start", "end"]].to_numpy(), true[["start", "end"]].to_numpy()
        labels = true.label.to_numpy()[overlaps(*edges).toarray().argmax(axis=1)]
        answers.loc[own.index, "truth"] = np.where(is_hit(*edges), labels, None)
    named = answers[answers.prediction.isin(model.classes_)]
    print(f"Synthetic season: {len(marks)} training calls, and {len(test)} on new days")
    print(f"    found {answers.truth.notna().sum()}, and {answers.truth.isna().sum()} other sounds")
    for column, meaning in (("prediction", "named rightly"), ("nearest", "nearest is right")):
        boxed, ours = (given[column] == test.label).sum(), (answers[column] == answers.truth).sum()
        print(f"    {meaning}: {boxed / len(test):.1%} of true boxes, {ours / len(test):.1%} found")
    print(f"    names given to other sounds: {named.truth.isna().sum()} of {len(named)}")


if __name__ == "__main__":
    parts = [*TRAININGS, "speed", "season"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_HELP)
    parser.add_argument("--birdnet", help=BIRDNET_HELP)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    describe_machine()
    accuracy(args.data, [part for part in args.only if part in TRAININGS])
    if "speed" in args.only:
        speed(args.data, args.birdnet)
    if "season" in args.only:
        season(args.data)
