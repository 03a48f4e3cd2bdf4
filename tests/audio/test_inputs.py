import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
import soundfile

from skroar.audio import AudioError, Clip, as_clips


def test_every_form_of_x_gives_the_same_clips(tmp_path, tone):
    clips = [tone(300), tone(500)]
    paths = [tmp_path / "a.wav", tmp_path / "b.wav"]
    for path, clip in zip(paths, clips, strict=True):
        soundfile.write(path, clip.samples, 8000, "FLOAT")
    names, waves = list(map(str, paths)), [clip.samples for clip in clips]
    table = pd.DataFrame({"path": names, "start": [0, None], "end": [None, 0.5]}, index=[7, 3])
    forms = [paths, names, np.array(names), table.path, table, clips, pd.Series(clips), waves]
    for X in [*forms, np.array(waves, dtype=float), table.convert_dtypes()]:
        assert list(as_clips(X, 8000)) == clips


@pytest.mark.parametrize(
    "X, cause",
    [
        ([np.zeros(9)], "no sample rate"),
        (np.zeros(9), "goes in a list"),
        ("a.wav", "in a list"),
        ([], "no clips"),
        (pd.DataFrame({"file": ["a.wav"]}), "'path' column"),
        (pd.DataFrame({"path": [None]}), "Row 0"),
        (pd.DataFrame({"path": ["a.wav"], "start": ["0:01"]}), "'start' column"),
        ([Clip(np.zeros(1300), 10)], "too long"),
    ],
)
def test_bad_x_is_refused(X, cause):
    with pytest.raises(ValueError, match=cause):
        as_clips(X)


def test_all_unreadable_files_are_reported_together():
    with pytest.raises(AudioError, match=r"(?s)2 clips.*a\.wav.*b\.wav"):
        as_clips(["a.wav", "b.wav"]).describe()


def test_a_clip_cannot_change_under_its_hash():
    samples = np.zeros(4, dtype=np.float32)
    clip = Clip(samples, 8000)
    samples[0] = 1
    assert not clip.samples.any()
    assert not pickle.loads(pickle.dumps(clip)).samples.flags.writeable
    with pytest.raises(dataclasses.FrozenInstanceError):
        clip.sample_rate = 1
    assert clip != Clip(clip.samples, 8001)


def test_integer_samples_are_pcm():
    assert Clip(np.array([-32768, 16384], np.int16), 8).samples.tolist() == [-1, 0.5]
    assert Clip(np.array([0, 128], np.uint8), 8).samples.tolist() == [-1, 0]
