"""Turn a gallery's scores into probabilities that hold on new bouts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import optimize, special

_USUAL_SHARPNESS = 10.0  # where the calibration starts, and stays if no group can be held out


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """How a clip's scores are blended, faded and sharpened."""

    sharpness: float = _USUAL_SHARPNESS
    gate: float = -1.0  # the log odds of trusting the robust scores, for a clean clip
    gate_slope: float = 4.0  # and what a degraded one adds to them
    n_usual: int  # the directions of the voice space that a clip's remoteness leaves out
    typical: float = 1.0  # a training clip's remoteness
    evenness: float = 0.0  # the power of remoteness by which scores are divided
    furthest: float  # the remoteness beyond which scores fade
    fading: float  # the power by which they fade

    def scores(
        self, scores: np.ndarray, degradation: np.ndarray, remoteness: np.ndarray
    ) -> np.ndarray:
        """Turn a gallery's scores into one for each clip and animal.

        The more degraded a clip, the more its robust scores count. A remote clip's scores are
        large by accident, so they shrink.
        """
        blend = scores[0]
        if len(scores) > 1:
            robust = special.expit(self.gate + self.gate_slope * degradation).clip(1e-6, 1 - 1e-6)
            blend = scores[0] * (1 - robust[:, None]) + scores[1] * robust[:, None]
        return blend * self.shrinkage(remoteness)[:, None]

    def shrinkage(self, remoteness: Any) -> Any:
        """Return what the scores of clips at this remoteness are multiplied by."""
        evened = np.maximum(remoteness / self.typical, 0.5) ** -self.evenness
        return evened * (self.furthest / np.maximum(remoteness, self.furthest)) ** self.fading


def calibrate(
    start: Calibration,
    evidence: tuple[np.ndarray, np.ndarray, np.ndarray],
    animals: np.ndarray,
    weights: np.ndarray,
) -> Calibration:
    """Fit the sharpness and, if there are robust scores, the gate and the evenness.

    ``evidence`` holds the arguments of `Calibration.scores` for held-out clips. Normal priors keep
    the result finite where they have no errors, or there are none.
    """
    targets = np.eye(evidence[0].shape[2])[animals] * weights[:, None]

    def best_of(trials: list[Calibration]) -> Calibration:
        losses = {}
        for trial in trials:
            sharpness, loss = fit_sharpness(
                trial.scores(*evidence),
                targets,
                _USUAL_SHARPNESS * np.exp([-8, 4]),
                lambda sharpness: np.log(sharpness / _USUAL_SHARPNESS) ** 2 / 2,
            )
            prior = (trial.gate - start.gate) ** 2 + (trial.evenness - start.evenness) ** 2
            losses[replace(trial, sharpness=sharpness)] = loss + prior / 2
        return min(losses, key=losses.__getitem__)

    if len(evidence[0]) == 1:
        return best_of([start])
    gated = best_of([replace(start, gate=float(gate)) for gate in range(-4, 3)])
    return best_of([replace(gated, evenness=power) for power in (0.5, 1.0, 1.5, 2.0)])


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
