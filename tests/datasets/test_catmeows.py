import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pandas as pd
import pytest

from skroar import __version__
from skroar.datasets import _catmeows, fetch_catmeows


class RefuseLibraries(SimpleHTTPRequestHandler):
    """Serve only a client that says what it is, as Zenodo does."""

    def do_GET(self):
        if self.headers["User-Agent"] == f"skroar/{__version__}":
            return super().do_GET()
        return self.send_error(403)


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serve an archive of these files from a local server, in place of the real one."""
    monkeypatch.setenv("SKROAR_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    path = tmp_path / "dataset.zip"

    def write(files):
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        checksum = hashlib.md5(path.read_bytes()).hexdigest()
        monkeypatch.setattr(_catmeows, "_CHECKSUM", f"md5:{checksum}")
        return path

    handler = partial(RefuseLibraries, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setattr(_catmeows, "_URL", f"http://127.0.0.1:{server.server_port}/dataset.zip")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield write
        server.shutdown()


def test_downloads_once_and_repairs(publish):
    served = publish({"dataset/F_CAT01_EU_FN_OWN01_203.wav": b"meow", "dataset/notes.txt": b""})
    calls = fetch_catmeows()
    assert calls.iloc[:, 1:].to_dict("records") == [
        {"label": "CAT01", "bout": "CAT01_F2", "context": "food", "owner": "OWN01"}
    ]
    served.unlink()
    Path(calls.path[0]).write_bytes(b"me")
    assert Path(fetch_catmeows().path[0]).read_bytes() == b"meow"


def test_a_damaged_download_is_not_kept(publish, tmp_path):
    publish({}).write_bytes(b"something else")
    with pytest.raises(OSError, match=r"dataset\.zip.*SKROAR_HOME"):
        fetch_catmeows()
    assert not list((tmp_path / "home").iterdir())


def test_deleting_the_file_that_the_error_names_repairs_it(publish, tmp_path):
    publish({"dataset/F_CAT01_EU_FN_OWN01_203.wav": b"meow"})
    fetch_catmeows()
    (kept := tmp_path.resolve() / "home" / "dataset.zip").write_bytes(b"cut short")
    with pytest.raises(OSError, match="Delete it") as error:
        fetch_catmeows()
    assert str(error.value).startswith(f"{kept} is damaged") and kept.read_bytes() == b"cut short"
    kept.unlink()
    assert len(fetch_catmeows()) == 1


def test_real_names_give_the_published_table(publish, shared):
    table = pd.read_csv(shared / "data/catmeows/calls.csv").sort_values("path", ignore_index=True)
    publish({f"dataset/{Path(path).name}": b"" for path in table.path})
    pd.testing.assert_frame_equal(fetch_catmeows().iloc[:, 1:], table.iloc[:, 1:-1])
