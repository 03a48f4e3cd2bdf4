"""How accuracy grows with each animal's training calls and bouts."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing, column_or_1d

from .._checks import check_positive
from .._groups import encode
from ..model_selection import fit_fold, map_folds
from ._folds import closed_set
from ._intervals import share_with_interval
from ._plan import known_only, make_plan, named_bouts

if TYPE_CHECKING:
    from ..plotting import CallsNeededDisplay

_MOST_FOLDS = 5


@dataclass(frozen=True, eq=False, repr=False)
class CallsNeeded:
    """The result of `calls_needed`.

    Read more in :doc:`/statistics`.

    Attributes
    ----------
    table : DataFrame
        A row for each size: the most ``bouts`` and ``calls`` that an animal was trained on, the
        ``mean_bouts`` and ``mean_calls`` that the animals could give, and the ``accuracy`` with
        its 95% interval (``low``, ``high``).
    per_animal : DataFrame
        Each animal's recall, in a column, for each of those ``bouts`` and ``calls``.
    chance : float
        The accuracy of always naming the commonest animal.
    protocol : str
        What was held out.

    See Also
    --------
    calls_needed : Makes one.
    skroar.plotting.CallsNeededDisplay : Draws it.

    References
    ----------
    Viering and Loog (2023), The shape of learning curves: a review, doi:10.1109/TPAMI.2022.3220744.
    """

    table: pd.DataFrame
    per_animal: pd.DataFrame
    chance: float
    protocol: str

    def plot(self, ax: Any = None) -> "CallsNeededDisplay":
        """Draw accuracy against calls, with a line for each number of bouts."""
        from ..plotting import CallsNeededDisplay

        return CallsNeededDisplay(self.table, self.chance).plot(ax)

    def __repr__(self) -> str:
        formats: Any = dict.fromkeys(["accuracy", "low", "high"], "{:.1%}".format)
        table = self.table.to_string(index=False, formatters=formats, float_format="{:.1f}".format)
        return f"Training calls for each animal, tested in {self.protocol}\n\n{table}"


def calls_needed(
    estimator: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    n_calls: Sequence[int] | None = None,
    n_bouts: Sequence[int] | None = None,
    n_repeats: int = 2,
    cv: Any = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
) -> CallsNeeded:
    """Find how much must be recorded: the accuracy with fewer calls and bouts of each animal.

    Each fold's training clips are thinned to a few of each animal's bouts, drawn at random, and to
    a few calls, spread evenly over those. An animal that has fewer gives what it has. The test
    clips are the same at every size.

    Parameters
    ----------
    estimator : classifier
        Of an ``OpenSetClassifier``, the classifier inside is tested.
    X, y, groups : object
        As for `evaluate`. If X names no bouts, the held-out groups stand for them.
    n_calls : sequence of int, optional
        The calls of each animal to try, in all its bouts together. By default 2, 4, 8 and so on,
        up to what a typical animal has in those bouts.
    n_bouts : sequence of int, optional
        The bouts of each animal to try. By default 1, 2, 4 and so on, up to a typical animal's.
    n_repeats : int, default=2
        How many times to draw the clips, for each size and fold.
    cv : int or splitter, optional
        As for `evaluate`, but by default there are at most 5 folds.
    n_jobs : int, optional
        How many models to fit at once.
    random_state : int, default=0
        Seeds the draws.

    Returns
    -------
    CallsNeeded
        Print it, or call its ``plot``.

    See Also
    --------
    sklearn.model_selection.learning_curve : Takes the first rows, which in a sorted table are all
        one animal's.

    Examples
    --------
    >>> from skroar.classifiers import RidgeDiscriminant
    >>> bouts = np.arange(48) // 3
    >>> X = np.eye(4)[bouts % 4] + np.random.default_rng(0).normal(0, 0.1, (48, 4))
    >>> found = calls_needed(RidgeDiscriminant(), X, bouts % 4, bouts, n_calls=[4], n_bouts=[2])
    >>> found.table[["bouts", "calls", "accuracy"]].values.tolist()
    [[2.0, 4.0, 1.0]]
    """
    check_positive("n_repeats", n_repeats, whole=True)
    estimator, y, rng = closed_set(estimator), column_or_1d(y), np.random.default_rng(random_state)
    plan = make_plan(estimator, X, y, groups, cv, _MOST_FOLDS)
    splits = known_only(plan.usable_splits(y), y)
    named = named_bouts(X, y)
    bouts = encode(plan.units if named is None else named, y)
    turns = [(_queue(y, bouts, tr, rng), te) for tr, te in splits * n_repeats if len(te)]
    sizes = _sizes([queue for queue, _ in turns], n_bouts, n_calls, plan.groups is not None)

    draws = {size: [(_take(queue, *size), test) for queue, test in turns] for size in sizes}
    jobs = [(estimator, X, y, plan.inner_groups, *split) for s in sizes for split in draws[s]]
    answers = iter(map_folds(_hits, jobs, n_jobs))
    tested = np.concatenate([test for _, test in turns])
    rows, recalls, errors = [], {}, {}
    for size in sizes:
        found = [next(answers) for _ in turns]
        if failed := [answer for answer in found if isinstance(answer, ValueError)]:
            errors[size] = failed[0]
            continue
        hits = pd.Series(np.concatenate(found), dtype=float).groupby(tested).mean()
        given = [(len(set(bouts[tr])), len(tr), len(set(y[tr]))) for tr, _ in draws[size]]
        totals = np.sum(given, axis=0)
        accuracy = share_with_interval(hits.to_numpy(), plan.units[hits.index])
        rows.append((*size, *(totals[:2] / totals[2]), *accuracy))
        recalls[size] = hits.groupby(y[hits.index]).mean()
    _report_errors(errors, len(sizes))

    columns = ["bouts", "calls", "mean_bouts", "mean_calls", "accuracy", "low", "high"]
    per_animal = pd.DataFrame(recalls).T.rename_axis(index=columns[:2], columns="animal")
    chance = float(pd.Series(y[tested]).value_counts(normalize=True).max())
    return CallsNeeded(pd.DataFrame(rows, columns=columns), per_animal, chance, plan.protocol)


def _queue(y: np.ndarray, bouts: np.ndarray, train: np.ndarray, rng: Any) -> pd.DataFrame:
    """Shuffle the training clips, so that each animal's bouts take turns to give a call.

    ``bout`` is the place of a clip's bout among its animal's, from 1.
    """
    clips = rng.permutation(train)
    queue = pd.DataFrame(
        {"animal": y[clips], "bout": rng.permutation(bouts.max() + 1)[bouts[clips]]}, clips
    )
    queue["turn"] = queue.groupby("bout").cumcount()
    queue["bout"] = queue.groupby("animal").bout.rank(method="dense").astype(int)
    return queue.sort_values(["turn", "bout"])


def _take(queue: pd.DataFrame, n_bouts: int, n_calls: int) -> np.ndarray:
    return np.sort(queue[queue.bout <= n_bouts].groupby("animal").head(n_calls).index.to_numpy())


def _sizes(
    queues: list[pd.DataFrame], n_bouts: Any, n_calls: Any, has_bouts: bool
) -> list[tuple[int, int]]:
    """Return the pairs of bouts and calls to try."""
    for name, given in {"n_bouts": n_bouts, "n_calls": n_calls}.items():
        for number in () if given is None else np.atleast_1d(given):
            check_positive(f"Each of {name}", number, whole=True)

    def typical_calls(bouts: int) -> float:
        return np.median(pd.concat([q[q.bout <= bouts].groupby("animal").size() for q in queues]))

    if n_bouts is None:
        most = pd.concat([queue.groupby("animal").bout.max() for queue in queues])
        n_bouts = _doubling(1, most.median()) if has_bouts else [most.max()]
    sizes = set()
    for bouts in np.atleast_1d(n_bouts).tolist():
        least = bouts if has_bouts else 1
        tried = _doubling(max(2, least), typical_calls(bouts)) if n_calls is None else n_calls
        sizes |= {(bouts, calls) for calls in np.atleast_1d(tried).tolist() if calls >= least}
    if not sizes:
        raise ValueError("Every bout gives a call, so n_calls must reach the least of n_bouts.")
    return sorted(sizes)


def _doubling(first: int, reach: float) -> list[int]:
    """Return ``first``, twice that and so on, up to the first number that is at least ``reach``."""
    return [first << k for k in range(1 + max(0, int(np.ceil(np.log2(reach / first)))))]


def _hits(
    estimator: Any, X: Any, y: np.ndarray, groups: Any, train: np.ndarray, test: np.ndarray
) -> np.ndarray | ValueError:
    try:
        return fit_fold(estimator, X, y, groups, train).predict(_safe_indexing(X, test)) == y[test]
    except ValueError as error:  # many models need more than a call or a bout of each animal
        return error


def _report_errors(errors: dict[tuple[int, int], ValueError], n_sizes: int) -> None:
    if not errors:
        return
    last = errors[max(errors)]
    if len(errors) == n_sizes:
        raise last
    warnings.warn(
        f"The model can't be fitted with these numbers of bouts and calls, which are left out: "
        f"{', '.join(map(str, errors))}. {last}",
        stacklevel=3,
    )
