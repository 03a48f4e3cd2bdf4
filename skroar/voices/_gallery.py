"""The known animals, each as a direction in the voice space."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ._space import VoiceSpace


@dataclass(frozen=True, kw_only=True)
class Gallery:
    """Linear scores of standardised features: plain ones and, after copies, robust ones too."""

    coef: np.ndarray  # (views, animals, features)
    intercept: np.ndarray  # (views, animals)
    degradation: np.ndarray  # (features,): gives about 0 for a clean clip, 1 for a degraded one
    # For enrolment:
    counts: np.ndarray  # each animal's clips
    centre: np.ndarray  # of the animals' means
    own_score: float  # that an animal's clips from a new bout get
    same_bout: float  # the correlation of the voices in two clips of one bout
    same_animal: float  # and in two bouts of one animal

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Return scores of shape (views, clips, animals)."""
        return features @ self.coef.mT + self.intercept[:, None]

    def with_room_at(self, position: int) -> Self:
        """Return the gallery with one more animal, which has no clips yet."""
        return replace(
            self,
            coef=np.insert(self.coef, position, 0, axis=1),
            intercept=np.insert(self.intercept, position, 0, axis=1),
            counts=np.insert(self.counts, position, 0),
        )

    def with_clips(
        self, position: int, features: np.ndarray, bouts: np.ndarray, space: VoiceSpace
    ) -> Self:
        """Return the gallery with these clips added to an animal's.

        The mean of a few clips is partly noise, and so scores the animal's other clips low. Its
        direction is lengthened until those can expect what the other animals' clips get.
        """
        voice = space.whiten(features.mean(axis=0) - self.centre)
        n, in_one_bout = len(bouts), np.square(np.bincount(bouts)).sum()
        expected = n + (in_one_bout - n) * self.same_bout + (n**2 - in_one_bout) * self.same_animal
        signal = self.same_animal * n**2 / expected * float(voice @ voice)
        direction = space.whiten(voice) * self.own_score / max(signal, 1e-12)

        coef, intercept, counts = self.coef.copy(), self.intercept.copy(), self.counts.copy()
        counts[position] += n
        share = n / counts[position]
        coef[:, position] += share * (direction - coef[:, position])
        intercept[:, position] += share * (-direction @ self.centre - intercept[:, position])
        return replace(self, coef=coef, intercept=intercept, counts=counts)
