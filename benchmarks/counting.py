"""Measure counting on real calls, and on subsets of their animals. `voices.py` runs this."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import scale
from real_sets import read_set
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from skroar.audio import as_clips
from skroar.cluster import CallerClustering
from skroar.datasets import make_roars, save_calls
from skroar.presets import make_identifier

CHECKS = ["zebra_finch_short", "synthetic_roars"]
SUBSETS = {1: 7, 2: 7, 5: 4, 10: 2}  # how many are drawn of each size
CONDITIONS = ["microphone", "distance", "array", "owner", "context", "call_type", "day"]


def load(data, name):
    """Return a set's table and its clips, which are all that the clustering is given."""
    calls = make_roars() if name == "synthetic_roars" else read_set(data, name)
    if "distance_m" in calls:
        calls["distance"] = pd.qcut(calls.distance_m, 3, labels=False)
    return calls.assign(clip=pd.Series(list(as_clips(calls)), dtype=object))


def fit(calls, identifier=None, groups=None):
    return CallerClustering(identifier).fit(list(calls["clip"]), groups=groups)


def measure(clustering, calls):
    """Compare a clustering with the truth. Each unplaced call is a cluster by itself."""
    truth, (low, high) = calls.label.nunique(), clustering.n_animals_range_
    labels = np.where(clustering.labels_ < 0, -1 - np.arange(len(calls)), clustering.labels_)
    return {
        "Animals": truth,
        "Count": clustering.n_animals_,
        "Low": low,
        "High": high,
        "Within a fifth": abs(clustering.n_animals_ - truth) <= truth / 5,
        "In range": low <= truth <= high,
        "ARI": adjusted_rand_score(calls.label, labels),
        "Unplaced": np.mean(clustering.labels_ < 0),
        "Overlap": clustering.overlap_,
    }


def reliability(clustering, calls):
    """Sum the scores of pairs of up to 400 calls, and the truth, in five bands of the score."""
    calls = calls.sample(min(len(calls), 400), random_state=0)
    animals, pairs = calls.label.to_numpy(), np.triu_indices(len(calls), 1)
    scores = clustering.pair_scores(list(calls["clip"]))[pairs]
    table = pd.DataFrame({"Score": scores, "Same": np.equal.outer(animals, animals)[pairs]})
    bands = pd.cut(scores, np.linspace(0, 1, 6).round(1))
    return table.assign(Pairs=1).groupby(bands, observed=False).sum() / len(table)


def pair_error(bands):
    """Return the expected calibration error."""
    return (bands.Score - bands.Same).abs().sum()


def subsets(calls, seed):
    rng, animals = np.random.default_rng(seed), np.unique(calls.label)
    for size, n_draws in SUBSETS.items():
        if size < len(animals):
            draws = [frozenset(rng.choice(animals, size, replace=False)) for _ in range(100)]
            for chosen in list(dict.fromkeys(draws))[:n_draws]:
                yield calls[calls.label.isin(chosen)]


def followed(labels, calls):
    """Return the clusters' adjusted mutual information with each condition, and the animals'."""
    for condition in calls.columns.intersection(CONDITIONS):
        values = pd.factorize(calls[condition])[0]
        sides = {"Clusters": labels, "True animals": pd.factorize(calls.label)[0]}
        yield condition, {k: adjusted_mutual_info_score(values, v) for k, v in sides.items()}


def with_knowledge(calls):
    """Yield the results with bouts as groups, and with an identifier of the other animals."""
    yield "All, with bouts as groups", measure(fit(calls, groups=calls.bout), calls)
    known = pd.factorize(calls.label, sort=True)[0] % 2 == 0
    model = make_identifier().fit(calls[known], calls.label[known])
    yield "Half, alone", measure(fit(calls[~known]), calls[~known])
    yield "Half, with the others' identifier", measure(fit(calls[~known], model), calls[~known])


def new_calls_error(calls):
    """Return the pair score's error on calls from bouts that the clustering has not seen."""
    new = pd.factorize(calls.bout)[0] % 3 == 0
    return pair_error(reliability(fit(calls[~new]), calls[new]))


def show(data, names, seed=1):
    whole, parts, conditions, knowledge, bands = {}, [], {}, {}, []
    for name in names:
        calls = load(data, name)
        clustering = fit(calls)
        errors = {"Pair error": pair_error(reliability(clustering, calls))}
        whole[name] = measure(clustering, calls) | errors
        conditions |= {(name, key): row for key, row in followed(clustering.labels_, calls)}
        if name not in CHECKS:
            knowledge |= {(name, key): row for key, row in with_knowledge(calls)}
            whole[name]["On new bouts"] = new_calls_error(calls)
        for subset in subsets(calls, seed):
            clustering = fit(subset)
            bands.append(reliability(clustering, subset))
            errors = {"Pair error": pair_error(bands[-1])}
            parts.append({"Set": name} | measure(clustering, subset) | errors)

    by_size = pd.DataFrame(parts).groupby(["Set", "Animals"], sort=False)
    pooled = sum(bands)
    tables = {
        "All animals": pd.DataFrame.from_dict(whole, "index"),
        "Random subsets of the animals (means)": by_size.mean().assign(Subsets=by_size.size()),
        "The pair score, over those subsets": pooled[["Score", "Same"]].div(pooled.Pairs, axis=0),
        "Mutual information with conditions": pd.DataFrame.from_dict(conditions, "index"),
        "With what a user may know": pd.DataFrame.from_dict(knowledge, "index"),
    }
    for title, table in tables.items():
        print(f"{title}\n{table.to_string(float_format='{:.2f}'.format)}\n")


def show_scale(n_calls=20_000, n_animals=50):
    """Measure the command's time and peak memory on one long synthetic recording."""
    with tempfile.TemporaryDirectory() as name:
        table, counted = Path(name, "calls.txt"), Path(name, "counted.csv")
        calls = scale.write_recording(Path(name, "calls.wav"), n_calls, n_animals, 0.3, seed=1)
        save_calls(calls, table)
        title = f"count, {n_calls:,} calls of {n_animals} animals"
        scale.measure(title, "count", table, "-o", counted)
        found = pd.read_csv(counted)
        agreement = adjusted_rand_score(found.input_label, found.label)
        print(
            f"Counted {found.label.nunique()}; ARI {agreement:.2f} on {len(found):,} placed calls"
        )
