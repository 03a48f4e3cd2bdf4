"""Ask whether a model knows the voice or the place (Stowell et al. 2019)."""

import textwrap
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.utils import _safe_indexing, column_or_1d

from .._groups import column
from ..audio import Clip, Clips, as_clips
from ..model_selection import fit_fold, map_folds
from ._folds import closed_set
from ._formats import PROPERTIES, format_hits, read_formats
from ._plan import known_only, make_plan
from ._stretches import call_free, lengthen, mix

_LEAST_SHARE = 0.25  # of the calls must have a background
_LEAST_EFFECT = 0.1  # in accuracy
_SIGNIFICANCE = 0.01
_FINDINGS = {
    True: "The model has learned the backgrounds, so its scores overstate its knowledge of voices.",
    None: (
        "The test is inconclusive: an effect of backgrounds is large enough to matter, but there "
        "are too few groups to tell it from chance."
    ),
    False: "There is no clear sign that the model relies on backgrounds.",
}


@dataclass(frozen=True, repr=False)
class BackgroundCheck:
    """The result of `check_background`. Accuracies are balanced, and NaN if untested.

    Read more in :doc:`/evaluation`.

    Attributes
    ----------
    flagged : bool or None
        Whether the model relies on backgrounds; None if there were too few backgrounds, or too
        few groups, to tell. The ``message`` then says "Not tested" or "inconclusive".
    message : str
        The finding in plain words.
    n_backgrounds : int
        How many calls had a background.
    chance : float
        One over the number of animals that have backgrounds.
    accuracy : float
        On the calls as they are.
    background_accuracy : float
        On backgrounds alone, where it should be near ``chance``.
    mixed_accuracy : float
        On calls mixed with another animal's background.
    control_accuracy : float
        On calls mixed with another background of their own animal, which adds as much noise.
    effects : DataFrame
        The ``size`` and one-sided ``p_value`` of ``background`` (its accuracy less chance) and of
        ``mixing`` (the control's accuracy less the mixed one). Empty if untested.
    formats : DataFrame
        The ``accuracy``, ``chance`` and ``p_value`` of naming held-out calls by their files'
        ``sample_rate``, ``codec``, ``bit_depth`` or ``channels`` alone, and by ``all`` four.

    See Also
    --------
    check_background : Makes one.

    References
    ----------
    Stowell and others (2019), doi:10.1098/rsif.2018.0940.
    """

    flagged: bool | None
    message: str
    n_backgrounds: int
    chance: float = np.nan
    accuracy: float = np.nan
    background_accuracy: float = np.nan
    mixed_accuracy: float = np.nan
    control_accuracy: float = np.nan
    effects: pd.DataFrame = field(default_factory=pd.DataFrame, compare=False)
    formats: pd.DataFrame = field(default_factory=pd.DataFrame, compare=False)

    def __repr__(self) -> str:
        return textwrap.fill(self.message, 80)


def check_background(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    cv: Any = None,
    background: Any = None,
    sample_rate: int | None = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
) -> BackgroundCheck:
    """Test whether a model has learned the recorder or the place, and not the voice.

    Each fold's model is fitted on calls as usual. It then names the test clips' backgrounds alone,
    and the test calls mixed with another animal's background. It is flagged if backgrounds alone
    beat chance, or another animal's background costs more than its own animal's, by 10 points and
    at p < 0.01 over groups. An effect of 10 points that lacks that p-value is inconclusive. A pass
    does not rule out a recorder's colouring of the call itself, so the result also says how well
    the files' formats alone name the animals.

    Parameters
    ----------
    estimator : classifier
        One that takes audio. Of an ``OpenSetClassifier``, the classifier inside is tested.
    X, y, groups, cv : object
        As for `evaluate`.
    background : table or sequence, optional
        Call-free clips: one for each call, or a table with ``path`` and ``label``, matched to the
        calls by ``time``, ``day`` or ``bout`` too if it has one. By default, each clip's own
        steady, quiet stretch before or after the call.
    sample_rate : int, optional
        The rate of bare waveforms.
    n_jobs : int, optional
        How many folds to run at once.
    random_state : int, default=0
        Seeds the pairing of calls with backgrounds.

    Returns
    -------
    BackgroundCheck
        With the verdict in ``flagged``.

    Examples
    --------
    >>> print(check_background(make_identifier(), calls, calls.label))  # doctest: +SKIP
    """
    estimator, y, clips = closed_set(estimator), column_or_1d(y), as_clips(X, sample_rate)
    plan = make_plan(estimator, X, y, groups, cv)
    splits = known_only(plan.usable_splits(y), y)
    units = plan.units
    formats = _formats_table(format_hits(read_formats(clips), y, splits), y, units)
    backgrounds = _backgrounds(background, clips, X, y, sample_rate)
    have = np.array([clip is not None for clip in backgrounds])
    if have.mean() < _LEAST_SHARE or len(set(y[have])) < 2:
        message = (
            f"Not tested: too few calls ({have.sum()} of {len(y)}) have a call-free background. "
            "Cut the clips with some sound before each call, or pass background=..."
        )
        warnings.warn(message, stacklevel=2)
        return BackgroundCheck(
            None, message + _of_formats(formats), int(have.sum()), formats=formats
        )

    rng = np.random.default_rng(random_state)
    seconds = float(np.median(clips.describe()[1]))  # for all, as a call's length tells who made it
    jobs = []
    for train, test in splits:
        test = test[have[test]]
        if len(test):
            donors = [(i, *_donors(i, y, units, have, rng)) for i in test]
            sounds = [[backgrounds[j] for j in row] for row in donors]
            calls = Clips([clips.sources[i] for i in test])
            jobs.append((estimator, X, y, plan.inner_groups, train, test, calls, sounds, seconds))
    if not jobs:
        raise ValueError(f"With {plan.protocol}, no animal is both trained and tested on.")
    hits = pd.concat(map_folds(_test_fold, jobs, n_jobs))
    return _verdict(hits, y, units, int(have.sum()), formats)


def _backgrounds(
    background: Any, clips: Clips, X: Any, y: np.ndarray, sample_rate: int | None
) -> list[Clip | None]:
    if background is None:
        return [call_free(clip) for clip in clips]
    given = list(as_clips(background, sample_rate))
    if column(background, "label") is None:
        if len(given) != len(y):
            raise ValueError(
                f"There are {len(given)} backgrounds for {len(y)} calls. Give one for each call, "
                "or a table with a 'label' column."
            )
        return list(given)
    names = ("time", "day", "bout")
    key = next((n for n in names if all(column(t, n) is not None for t in (X, background))), None)
    chosen: list[Clip | None] = []
    for i, label in enumerate(y):
        fits = np.flatnonzero(background["label"] == label)
        if key is not None and len(fits):
            theirs, ours = background[key].iloc[fits], X[key].iloc[i]
            if key == "time":
                theirs = (pd.to_datetime(theirs) - pd.to_datetime(ours)).abs()
                ours = theirs.min()
            fits = fits[(theirs == ours).to_numpy()]
        chosen.append(given[fits[i % len(fits)]] if len(fits) else None)
    return chosen


def _donors(
    i: int, y: np.ndarray, units: np.ndarray, have: np.ndarray, rng: np.random.Generator
) -> tuple[int, int]:
    """Pick a clip of another animal, and one of the same animal from another group."""
    own = np.flatnonzero(have & (y == y[i]) & (units != units[i]))
    return rng.choice(np.flatnonzero(have & (y != y[i]))), rng.choice(own) if len(own) else i


def _test_fold(
    estimator: Any,
    X: Any,
    y: np.ndarray,
    groups: Any,
    train: np.ndarray,
    test: np.ndarray,
    calls: Clips,
    sounds: list[list[Clip]],
    seconds: float,
) -> pd.DataFrame:
    model = fit_fold(estimator, X, y, groups, train)
    own, others, controls = zip(*sounds, strict=True)
    inputs = {
        "accuracy": _safe_indexing(X, test),
        "background_accuracy": [
            Clip(lengthen(b, seconds, b.sample_rate), b.sample_rate) for b in own
        ],
        "mixed_accuracy": list(map(mix, calls, others)),
        "control_accuracy": list(map(mix, calls, controls)),
    }
    return pd.DataFrame(
        {name: model.predict(part) == y[test] for name, part in inputs.items()}, test
    )


def _verdict(
    hits: pd.DataFrame, y: np.ndarray, units: np.ndarray, n: int, formats: pd.DataFrame
) -> BackgroundCheck:
    animals, hits = y[hits.index], hits.astype(float)
    figures = hits.groupby(animals).mean().mean().to_dict()
    chance = 1 / len(set(animals))
    alone = _effect(hits.background_accuracy - chance, y, units)
    mixing = _effect(hits.control_accuracy - hits.mixed_accuracy, y, units)
    effects = pd.DataFrame([alone, mixing], ["background", "mixing"], ["size", "p_value"])
    large = effects["size"] > _LEAST_EFFECT
    flagged = bool((large & (effects.p_value < _SIGNIFICANCE)).any())
    verdict = None if large.any() and not flagged else flagged
    message = _FINDINGS[verdict] + (
        " It names {background_accuracy:.0%} of backgrounds alone (chance is {chance:.0%}; {0}), "
        "and {accuracy:.0%} of calls. With another animal's background mixed in it names "
        "{mixed_accuracy:.0%}, and with the same animal's {control_accuracy:.0%} ({1})."
    ).format(_in_points(*alone), _in_points(*mixing), chance=chance, **figures)
    message += _of_formats(formats)
    return BackgroundCheck(verdict, message, n, chance, effects=effects, formats=formats, **figures)


def _effect(gains: pd.Series, y: np.ndarray, units: np.ndarray) -> tuple[float, float]:
    """Return the mean over animals of the clips' gains, and its p-value from a t-test of groups."""
    animals = y[gains.index]
    weights = 1 / gains.groupby(animals).transform("size") / len(set(animals))
    by_group = (gains * weights).groupby([units[gains.index], animals]).sum()
    size, error = float(by_group.sum()), by_group.std() * np.sqrt(len(by_group))
    if not error > 1e-12:  # all the groups agree, so only their signs can be tested
        return size, 0.5 ** len(by_group) if size > 1e-12 else 1.0
    return size, float(stats.t.sf(size / error, len(by_group) - 1))


def _in_points(size: float, p_value: float) -> str:
    return f"{100 * size:+z.1f} points, " + (
        "p < 0.001" if p_value < 1e-3 else f"p = {p_value:.2g}"
    )


def _formats_table(hits: pd.DataFrame, y: np.ndarray, units: np.ndarray) -> pd.DataFrame:
    guess = hits.pop("none")
    table = hits.groupby(y[hits.index]).mean().mean().to_frame("accuracy")
    table["chance"] = guess.groupby(y[hits.index]).mean().mean()
    table["p_value"] = [_effect(hits[name] - guess, y, units)[1] for name in hits]
    return table


def _of_formats(formats: pd.DataFrame) -> str:
    accuracy, chance, p_value = formats.loc["all"]
    text = (
        f" Sample rate, codec, bit depth and channel count alone name {accuracy:.0%} of calls "
        f"(chance is {chance:.0%}; {_in_points(accuracy - chance, p_value)})."
    )
    if accuracy - chance > _LEAST_EFFECT:
        worst = str(formats.accuracy[PROPERTIES].idxmax()).replace("_", " ")
        text += f" The animals' files differ, most in {worst}, and a model may learn that."
    return text
