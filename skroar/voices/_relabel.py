"""Name a fold's test clips under many labellings of its training clips, from one fit."""

import numpy as np

from ._calibration import Calibration
from ._ridge import InverseOverlap, discriminant
from ._rows import Copies
from ._setup import fit_ridges, lay_out
from ._space import VoiceSpace, gram_of


class Relabelling:
    """The discriminant of `learn_voices`, for any labels that keep each numbered unit whole.

    A ridge is linear in its targets, so it is fitted once, with a target for each unit. An
    animal's predictions and overlaps are then the sums of its units'. The gate between the plain
    and the robust scores is not tuned, as that would take held-out scores for each labelling.
    """

    def __init__(
        self,
        train: np.ndarray,
        test: np.ndarray,
        units: np.ndarray,
        alpha: float,
        feature_weights: np.ndarray | None = None,
        copies: Copies | None = None,
    ) -> None:
        self.units, numbers = np.unique(units, return_inverse=True)
        self.counts = np.bincount(numbers)
        space, weights = VoiceSpace(alpha), np.ones(len(train))
        rows = lay_out(space, train, numbers, numbers, weights, feature_weights, copies)
        ridges = fit_ridges(rows, gram_of(rows.values), alpha)

        n_units, features = len(self.units), space.standardise(test)
        predictions = [features @ ridge.coef.T for ridge in ridges]
        self.overlaps = [ridge.overlap[:n_units, :n_units] for ridge in ridges]
        self.predictions = [values[:, :n_units] for values in predictions]
        self.degradation = predictions[-1][:, n_units:].sum(axis=1)
        self.calibration = Calibration(n_usual=0, furthest=1.0, fading=0.0)

    def predict(self, animals: np.ndarray) -> np.ndarray:
        """Return the test clips' animals, given the numbered animal of every unit."""
        known, numbers = np.unique(animals[self.units], return_inverse=True)
        members = np.eye(len(known))[numbers]
        scores = []
        for predictions, overlap in zip(self.predictions, self.overlaps, strict=True):
            inverse = InverseOverlap.of(members.T @ overlap @ members)
            scores.append(sum(discriminant(predictions @ members, inverse, self.counts @ members)))
        remoteness = np.ones(len(self.degradation))  # which scales all of a clip's scores alike
        blend = self.calibration.scores(np.array(scores), self.degradation, remoteness)
        return known[blend.argmax(axis=1)]
