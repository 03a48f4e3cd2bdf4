import pandas as pd
import pytest

from skroar._groups import resolve_groups
from skroar.datasets import load_calls


@pytest.fixture
def load(sound, text):
    def run(header, *rows, **options):
        lines = (f"{sound(f'{i}.wav')},Leo,{row}" for i, row in enumerate(rows))
        return load_calls(text("\n".join([f"path,label,{header}", *lines])), **options)

    return run


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("time", "2024-03-31T23:58:00"),
        ("time", "2024-03-31 23:58:00+02:00"),
        ("time", "20240331_235800"),
        ("Timestamp", "31/03/2024 23:58"),
        ("time", "3/31/24 11:58 PM"),
        ("time", "2024/3/31 23:58"),
        ("time", "31 Mar 2024 23:58"),
        ("date", "31.03.2024 23:58:00"),
        ("day", "2024-03-31 23:58:00"),
        ("Date,Time", "31-Mar-24,23:58"),
        ("day,time", "2024-03-31,235800"),
    ],
)
def test_ways_of_writing_a_time(header, cells, load):
    calls = load(header, cells)
    assert (calls.time[0], calls.day[0]) == (pd.Timestamp("2024-03-31 23:58"), "2024-03-31")


def test_day_or_month_first(load):
    for on_error in ("raise", "skip"):
        with pytest.raises(ValueError, match=r"row 2: '03/04/2020' may have.*date_order"):
            load("day", "03/04/2020", on_error=on_error)
    assert load("day", "03/04/2020", date_order="mdy").day[0] == "2020-03-04"
    assert load("day", "03/04/2020", "13/4/2020").day[0] == "2020-04-03"
    assert load("day", "03/04/2020", "4/13/2020").day[0] == "2020-03-04"
    with pytest.raises(ValueError, match="not a date with the month first"):
        load("day", "13/04/2020", date_order="mdy")
    with pytest.raises(ValueError, match="not a date"):
        load("time", "45355.5")


def test_a_bout_through_midnight(load):
    rows = ["2024-03-31,23:58", "2024-03-31,23:59", "2024-04-01,00:00", "2024-04-01,00:01"]
    rows += ["2024-04-01,21:00", "2024-04-01,22:00"]
    calls = load("date,time", *rows)
    assert calls.day.tolist() == ["2024-03-31"] * 4 + ["2024-04-01"] * 2
    assert calls.bout.tolist() == ["bout1"] * 4 + ["bout2", "bout3"]
    calls = load("date,time", *rows, day_start=0, max_gap=3600)
    assert (calls.day.tolist(), calls.bout.nunique()) == (calls.date.tolist(), 2)


def test_given_groups_are_kept(load):
    calls = load("day,bout,time", "1,x,21:00", "night 2,x,22:00")
    assert calls.iloc[:, 2:].dropna(axis=1).to_dict("list") == {
        "day": ["1", "night 2"],
        "bout": ["x", "x"],
        "clock": ["21:00", "22:00"],
    }


def test_derived_groups_match_the_synthetic_truth(roars, tmp_path):
    roars[["path", "label", "time"]].to_csv(tmp_path / "t.csv", index=False)
    calls = load_calls(tmp_path / "t.csv")
    assert calls.day.tolist() == roars.day.tolist()
    assert calls.bout.factorize()[0].tolist() == roars.bout.factorize()[0].tolist()


def test_recorders_on_one_clock(sound, tmp_path):
    sound("Leo/20240331_220000.WAV", comment="Recorded at 22:00:00 31/03/2024 (UTC) by AudioMoth")
    sound("Leo/6609DCE0.WAV")
    sound("Leo/S4A03895_20240401_000000.wav")
    local = "Recorded at 01:00:00 01/04/2024 (UTC+3) by AudioMoth 243B1F026488F56E"
    sound("Leo/20240401_010000.WAV", comment=local)
    with pytest.raises(ValueError, match="time_zone="):
        load_calls(tmp_path)
    assert "time" not in load_calls(tmp_path, labelled=False)
    for zone in ("Africa/Harare", "UTC+2"):
        assert (
            load_calls(tmp_path, time_zone=zone).time.tolist() == [pd.Timestamp("2024-04-01")] * 4
        )


def test_selections_in_a_long_recording(sound, text):
    labels = "1\t2\tLeo\n5\t6\tMia\n30.5\t31\tLeo\n200\t201\tLeo"
    sound("S4A_20240331_235950.wav", seconds=210), sound("night.wav", seconds=210)
    named = load_calls(text(labels, "S4A_20240331_235950.txt"))
    assert named.time[2] == pd.Timestamp("2024-04-01 00:00:20.5")
    assert named.day.nunique() == 1
    plain = load_calls(text(labels, "night.txt"))
    assert named.bout.tolist() == plain.bout.tolist() == ["bout1", "bout2", "bout1", "bout3"]


def test_clips_beside_a_long_recording_are_not_bouts_of_their_own(sound, text):
    sound("night.wav", seconds=210), sound("a.wav"), sound("b.wav")
    clips = "path,label,start,end\na.wav,Leo,0,1\nb.wav,Leo,1,2"
    assert "bout" not in load_calls(text(clips))
    calls = load_calls(text(f"{clips}\nnight.wav,Leo,1,2\nnight.wav,Leo,200,201"))
    assert calls.bout.tolist() == ["bout1", "bout1", "bout2", "bout3"]


def test_every_call_has_a_bout_if_only_some_have_times(sound, tmp_path):
    for name in ("20240301_220000", "20240302_220000", "a", "b"):
        sound(f"Leo/{name}.wav")
    calls = load_calls(tmp_path)
    assert calls.bout.tolist() == ["bout1", "bout2", "bout3", "bout3"]
    assert resolve_groups("bout", calls).tolist() == [0, 1, 2, 2]
