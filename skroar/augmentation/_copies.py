"""Make altered copies of clips."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .._cache import cached_map
from .._checks import as_seed, check_count
from .._progress import progress
from ..audio import Clip, as_clips
from ._effects import Effect, Gain, Noise, PitchShift, Speed, TimeShift, clip_generator


def make_copies(
    X: Any,
    n_copies: int = 3,
    *,
    effects: Sequence[Effect] | None = None,
    sample_rate: int | None = None,
    random_state: Any = 0,
) -> list[Clip]:
    """Return altered copies of each clip, to listen to or to train on.

    Each effect applies with its own probability, and a copy always gets at least one. A clip's
    copies depend only on its content, the effects and the seed. Splitting copies at random into
    training and test sets is a leak: to score a model, use `AugmentedClassifier`.

    Parameters
    ----------
    X : DataFrame or sequence
        Clips, in any form.
    n_copies : int, default=3
        How many to make of each clip.
    effects : list of Effect, optional
        Applied in this order. By default `Speed`, `PitchShift`, `Gain`, `Noise` and `TimeShift`.
    sample_rate : int, optional
        The rate of bare waveforms.
    random_state : int, RandomState or None, default=0
        The seed. None gives new copies each time.

    Returns
    -------
    list of Clip
        Every clip's first copy, then every clip's second, and so on. No originals are in it.

    Examples
    --------
    >>> call = Clip(np.sin(np.arange(8000)), 8000)
    >>> copies = make_copies([call], 3)
    >>> len(set(copies)), call in copies, copies[:2] == make_copies([call], 2)
    (3, False, True)
    """
    check_count("n_copies", n_copies)
    if effects is None:
        effects = [Speed(), PitchShift(), Gain(), Noise(), TimeShift()]
    if not (isinstance(effects, Sequence) and all(isinstance(e, Effect) for e in effects)):
        raise ValueError(f"effects must be a list such as [Speed(), Noise()]; got {effects!r}.")
    prepared = [effect._prepare() for effect in effects]
    if not any(effect.probability for effect in effects):
        raise ValueError("No effect has a probability above 0. For no copies, set n_copies=0.")
    ready, settings = zip(*prepared, strict=True)
    seed = as_seed(random_state)

    clips = list(as_clips(X, sample_rate))
    copies = []
    for number in progress(range(n_copies), n_copies, "Making copies"):
        alter = partial(_alter, effects=ready, seed=seed, number=number)
        altered = cached_map(("copy", settings, seed, number), clips, alter)
        for clip, samples in zip(clips, altered, strict=True):
            copies.append(Clip(samples, clip.sample_rate, name=f"a copy of {clip.name}"))
    return copies


def _alter(
    clips: list[Clip], effects: Sequence[Effect], seed: int, number: int
) -> list[np.ndarray]:
    chances = np.array([effect.probability for effect in effects], dtype=float)
    # Drawing the first effect apart is the same as drawing again until at least one applies.
    is_first = np.cumsum(chances * np.cumprod([1, *(1 - chances[:-1])]))
    results = []
    for clip in clips:
        rng = clip_generator(clip, seed, number)
        first = int(is_first.searchsorted(rng.random() * is_first[-1], side="right"))
        samples = clip.samples
        for position, effect in enumerate(effects[first:]):
            if position == 0 or rng.random() < effect.probability:
                amount = rng.uniform(effect.low, effect.high)
                samples = effect.alter(samples, clip.sample_rate, amount, rng)
        results.append(samples)
    return results
