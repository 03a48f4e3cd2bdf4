"""Measure a ridge fit, and the command's time and peak memory, on large synthetic sets (Linux).

python benchmarks/scale.py
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from timing import describe_machine, seconds, synthetic_call

from skroar._cache import clear_cache
from skroar.classifiers import RidgeDiscriminant
from skroar.datasets import save_calls

RATE = 16_000


def write_recording(path, n_calls, n_animals, spacing, seed):
    """Write one long recording of calls in bouts of five, and return their table."""
    rng, bouts = np.random.default_rng(seed), np.arange(n_calls) // 5
    durations = []
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for bout in bouts:
            call = synthetic_call(bout % n_animals, 0.2, RATE, rng)
            file.write(np.pad(call, (0, round(spacing * RATE) - len(call))))
            durations.append(len(call) / RATE)
    start = spacing * np.arange(n_calls)
    columns = {"label": [f"animal{bout % n_animals}" for bout in bouts], "bout": bouts}
    return pd.DataFrame({"path": str(path), "start": start, "end": start + durations} | columns)


def measure(name, *arguments):
    clear_cache()
    start = time.perf_counter()
    command = [sys.executable, "-m", "skroar", *map(str, arguments), "--overwrite"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{name} failed")
    times = f"{time.perf_counter() - start:7.0f} s{usage.ru_utime + usage.ru_stime:7.0f} CPU s"
    print(f"{name:48}{times}{usage.ru_maxrss / 2**20:7.2f} GB", flush=True)


def time_ridge(n_animals, n_features=18_624):
    """Time a fit to random features, as many as the default's, of three bouts of two clips each."""
    noise = partial(np.random.default_rng(0).standard_normal, dtype=np.float32)
    bouts = np.arange(6 * n_animals) // 2
    animals, shape = bouts // 3, (len(bouts), n_features)
    X = 0.15 * noise(shape)[animals] + 0.5 * noise(shape)[bouts] + noise(shape)
    time = seconds(lambda: RidgeDiscriminant().fit(X, animals, groups=bouts), repeats=2)
    print(f"{f'RidgeDiscriminant, {n_animals} animals':48}{time:7.2f} s", flush=True)


def main(folder, train_sizes, identify_sizes):
    model, table, found = folder / "model.skroar", folder / "calls.txt", folder / "found.csv"
    save_calls(write_recording(folder / "calls.wav", 600, 10, 6.0, seed=0), table)
    measure("One hour, Raven table of 600 calls: evaluate", "evaluate", table)
    measure("One hour, Raven table of 600 calls: train", "train", table, "-o", model)
    measure("One hour, Raven table of 600 calls: identify", "identify", model, table, "-o", found)
    write_recording(folder / "night.wav", 720, 10, 60.0, seed=3)
    measure("Twelve hours in one file: find", "find", model, folder / "night.wav", "-o", found)
    for n in train_sizes:
        save_calls(write_recording(folder / "calls.wav", n, 200, 0.3, seed=1), table, True)
        measure(f"train, {n:,} calls of 200 animals", "train", table, "-o", model)
    for n in identify_sizes:
        save_calls(write_recording(folder / "calls.wav", n, 200, 0.3, seed=2), table, True)
        measure(f"identify, {n:,} calls", "identify", model, table, "-o", found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--train", type=int, nargs="*", default=[2000, 20_000])
    parser.add_argument("--identify", type=int, nargs="*", default=[1000, 20_000])
    args = parser.parse_args()
    describe_machine()
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), args.train, args.identify)
    time_ridge(150)  # last, because a command's peak memory starts from this process's
    time_ridge(500)
