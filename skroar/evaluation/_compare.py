"""The paired difference between two evaluations of the same calls."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .._groups import join
from ._intervals import REFITTING, TAIL, unseen_loss
from ._result import Evaluation, title_of
from ._scores import Outcomes, figures

_MOST_ENUMERATED = 12  # groups: beyond these, as many subsets are drawn at random


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of `compare`. A difference is the first evaluation's figure less the second's.

    Read more in :doc:`/statistics`.

    Attributes
    ----------
    difference, low, high, p_value : float
        For accuracy: the difference, the ends of its 95% interval, and the two-sided p-value.
    summary : DataFrame
        Those four for every figure that both evaluations have, beside their own (``a``, ``b``).
    n_calls, n_groups : int
        The calls that both scored, and their groups.

    See Also
    --------
    compare : Makes one.

    References
    ----------
    Ernst (2004), Permutation methods: a basis for exact inference, Statistical Science.
    """

    difference: float
    low: float
    high: float
    p_value: float
    summary: pd.DataFrame
    n_calls: int
    n_groups: int

    def __repr__(self) -> str:
        lines = [
            f"{self.n_calls:,} calls in {self.n_groups} groups; differences are in points\n",
            f"{'':34}{'a':>7}{'b':>8}{'a - b':>7}{'95% interval':>17}{'p':>7}",
        ]
        for name, (a, b, *points, p_value) in self.summary.iterrows():
            difference, low, high = (f"{100 * value:+.1f}" for value in points)
            lines.append(
                f"{title_of(str(name), 'bout'):34}{a:7.1%}{b:8.1%}{difference:>7}"
                f"{f'{low} to {high}':>17}{p_value:7.2g}"
            )
        return "\n".join(lines)


def compare(a: Evaluation, b: Evaluation, *, random_state: int | None = 0) -> Comparison:
    """Test whether two evaluations of the same calls differ.

    Both models meet the same hard bouts, so a paired test is far more sensitive than a look at
    whether their intervals overlap. For accuracy it is the sign-flip test over whole groups, with
    its variance raised for refitting, as in `evaluate`. The interval holds the differences which
    that test does not reject. With under six groups no difference can reach p < 0.05.

    Parameters
    ----------
    a, b : Evaluation
        From `evaluate`, on the same calls in the same order. Only calls that both scored count. If
        they held out different groups, calls stay together that either kept together.
    random_state : int, default=0
        Seeds the flips, if there are over 12 groups.

    Returns
    -------
    Comparison
        With the ``difference`` in accuracy, a's less b's, its ``low``, ``high`` and ``p_value``.

    See Also
    --------
    permutation_test : Compares one model with chance.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skroar.evaluation import evaluate
    >>> X, y, days = [[0], [5], [1], [6]] * 8, ["Leo", "Nala"] * 16, np.arange(32) // 4
    >>> a, b = (evaluate(model, X, y, groups=days) for model in (GaussianNB(), DummyClassifier()))
    >>> found = compare(a, b)
    >>> found.difference, round(found.p_value, 3)
    (0.5, 0.008)
    """
    _check_same_calls(a, b)
    both = a._outcomes.scored & b._outcomes.scored
    if not both.any():
        raise ValueError("No call was scored in both evaluations, so there is nothing to pair.")
    groups = join(a._outcomes.groups, b._outcomes.groups)
    used = np.bincount(groups, both) > 0
    subsets = _subsets(used, random_state)
    trials = a.scores.notna().to_numpy() & b.scores.notna().to_numpy()
    first, second = (_figures(result._outcomes, trials, groups, subsets) for result in (a, b))
    rows = {
        name: (values[0], second[name][0], *_paired(name, values - second[name], int(used.sum())))
        for name, values in first.items()
        if name in second
    }
    columns = ["a", "b", "difference", "low", "high", "p_value"]
    summary = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    difference, low, high, p_value = rows["accuracy"][2:]
    return Comparison(difference, low, high, p_value, summary, int(both.sum()), int(used.sum()))


def _check_same_calls(a: Evaluation, b: Evaluation) -> None:
    if not (isinstance(a, Evaluation) and isinstance(b, Evaluation)):
        raise TypeError("compare takes two results of evaluate, and not the models themselves.")
    shared = [n for n in ("label", "path", "start") if n in a.predictions and n in b.predictions]
    first, second = (result.predictions[shared].to_numpy(dtype=str) for result in (a, b))
    # Altered audio, such as denoised files, lies elsewhere. Reordered audio does not.
    reordered = sorted(first.tolist()) == sorted(second.tolist()) and (first != second).any()
    if reordered or not np.array_equal(first[:, 0], second[:, 0]):
        raise ValueError(
            "The evaluations must be of the same calls, in the same order and with the same labels."
        )


def _subsets(used: np.ndarray, random_state: int | None) -> np.ndarray:
    """Return rows of ones and zeros that pick subsets of the ``used`` groups, the whole first."""
    n_groups = used.sum()
    if n_groups <= _MOST_ENUMERATED:
        picks = np.arange(2**n_groups)[:0:-1, None] >> np.arange(n_groups) & 1
    else:
        picks = np.random.default_rng(random_state).integers(
            0, 2, (2**_MOST_ENUMERATED - 1, n_groups)
        )
    subsets = np.zeros((len(picks), len(used)))
    subsets[:, used] = picks
    subsets[0] = 1
    return subsets


def _figures(
    outcomes: Outcomes, trials: np.ndarray, groups: np.ndarray, subsets: np.ndarray
) -> dict[str, np.ndarray]:
    scores = np.where(trials, outcomes.scores, np.nan)
    return figures(replace(outcomes, scores=scores, groups=groups), subsets)


def _paired(name: str, differences: np.ndarray, n_groups: int) -> tuple[float, float, float, float]:
    """Return the difference, its interval and its p-value, from its value in each subset.

    Flipping a subset's signs lowers the total exactly if that subset's own difference is
    positive, so the subsets' differences give the whole test. The empty one counts on both sides.
    """
    difference, known = float(differences[0]), np.sort(differences[~np.isnan(differences)])
    spread = (difference + (known - difference) * np.sqrt(REFITTING)).round(12)
    p_value = min(1, 2 * (1 + min((spread <= 0).sum(), (spread >= 0).sum())) / (len(known) + 1))
    beyond = int(TAIL * (len(known) + 1))
    ends = [beyond, -1 - beyond]
    low, high = np.r_[-1, spread, 1][ends]
    if (np.r_[-1, known, 1][ends].round(12) == 0).any():  # too few groups differ to show the spread
        unseen = unseen_loss(n_groups, name)
        low, high = min(low, difference - unseen), max(high, difference + unseen)
    return difference, float(max(low, -1)), float(min(high, 1)), float(p_value)
