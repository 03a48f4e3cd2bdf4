import numpy as np
import pytest
import soundfile


@pytest.fixture
def sound(tmp_path):
    """Write a recording whose channel k holds the constant k / 8, and return its path as text."""

    def write(name, seconds=3, channels=1, comment=None):
        path = tmp_path.resolve() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with soundfile.SoundFile(path, "w", 1000, channels, format="WAV") as file:
            if comment:
                file.comment = comment
            file.write(np.ones((seconds * 1000, 1)) * np.arange(1, channels + 1) / 8)
        return str(path)

    return write


@pytest.fixture
def text(tmp_path):
    """Write a text file and return its path."""

    def write(content, name="calls.csv", encoding="utf-8"):
        path = tmp_path.resolve() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding))
        return path

    return write
