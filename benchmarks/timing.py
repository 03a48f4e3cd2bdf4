"""What the speed benchmarks share: synthetic calls, cold timings and a table of ratios."""

import os
import platform
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import torch

from skroar._cache import clear_cache
from skroar.networks import pick_device, pick_dtype

# Timings include writing to the cache on disk, but must not empty the user's own.
_home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
os.environ["SKROAR_HOME"] = _home.name


def describe_machine():
    device = pick_device()
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, {torch.get_num_threads()} threads, "
        f"torch {torch.__version__}, {device} in {pick_dtype(device)}\n"
    )


def seconds(function, repeats=1, pause=0.3):
    """Return the best of some runs, each with an empty cache."""
    times = []
    for _ in range(repeats):
        clear_cache()
        time.sleep(pause)  # or threads that still spin after the last run would slow this one
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def race(name, ours, peer, repeats=3):
    """Time two functions in turns and print how many times as fast ours is."""
    mine, theirs = np.min([(seconds(ours), seconds(peer)) for _ in range(repeats)], axis=0)
    print(f"{name:58}{mine:9.4f} s  peer {theirs:9.4f} s {theirs / mine:7.1f}x", flush=True)


def synthetic_call(animal, duration, rate, rng):
    """Return a harmonic call in noise, with a pitch and a timbre that depend on the animal."""
    t = np.arange(round(duration * rate * rng.uniform(0.7, 1.3))) / rate
    voice = np.random.default_rng(animal)
    phase = 2 * np.pi * rate / 40 * voice.uniform(0.5, 1.5) * rng.normal(1, 0.02) * (t + 0.1 * t**2)
    call = voice.uniform(0, 0.1, 5) @ np.sin(np.outer(range(1, 6), phase).astype(np.float32))
    return (call * np.hanning(len(t)) + rng.normal(0, 0.01, len(t))).astype(np.float32)


def write_calls(folder, n_calls, n_animals, duration, rate):
    """Write synthetic calls as WAV files, in bouts of five, and return their table."""
    rng, bouts = np.random.default_rng(0), np.arange(n_calls) // 5
    paths = [str(Path(folder, f"{k}.wav")) for k in range(n_calls)]
    for path, bout in zip(paths, bouts, strict=True):
        soundfile.write(path, synthetic_call(bout % n_animals, duration, rate, rng), rate)
    labels = [f"animal{bout % n_animals}" for bout in bouts]
    return pd.DataFrame({"path": paths, "label": labels, "bout": bouts})
