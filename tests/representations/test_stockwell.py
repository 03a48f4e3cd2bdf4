import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from skroar.representations import Stockwell


def by_the_formula(wave):
    n = len(wave)
    m = np.fft.fftfreq(n, 1 / n)
    spectrum = np.exp(-2j * np.pi * np.outer(m, np.arange(n)) / n) @ wave / n
    inverse = np.exp(2j * np.pi * np.outer(np.arange(n), m) / n)
    voices = [
        np.roll(spectrum, -k) * np.exp(-2 * (np.pi * m / k) ** 2) for k in range(1, n // 2 + 1)
    ]
    return np.abs([np.full(n, wave.mean()), *(inverse @ voice for voice in voices)])


@given(n=st.integers(2, 120))
def test_the_full_matrix_matches_the_formula(n):
    wave = np.random.default_rng(n).normal(0.3, 1, n)
    step = Stockwell(sample_rate=n, size=None, remove_dc=False)
    expected = by_the_formula(wave)
    np.testing.assert_allclose(step.fit_transform([wave])[0], expected, atol=1e-5)
    band = step.set_params(fmin=n // 8, fmax=n // 4 + 0.5).fit_transform([wave])[0]
    np.testing.assert_allclose(band, expected[n // 8 : n // 4 + 1], atol=1e-5)


def correlation(step, X):
    image = step.fit_transform(X)[0]
    full = torch.from_numpy(step.set_params(size=None).fit_transform(X)[0])[None, None]
    resized = torch.nn.functional.interpolate(full, image.shape, mode="bicubic", antialias=True)
    return np.corrcoef(image.ravel(), resized.numpy().ravel())[0, 1]


@pytest.mark.parametrize("band", [{}, {"fmin": 900, "fmax": 1100}])
@pytest.mark.parametrize("n", [500, 3001])
@pytest.mark.parametrize("kind", ["noise", "chirp", "hum", "clicks"])
def test_the_image_is_the_resized_full_matrix(kind, n, band):
    t = np.arange(n) / 8000
    noise = np.random.default_rng(0).normal(size=n)
    waves = {
        "noise": noise,
        "chirp": np.sin(2 * np.pi * (200 + 4000 * t) * t),
        "hum": np.sin(2 * np.pi * 60 * t),
        "clicks": np.arange(n) % 397 == 0,
    }
    assert correlation(Stockwell(sample_rate=8000, **band), [waves[kind] + 0.01 * noise]) >= 0.99


def test_the_image_of_a_real_roar_is_the_resized_full_matrix(shared):
    step = Stockwell(decimation=10, remove_dc=False)
    assert correlation(step, list(shared.glob("data/lion_roar/*.WAV"))) >= 0.99


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory as Linux reports it")
def test_half_a_minute_takes_under_500_mb():
    script = """
import re, numpy as np
from skroar.representations import Stockwell
def memory(name):
    return int(re.search(name + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1024
before = memory("VmRSS")
Stockwell(sample_rate=44_100).fit_transform([np.random.default_rng(0).normal(size=30 * 44_100)])
print(memory("VmHWM") - before)
"""
    assert float(subprocess.check_output([sys.executable, "-c", script])) < 500


def test_a_huge_full_matrix_is_refused():
    with pytest.raises(ValueError, match="GB"):
        Stockwell(sample_rate=44_100, size=None).fit_transform([np.zeros(44_100)])
