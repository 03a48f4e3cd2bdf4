"""What a detector has learned, and how it turns frames into calls."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from sklearn.metrics.pairwise import rbf_kernel

from ._events import runs

EDGE = 1.3  # frames by which a call reaches past its core, at each end


class Candidates(NamedTuple):
    """Sounds that may be calls."""

    edges: np.ndarray  # in frames
    peaks: np.ndarray  # of the curve
    vectors: np.ndarray  # the means of their frames


@dataclass(frozen=True, kw_only=True)
class Outline:
    """A curve over the frames, which is high in the core of a call and dips between two."""

    coef: np.ndarray
    intercept: float
    level: float  # above which a frame is in a core
    longest: int  # frames in a core

    def curve(self, frames: torch.Tensor) -> np.ndarray:
        """Return each frame's value."""
        return frames.numpy() @ self.coef + self.intercept

    def find(self, frames: torch.Tensor) -> Candidates:
        """Return all the candidates in one block."""
        return Candidates(*map(np.concatenate, zip(*self.candidates([frames]), strict=True)))

    def candidates(self, blocks: Iterable[torch.Tensor]) -> Iterator[Candidates]:
        """Yield the candidates in successive blocks of frames, each once and whole."""
        first, unfinished = 0, torch.empty(0, len(self.coef))
        for block in blocks:
            frames = torch.cat([unfinished, block]) if len(unfinished) else block
            curve = self.curve(frames)
            cores, done = runs(curve > self.level, self.longest), len(frames)
            if len(cores) and cores[-1, 1] == done:
                cores, done = cores[:-1], cores[-1, 0]
            yield _as_candidates(cores, curve, frames, first)
            first, unfinished = first + done, frames[done:]
        if len(unfinished):
            cores = np.array([[0, len(unfinished)]])
            yield _as_candidates(cores, self.curve(unfinished), unfinished, first)


@dataclass(frozen=True, kw_only=True)
class Likeness:
    """A kernel regression that is near 1 beside the marked calls, and 0 far from all of them."""

    examples: np.ndarray
    factors: np.ndarray  # that scale each feature, in the examples too
    weights: np.ndarray

    def scores(self, candidates: Candidates) -> np.ndarray:
        """Return each candidate's score, from 0 to 1."""
        if not len(candidates.peaks):
            return np.empty(0)
        kernel = rbf_kernel(candidates.vectors * self.factors, self.examples, gamma=1)
        return np.sqrt(candidates.peaks.clip(0, 1) * (kernel @ self.weights).clip(0, 1))


def mean_frames(frames: torch.Tensor, stretches: np.ndarray) -> np.ndarray:
    """Return the mean of the frames in each stretch, which holds at least one."""
    values = frames.numpy()
    means = [values[first:last].mean(axis=0) for first, last in stretches]
    return np.array(means, dtype=np.float32).reshape(-1, frames.shape[1])


def _as_candidates(
    cores: np.ndarray, curve: np.ndarray, frames: torch.Tensor, offset: int
) -> Candidates:
    peaks = np.array([curve[first:last].max() for first, last in cores])
    edges = offset + cores + [-EDGE, EDGE - 1]
    return Candidates(edges, peaks, mean_frames(frames, cores))
