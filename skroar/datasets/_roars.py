"""Synthetic lion roars, for examples and tests."""

import io
import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import xxhash
from scipy import fft
from sklearn.utils import check_random_state

from .._downloads import home
from .._times import days_from_times
from ._store import write_if_changed

RATE = 16_000
_DAYS = 20
_BOUT_SIZES = [1] * 16 + [2] * 26 + [3] * 32  # 164 roars in 74 bouts
_FILE = "synthetic_roar_{:03}.wav"

# Pitch (Hz), the arch of the pitch contour, where it peaks, length (s) and three formants (Hz).
VOICES = {
    "Asha": (150, 0.30, 0.30, 1.15, 330, 800, 1500),
    "Bakari": (125, 0.45, 0.45, 1.35, 290, 950, 1350),
    "Chuma": (180, 0.22, 0.50, 1.25, 400, 860, 1750),
    "Dalila": (200, 0.40, 0.35, 1.05, 350, 1050, 1600),
    "Enzi": (140, 0.25, 0.60, 1.10, 420, 740, 1300),
}
_DAY_DRIFT, _BOUT_DRIFT, _ROAR_DRIFT = 0.05, 0.05, 0.006  # of each trait, as a log's deviation
KNOTS = np.geomspace(50, RATE / 2, 14)  # hertz; colourings are drawn here and interpolated


def make_roars(
    folder: str | os.PathLike[str] | None = None,
    *,
    random_state: int | np.random.RandomState | None = 0,
    hum: bool = False,
) -> pd.DataFrame:
    """Write a synthetic set of lion roars and return its table.

    There are 164 roars of 5 lions, in 74 bouts on 20 nights, as 8-bit 16 kHz WAV files. Each lion
    has its own pitch contour and formants. Voices, distance and background change by day and by
    bout, so a random split flatters a model, as it does on real recordings. Every clip has at
    least 0.3 s of background before and after its roar.

    Parameters
    ----------
    folder : str or path, optional
        Where the WAV files and ``calls.csv`` go. By default, a folder under ``SKROAR_HOME``.
    random_state : int, RandomState or None, default=0
        The seed.
    hum : bool, default=False
        Add a steady hum particular to each lion, as from a recorder on its collar. Without it,
        the background says nothing about the lion.

    Returns
    -------
    DataFrame
        ``path``, ``label``, ``day``, ``bout`` and ``time``, as `load_calls` reads them.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     make_roars(folder).nunique().to_dict()
    {'path': 164, 'label': 5, 'day': 20, 'bout': 74, 'time': 164}
    """
    rng = np.random.default_rng(check_random_state(random_state).randint(2**31))
    calls = _schedule(rng)
    files = dict(zip(calls["path"], _record(calls, rng, hum), strict=True))
    return write_set(calls, files, folder, "roars")


def write_set(
    calls: pd.DataFrame, files: dict[str, bytes], folder: str | os.PathLike[str] | None, kind: str
) -> pd.DataFrame:
    """Write a synthetic set's files and then its table, and return that with absolute paths."""
    files = files | {"calls.csv": calls.to_csv(index=False).encode()}
    if folder is None:  # named for its content, so that no call disturbs another's files
        folder = home() / f"synthetic_{kind}_{xxhash.xxh3_64_hexdigest(b''.join(files.values()))}"
    folder = Path(folder).expanduser().resolve()
    table = folder / "calls.csv"
    if table.exists() and calls["path"].iloc[0].encode() not in table.read_bytes():
        raise FileExistsError(f"{table} lists other calls. Give make_{kind} another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_if_changed(folder / name, content)
    return calls.assign(path=[str(folder / name) for name in calls["path"]])


def _schedule(rng: np.random.Generator) -> pd.DataFrame:
    """Decide who roars when."""
    n_bouts = len(_BOUT_SIZES)
    nights = np.sort(rng.choice(60, _DAYS, replace=False))[np.arange(n_bouts) % _DAYS]
    lions = rng.permutation(np.resize(list(VOICES), n_bouts))
    sizes = rng.permutation(_BOUT_SIZES)
    # Bouts start at least five minutes apart, from 19:00 to 04:00. One runs through midnight.
    starts = 19 * 3600 + 420 * rng.choice(np.r_[:41, 44:77], n_bouts, replace=False)
    starts += rng.integers(120, size=n_bouts)
    starts[sizes.argmax()] = 24 * 3600 - 5
    starts += nights * 24 * 3600
    bouts = np.repeat(np.argsort(starts), sizes[np.argsort(starts)])
    places = pd.Series(bouts).groupby(bouts).cumcount().to_numpy()
    seconds = (starts[bouts] + 4 * places).astype("timedelta64[s]")
    times = pd.DatetimeIndex(np.datetime64("2024-06-01") + seconds).as_unit("us")
    return pd.DataFrame(
        {
            "path": [_FILE.format(i + 1) for i in range(len(bouts))],
            "label": lions[bouts],
            "day": days_from_times(times),
            "bout": [f"bout{k + 1:02}" for k in pd.factorize(bouts)[0]],
            "time": times,
        }
    )


def draw_voices(calls: pd.DataFrame, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return each roar's traits, and the gains in decibels of its way to the microphone."""
    shared_by = partial(_shared_by, calls, rng)
    voices = np.array([VOICES[lion] for lion in calls["label"]])
    voices *= np.exp(
        _DAY_DRIFT * shared_by(["label", "day"], voices.shape[1])
        + _BOUT_DRIFT * shared_by(["bout"], voices.shape[1])
        + _ROAR_DRIFT * rng.standard_normal(voices.shape)
    )
    return voices, 2 * shared_by(["day"], len(KNOTS)) + 2 * shared_by(["bout"], len(KNOTS))


def _shared_by(
    calls: pd.DataFrame, rng: np.random.Generator, columns: list[str], size: int
) -> np.ndarray:
    groups = calls.groupby(columns).ngroup().to_numpy()
    return rng.standard_normal((groups.max() + 1, size))[groups]


def _record(calls: pd.DataFrame, rng: np.random.Generator, hum: bool) -> list[bytes]:
    """Return each roar as the bytes of a WAV file."""
    voices, channels = draw_voices(calls, rng)
    shared_by = partial(_shared_by, calls, rng)
    noises = 2 * shared_by(["day"], len(KNOTS)) + 3 * shared_by(["bout"], len(KNOTS))
    noises -= 5 * np.log10(KNOTS)
    levels = np.exp(0.2 * shared_by(["bout"], 2)) * (0.13, 0.012)
    hums = {lion: 470 + 260 * i for i, lion in enumerate(VOICES)}

    files = []
    for i, lion in enumerate(calls["label"]):
        roar = levels[i, 0] * sound_roar(voices[i], channels[i], rng)
        samples = np.pad(roar, (rng.uniform(0.3, 0.45, 2) * RATE).astype(int))
        hiss = rng.standard_normal(len(samples), dtype=np.float32)
        samples += levels[i, 1] * colour(hiss, KNOTS, noises[i])
        if hum:
            samples += 0.03 * np.sin(2 * np.pi * hums[lion] / RATE * np.arange(len(samples)))
        file = io.BytesIO()
        soundfile.write(file, samples.clip(-1, 0.99), RATE, "PCM_U8", format="WAV")
        files.append(file.getvalue())
    return files


def sound_roar(voice: np.ndarray, channel: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pass a rough sawtooth that follows the pitch contour through the formants."""
    pitch, arch, peak, length, *formants = voice
    t = np.linspace(0, 1, round(length * RATE))
    rise = np.sin(np.pi * np.interp(t, (0, min(peak, 0.9), 1), (0, 0.5, 1)))
    jitter = np.interp(t, np.linspace(0, 1, 40), rng.normal(0, 0.01, 40))
    cycles = np.cumsum(pitch * (1 + arch * (rise - 0.6) + jitter)) / RATE
    source = cycles - np.floor(cycles) - 0.5 + 0.04 * rng.standard_normal(len(t))
    hertz = np.geomspace(50, RATE / 2, 256)
    resonance = 0.15 + sum(1 / (1 + ((hertz - f) / (40 + 0.06 * f)) ** 2) for f in formants)
    gains = 20 * np.log10(resonance / np.hypot(1, hertz / 2000)) + np.interp(hertz, KNOTS, channel)
    return colour(source, hertz, gains) * np.sqrt(rise.clip(0))


def colour(samples: np.ndarray, hertz: np.ndarray, decibels: np.ndarray) -> np.ndarray:
    """Filter the samples by these gains, and scale them to a deviation of 1."""
    size = fft.next_fast_len(len(samples), real=True)
    gains = np.interp(fft.rfftfreq(size, 1 / RATE), hertz, 10 ** (decibels / 20))
    coloured = fft.irfft(fft.rfft(samples, size) * gains, size)[: len(samples)]
    return coloured / coloured.std()
