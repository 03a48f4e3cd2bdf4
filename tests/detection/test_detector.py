import os
import pickle
import shutil
import tracemalloc

import joblib
import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from skroar.audio import AudioError, load_clip, open_audio
from skroar.datasets import load_calls, save_calls
from skroar.detection import CallDetector, _image, _scan
from skroar.persistence import load_model, save_model


@pytest.fixture(scope="module")
def marks(nights):
    return nights[nights.day < "2024-06-03"]


@pytest.fixture(scope="module")
def night(nights):
    """The marks of a night that no detector here is trained on."""
    return nights[nights.day == "2024-06-04"]


@pytest.fixture(scope="module")
def detector(marks):
    return CallDetector().fit(marks)


@pytest.fixture(scope="module")
def found(detector, night):
    return detector.predict(night.path.iloc[0])


@pytest.fixture
def card(night, tmp_path):
    """A folder of three short recordings, each with the night's first bout."""
    wave, rate = soundfile.read(night.path.iloc[0], frames=30 * 16_000)
    (tmp_path / "card").mkdir()
    for day in (1, 2, 3):
        soundfile.write(tmp_path / "card" / f"2024070{day}_115955.wav", wave, rate)
    return tmp_path / "card"


def test_new_roars_are_found_once_each_with_their_times(found, night, tmp_path):
    assert list(found.columns) == ["path", "start", "end", "score", "time", "day"]
    np.testing.assert_allclose(found[["start", "end"]], night[["start", "end"]], atol=0.3)
    assert abs(found.time - night.time.to_numpy()).max() < pd.Timedelta(seconds=0.3)
    assert set(found.day) == {"2024-06-04"} and found.score.between(0, 1).all()
    save_calls(found, tmp_path / "found.csv")
    assert len(load_calls(tmp_path / "found.csv", labelled=False)) == len(found)


def test_the_score_counts_misses_and_false_alarms(detector, night):
    moved = night.iloc[:1].assign(start=0.0, end=0.5)
    n = len(night)
    assert detector.score(pd.concat([night.iloc[3:], moved])) == 2 * (n - 3) / (n + n - 2)


def test_it_is_an_estimator_that_survives_saving(detector, card, tmp_path):
    with pytest.raises(NotFittedError):
        clone(detector).predict(card)
    path = next(card.iterdir())
    save_model(detector, tmp_path / "detector.skroar")
    for copy in (load_model(tmp_path / "detector.skroar"), pickle.loads(pickle.dumps(detector))):
        pd.testing.assert_frame_equal(copy.predict(path), detector.predict(path))
        assert copy.get_params() == CallDetector().get_params()
    assert copy.set_params(threshold=1).predict(path).empty
    with pytest.raises(ValueError, match="threshold must be"):
        copy.set_params(threshold=2).predict(path)


def test_the_result_does_not_depend_on_where_blocks_fall(detector, found, monkeypatch):
    monkeypatch.setattr(_scan, "BLOCK", 44)
    monkeypatch.setattr(_image, "_PIECE_SAMPLES", 70_001)
    pd.testing.assert_frame_equal(detector.predict(found), found, atol=1e-3)


def test_the_image_puts_a_click_at_its_time_at_any_rate(detector, tmp_path):
    settings = detector.settings_
    for rate in (8000, 22_050, 44_101):
        wave = np.random.default_rng(0).normal(0.3, 1e-4, 60 * rate)
        wave[round(1000 * settings.step / settings.sample_rate * rate)] = 0.9
        soundfile.write(tmp_path / "click.wav", wave, rate, "FLOAT")
        with open_audio(tmp_path / "click.wav") as audio:
            loudness = _image.Recording(audio, settings).ratios(-50, 1200)[:40].mean(0)
        assert loudness.argmax() == 1050 and loudness[:1000].max() < 20


def test_gain_rate_and_channels_change_nothing(detector, card, tmp_path):
    expected = detector.predict(path := min(card.iterdir()))
    wave = soxr.resample(*soundfile.read(path), 44_100) / 50
    soundfile.write(tmp_path / "a.flac", np.stack([0 * wave, wave], axis=1), 44_100, "PCM_24")
    table = pd.DataFrame({"path": tmp_path / "a.flac", "channel": [1, 2], "site": "east"})
    found = detector.predict(table)
    np.testing.assert_allclose(found.start, expected.start, atol=0.2)
    assert set(found.channel) == {2} and set(found.site) == {"east"} and "time" not in found


def test_silence_rain_and_other_species_are_not_calls(detector, tmp_path):
    rng, t = np.random.default_rng(0), np.arange(30 * 16_000) / 16_000
    hiss = rng.normal(0, 0.002, len(t))
    sounds = {
        "silence": 0 * t,
        "one_sample": t[:1],
        "rain": hiss + rng.normal(0, 0.2, len(t)) * (rng.random(len(t)) < 0.002),
        "gusts": hiss * (1 + 30 * (t % 5 < 1.3)),
        "bird": hiss + 0.2 * np.sin(2 * np.pi * 2500 * t + 60 * np.sin(20 * t)) * (t % 3 < 1.2),
    }
    for name, wave in sounds.items():
        soundfile.write(tmp_path / f"{name}_20240601_220000.wav", wave, 16_000)
    found = detector.predict(tmp_path)
    assert found.empty and {"path", "start", "time", "day"} <= set(found.columns)


def test_times_follow_a_table_a_zone_and_the_turn_of_the_day(detector, card):
    path = min(card.iterdir())
    assert set(detector.predict(path).day) == {"2024-06-30", "2024-07-01"}
    assert set(detector.predict(path, day_start=0).day) == {"2024-07-01"}
    table = pd.DataFrame({"path": [path], "time": [pd.Timestamp("2020-01-01 03:00")]})
    assert set(detector.predict(table).time.dt.hour) == {3}
    utc = path.rename(path.with_name("20240701_220000Z.wav"))
    assert set(detector.predict(utc, time_zone="UTC+2").time.dt.hour) == {0}


def test_a_damaged_file_costs_no_other(detector, card):
    good = detector.predict(card)
    first, second, third = sorted(card.iterdir())
    second.write_bytes(second.read_bytes()[:5000])
    soundfile.write(card / "nan.wav", np.r_[np.zeros(9000), np.nan], 16_000, "FLOAT")
    soundfile.write(card / "slow.wav", np.zeros(900), 100)
    with pytest.warns(UserWarning, match=f"(?s)Skipped 4 of 6.*{second.name}.*nan.wav.*slow.*gone"):
        found = detector.predict([card, card / "gone.wav"])
    assert found.start.tolist() == good.start[good.path != str(second)].tolist()
    assert set(found.path) == {str(first), str(third)} and len(found.attrs["skipped"]) == 4
    with pytest.raises(AudioError, match="cut short"):
        detector.predict(second)


def test_an_interrupted_run_resumes(detector, card, monkeypatch, tmp_path):
    monkeypatch.setenv("SKROAR_HOME", str(tmp_path / "home"))
    paths, scan, scanned = sorted(map(str, card.iterdir())), _scan.Scanner.scan, []

    def scan_until_the_third(self, source, advance):
        scanned.append(source[0])
        if len(scanned) == 3:
            raise KeyboardInterrupt
        return scan(self, source, advance)

    monkeypatch.setattr(_scan.Scanner, "scan", scan_until_the_third)
    with pytest.raises(KeyboardInterrupt):
        detector.predict(card)
    before = os.stat(paths[1])  # noqa: PTH116
    soundfile.write(paths[1], np.zeros(30 * 16_000), 16_000)
    os.utime(paths[1], ns=(before.st_atime_ns, before.st_mtime_ns))
    save_model(detector, tmp_path / "m.skroar")
    resumed = load_model(tmp_path / "m.skroar").predict(card)
    assert scanned[3:] == paths[1:] and set(resumed.path) == {paths[0], paths[2]}
    assert not list((tmp_path / "home" / "unfinished").iterdir())
    pd.testing.assert_frame_equal(resumed, detector.predict(card))


def test_jobs_on_dask_give_the_same_calls(detector, card):
    distributed = pytest.importorskip("distributed")
    copy = pickle.loads(pickle.dumps(detector)).set_params(n_jobs=2)
    client = distributed.Client(processes=False, threads_per_worker=2, dashboard_address=None)
    with client, joblib.parallel_config("dask"):
        found = copy.predict(card)
    pd.testing.assert_frame_equal(found, detector.predict(card), atol=1e-4)


def test_memory_does_not_grow_with_the_file(detector, night, tmp_path, monkeypatch):
    monkeypatch.setattr(_image, "_PIECE_SAMPLES", 1 << 17)
    wave, rate = soundfile.read(night.path.iloc[0], dtype="int16")
    soundfile.write(tmp_path / "long.wav", np.tile(wave, 5), rate)
    tracemalloc.start()
    found = detector.predict(tmp_path / "long.wav")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found) == 5 * len(night) and peak < 4 * 5 * len(wave) / 2


@pytest.mark.parametrize("kept", [slice(None, None, 2), slice(5)], ids=["half", "first five"])
def test_unmarked_calls_are_not_learned_as_background(marks, night, kept):
    detector = CallDetector().fit(marks.iloc[kept])
    assert detector.score(night) > 0.9
    assert (detector.marked_share_ < 0.8) == (kept.step == 2)


def test_cut_clips_and_unmarked_recordings_are_enough(roars, marks, night):
    clips = [load_clip(path) for path in roars.path[::6]]
    assert CallDetector().fit(clips, recordings=marks.path.iloc[0]).score(night) > 0.9


def test_bats_need_no_setting(tmp_path):
    rng, rate, rows = np.random.default_rng(0), 250_000, []
    for name in ("a.wav", "b.wav"):
        wave = rng.normal(0, 0.003, rate // 2)
        for start in np.arange(0.02, 0.48, 0.04) + rng.uniform(0, 0.01, 12):
            t = np.linspace(0, 1, rng.integers(800, 1400))
            hertz = rng.uniform(40e3, 48e3) + 45e3 * np.exp(-4 * t)
            call = np.sin(2 * np.pi * hertz.cumsum() / rate) * np.hanning(len(t))
            wave[int(start * rate) :][: len(t)] += rng.uniform(0.02, 0.3) * call
            rows.append((tmp_path / name, start, start + len(t) / rate))
        soundfile.write(tmp_path / name, wave, rate)
    marks = pd.DataFrame(rows, columns=["path", "start", "end"])
    assert CallDetector().fit(marks[:12]).score(marks[12:]) > 0.9


def test_what_cannot_teach_is_refused(marks, tmp_path):
    with pytest.raises(ValueError, match="at least 3 calls"):
        CallDetector().fit(marks.iloc[[0, 0, 1]])
    shutil.copy(marks.path.iloc[0], tmp_path / "a.wav")
    with pytest.raises(AudioError, match="past the end"):
        CallDetector().fit(marks.assign(path=tmp_path / "a.wav", end=500))
