import pickle
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing

import diskcache
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays, floating_dtypes

from skroar import _cache, _disk_cache
from skroar._disk_cache import through_disk
from skroar.features import AudioEmbedding, CNNFeatures
from skroar.representations import LMSpectrogram

DIGESTS = [bytes([k]) for k in range(40)]

# Prints each digest that it computes, and waits for a line of input before its first result.
WORKER = """
import sys
import numpy as np
from skroar._disk_cache import through_disk

def compute(digests):
    print(*(digest[0] for digest in digests), flush=True)
    sys.stdin.readline()
    return [np.full(1000, digest[0]) for digest in digests]

results = through_disk("step", [bytes([k]) for k in range(40)], compute)
assert [results[bytes([k])][0] for k in range(40)] == list(range(40))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SKROAR_HOME", str(tmp_path))
    monkeypatch.setenv("SKROAR_CACHE_GB", "1")
    yield tmp_path / "skroar-cache"
    as_a_new_process()


def as_a_new_process():
    if (store := _disk_cache._disk().store) is not None:
        store.close()
    _disk_cache._open.cache_clear()
    _cache._store.clear()


def n_computed(settings="step"):
    """Ask for the forty arrays, check them, and count those that had to be computed."""
    computed = []

    def compute(digests):
        computed.extend(digests)
        return [np.full(1000, digest[0]) for digest in digests]

    results = through_disk(settings, DIGESTS, compute)
    assert all((results[digest] == digest[0]).all() for digest in DIGESTS)
    return len(computed)


def edit(folder, statement, *values):
    with closing(sqlite3.connect(folder / "cache.db")) as database, database:
        database.execute(statement, values)


def start_worker():
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", WORKER], text=True, **pipes)


@given(arrays(floating_dtypes(), array_shapes(min_side=0)))
def test_an_array_comes_back_exactly_and_only_under_its_key(array):
    stored = _disk_cache._encode(b"key", array)
    np.testing.assert_array_equal(_disk_cache._decode(b"key", stored), array, strict=True)
    assert _disk_cache._decode(b"other", stored) is None


def test_new_settings_or_a_new_algorithm_compute_afresh(monkeypatch):
    assert [n_computed(), n_computed(), n_computed("other")] == [40, 0, 40]
    monkeypatch.setattr(_disk_cache, "ALGORITHM", "next")
    assert n_computed() == 40


def test_workers_that_start_together_share_the_work():
    with start_worker() as first, start_worker() as second:
        begun = [worker.stdout.readline() for worker in (first, second)]
        first.stdin.close(), second.stdin.close()
        rest = [worker.stdout.read() for worker in (first, second)]
    assert first.returncode == second.returncode == 0
    assert Counter(" ".join(begun + rest).split()) == Counter(map(str, range(40)))
    assert n_computed() == 0


def test_a_killed_workers_claims_are_taken_over():
    with start_worker() as worker:
        assert worker.stdout.readline()
        worker.kill()
    assert [n_computed(), n_computed()] == [40, 0]


def test_a_failure_gives_up_its_claims():
    with pytest.raises(ZeroDivisionError):
        through_disk("step", DIGESTS, lambda digests: 1 / 0)
    assert len(_disk_cache._disk().store) == 0


def test_the_size_is_bounded_and_can_be_lowered(folder, monkeypatch):
    for gigabytes, most in [("0.001", 1e6), ("0.0002", 2e5)]:
        monkeypatch.setenv("SKROAR_CACHE_GB", gigabytes)
        for settings in "abcdef":
            n_computed(settings)
        as_a_new_process()
        assert most / 2 < sum(file.stat().st_size for file in folder.iterdir()) <= most


def test_a_size_of_nought_writes_nothing_and_nonsense_is_refused(folder, monkeypatch):
    monkeypatch.setenv("SKROAR_CACHE_GB", "0")
    assert [n_computed(), n_computed()] == [40, 40] and not folder.exists()
    with monkeypatch.context() as patch, pytest.raises(ValueError, match=r"SKROAR_CACHE_GB.*2GB"):
        patch.setenv("SKROAR_CACHE_GB", "2GB")
        n_computed()


@pytest.mark.parametrize("pragma", ["max_page_count = 20", "query_only = 1"])
def test_a_full_or_read_only_disk_only_turns_it_off(pragma):
    _disk_cache._disk().store._sql(f"PRAGMA {pragma}")
    assert [n_computed(), n_computed()] == [40, 40]
    assert _disk_cache._disk().store is None


def test_a_folder_that_cannot_be_made_only_turns_it_off(folder):
    folder.write_text("in the way")
    assert n_computed() == 40 and folder.read_text() == "in the way"


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "cache.db").write_bytes(b"no database" * 1000),
        lambda folder: edit(folder, "ALTER TABLE Cache DROP COLUMN tag"),
        lambda folder: edit(folder, "UPDATE Settings SET value = 'x' WHERE key LIKE 'evict%'"),
    ],
    ids=["file", "table", "setting"],
)
def test_a_damaged_database_is_replaced_and_nothing_else_is(folder, damage):
    n_computed()
    as_a_new_process()
    damage(folder)
    (folder / "mine.csv").touch()
    assert n_computed() == 40
    as_a_new_process()
    assert [n_computed(), n_computed()] == [40, 0] and (folder / "mine.csv").exists()


def test_a_damaged_row_is_computed_again(folder):
    n_computed()
    edit(folder, "UPDATE Cache SET value = substr(value, 1, 500) WHERE rowid = 3")
    assert [n_computed(), n_computed()] == [1, 0]


def test_a_row_is_never_unpickled(folder, monkeypatch):
    n_computed()
    row = diskcache.core.MODE_PICKLE, pickle.dumps(np.zeros(1000))
    edit(folder, "UPDATE Cache SET mode = ?, value = ?", *row)
    monkeypatch.delattr(pickle, "load")
    assert n_computed() == 40


class Louder(LMSpectrogram):
    pass


@pytest.mark.parametrize("kind, again", [(LMSpectrogram, 0), (Louder, 2)])
def test_a_network_runs_once_unless_a_users_class_feeds_it(kind, again, tone, monkeypatch):
    clips, seen, compute = [tone(300), tone(900)], [], CNNFeatures.compute
    step = CNNFeatures(representation=kind(size=(32, 32)), layers=["relu"], weights=None)
    first = step.fit_transform(clips)
    as_a_new_process()
    monkeypatch.setattr(CNNFeatures, "compute", lambda s, c: seen.extend(c) or compute(s, c))
    np.testing.assert_array_equal(step.fit_transform(clips), first)
    assert len(seen) == again


def test_a_users_function_is_not_kept(tone, folder):
    AudioEmbedding(lambda wave: wave[:, :4]).fit_transform([tone()])
    assert not folder.exists()
