"""Time the representations beside librosa and the `stockwell` package, on synthetic calls.

pip install stockwell    # GPL: a peer for this benchmark, never a dependency
python benchmarks/representations.py
"""

import tempfile

import librosa
import numpy as np
from PIL import Image
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from stockwell import st
from timing import describe_machine, race, synthetic_call, write_calls

from skroar.representations import MFCC, LMSpectrogram, MelSpectrogram, Spectrogram, Stockwell

SETS = {"400 x 0.2 s": (400, 0.2, 44_100, 1024), "200 x 3 s": (200, 3.0, 16_000, 1024)}


def resize(matrix):
    image = Image.fromarray(np.ascontiguousarray(matrix, dtype=np.float32))
    return np.asarray(image.resize((224, 224), Image.Resampling.BICUBIC))


def peers(rate, n_fft):
    """Return librosa's way to each of our matrices, with the same window, hop and bands."""
    frames = {"n_fft": n_fft, "hop_length": n_fft // 4}

    def mel(y):
        return librosa.feature.melspectrogram(y=y, sr=rate, **frames)

    return {
        Spectrogram: lambda y: np.abs(librosa.stft(y, **frames)),
        MelSpectrogram: mel,
        LMSpectrogram: lambda y: 100 * np.log10(mel(y) + 1e-16),
        MFCC: lambda y: librosa.feature.mfcc(y=y, sr=rate, **frames),
    }


def from_files(paths, peer):
    return np.array([resize(peer(librosa.load(path, sr=None)[0])) for path in paths])


def time_set(name, n_calls, duration, rate, n_fft, folder):
    calls = write_calls(folder, n_calls, 4, duration, rate)
    waves = [librosa.load(path, sr=None)[0] for path in calls.path]
    for kind, peer in peers(rate, n_fft).items():
        images = kind(sample_rate=rate, window=n_fft / rate)
        matrices = clone(images).set_params(size=None)
        title = f"{kind.__name__}, {name}"
        race(
            f"{title}, arrays to matrices",
            lambda step=matrices: step.fit_transform(waves),
            lambda peer=peer: [peer(wave) for wave in waves],
        )
        race(
            f"{title}, files to images",
            lambda step=images: step.fit_transform(calls),
            lambda peer=peer: from_files(calls.path, peer),
        )
        race(
            f"{title}, one file",
            lambda step=images: step.transform([calls.path[0]]),
            lambda peer=peer: from_files([calls.path[0]], peer),
            repeats=5,
        )

    ours = make_pipeline(LMSpectrogram(window=n_fft / rate), DummyClassifier())
    lm = FunctionTransformer(from_files, kw_args={"peer": peers(rate, n_fft)[LMSpectrogram]})
    theirs, data = make_pipeline(lm, DummyClassifier()), (calls.path, calls.label)
    race(
        f"LMSpectrogram, {name}, cross_validate",
        lambda: cross_validate(ours, *data),
        lambda: cross_validate(theirs, *data),
        repeats=1,
    )
    grid = {"dummyclassifier__strategy": ["prior", "uniform"]}
    race(
        f"LMSpectrogram, {name}, GridSearchCV",
        lambda: GridSearchCV(ours, grid).fit(*data),
        lambda: GridSearchCV(theirs, grid).fit(*data),
        repeats=1,
    )


def time_stockwell(name, n_calls, duration, rate):
    rng = np.random.default_rng(0)
    waves = [synthetic_call(k, duration, rate, rng) for k in range(n_calls)]
    race(
        f"Stockwell, {name}, arrays to images",
        lambda: Stockwell(sample_rate=rate).fit_transform(waves),
        lambda: [resize(np.abs(st.st(wave))) for wave in waves],
        repeats=2,
    )


if __name__ == "__main__":
    describe_machine()
    for name, settings in SETS.items():
        with tempfile.TemporaryDirectory() as folder:
            time_set(name, *settings, folder)
    time_stockwell("10 x 1.65 s at 1.6 kHz", 10, 1.65, 1600)
    time_stockwell("3 x 0.2 s at 44.1 kHz", 3, 0.2, 44_100)
