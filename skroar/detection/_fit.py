"""Fit the outline and the likeness in closed form, and try them on each held-out fold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import euclidean_distances

from ._events import is_hit, touches
from ._image import FRAME, SPAN
from ._model import Candidates, Likeness, Outline, mean_frames
from ._scenes import Scene

_PENALTY = 0.3  # for each frame's weight
_EDGE_WIDTH = 1.25  # frames: the deviation of the dip at each end of a call
_MOST_EXAMPLES = 400  # of calls, and of other sounds
_SHARPNESS, _FEW_CALLS = 3.0, 30  # the kernel's fall over a typical distance; it is less for few
_KERNEL_PENALTY = 0.3
_THRESHOLDS = np.linspace(0.05, 0.9, 86)
_USUAL_THRESHOLD, _HALVING_CALLS = 0.37, 14  # with so many calls it is half as high
_TRUSTED_CALLS = 100
_SOFTNESS = 0.04  # of the threshold while it is chosen, which centres it in a wide gap
_DECOY_COST = 0.3  # of a decoy that is found, as a part of a false alarm


@dataclass(eq=False)
class Lesson:
    """A scene's frames, and how they count."""

    scene: Scene
    frames: torch.Tensor
    kind: str = "real"  # or "copy", "decoy" or "guess"
    weight: float = 1.0
    unsure: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # may be unmarked calls

    def rows(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the frames that are known to be calls or not, and the curve wanted for them."""
        times = np.arange(len(self.frames))[:, None]
        starts, ends = self.scene.marks.T
        inside = (np.minimum(times + 0.5, ends) - np.maximum(times - 0.5, starts)).clip(0)
        nearness = [np.exp(-0.5 * ((times - edge) / _EDGE_WIDTH) ** 2) for edge in (starts, ends)]
        dips = sum(edge.max(axis=1, initial=0) for edge in nearness) / 2
        wanted = torch.from_numpy(inside.sum(axis=1).clip(0, 1) - dips).float()
        if not len(self.unsure):
            return self.frames, wanted
        is_unsure = ((times > self.unsure[:, 0] - 1) & (times < self.unsure[:, 1] + 1)).any(axis=1)
        is_known = ~is_unsure | inside.any(axis=1)
        return self.frames[is_known], wanted[is_known]


class Trial(NamedTuple):
    """What a model that never heard a lesson's fold finds in it."""

    lesson: Lesson
    edges: np.ndarray
    scores: np.ndarray


class Fitted(NamedTuple):
    outline: Outline
    likeness: Likeness
    trials: list[Trial]


class _Sums(NamedTuple):
    """Weighted sums over frames, which is all that a ridge regression needs of them."""

    weight: torch.Tensor
    frames: torch.Tensor
    wanted: torch.Tensor
    products: torch.Tensor
    gram: torch.Tensor


def fit_lessons(
    lessons: list[Lesson],
    untaught: list[Lesson],
    level: float,
    longest: int,
    rng: np.random.Generator,
) -> Fitted:
    """Fit on the lessons. They and the untaught ones are then tried, a fold at a time."""
    folds = sorted({lesson.scene.fold for lesson in lessons + untaught})
    sums = {f: _add_up(own) for f in folds if (own := [x for x in lessons if x.scene.fold == f])}
    total = _total(sums.values())
    deviations = (total.gram.diag() / total.weight - (total.frames / total.weight) ** 2).clamp(
        0
    ) ** 0.5
    scales = (deviations + 0.3 * deviations.mean()).numpy()  # so that rare features stay small

    tried = []
    for fold in folds:
        rest = _Sums(*map(torch.sub, total, sums[fold])) if fold in sums else total
        outline = _solve(rest, scales, level, longest)
        own = [x for x in lessons + untaught if x.scene.fold == fold and x.kind != "copy"]
        tried += [(lesson, outline.find(lesson.frames)) for lesson in own]

    examples = [_examples(lesson, found) for lesson, found in tried if lesson not in untaught]
    folds_of_examples = [lesson.scene.fold for lesson, _ in tried if lesson not in untaught]
    trials = []
    for fold in folds:
        rest_examples = [e for e, f in zip(examples, folds_of_examples, strict=True) if f != fold]
        likeness = _fit_likeness(rest_examples, scales, rng)
        own_tried = (pair for pair in tried if pair[0].scene.fold == fold)
        trials += [Trial(x, found.edges, likeness.scores(found)) for x, found in own_tried]
    return Fitted(
        _solve(total, scales, level, longest), _fit_likeness(examples, scales, rng), trials
    )


def choose_threshold(trials: list[Trial], n_calls: int) -> tuple[float, float]:
    """Return the score that gives the best F1, where decoys count a little, and that F1.

    A few calls resemble one another more than the next recording's will. So the fewer there are,
    the harder the choice is drawn towards a usual value, and the lower that is.
    """
    hits, scores, costs = [], [], []
    for lesson, edges, own in trials:
        hit = is_hit(edges, lesson.scene.own_marks)
        is_known = hit | ~touches(edges, lesson.unsure)
        hits += hit[is_known].tolist()
        scores += own[is_known].tolist()
        costs += [1.0 if lesson.kind == "real" else _DECOY_COST] * is_known.sum()
    n_marks = sum(len(trial.lesson.scene.own_marks) for trial in trials)

    def f1(kept: np.ndarray, costs: np.ndarray) -> np.ndarray:
        return 2 * (kept @ np.array(hits, dtype=float)) / (kept @ costs + n_marks)

    leads = np.array(scores) - _THRESHOLDS[:, None]
    usual = _USUAL_THRESHOLD * n_calls / (n_calls + _HALVING_CALLS)
    pull = (0.5 + _TRUSTED_CALLS / n_calls) * (_THRESHOLDS - usual) ** 2
    best = (f1(expit(leads / _SOFTNESS), np.array(costs)) - pull).argmax()
    return float(_THRESHOLDS[best]), float(f1(leads[best] >= 0, 1.0 * np.equal(costs, 1)))


def _add_up(lessons: list[Lesson]) -> _Sums:
    parts = []
    for weight in {lesson.weight for lesson in lessons}:
        rows = (lesson.rows() for lesson in lessons if lesson.weight == weight)
        frames, wanted = map(torch.cat, zip(*rows, strict=True))
        gram = torch.from_numpy(frames.numpy().T @ frames.numpy())  # NumPy works out only half
        sums = torch.tensor(len(frames)), frames.sum(0), wanted.sum(), wanted @ frames, gram
        parts.append([weight * value for value in sums])
    return _total(parts)


def _total(parts: Iterable[Sequence[torch.Tensor]]) -> _Sums:
    return _Sums(*(reduce(torch.add, values) for values in zip(*parts, strict=True)))


def _solve(sums: _Sums, scales: np.ndarray, level: float, longest: int) -> Outline:
    mean, mean_wanted = sums.frames / sums.weight, sums.wanted / sums.weight
    covariance = torch.addr(sums.gram / sums.weight, mean, mean, alpha=-1)
    covariance.diagonal().add_(torch.from_numpy(_PENALTY * scales**2))
    products = sums.products / sums.weight - mean_wanted * mean
    coef = torch.cholesky_solve(products[:, None], torch.linalg.cholesky(covariance))[:, 0]
    intercept = float(mean_wanted - mean @ coef)
    return Outline(coef=coef.numpy(), intercept=intercept, level=level, longest=longest)


def _examples(lesson: Lesson, found: Candidates) -> tuple[np.ndarray, np.ndarray]:
    """Return the vectors of a lesson's calls, and of the other sounds in it."""
    n_frames, marks = len(lesson.frames), lesson.scene.own_marks
    middles = marks.mean(axis=1).astype(int)
    firsts = np.minimum(np.round(marks[:, 0] + 1), middles).clip(0)
    lasts = np.maximum(np.round(marks[:, 1]), middles + 1)
    calls = mean_frames(lesson.frames, np.stack([firsts, lasts], axis=1).astype(int))
    others = found.vectors[~touches(found.edges, np.vstack([lesson.scene.marks, lesson.unsure]))]
    if lesson.kind == "decoy":
        starts = np.arange(0, n_frames, 3 * SPAN // FRAME)[:, None]
        others = np.vstack(
            [others, mean_frames(lesson.frames, starts + np.array([0, SPAN // FRAME]))]
        )
    return calls, others


def _fit_likeness(
    examples: list[tuple[np.ndarray, np.ndarray]], scales: np.ndarray, rng: np.random.Generator
) -> Likeness:
    calls, others = (
        rng.permutation(np.vstack(vectors))[:_MOST_EXAMPLES] / scales
        for vectors in zip(*examples, strict=True)
    )
    # Copies of one call are no distance apart, so the other sounds bound the kernel's width.
    typical = max(
        np.median(euclidean_distances(calls, squared=True)),
        0.25 * np.median(euclidean_distances(calls, others, squared=True)),
    )
    root = np.float32(np.sqrt(_SHARPNESS / (1 + _FEW_CALLS / len(calls)) / (typical or 1)))
    points = np.vstack([calls, others]) * root
    ridge = KernelRidge(alpha=_KERNEL_PENALTY, kernel="rbf", gamma=1)
    ridge.fit(points, (np.arange(len(points)) < len(calls)).astype(np.float32))
    return Likeness(examples=points, factors=root / scales, weights=ridge.dual_coef_)
