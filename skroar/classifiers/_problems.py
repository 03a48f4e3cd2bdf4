"""Say why a call is beyond what a model was trained to handle."""

from typing import Any

import numpy as np
import pandas as pd

from .._upstream import first_steps
from ..audio import Clip, as_clips
from ..representations import CallSpectrogram, Survey
from ._parts import Parts, find_ridge

FOREIGN = "unlike the training calls"
DEGRADED = "noisier or more distant than the training calls"
LOW_RATE = "sample rate too low"
_LEAST_BAND = 0.3  # of the calls' own: the narrowest that the training copies have
_LEAST_LENGTH = 1 / 16  # of a typical call


def find_problems(estimator: Any, X: Any, doubtful: np.ndarray) -> pd.Series:
    """Return each clip's problem, or None. Degradation is one only for a ``doubtful`` answer."""
    problems = np.full(len(doubtful), None)
    if (parts := find_ridge(estimator)) is None:
        return pd.Series(problems)
    found = parts.ridge.conditions(parts.features(X))
    degraded, foreign = found.degraded.to_numpy() & doubtful, found.foreign.to_numpy()
    problems[degraded], problems[foreign] = DEGRADED, FOREIGN
    if source := _call_spectrogram(parts):
        clips = as_clips(X, source.sample_rate)
        for position, clip in enumerate(clips.for_cache()):
            problems[position] = _fault(clip, source.survey_, problems[position])
    return pd.Series(problems)


def _call_spectrogram(parts: Parts) -> CallSpectrogram | None:
    readers = first_steps(parts.steps[0]) if parts.steps else []
    sources = (getattr(reader, "representation_", None) for reader in readers)
    return next((source for source in sources if isinstance(source, CallSpectrogram)), None)


def _fault(clip: Clip, survey: Survey, problem: str | None) -> str | None:
    """Name a fault of the recording that causes the problem, or is one in any case."""
    band = clip.sample_rate / 2 / survey.fmax
    if problem and np.ptp(clip.samples) == 0:
        return "silent"
    if band < _LEAST_BAND or (problem == DEGRADED and band < 0.9):
        return LOW_RATE
    return "too short" if clip.duration < _LEAST_LENGTH * survey.span else problem
