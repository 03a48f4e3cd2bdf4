"""Whether a model names animals better than it would if the bouts' labels were shuffled."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_array, column_or_1d

from .._checks import check_positive
from .._groups import Duplicates, encode, split_folds
from .._upstream import Front, learns_nothing
from ..classifiers import RidgeDiscriminant
from ..model_selection import fit_fold, map_folds
from ..pipeline import GroupedPipeline
from ..voices import DTYPES
from ..voices._relabel import Relabelling
from ._folds import closed_set
from ._plan import make_plan, name_protocol

_MOST_FOLDS = 10


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest:
    """The result of `permutation_test`.

    Read more in :doc:`/statistics`.

    Attributes
    ----------
    score : float
        The pooled accuracy with the true labels.
    null_scores : ndarray of shape (n_permutations,)
        The same with shuffled labels.
    p_value : float
        The share of all these scores, the true one included, that are at least ``score``.
    protocol : str
        What was held out.

    See Also
    --------
    permutation_test : Makes one.

    References
    ----------
    Ojala and Garriga (2010), Permutation tests for studying classifier performance, Journal of
    Machine Learning Research 11.
    """

    score: float
    null_scores: np.ndarray
    p_value: float
    protocol: str

    def __repr__(self) -> str:
        low, high = np.quantile(self.null_scores, [0.025, 0.975])
        return textwrap.fill(
            f"Accuracy is {self.score:.1%} in {self.protocol}, and {self.null_scores.mean():.1%} "
            f"with shuffled labels (95% of {len(self.null_scores):,} shuffles: {low:.1%} to "
            f"{high:.1%}); p = {self.p_value:.2g}.",
            80,
        )


def permutation_test(
    estimator: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    n_permutations: int = 999,
    *,
    cv: Any = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
) -> PermutationTest:
    """Test whether held-out accuracy is above chance, by shuffling the labels of whole bouts.

    All of one animal's calls in a held-out group get the same new label. Groups that hold equally
    many animals swap their labels, which are also shuffled within each group. The folds are drawn
    once, without regard to the labels, so the true labels get no advantage.

    The default identifier and `RidgeDiscriminant` are fitted once for each fold, and relabelled in
    closed form. Any other estimator is refitted for each fold of each permutation.

    Parameters
    ----------
    estimator : classifier
        Of an ``OpenSetClassifier``, the classifier inside is tested.
    X, y, groups : object
        As for `evaluate`.
    n_permutations : int, default=999
        The least possible p-value is 1 / (n_permutations + 1).
    cv : int or splitter, optional
        As for `evaluate`, but only its groups and its number of folds are used. By default there
        are at most 10 folds.
    n_jobs : int, optional
        How many folds or permutations to run at once.
    random_state : int, default=0
        Seeds the folds and the permutations.

    Returns
    -------
    PermutationTest
        With the ``score``, the ``null_scores`` and the ``p_value``.

    See Also
    --------
    sklearn.model_selection.permutation_test_score : Shuffles only within groups, which leaves one
        animal's bouts as they are, and so gives p = 1.

    Examples
    --------
    >>> bouts = np.arange(48) // 3
    >>> X = np.eye(4)[bouts % 4] + np.random.default_rng(0).normal(0, 0.1, (48, 4))
    >>> permutation_test(RidgeDiscriminant(), X, bouts % 4, bouts, n_permutations=99).p_value
    0.01
    """
    check_positive("n_permutations", n_permutations, whole=True)
    estimator, y, rng = closed_set(estimator), column_or_1d(y), np.random.default_rng(random_state)
    plan = make_plan(estimator, X, y, groups, cv, _MOST_FOLDS)
    plan.usable_splits(y)
    held_out, twins = plan.units, Duplicates(X, len(y))
    folds = rng.permutation(held_out.max() + 1)[held_out] % max(2, len(plan.splits))
    splits = [(twins.leave_out(train, test), test) for train, test in split_folds(folds)]

    classes, animals = np.unique(y, return_inverse=True)
    _, firsts, units = np.unique(encode(held_out, animals), return_index=True, return_inverse=True)
    shuffles = _shuffles(animals[firsts], held_out[firsts], n_permutations, rng)
    labellings = np.array([animals[firsts], *shuffles])
    if _has_closed_form(estimator):
        jobs = [(estimator, X, units, labellings, *split) for split in splits]
        right, scored = np.sum(map_folds(_relabel_fold, jobs, n_jobs), axis=0)
    else:
        refits = [
            (estimator, X, classes[row[units]], plan.inner_groups, splits) for row in labellings
        ]
        right, scored = np.transpose(map_folds(_refit_folds, refits, n_jobs))
    scores = right / scored.clip(1)
    protocol = name_protocol(len(splits), None if plan.groups is None else plan.unit)
    return PermutationTest(
        float(scores[0]), scores[1:], float(np.mean(scores >= scores[0])), protocol
    )


def _shuffles(
    animals: np.ndarray, groups: np.ndarray, n_shuffles: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield new animals for the units, each of which is one animal's calls in one group."""
    sizes = np.bincount(groups)[groups]
    places = np.lexsort((groups, sizes))
    for _ in range(n_shuffles):
        turns = rng.permutation(groups.max() + 1)[groups]
        shuffled = np.empty_like(animals)
        shuffled[places] = animals[np.lexsort((rng.random(len(animals)), turns, sizes))]
        yield shuffled


def _has_closed_form(estimator: Any) -> bool:
    """Say whether this is a discriminant, after any steps that take no notice of the labels."""
    if type(estimator) in (Pipeline, GroupedPipeline):
        return type(estimator[-1]) is RidgeDiscriminant and learns_nothing(estimator[:-1])
    return type(estimator) is RidgeDiscriminant


def _relabel_fold(
    estimator: Any,
    X: Any,
    units: np.ndarray,
    labellings: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
) -> np.ndarray:
    """Return the fold's counts of right and of scored clips, in a column for each labelling."""
    model = clone(estimator)
    clips = _safe_indexing(X, train), _safe_indexing(X, test)
    features, weights, copies = clips, None, None
    if isinstance(model, Pipeline):
        if len(model) > 1:
            steps = model[:-1]
            features = steps.fit_transform(clips[0]), steps.transform(clips[1])
            model.steps[:-1] = steps.steps  # a pipeline with a memory fits clones
        if isinstance(model, GroupedPipeline):
            front = Front(model, clips[0], model.n_copies)
            weights, copies = front.feature_weights(), front.copies()
        model = model[-1]
    trained, tested = (check_array(part, dtype=DTYPES) for part in features)
    fold = Relabelling(trained, tested, units[train], model.alpha, weights, copies)
    counts = np.zeros((2, len(labellings)))
    for k, animals in enumerate(labellings):
        known, truth = set(animals[fold.units]), animals[units[test]]
        if len(known) > 1:
            counts[:, k] = (fold.predict(animals) == truth).sum(), np.isin(truth, list(known)).sum()
    return counts


def _refit_folds(
    estimator: Any, X: Any, y: np.ndarray, groups: Any, splits: list[tuple[np.ndarray, np.ndarray]]
) -> tuple[int, int]:
    """Return the counts of right and of scored clips under one labelling."""
    right = scored = 0
    for train, test in splits:
        if len(set(y[train])) > 1:
            named = fit_fold(estimator, X, y, groups, train).predict(_safe_indexing(X, test))
            right += np.sum(named == y[test])
            scored += np.isin(y[test], y[train]).sum()
    return right, scored
