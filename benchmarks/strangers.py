"""Measure strangers, other species and enrolment on real calls. `voices.py` runs this."""

import copy

import numpy as np
import pandas as pd
from real_sets import read_set

from skroar.classifiers import OpenSetClassifier
from skroar.presets import make_identifier


def fit(calls):
    return OpenSetClassifier(make_identifier()).fit(calls, calls.label)


def strangers(data, name):
    """Deal the animals into five parts. In turn k, part k plays the strangers, beside fold k."""
    calls = read_set(data, name)
    others = pd.concat(read_set(data, f"marked/{s}")[::4] for s in ("piha", "meerkat", "canary"))
    part = pd.factorize(calls.label, sort=True)[0] % 5
    named, rejected, turned_away, foreign, fitted = [], [], [], [], []
    for turn in range(5):
        model = fit(calls[(part != turn) & (calls.fold != turn)])
        known = calls[(part != turn) & (calls.fold == turn)]
        answers = model.predict(known)
        named += list(answers == known.label)
        rejected += list(answers == "unknown")
        turned_away += list(model.predict(calls[part == turn]) == "unknown")
        foreign += list(model.predict(others) != "unknown")
        fitted.append([model.false_reject_rate_, 1 - model.false_accept_rate_])
    return {
        "Known calls named rightly": np.mean(named),
        "Strangers' calls rejected": np.mean(turned_away),
        "Mean of those two": (np.mean(named) + np.mean(turned_away)) / 2,
        "Known calls rejected": np.mean(rejected),
        "  as fit expected": np.mean(fitted, axis=0)[0],
        "Strangers' calls rejected, as fit expected": np.mean(fitted, axis=0)[1],
        "Other species' calls named": np.mean(foreign),
    }


def enrolment(data, name, n_calls=3):
    """Leave out two animals at a time, or two fifths. Enrol one; the other stays a stranger."""
    calls = read_set(data, name)
    n_parts = calls.label.nunique() if calls.label.nunique() < 10 else 5
    part = pd.factorize(calls.label, sort=True)[0] % n_parts
    rows = []
    for turn in range(n_parts):
        is_stranger = part == (turn + 1) % n_parts
        is_known, tested = (part != turn) & ~is_stranger, calls.fold == turn % 5
        model = fit(calls[is_known & ~tested])
        known, others = calls[is_known & tested], calls[is_stranger]
        for animal, own in calls[part == turn].groupby("label"):
            sizes = own.groupby("bout", sort=False).size()
            if len(sizes) < 2 or sizes.max() < n_calls:
                continue
            bout = sizes.index[sizes >= n_calls][0]
            enrolled = copy.copy(model).enroll(own[own.bout == bout][:n_calls], [animal] * n_calls)
            row = [np.mean(enrolled.predict(own[own.bout != bout]) == animal)]
            row += [np.mean(m.predict(others) == "unknown") for m in (model, enrolled)]
            rows.append(row + [np.mean(m.predict(known) == known.label) for m in (model, enrolled)])
    named, *others = np.transpose(rows)
    titles = [
        "strangers rejected before",
        "and after",
        "known calls named before",
        "afterwards",
    ]
    return {
        "Enrolled from three calls: other bouts named": named.mean(),
        "  the worst animal": named.min(),
    } | {f"  {title}": values.mean() for title, values in zip(titles, others, strict=True)}
