"""The known animals, each as a direction in the voice space."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ._space import VoiceSpace

_LEAST_SIGNAL = 0.2  # of a mean's squared length
_MOST_INERTIA = 3  # clips: what a known animal's old scores weigh against its new clips


@dataclass(frozen=True, kw_only=True)
class Gallery:
    """Linear scores of standardised features: plain ones and, after copies, robust ones too."""

    coef: np.ndarray  # (views, animals, features)
    intercept: np.ndarray  # (views, animals)
    degradation: np.ndarray  # (features,): gives about 0 for a clean clip, 1 for a degraded one
    # For enrolment:
    counts: np.ndarray  # each animal's clips
    means: np.ndarray  # (animals, features)
    own_score: float  # that an animal's clips from a new bout get
    clip_noise: float  # the squared length of what a clip adds to its bout's voice
    bout_noise: float  # and of what a bout adds to its animal's

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Return scores of shape (views, clips, animals)."""
        return features @ self.coef.mT + self.intercept[:, None]

    def with_room_at(self, position: int) -> Self:
        """Return the gallery with one more animal, which has no clips yet."""
        nobody = -self.own_score / min(2, len(self.counts) - 1)  # no rival on others' clips
        return replace(
            self,
            coef=np.insert(self.coef, position, 0, axis=1),
            intercept=np.insert(self.intercept, position, nobody, axis=1),
            counts=np.insert(self.counts, position, 0),
            means=np.insert(self.means, position, 0, axis=0),
        )

    def with_clips(
        self, position: int, features: np.ndarray, bouts: np.ndarray, space: VoiceSpace, gain: float
    ) -> Self:
        """Return a gallery that gives clips like these to the animal, by ``gain`` times the usual.

        All scores change along one direction, in which no known animal's mean differs from
        another's, so the known animals keep their answers.
        """
        n, mean = len(features), features.mean(axis=0)
        direction, origin = self._novelty(features, bouts, space)
        now = self.scores(mean[None])[:, 0]
        wanted = np.minimum(now, -self.own_score / max(1, len(self.counts) - 2))
        wanted[:, position] = np.maximum(now[:, position], gain * self.own_score)
        change = (wanted - now) * n / (n + min(self.counts[position], _MOST_INERTIA))

        counts, means = self.counts.copy(), self.means.copy()
        counts[position] += n
        means[position] += (mean - means[position]) * n / counts[position]
        coef = self.coef + change[..., None].astype(self.coef.dtype) * direction
        intercept = self.intercept - change * (direction @ origin)
        return replace(self, coef=coef, intercept=intercept, counts=counts, means=means)

    def _novelty(
        self, features: np.ndarray, bouts: np.ndarray, space: VoiceSpace
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a direction that gives these clips' animal 1 and known ones 0, and its origin.

        The mean of a few clips is partly noise, which that animal's other clips will not share.
        """
        means = self.means[self.counts > 0]
        origin = means.mean(axis=0)
        known, voices = space.whiten(means - origin), space.whiten(features - origin)
        voices -= np.linalg.lstsq(known.T, voices.T, rcond=1e-4)[0].T @ known
        products, apart = voices @ voices.T, bouts[:, None] != bouts
        if apart.any():
            signal = products[apart].mean()
        elif len(voices) > 1:
            signal = products[np.triu_indices(len(voices), 1)].mean() - self.bout_noise
        else:
            signal = products[0, 0] - self.bout_noise - self.clip_noise
        signal = max(
            signal, _LEAST_SIGNAL * products.mean(), _LEAST_SIGNAL * self.bout_noise, 1e-12
        )
        return (space.whiten(voices.mean(axis=0)) / signal).astype(self.coef.dtype), origin
