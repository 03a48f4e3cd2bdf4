"""Synthetic nights of roars, for examples and tests."""

import io
import os

import numpy as np
import pandas as pd
import soundfile
from sklearn.utils import check_random_state

from .._checks import check_positive
from .._times import days_from_times
from ._roars import KNOTS, RATE, VOICES, colour, draw_voices, sound_roar, write_set

_BOUTS, _SLOT = 3, 40  # in a night; the seconds that each has to itself
_FIRST = pd.Timestamp("2024-06-01 22:00")
_FAILED = 7  # the night, from 0, on which the recorder did not run


def make_nights(
    folder: str | os.PathLike[str] | None = None,
    *,
    n_nights: int = 12,
    random_state: int | np.random.RandomState | None = 0,
) -> pd.DataFrame:
    """Write synthetic nights in which the lions of `make_roars` call, and return the roars' marks.

    Each night is two minutes of 16 kHz WAV, named for its time. Three of the five lions roar a
    bout each, among wind, a shower, whoops and thumps. The eighth date has no recording.

    Parameters
    ----------
    folder : str or path, optional
        Where the WAV files and ``calls.csv`` go. By default, a folder under ``SKROAR_HOME``.
    n_nights : int, default=12
        The number of recordings.
    random_state : int, RandomState or None, default=0
        The seed.

    Returns
    -------
    DataFrame
        ``path``, ``label``, ``day``, ``bout``, ``time``, ``start`` and ``end``.

    See Also
    --------
    make_roars : Cut clips of the same lions.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     make_nights(folder, n_nights=2)[["path", "label", "bout"]].nunique().to_dict()
    {'path': 2, 'label': 5, 'bout': 6}
    """
    check_positive("n_nights", n_nights, whole=True)
    rng = np.random.default_rng(check_random_state(random_state).randint(2**31))
    calls = _schedule(n_nights, rng)
    voices, channels = draw_voices(calls, rng)
    calls["end"] = (calls["start"] + voices[:, 3]).round(3)
    levels = {bout: 0.08 * np.exp(rng.normal(0, 0.3)) for bout in calls["bout"].unique()}
    files = {}
    for name, own in calls.groupby("path"):
        samples = _background(rng)
        for k, start, bout in zip(own.index, own["start"], own["bout"], strict=True):
            _add(samples, start, levels[bout] * sound_roar(voices[k], channels[k], rng))
        file = io.BytesIO()
        soundfile.write(file, samples.clip(-1, 0.99), RATE, "PCM_16", format="WAV")
        files[name] = file.getvalue()
    return write_set(calls, files, folder, "nights")


def _schedule(n_nights: int, rng: np.random.Generator) -> pd.DataFrame:
    """Decide who roars when. The lions take turns, so that a few nights hold them all."""
    lions, rows = np.resize(rng.permutation(list(VOICES)), (n_nights, _BOUTS)), []
    for night in range(n_nights):
        began = _FIRST + pd.Timedelta(days=night + (night >= _FAILED))
        name, day = f"synthetic_{began:%Y%m%d_%H%M%S}.wav", days_from_times([began])[0]
        for slot, lion in enumerate(rng.permutation(lions[night]).tolist()):
            starts = slot * _SLOT + rng.uniform(2.2, 4, rng.integers(4, 7)).cumsum()
            bout = f"bout{night * _BOUTS + slot + 1:02}"
            for start in starts.round(2):
                rows.append((name, lion, day, bout, began + pd.Timedelta(seconds=start), start))
    calls = pd.DataFrame(rows, columns=["path", "label", "day", "bout", "time", "start"])
    return calls.assign(time=calls["time"].dt.round("ms").dt.as_unit("us"))


def _background(rng: np.random.Generator) -> np.ndarray:
    """Return a night without its roars."""
    seconds = _BOUTS * _SLOT
    gains = rng.normal(0, 3, len(KNOTS)) - 5 * np.log10(KNOTS)
    wind = colour(rng.standard_normal(seconds * RATE, dtype=np.float32), KNOTS, gains)
    gusts = np.interp(np.arange(len(wind)) / RATE, range(0, seconds, 4), rng.random(seconds // 4))
    samples = 0.005 * wind * (1 + gusts)
    drops = rng.standard_normal(10 * RATE) * (rng.random(10 * RATE) < 0.005)
    _add(samples, rng.uniform(0, seconds), 0.1 * drops * np.hanning(len(drops)))
    t = np.arange(RATE) / RATE
    for start in rng.uniform(0, seconds, 4):
        phase = 2 * np.pi * np.cumsum(rng.uniform(300, 500) * (1 + 1.5 * t**3)) / RATE
        _add(samples, start, 0.05 * (np.sin(phase) + 0.3 * np.sin(2 * phase)) * np.hanning(RATE))
    for start in rng.uniform(0, seconds, 3):
        _add(samples, start, 0.2 * np.sin(2 * np.pi * rng.uniform(60, 200) * t) * np.exp(-15 * t))
    return samples


def _add(samples: np.ndarray, start: float, sound: np.ndarray) -> None:
    place = samples[round(start * RATE) :][: len(sound)]
    place += sound[: len(place)]
