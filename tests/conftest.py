import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from skroar._cache import clear_cache
from skroar.audio import Clip

_DATA = os.environ.get("SKROAR_TEST_DATA")
SHARED = Path(_DATA).resolve() if _DATA else None  # before any test changes the folder

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="module")
def cold_cache():
    """A file's tests share their features. One that counts computations must clear them itself."""
    clear_cache()


@pytest.fixture(scope="session")
def shared():
    """The folder whose data/ holds real recordings and whose weights/ holds the music CNN."""
    if SHARED is None or not (SHARED / "data").is_dir():
        pytest.skip("needs real recordings: set SKROAR_TEST_DATA")
    return SHARED


@pytest.fixture(scope="session")
def roars(tmp_path_factory):
    """The table of synthetic roars. Copy it before changing it."""
    from skroar.datasets import make_roars

    return make_roars(tmp_path_factory.mktemp("roars"))


@pytest.fixture(scope="session")
def tone():
    """Make a clip of a sine wave, with seeded noise if asked."""

    def make(hertz=440.0, seconds=0.5, rate=8000, noise=0.0, seed=0):
        t = np.arange(round(seconds * rate)) / rate
        hiss = noise * np.random.default_rng(seed).standard_normal(len(t))
        return Clip(0.5 * np.sin(2 * np.pi * hertz * t) + hiss, rate)

    return make


@pytest.fixture(scope="session")
def nights(tmp_path_factory):
    """The marks of four synthetic nights. Copy the table before changing it."""
    from skroar.datasets import make_nights

    return make_nights(tmp_path_factory.mktemp("nights"), n_nights=4)
