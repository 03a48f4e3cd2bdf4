import pytest


@pytest.fixture(scope="session")
def clips(tone):
    return [tone(300 + 500 * (k % 3), 0.2, noise=0.1, seed=k) for k in range(12)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skroar"
