"""Turn a gallery's scores into probabilities that hold on new bouts."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

_USUAL_SHARPNESS = 10.0  # where the calibration starts, and stays if no group can be held out
_USUAL_GATE = (-1.0, 4.0)


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """How a clip's scores are blended, faded and sharpened."""

    sharpness: float = _USUAL_SHARPNESS
    gate: tuple[float, float] = _USUAL_GATE  # the offset and slope of the robust scores' log odds
    reach: float  # the remoteness beyond which scores fade
    n_usual: int  # the directions of the voice space that remoteness leaves out
    fading: float  # the power by which they fade

    def blend(self, scores: np.ndarray, degradation: np.ndarray) -> np.ndarray:
        """Blend plain and robust scores, trusting the second more for a more degraded clip."""
        if len(scores) == 1:
            return scores[0]
        robust = special.expit(self.gate[0] + self.gate[1] * degradation).clip(1e-9, 1 - 1e-9)
        return scores[0] * (1 - robust[:, None]) + scores[1] * robust[:, None]

    def fade(self, scores: np.ndarray, remoteness: np.ndarray) -> np.ndarray:
        """Shrink the scores of clips unlike any in training, which are large by accident."""
        return scores * (self.reach / remoteness.clip(self.reach))[:, None] ** self.fading


def calibrate(
    start: Calibration,
    scores: np.ndarray,
    degradation: np.ndarray,
    animals: np.ndarray,
    weights: np.ndarray,
) -> Calibration:
    """Fit the sharpness, and any gate, to held-out scores.

    Normal priors keep them finite where there are no errors, or no scores.
    """
    targets = np.eye(scores.shape[2])[animals] * weights[:, None]

    def fitted(gate_change: np.ndarray) -> tuple[float, Calibration]:
        trial = replace(start, gate=tuple((_USUAL_GATE + gate_change).tolist()))
        sharpness, loss = fit_sharpness(
            trial.blend(scores, degradation),
            targets,
            _USUAL_SHARPNESS * np.exp([-8, 4]),
            lambda sharpness: np.log(sharpness / _USUAL_SHARPNESS) ** 2 / 2,
        )
        return loss + gate_change @ gate_change / 2, replace(trial, sharpness=sharpness)

    offsets = np.arange(-3, 3.5) if len(scores) > 1 else [0]
    return min((fitted(np.array([offset, 0])) for offset in offsets), key=lambda pair: pair[0])[1]


def fit_sharpness(
    scores: np.ndarray,
    targets: np.ndarray,
    bounds: np.ndarray,
    penalty: Callable[[float], float] = lambda _: 0.0,
) -> tuple[float, float]:
    """Return the factor before a softmax that minimises the penalised log loss, and that loss.

    A score of minus infinity marks an animal that had not been heard.
    """
    wanted = targets > 0
    own, totals = targets[wanted] @ scores[wanted], targets.sum(axis=1)
    best = scores.max(axis=1)
    behind = scores - best[:, None]

    def loss(log_sharpness: float) -> float:
        sharpness = np.exp(log_sharpness)
        all_animals = sharpness * best + np.log(np.exp(sharpness * behind).sum(axis=1))
        return totals @ all_animals - sharpness * own + penalty(sharpness)

    found = optimize.minimize_scalar(loss, bounds=np.log(bounds), method="bounded")
    return float(np.exp(found.x)), float(found.fun)
