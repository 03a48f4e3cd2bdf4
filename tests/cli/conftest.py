import pytest

from skroar.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command in a temporary folder, and return its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())
