import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import soundfile
from cachetools import LRUCache
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline

from skroar import _cache
from skroar.audio import Clip
from skroar.representations import MelSpectrogram


def test_cross_validation_computes_each_clip_once(tone, monkeypatch):
    seen, compute = [], MelSpectrogram.compute
    monkeypatch.setattr(MelSpectrogram, "compute", lambda s, c: seen.extend(c) or compute(s, c))
    clips = [tone(100 * k) for k in range(1, 9)]
    cross_validate(make_pipeline(MelSpectrogram(), DummyClassifier()), clips, [0, 1] * 4, cv=4)
    assert len(seen) == len(set(seen)) == 8


def test_a_rewritten_file_is_read_afresh(tmp_path, tone):
    path = tmp_path / "a.wav"
    soundfile.write(path, tone(300).samples, 8000)
    stat, mel = path.stat(), MelSpectrogram().fit([path])
    before = mel.transform([path])
    soundfile.write(path, tone(2000).samples, 8000)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert path.stat().st_size == stat.st_size
    assert mel.transform([path])[0].sum(1).argmax() > before[0].sum(1).argmax()


def test_a_file_is_decoded_again_only_for_new_work(tmp_path, tone, monkeypatch):
    path, reads, read = tmp_path / "a.wav", [], soundfile.SoundFile.read
    soundfile.write(path, np.c_[tone(300).samples, tone(900).samples], 8000, "FLOAT")
    monkeypatch.setattr(
        soundfile.SoundFile, "read", lambda *a, **k: reads.append(1) or read(*a, **k)
    )
    table = pd.DataFrame({"path": [path, path], "channel": [1, 2]})
    for n_mels, n_reads in [(20, 2), (20, 2), (30, 4)]:
        mel = MelSpectrogram(n_mels=n_mels)
        images = mel.fit_transform(table)
        assert len(reads) == n_reads
        np.testing.assert_allclose(images, mel.compute([tone(300), tone(900)]), rtol=1e-4)


def test_results_are_not_shared_between_settings_or_with_the_user(tone):
    mel = MelSpectrogram(size=None).fit([tone()])
    mel.transform([tone()])[0][:] = 0
    assert mel.transform([tone()])[0].any()
    assert mel.set_params(n_mels=20).fit_transform([tone()])[0].shape[0] == 20


def test_the_cache_stays_bounded_and_right_under_threads(monkeypatch):
    store = LRUCache(5000, _cache._store.getsizeof)
    monkeypatch.setattr(_cache, "_store", store)
    clips = [Clip(np.full(100, k / 100), 8000) for k in range(50)]

    def run(factor):
        results = _cache.cached_map(factor, clips, lambda cs: [factor * c.samples for c in cs], 4)
        return all((r == factor * c.samples).all() for r, c in zip(results, clips, strict=True))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(run, [1, 2] * 10))
    assert 0 < store.currsize <= 5000
