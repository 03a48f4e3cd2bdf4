"""The probability that two calls are one animal's."""

import numpy as np
from scipy.special import expit
from sklearn.preprocessing import normalize

from ._tree import means

# With no labels there is nothing to calibrate on, so these terms of the log odds are fixed: by one
# logistic regression on pairs of finches', ovenbirds' and cats' calls, in sets of 1 to 28 animals.
_OFFSET, _COSINE, _SAME_CLUSTER, _LOG_CHANCE = 0.6, 3.2, 2.0, 1.4
_MOST_COMPARED = 30  # of each cluster's calls


def pair_scores(
    first: np.ndarray, second: np.ndarray, centres: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Score each pair of voices, among clusters with these centres and shares of the calls."""
    nearest = [(voices @ centres.T).argmax(axis=1) for voices in (first, second)]
    log_odds = _COSINE * first @ second.T
    log_odds += _OFFSET + _LOG_CHANCE * np.log(shares @ shares)
    np.add(log_odds, _SAME_CLUSTER, out=log_odds, where=np.equal.outer(*nearest))
    return expit(log_odds, out=log_odds)


def describe_clusters(voices: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the clusters' centres, their shares of the calls, and their mean scores in pairs."""
    centres, shares = normalize(means(voices, labels)), np.bincount(labels) / len(labels)
    sample = np.hstack([np.flatnonzero(labels == k)[:_MOST_COMPARED] for k in range(len(shares))])
    scores = pair_scores(voices[sample], voices[sample], centres, shares)
    return centres, shares, means(means(scores, labels[sample]).T, labels[sample])
