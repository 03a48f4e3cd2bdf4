"""Say why a call is beyond what a model was trained to handle."""

from typing import Any

import numpy as np
import pandas as pd

from .._upstream import call_spectrogram_in
from ..audio import as_clips
from ._parts import Parts

FOREIGN = "unlike the training calls"
DEGRADED = "noisier or more distant than the training calls"
_LEAST_BAND = 0.3  # of the calls' own: the narrowest that the training copies have
_LEAST_LENGTH = 1 / 16  # of a typical call


def find_problems(parts: Parts | None, X: Any, features: Any, doubtful: np.ndarray) -> pd.Series:
    """Return each clip's problem, or None. Degradation is one only for a ``doubtful`` answer."""
    problems = np.full(len(doubtful), None)
    if parts is None:
        return pd.Series(problems)
    degraded, foreign = parts.ridge.conditions(features).to_numpy().T
    problems[degraded & doubtful], problems[foreign] = DEGRADED, FOREIGN
    if parts.steps and (source := call_spectrogram_in(parts.steps[0])):
        clips = as_clips(X, source.sample_rate)
        rates, durations = clips.describe()
        bands = rates / 2 / source.survey_.fmax
        problems[(bands < _LEAST_BAND) | (bands < 0.9) & (problems == DEGRADED)] = (
            "sample rate too low"
        )
        problems[durations < _LEAST_LENGTH * source.survey_.span] = "too short"
        for position in np.flatnonzero(foreign | doubtful):
            if clips[int(position)].silent:
                problems[position] = "silent"
    return pd.Series(problems)
