from pathlib import Path

import pandas as pd
import pytest

from skroar.audio import as_clips
from skroar.datasets import list_recordings, load_calls, make_nights


def test_the_table_loads_and_its_marks_are_loud(nights):
    loaded = load_calls(Path(nights.path[0]).parent)
    pd.testing.assert_frame_equal(loaded, nights, check_dtype=False)
    before = nights.assign(start=nights.start - 0.3, end=nights.start)
    roars, gaps = ([clip.samples.std() for clip in as_clips(table)] for table in (nights, before))
    assert pd.Series(roars).min() > 2 * pd.Series(gaps).median()


def test_a_seed_settles_the_files_and_another_table_is_kept(tmp_path):
    first, second = (make_nights(tmp_path / name, n_nights=1).path[0] for name in "ab")
    assert Path(first).read_bytes() == Path(second).read_bytes()
    (tmp_path / "calls.csv").write_text("mine")
    with pytest.raises(FileExistsError):
        make_nights(tmp_path, n_nights=1)


def test_a_folder_and_its_marks_list_the_same_recordings(nights):
    folder = Path(nights.path[0]).parent
    for source in (nights, folder / "calls.csv"):
        listed = list_recordings(source)
        assert listed.path.tolist() == list_recordings(folder).path.tolist()
        assert set(listed.time.dt.strftime("%H:%M:%S")) == {"22:00:00"} and "label" not in listed
