from contextlib import suppress

import pandas as pd
import pytest

from skroar.datasets import load_calls


def test_a_folder_for_each_class(sound, text, tmp_path):
    paths = [sound("007/A.WAV"), sound("007/b.wav"), sound("NA/deep/c.wav")]
    for junk in ("007/._a.wav", ".DS_Store", "NA/Thumbs.db", "__MACOSX/NA/c.wav", "readme.txt"):
        text("junk", junk)
    with suppress(OSError):  # Windows lets only some users make links
        (tmp_path / "NA/loop").symlink_to(tmp_path, target_is_directory=True)
    assert load_calls(tmp_path).to_dict("list") == {"path": paths, "label": ["007", "007", "NA"]}
    assert load_calls(tmp_path, labelled=False).to_dict("list") == {"path": paths}


def test_no_sound_is_passed_over(sound, text, tmp_path):
    with pytest.raises(ValueError, match="no audio files"):
        load_calls(tmp_path)
    sound("Leo/a.wav"), sound("stray.wav"), sound("unknown/b.wav"), text("....", "Leo/phone.wma")
    faults = "(?s)phone.wma: .*Convert.*stray.wav: it has no label.*b.wav: its label is 'unknown'"
    with pytest.raises(ValueError, match=faults):
        load_calls(tmp_path)


def test_pattern(sound, tmp_path):
    sound("site/Leo/20240331/b1_7.WAV"), sound("site/Leo/20240401/b1_8.wav")
    pattern = "{label}/{day}/{bout}_{take}.wav"
    assert load_calls(tmp_path, pattern=pattern).iloc[:, 1:].to_numpy().tolist() == [
        ["Leo", "2024-03-31", "b1", 7],
        ["Leo", "2024-04-01", "b1", 8],  # perhaps one bout, through midnight
    ]
    sound("site/Leo/20240409/b1_1.wav")
    assert load_calls(tmp_path, pattern=pattern).bout.nunique() == 3
    sound("site/odd.wav")
    with pytest.raises(ValueError, match=r"odd\.wav doesn't fit the pattern"):
        load_calls(tmp_path, pattern=pattern)


def test_real_files(shared):
    assert len(load_calls(shared / "data/field_files/codecs", labelled=False)) == 17
    with pytest.warns(UserWarning, match="Skipped 1 of 8.*empty_2c"):
        calls = load_calls(shared / "data/field_files/recorders", labelled=False, on_error="skip")
    assert calls.time.dropna().tolist() == [pd.Timestamp("2019-05-22 06:00")]
