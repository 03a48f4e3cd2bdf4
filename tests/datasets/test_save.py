import csv
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from skroar.datasets import load_calls, save_calls

pieces = [*"=+-@'\",;\t\n 07.eé狮", "NA", "TRUE", "inf", "Mar", "unknown"]
names = st.lists(st.sampled_from(pieces), max_size=4).map(lambda p: "".join(p).strip()).filter(bool)


@settings(max_examples=60)
@given(st.lists(names, min_size=1, max_size=3))
@example(["007", "7", "'7"])
@example(["=1+1", "'=1+1", "'Iwi"])
def test_text_reads_back_unchanged(tmp_path_factory, texts):
    folder = tmp_path_factory.getbasetemp().resolve()
    soundfile.write(folder / "-a.wav", np.zeros(8), 8000)
    stretch = {"path": str(folder / "-a.wav"), "bout": "b", "start": 0.0, "end": 0.001}
    table = pd.DataFrame({**stretch, "prediction": texts, "=note": texts})
    save_calls(table, folder / "saved.csv", overwrite=True)
    assert_frame_equal(load_calls(folder / "saved.csv", labelled=False), table)
    with (folder / "saved.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not any(cell[0] in "=+-@\t\r" for row in csv.reader(file) for cell in row)


def test_what_a_spreadsheet_would_alter_is_marked(tmp_path):
    altered, kept = ["007", "1E5", "3-4", "MAR1", "TRUE", "1" * 16], ["7", "Leo", "L7", "Mary"]
    table = pd.DataFrame({"label": pd.Categorical(altered + kept), "score": -0.5})
    save_calls(table, tmp_path / "t.csv")
    saved = pd.read_csv(tmp_path / "t.csv")
    assert saved.label.tolist() == [f"'{text}" for text in altered] + kept
    assert (saved.score == -0.5).all()


def test_predictions_read_back(roars, tmp_path):
    table = roars.assign(score=np.random.default_rng(0).normal(size=len(roars)) * 1e-4, fold=1)
    table = table.assign(runner_up=table.label.shift(), correct=table.score > 0)
    save_calls(table, tmp_path / "t.csv")
    assert_frame_equal(load_calls(tmp_path / "t.csv"), table, check_exact=True)


def test_a_table_moves_with_its_folder(sound, tmp_path):
    save_calls(pd.DataFrame({"path": [Path(sound("x/a/1.wav"))]}), tmp_path / "x/t.csv")
    shutil.copytree(tmp_path / "x", tmp_path / "y")
    assert Path(load_calls(tmp_path / "y/t.csv", labelled=False).path[0]).match("y/a/1.wav")


def test_raven(sound, tmp_path):
    table = pd.DataFrame(
        {
            "path": [sound("b.wav", channels=2), sound("a.wav")],
            "start": [0.5, np.nan],
            "end": [1.25, np.nan],
            "channel": [2, np.nan],
            "Selection": [8, 9],
            "prediction": ["007", "=unknown"],
            "score": [0.75, -0.5],
            "runner_up": ["two\tlines\nhere", None],
        },
        index=[5, 5],
    )
    save_calls(table, tmp_path / "found.txt")
    raven = pd.read_csv(tmp_path / "found.txt", sep="\t", quoting=csv.QUOTE_NONE)
    assert raven.iloc[:, :8].to_numpy().tolist() == [
        [1, "Spectrogram 1", 2, 3.5, 4.25, 0, 500, "b.wav"],
        [2, "Spectrogram 1", 1, 0, 3, 0, 500, "a.wav"],
    ]
    assert raven.prediction.tolist() == ["007", "'=unknown"]
    calls = load_calls(tmp_path / "found.txt", labelled=False)
    same = ["path", "prediction", "score"]
    assert_frame_equal(calls[same], table[same].reset_index(drop=True))
    assert calls[["start", "end"]].to_numpy().tolist() == [[0.5, 1.25], [0, 3]]
    assert calls.runner_up[0] == "two lines here"


@pytest.mark.parametrize("name", ["t.csv", "t.txt"])
def test_nothing_is_overwritten_unasked(name, roars, tmp_path):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(FileExistsError, match=name):
        save_calls(roars, tmp_path / name)
    assert (tmp_path / name).read_text() == "earlier"
    save_calls(roars[:0], tmp_path / name, overwrite=True)
    assert load_calls(tmp_path / name).empty
    with pytest.raises(ValueError, match="must end in"):
        save_calls(roars, tmp_path / "t.xlsx")


def test_a_raven_sequence_counts_the_files_with_no_calls(sound, text, tmp_path):
    def begin_times(table, **options):
        save_calls(table, tmp_path / "found.txt", overwrite=True, **options)
        return pd.read_csv(tmp_path / "found.txt", sep="\t")["Begin Time (s)"].tolist()

    a, b, c, d = (sound(f"{name}.wav") for name in "abcd")
    table = pd.DataFrame({"path": [b, d], "start": 1.0, "end": 2.0})
    assert begin_times(table) == [4, 10]
    assert begin_times(table[:1]) == [1]
    assert begin_times(table, sequence=[d, c, b]) == [7, 1]
    with pytest.raises(ValueError, match=r"sequence lacks .*d\.wav"):
        begin_times(table, sequence=[a, b])

    header = "Begin Time (s)\tEnd Time (s)\tBegin File\tFile Offset (s)\n"
    marks = load_calls(text(f"{header}1\t2\td.wav\t1\n7\t8\tb.wav\t1", "s.txt"), labelled=False)
    assert begin_times(marks.assign(prediction="Leo")) == [1, 7]
    assert begin_times(marks[1:]) == [7]
