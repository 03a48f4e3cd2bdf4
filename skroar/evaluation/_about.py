"""What a paper must say about an evaluation: the model, the data and the software."""

import platform
import reprlib
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import FeatureUnion, Pipeline

from .. import __version__
from .._groups import audio_in, column, parts_of
from ._plan import named_bouts
from ._scores import Outcomes

_LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas", "torch", "torchvision", "soundfile")
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 120


@dataclass(frozen=True)
class About:
    """Text that is taken when the evaluation runs, so that later changes can't alter it."""

    model: str
    settings: list[tuple[str, str]]  # of each part
    data: dict[str, str]
    versions: dict[str, str]

    @classmethod
    def of(cls, estimator: Any, X: Any, y: np.ndarray) -> Self:
        """Describe an estimator and the calls that it is evaluated on."""
        parts = parts_of(estimator) or [estimator]
        steps = [type(p).__name__ for p in parts[1:] if not isinstance(p, Pipeline | FeatureUnion)]
        model = type(estimator).__name__ + f" of {', '.join(dict.fromkeys(steps))}" * bool(steps)
        settings = [(type(part).__name__, _settings(part)) for part in parts]
        versions = {"skroar": __version__, "Python": platform.python_version()}
        return cls(model, settings, _data(X, y), versions | _library_versions())

    def methods(self, protocol: str, summary: pd.DataFrame, outcomes: Outcomes) -> str:
        """Return a paragraph for a paper's methods."""
        figure = partial(in_words, summary)
        n_unscored = ((outcomes.folds >= 0) & ~outcomes.scored).sum()
        text = (
            f"We analysed {self.data['Calls']} calls of {self.data['Animals']} animals with skroar "
            f"{self.versions['skroar']} (model: {self.model}). The model was cross-validated in "
            f"{protocol}, refitted for each fold, and the held-out answers were pooled. "
        )
        if n_unscored:
            text += (
                f"{n_unscored:,} calls could not be scored, because their animal was missing from "
                "their fold's training calls. "
            )
        text += (
            f"Of the {outcomes.scored.sum():,} scored calls, {figure('accuracy')} were named "
            f"correctly; balanced accuracy was {figure('balanced_accuracy')}. "
        )
        if outcomes.can_reject:
            text += f"Calls rejected as unknown, {figure('rejected')}, count as errors. "
        if "strangers_named" in summary.index:
            text += (
                f"When animals were left out of training, {figure('strangers_named')} of their "
                "calls were wrongly given a name. "
            )
        return text + (
            "Intervals are Clopper-Pearson intervals at an effective sample size, found by "
            f"resampling the {outcomes.n_groups} held-out groups, and widened for refitting and "
            "for the chance that a failing group went unsampled."
        )


def in_words(summary: pd.DataFrame, figure: str) -> str:
    """Return a figure with its interval, as a paper gives it."""
    return "{:.1%} (95% CI {:.1%} to {:.1%})".format(*summary.loc[figure])


@cache
def _library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


def _settings(part: Any) -> str:
    """List a part's parameters, but for the parts inside it, which get lists of their own."""
    params = part.get_params(deep=False) if hasattr(part, "get_params") else {}
    return ", ".join(
        f"{name}={_BRIEF.repr(value)}"
        for name, value in params.items()
        if not isinstance(value, BaseEstimator)
        and name not in ("steps", "transformer_list", "estimators")
    )


def _data(X: Any, y: np.ndarray) -> dict[str, str]:
    facts = {"Calls": f"{len(y):,}", "Animals": str(len(set(y)))}
    if (bouts := named_bouts(X, y)) is not None:
        facts["Bouts"] = f"{bouts.max() + 1:,}"
    if (days := column(X, "day")) is not None:
        facts["Days"] = f"{days.nunique():,}"
    if (paths := column(X, "path")) is not None:
        folders = zip(*(Path(path).absolute().parent.parts for path in set(paths)), strict=False)
        shared = list(takewhile(lambda names: len(set(names)) == 1, folders))
        name = shared[-1][0] if len(shared) > 1 else ""  # a whole path may give a user's name away
        facts["Files"] = f"{paths.nunique():,}" + f", in {name}" * bool(name)
    if (clips := audio_in(X)) is not None:
        rates, seconds = clips.describe()
        facts["Sample rates"] = ", ".join(f"{rate / 1000:g}" for rate in np.unique(rates)) + " kHz"
        facts["Lengths"] = "{:.3g} to {:.3g} s, median {:.3g} s".format(
            *np.quantile(seconds, [0, 1, 0.5])
        )
    return facts
