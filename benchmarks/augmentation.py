"""Time `make_copies` against audiomentations, with the same effects and a cold cache.

    pip install audiomentations numpy-audio-limiter
    python benchmarks/augmentation.py FOLDER [FOLDER ...]

Each folder's WAV files are decoded before the clock starts. The peer is timed with both of its
methods of stretching, and the ratio is to the faster one.
"""

import argparse
import random
import time
from functools import partial
from pathlib import Path

import audiomentations as peer
import numpy as np
from timing import describe_machine

from skroar import augmentation as ours
from skroar._cache import clear_cache
from skroar.audio import Clip, load_clip

N_COPIES = 3


def run_ours(waves):
    clear_cache()
    effects = [ours.Speed(), ours.PitchShift(), ours.Gain(), ours.Compression(), ours.Noise()]
    clips = [Clip(samples, rate) for samples, rate in waves]  # new ones, to be hashed again
    return ours.make_copies(clips, N_COPIES, effects=[*effects, ours.TimeShift()])


def run_peer(waves, method):
    random.seed(0)
    effects = peer.Compose(
        [
            peer.TimeStretch(0.9, 1.1, leave_length_unchanged=False, method=method),
            peer.PitchShift(-2, 2, method=method),
            peer.Gain(-6.0, 0.8),
            peer.Limiter(),
            peer.AddGaussianNoise(0.001, 0.005),
            peer.Shift(-0.2, 0.2, fade_duration=0),
        ]
    )
    return [effects(samples, rate) for _ in range(N_COPIES) for samples, rate in waves]


def cpu_seconds(run, waves):
    start = time.process_time()
    run(waves)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--clips", type=int, default=100, help="the most to take from a folder")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    describe_machine()
    runs = {"skroar": run_ours}
    for method in ("signalsmith_stretch", "librosa_phase_vocoder"):
        runs[f"audiomentations {peer.__version__}, {method}"] = partial(run_peer, method=method)

    for folder in args.folders:
        paths = sorted(folder.rglob("*.wav"))[: args.clips]
        if not paths:
            parser.error(f"{folder} holds no WAV files")
        waves = [(clip.samples.copy(), clip.sample_rate) for clip in map(load_clip, paths)]
        for run in runs.values():
            run(waves[:3])  # imports and compilation
        times = [[cpu_seconds(run, waves) for run in runs.values()] for _ in range(args.repeats)]
        best = np.min(times, axis=0)
        print(f"{folder.name}: {N_COPIES} copies of {len(waves)} clips, best of {args.repeats}")
        for name, seconds in zip(runs, best, strict=True):
            print(f"  {name:<50}{seconds:7.3f} s of CPU")
        print(f"  skroar is {best[1:].min() / best[0]:.1f} times as fast")


if __name__ == "__main__":
    main()
