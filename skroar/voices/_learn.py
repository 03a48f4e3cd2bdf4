"""Learn the voice space, the gallery and the calibration from one Gram matrix."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special
from scipy.sparse import csr_array

from ._calibration import Calibration, calibrate
from ._gallery import Gallery
from ._held_out import Trials, inverse_overlaps, new_bouts, strangers
from ._ridge import Ridge, discriminant
from ._rows import Copies, Rows
from ._setup import fit_ridges, lay_out
from ._space import MOST_DIRECTIONS, VoiceSpace, gram_of

_LEAST_REACH = 2.0  # times a typical training clip's length, where there are no copies to go by
_CROWD = 15  # animals, among which the next two are a steadier yardstick than the next one
_N_USUAL = 12
_UNSHRUNK = 1.5  # the noise that a full VoiceSpace leaves, against the ridge's exact whitening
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
    rows = lay_out(space, X, animals, groups, weights, feature_weights, copies)
    gram = gram_of(rows.values)
    space.fit_directions(rows, gram)
    ridges = fit_ridges(rows, gram, alpha)

    start, remoteness = _reach(space, rows, copied=copies is not None)
    held_out = new_bouts(rows, ridges)
    is_clip, truth = held_out.rows < rows.n_clips, rows.animals[held_out.rows]
    trust = rows.scales[rows.origins[held_out.rows]] ** 2
    trust[~is_clip] *= is_clip.sum() / max(1, (~is_clip).sum())  # all copies count as all clips
    calibration = calibrate(start, held_out.evidence(remoteness), truth, trust)

    known = calibration.scores(*held_out.evidence(remoteness))[is_clip]
    own = known[np.arange(len(known)), truth[is_clip]]
    gallery = _gallery(rows, ridges, space, float(own.mean()) if len(own) else 1.0)
    unknown = calibration.scores(*strangers(rows, ridges).evidence(remoteness))
    n_rivals = 2 if known.shape[1] >= _CROWD else 1
    trials = Trials(
        known=margins(known, n_rivals),
        strangers=_margins_among_all(unknown, n_rivals),
        n_rivals=n_rivals,
    )
    return Voices(space, gallery, calibration, trials)


def margins(scores: np.ndarray, n_rivals: int) -> np.ndarray:
    """Return each row's best score less the mean of its next ``n_rivals``."""
    *rivals, best = np.sort(scores, axis=1)[:, -1 - n_rivals :].T
    heard = np.where(np.isfinite(rivals), rivals, rivals[-1])  # a small fold may lack the second
    return best - heard.mean(axis=0)


def _margins_among_all(scores: np.ndarray, n_rivals: int) -> np.ndarray:
    """Return the margins as they would be among all the animals: with fewer, all are wider."""
    n_left = np.isfinite(scores).sum(axis=1)
    return margins(scores, n_rivals) * _chance_margin(scores.shape[1]) / _chance_margin(n_left)


def _chance_margin(n_animals: Any) -> Any:
    """Return a stranger's expected margin, if its scores are normal, up to a constant factor."""
    n, below = np.asarray(n_animals), special.ndtr(np.linspace(-6, 6, 121))
    return n * (below ** (n[..., None] - 1) * (1 - below)).sum(axis=-1) * n / (n - 1)


def _reach(space: VoiceSpace, rows: Rows, copied: bool) -> tuple[Calibration, np.ndarray]:
    """Find how remote a call of this kind may be, and how remote each row's would be if new."""
    n_usual = min(_N_USUAL, rows.n_clips // 8) if copied else 0
    seen = space.remoteness(
        rows.restore(rows.values[: rows.n_calls], np.arange(rows.n_calls)), n_usual
    )
    if not copied:
        reach = max(_LEAST_REACH, float(seen.max()))
        return Calibration(n_usual=0, furthest=reach, fading=4.0), seen
    # New bouts lie further out than those that set the scale, and more so if those were few.
    novelty = 1 + 2 / len(np.unique(rows.groups[: rows.n_clips]))
    typical, furthest = np.median(seen[: rows.n_clips]), np.quantile(seen, 0.99)
    start = Calibration(
        n_usual=n_usual,
        typical=float(novelty * typical) or 1.0,
        evenness=1.0,
        furthest=float(1.05 * novelty * furthest) or 1.0,
        fading=12.0,
    )
    return start, novelty * seen


def _gallery(rows: Rows, ridges: list[Ridge], space: VoiceSpace, own_score: float) -> Gallery:
    targets, dtype = rows.targets, rows.values.dtype
    counts, n_animals = np.square(targets).sum(axis=0), targets.shape[1]
    coefs, intercepts = [], []
    for ridge, inverse in zip(ridges, inverse_overlaps(rows, ridges), strict=True):
        mixing, intercept = discriminant(np.eye(n_animals), inverse, counts)
        coefs.append(mixing.T.astype(dtype) @ ridge.coef[:n_animals])
        intercepts.append(intercept)
    clip_noise, bout_noise = _noise(rows, ridges[-1], space.alpha)
    unshrunk = _UNSHRUNK if len(space.kept_) == MOST_DIRECTIONS else 1
    return Gallery(
        coef=np.array(coefs, dtype=dtype),
        intercept=np.array(intercepts),
        degradation=ridges[-1].coef[n_animals:].sum(axis=0).astype(dtype),
        counts=counts,
        means=csr_array(targets / counts, dtype=dtype).T @ rows.values,
        own_score=max(own_score, 0.1),
        clip_noise=unshrunk * clip_noise,
        bout_noise=unshrunk * bout_noise,
    )


def _noise(rows: Rows, ridge: Ridge, alpha: float) -> tuple[float, float]:
    """Return the squared lengths of what a clip, and a bout, add to a stranger's voice."""
    within, between = [], []
    for animal in range(min(rows.animals.max() + 1, _MOST_COMPARED)):
        own = np.flatnonzero(rows.animals == animal)
        block = ridge.without(own).block
        clips = own[own < rows.n_clips][: len(block)]
        products = np.linalg.inv(block) - np.eye(len(block))
        products = (
            alpha * products[: len(clips), : len(clips)] / np.outer(*[rows.scales[clips]] * 2)
        )
        first, second = np.triu_indices(len(clips), 1)
        apart = (products[first, first] + products[second, second]) / 2 - products[first, second]
        together = rows.groups[clips[first]] == rows.groups[clips[second]]
        within += [apart[together].mean()] if together.any() else []
        between += [apart[~together].mean()] if not together.all() else []
    clip_noise = float(np.mean(within or between or [0]))
    return clip_noise, max(0.0, float(np.mean(between or [0])) - clip_noise)
