"""Learn the voice space, the gallery and the calibration from one Gram matrix."""

from typing import NamedTuple

import numpy as np

from ._calibration import Calibration, calibrate
from ._gallery import Gallery
from ._held_out import Scores, Trials, new_bouts, strangers
from ._ridge import Ridge, centre_shares, discriminant
from ._rows import Copies, Rows, make_rows
from ._space import VoiceSpace, gram_of

_LEAST_REACH = 2.0  # times a typical training clip's length, where there are no copies to go by
_N_USUAL = 12
_MOST_COMPARED = 20  # animals whose clips are compared with one another


class Voices(NamedTuple):
    space: VoiceSpace
    gallery: Gallery
    calibration: Calibration
    trials: Trials


def learn_voices(
    X: np.ndarray,
    animals: np.ndarray,
    groups: np.ndarray,
    weights: np.ndarray,
    alpha: float,
    feature_weights: np.ndarray | None = None,
    copies: Copies | None = None,
) -> Voices:
    """Learn from numbered animals and groups.

    There are two discriminants if any copies are degraded. The plain one keeps every cue that the
    training clips offer, and the robust one only those that outlast noise and distance.
    """
    space = VoiceSpace(alpha)
    clips = space.fit_scale(X, weights, feature_weights)
    if copies is not None:
        copies = copies._replace(features=space.standardise(copies.features))
    rows = make_rows(clips, animals, groups, weights, copies)
    gram, targets = gram_of(rows.values), rows.targets
    space.fit_directions(rows, gram)

    ridges = [Ridge(rows.values, gram, targets[: rows.n_plain], alpha)]
    if rows.n_plain < len(targets):
        degraded = rows.scales * (np.arange(len(targets)) >= rows.n_plain)
        ridges.append(Ridge(rows.values, gram, np.c_[targets, degraded], alpha))

    held_out = new_bouts(rows, ridges)
    is_clip = held_out.rows < rows.n_clips
    trust = rows.scales[rows.origins[held_out.rows]] ** 2
    trust[~is_clip] *= is_clip.sum() / max(1, (~is_clip).sum())  # all copies count as all clips
    start = _reach(space, clips, copies, len(np.unique(groups)))
    calibration = calibrate(start, *held_out[1:], rows.animals[held_out.rows], trust)

    known = calibration.blend(*held_out[1:])[is_clip]
    own = known[np.arange(len(known)), rows.animals[held_out.rows[is_clip]]]
    gallery = _gallery(rows, ridges, float(own.mean()) if len(own) else 1.0)
    trials = Trials(
        known=margins(known), strangers=_stranger_margins(strangers(rows, ridges), calibration)
    )
    return Voices(space, gallery, calibration, trials)


def margins(scores: np.ndarray) -> np.ndarray:
    """Return each row's best score less its second best."""
    return np.ptp(np.sort(scores, axis=1)[:, -2:], axis=1)


def _stranger_margins(found: Scores, calibration: Calibration) -> np.ndarray:
    """Return the margins as they would be among all the animals: with fewer, all are wider."""
    scores = calibration.blend(found.scores, found.degradation)
    n_all, n_left = scores.shape[1], np.isfinite(scores).sum(axis=1)
    return margins(scores) * (n_all / (n_all - 1)) / (n_left / (n_left - 1))


def _reach(
    space: VoiceSpace, clips: np.ndarray, copies: Copies | None, n_groups: int
) -> Calibration:
    """Find how far from the training clips a call of this kind may lie."""
    if copies is None:
        reach = max(_LEAST_REACH, float(space.remoteness(clips, 0).max()))
        return Calibration(reach=reach, n_usual=0, fading=4.0)
    n_usual = min(_N_USUAL, len(clips) // 8)
    seen = np.hstack([space.remoteness(part, n_usual) for part in (clips, copies.features)])
    # New bouts lie further out than those that set the scale, and more so if those were few.
    reach = float(np.quantile(seen, 0.99)) * (1.05 + 2 / n_groups)
    return Calibration(reach=max(reach, 1e-9), n_usual=n_usual, fading=12.0)


def _gallery(rows: Rows, ridges: list[Ridge], own_score: float) -> Gallery:
    targets, dtype = rows.targets, rows.values.dtype
    counts, n_animals = np.square(targets).sum(axis=0), targets.shape[1]
    mixings, intercepts = zip(
        *(discriminant(ridge.overlap[:n_animals, :n_animals], counts) for ridge in ridges),
        strict=True,
    )
    coefs = [mix.T @ ridge.coef[:n_animals] for mix, ridge in zip(mixings, ridges, strict=True)]
    same_bout, same_animal = _correlations(rows, ridges[-1])
    return Gallery(
        coef=np.array(coefs, dtype=dtype),
        intercept=np.array(intercepts),
        degradation=ridges[-1].coef[n_animals:].sum(axis=0).astype(dtype),
        counts=counts,
        centre=(targets @ (centre_shares(counts) / counts)).astype(dtype) @ rows.values,
        own_score=max(own_score, 0.1),
        same_bout=same_bout,
        same_animal=same_animal,
    )


def _correlations(rows: Rows, ridge: Ridge) -> tuple[float, float]:
    """Return how alike a stranger's voices are within one bout, and between bouts."""
    within, between = [], []
    for animal in range(min(rows.animals.max() + 1, _MOST_COMPARED)):
        own = np.flatnonzero(rows.animals == animal)
        clips = own[own < rows.n_clips]
        products = np.linalg.inv(ridge.without(own).block)[: len(clips), : len(clips)]
        products -= np.eye(len(clips))
        lengths = np.sqrt(np.diag(products).clip(1e-12))
        first, second = np.triu_indices(len(clips), 1)
        cosines = products[first, second] / (lengths[first] * lengths[second])
        together = rows.groups[clips[first]] == rows.groups[clips[second]]
        within += [cosines[together].mean()] if together.any() else []
        between += [cosines[~together].mean()] if not together.all() else []
    same_animal = float(np.clip(np.mean(between or within or [1]), 0.05, 1))
    return float(np.clip(np.mean(within or [0]), same_animal, 1)), same_animal
