"""Settings for the tests and for the docstrings' examples alike."""

import os
import sys

import pytest

os.environ["MPLBACKEND"] = "Agg"
os.environ["SKROAR_CACHE_GB"] = "0"  # the user's cache on disk is left alone
os.environ.setdefault("OMP_NUM_THREADS", "1")  # as there is a worker for each core


@pytest.fixture(autouse=True, scope="session")
def float32_by_default():
    """Hide a CPU's bfloat16, so that tolerances hold anywhere. Tests of it ask for it by name."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("torch.cpu.get_capabilities", dict)
        if "CI" in os.environ:  # GitHub's Macs list a GPU that they often can't use
            patch.setattr("torch.backends.mps.is_available", lambda: False)
        yield


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
