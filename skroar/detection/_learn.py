"""Learn from scenes in which some calls may have no mark."""

from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np

from .._progress import progress
from ..audio import MAX_DURATION
from ..features import CNNFeatures
from ._events import touches
from ._fit import Fitted, Lesson, Trial, choose_threshold, fit_lessons
from ._frames import MARGIN, describe_once
from ._image import FRAME, SPAN, ScanSettings
from ._made_up import decoy_scenes
from ._model import EDGE, Likeness, Outline
from ._scenes import Scene

# How much slower, how many rows higher and how much louder. Few marks get more of these.
_COPIES = (
    (0.7, 2, 1),
    (1.4, -2, 1),
    (1.0, 4, 30),
    (2.0, -4, 10),
    (0.5, -3, 10),
    (1.2, 0, 0.1),
    (3.0, 3, 100),
    (0.8, -5, 300),
)
_COPIED_FRAMES = 4000
_COPY_WEIGHT, _DECOY_WEIGHT = 0.6, 0.2  # of each copy of a scene; of all decoys, to the real frames
_FRAMES_PER_DECOY = 3000  # in a fold, for each pair of decoy scenes
_LONGEST = 64 * SPAN // FRAME  # frames in a found call
_COMPLETE = 0.9  # the share of the clearest calls that have marks, if none was passed over
_MOST_ROUNDS = 3
_STAGED_WORTH = 40  # marks that say as much about real recordings as any number of staged calls
_LEVEL, _FEW_CALLS = 0.32, 4  # of the outline's curve; with so many calls it is half as high
_GUESSES, _STAGED_GUESSES = (0.0, 0.25), (0.35, 0.5)  # the least scores of doubtful and clear calls
_GUESSING_ROUNDS, _GUESS_WEIGHT, _ENOUGH_CALLS = 2, 0.5, 40
_BESIDE = 3  # frames


class Learned(NamedTuple):
    outline: Outline
    likeness: Likeness
    threshold: float
    f1: float
    marked_share: float


def learn(
    scenes: list[Scene], encoder: CNNFeatures, settings: ScanSettings, rng: np.random.Generator
) -> Learned:
    """Fit, set aside what the held-out folds show to be unmarked calls, and fit again."""
    longest = max(1, min(_LONGEST, int(MAX_DURATION / settings.frame - 2 * EDGE)))
    real = [
        Lesson(scene, describe_once(scene.ratios, encoder))
        for scene in progress(scenes, len(scenes), "Learning the calls")
    ]
    beyond = [lesson for lesson in real if lesson.scene.beyond]
    taught = [lesson for lesson in real if not lesson.scene.beyond]
    copies = _copies([lesson for lesson in taught if len(lesson.scene.own_marks)], encoder)
    decoys = _decoys([lesson.scene for lesson in taught], encoder, settings, rng)
    lessons = [*taught, *copies, *decoys]

    n_calls = sum(len(scene.own_marks) for scene in scenes if not scene.is_staged)
    is_staged = any(scene.is_staged for scene in scenes)
    n_calls += _STAGED_WORTH * is_staged
    level = _LEVEL * n_calls / (n_calls + _FEW_CALLS)
    fit = partial(fit_lessons, level=level, longest=longest, rng=rng)

    for _ in range(_MOST_ROUNDS):
        fitted = fit(lessons, beyond)
        share = _set_aside_unmarked([trial for trial in fitted.trials if trial.lesson in taught])
        if share >= _COMPLETE:
            break
        for copy, lesson in copies.items():
            factor = copy.scene.ratios.shape[1] / lesson.scene.ratios.shape[1]
            copy.unsure = (lesson.unsure + MARGIN / FRAME) * factor - MARGIN / FRAME

    quiet = _without_calls(fitted.trials, beyond)
    unheard = [lesson for lesson in beyond if lesson not in quiet]
    # Guesses are worth their risk only where real marks are few, and most calls have none.
    is_guessed = is_staged or (n_calls < _ENOUGH_CALLS and _n_frames(unheard) > _n_frames(taught))
    if quiet:
        fitted = fit(lessons + quiet, [])
    known = [trial for trial in fitted.trials if trial.lesson in taught + quiet + decoys]
    for _ in range(_GUESSING_ROUNDS if unheard and is_guessed else 0):
        fitted = fit(lessons + quiet + [_guess(x, fitted, is_staged) for x in unheard], [])
    return Learned(fitted.outline, fitted.likeness, *choose_threshold(known, n_calls), share)


def _n_frames(lessons: list[Lesson]) -> int:
    return sum(len(lesson.frames) for lesson in lessons)


def _copies(marked: list[Lesson], encoder: CNNFeatures) -> dict[Lesson, Lesson]:
    """Return altered copies of the lessons, each with its original."""
    count = int(np.clip(_COPIED_FRAMES // _n_frames(marked), 1, len(_COPIES)))
    changes, copies = cycle(_COPIES[: max(2, count)]), {}
    for lesson in marked:
        for _ in range(count):
            factor, rows, gain = next(changes)
            copy = lesson.scene.altered(factor, rows, gain)
            frames = describe_once(copy.ratios, encoder)
            copies[Lesson(copy, frames, "copy", _COPY_WEIGHT / factor)] = lesson
    return copies


def _decoys(
    scenes: list[Scene], encoder: CNNFeatures, settings: ScanSettings, rng: np.random.Generator
) -> list[Lesson]:
    lessons = []
    for fold in sorted({scene.fold for scene in scenes if len(scene.own_marks)}):
        n_frames = sum(scene.n_frames for scene in scenes if scene.fold == fold)
        made = decoy_scenes(scenes, fold, 1 + n_frames // _FRAMES_PER_DECOY, settings, rng)
        weight = _DECOY_WEIGHT * n_frames / sum(scene.n_frames for scene in made)
        lessons += [Lesson(s, describe_once(s.ratios, encoder), "decoy", weight) for s in made]
    return lessons


def _scores_by_marks(trials: list[Trial]) -> tuple[np.ndarray, np.ndarray]:
    """Return the scores of the candidates that lie on marks, and of the others."""
    scores = np.concatenate([trial.scores for trial in trials])
    is_marked = np.concatenate([touches(t.edges, t.lesson.scene.marks) for t in trials])
    return scores[is_marked], scores[~is_marked]


def _set_aside_unmarked(trials: list[Trial]) -> float:
    """Estimate the share of calls that are marked, and make the lessons unsure of the rest.

    Candidates that score above the typical marked call are nearly all calls, so the share of them
    that have marks is that of all calls (Elkan and Noto 2008).
    """
    marked, others = _scores_by_marks(trials)
    if not len(marked):
        return 1.0
    n_clear = np.sum(marked >= np.median(marked))
    share = float(n_clear / (n_clear + np.sum(others >= np.median(marked))))
    if share < _COMPLETE:
        n_marks = sum(len(trial.lesson.scene.own_marks) for trial in trials)
        least = np.sort(others)[-int(np.ceil(n_marks * (1 / share - 1))) :][0]
        for lesson, edges, scores in trials:
            lesson.unsure = edges[(scores >= least) & ~touches(edges, lesson.scene.marks)]
    return share


def _without_calls(trials: list[Trial], beyond: list[Lesson]) -> list[Lesson]:
    """Return the lessons from those stretches beyond the marks in which nothing is like a call."""
    marked, _ = _scores_by_marks(trials)
    like = np.quantile(marked, 0.25) if len(marked) else 0
    unheard = {trial.lesson.scene.beyond for trial in trials if (trial.scores >= like).any()}
    return [lesson for lesson in beyond if lesson.scene.beyond not in unheard]


def _guess(lesson: Lesson, fitted: Fitted, knows_all_kinds: bool) -> Lesson:
    """Mark the clear calls in an unmarked lesson.

    What is unlike them is background if cut clips have shown every kind of call. A recording's
    first few marks have not, so then nothing is learned but beside the clear calls.
    """
    found = fitted.outline.find(lesson.frames)
    scores = fitted.likeness.scores(found)
    doubtful, clear = _STAGED_GUESSES if knows_all_kinds else _GUESSES
    marks, unsure = (
        found.edges[scores >= clear],
        found.edges[(scores >= doubtful) & (scores < clear)],
    )
    if not knows_all_kinds:
        beside = (marks + np.array([-_BESIDE, _BESIDE])).ravel()
        between = np.concatenate([[-_BESIDE], beside, [len(lesson.frames)]]).reshape(-1, 2)
        unsure = np.vstack([unsure, between[between[:, 1] > between[:, 0]]])
    return Lesson(replace(lesson.scene, marks=marks), lesson.frames, "guess", _GUESS_WEIGHT, unsure)
