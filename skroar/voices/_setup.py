"""Set up the least-squares problems that every fit of the discriminant solves."""

import numpy as np

from ._ridge import Ridge
from ._rows import Copies, Rows, make_rows
from ._space import VoiceSpace

_LONGEST = 10.0  # times a typical training clip's length, for a clip of noise


def lay_out(
    space: VoiceSpace,
    X: np.ndarray,
    animals: np.ndarray,
    groups: np.ndarray,
    weights: np.ndarray,
    feature_weights: np.ndarray | None,
    copies: Copies | None,
) -> Rows:
    """Fit the space's scale to the clips, and return them and their copies as rows on it."""
    clips = space.fit_scale(X, weights, feature_weights)
    if copies is not None:
        # If the clips hardly differ, their copies would be too large for single precision.
        length = np.linalg.norm(space.standardise(copies.noises), axis=1).max(initial=_LONGEST)
        space.factors_ *= _LONGEST / length
        clips *= _LONGEST / length
        copies = copies._replace(
            features=space.standardise(copies.features), noises=space.standardise(copies.noises)
        )
    return make_rows(clips, animals, groups, weights, copies)


def fit_ridges(rows: Rows, gram: np.ndarray, alpha: float) -> list[Ridge]:
    """Fit the plain ridge and, if any copies are degraded, the robust one, which spots them."""
    targets = rows.targets
    ridges = [Ridge(rows.values, gram, targets[: rows.n_plain], alpha)]
    if rows.n_plain < len(targets):
        degraded = rows.scales * (np.arange(len(targets)) >= rows.n_plain)
        ridges.append(Ridge(rows.values, gram, np.c_[targets, degraded], alpha))
    return ridges
