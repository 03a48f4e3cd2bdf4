"""A synthetic season: real finch calls, placed in the real piha recordings."""

from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr
from real_sets import read_set

from skroar.audio import load_clip

RATE = 44_100
_SLOT = 2.0  # seconds for each call
_LEVELS = (5, 20)  # decibels by which a call passes the forest's median loudness


def write_season(data, folder):
    """Write a recording for each day, and return the marks of the training and the test days.

    Every third day is for testing, over every third piha recording. Training has neither.
    """
    rng, calls = np.random.default_rng(0), read_set(data, "zebra_finch")
    forests = sorted(set(read_set(data, "marked/piha").path))
    forest_of = {
        True: _join(forests[2::3]),
        False: _join([path for path in forests if path not in forests[2::3]]),
    }
    used, rows = {True: 0, False: 0}, []
    for number, (_, own) in enumerate(calls.groupby("day")):
        is_test, length = number % 3 == 2, int((len(own) + 1) * _SLOT * RATE)
        wave = forest_of[is_test].take(used[is_test] + np.arange(length), mode="wrap")
        used[is_test] += length
        day = pd.Timestamp("2024-05-01 14:00") + pd.Timedelta(days=number)
        path = str(Path(folder, f"forest_{day:%Y%m%d_%H%M%S}.wav"))
        for slot, row in enumerate(own.sort_values("bout").itertuples()):
            call = _read(row.path)
            first = int((slot + rng.uniform(0.3, 1)) * _SLOT * RATE)
            gain = 10 ** (rng.uniform(*_LEVELS) / 20) / call.std()
            wave[first : first + len(call)] += gain * call
            edges = first / RATE, (first + len(call)) / RATE
            rows.append((path, *edges, row.label, row.bout, f"{day:%Y-%m-%d}", is_test))
        soundfile.write(path, wave / np.abs(wave).max(), RATE, "PCM_24")
    marks = pd.DataFrame(rows, columns=["path", "start", "end", "label", "bout", "day", "is_test"])
    is_test = marks.pop("is_test")
    return marks[~is_test], marks[is_test]


def _read(path):
    clip = load_clip(path)
    return soxr.resample(clip.samples - clip.samples.mean(), clip.sample_rate, RATE)


def _join(paths):
    """Join recordings, each scaled so that its median tenth of a second has a deviation of 1."""
    waves = [soxr.resample(*soundfile.read(path, dtype="float32"), RATE) for path in paths]
    tenths = [wave[: len(wave) // 4410 * 4410].reshape(-1, 4410) for wave in waves]
    return np.concatenate([part.ravel() / np.median(part.std(axis=1)) for part in tenths])
