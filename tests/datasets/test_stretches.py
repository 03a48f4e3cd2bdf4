import pytest
from hypothesis import given
from hypothesis import strategies as st

from skroar.datasets import load_calls
from skroar.datasets._formats._units import as_measure


@pytest.fixture
def load(sound, text):
    sound("a.wav", seconds=100, channels=2)

    def run(header, *rows, **options):
        lines = [f"path,label,{header}", *(f"a.wav,Leo,{row}" for row in rows)]
        return load_calls(text("\n".join(lines)), **options)

    return run


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("begin,end", "61.5,63"),
        ("onset,offset", "61.5,63"),
        ("onset_s,offset_s,duration", "61.5,63,100"),
        ("Start (sec),Stop [seconds]", "61.5,63"),
        ("StartTime,EndTime", "61.5,63"),
        ("OFFSET,DURATION", "61.5,1.5"),
        ("start_time_s,duration_s", "61.5,1.5"),
        ("start,length", "61.5,1.5"),
        ("Time (s),Dur (ms)", "61.5,1500"),
        ("Begin Time (s),Delta Time (s)", "61.5,1.5"),
        ("start_ms,end_ms", "61500,63000"),
        ("start (min),end (min)", "1.025,1.05"),
        ("onset_sample,offset_sample", "61500,63000"),
        ("onset_sample,offset_sample,onset_s,offset_s", "61500,63000,61.5,63"),
        ("start,end", "1:01.5,0:01:03"),
        ("Start (mm:ss),End (mm:ss)", "01:01.500,01:03"),
        ("start,end", "61.5 s,63000 ms"),
        ("from,to", "61.5,63"),
        ("tmin,tmax", "61.5,63"),
        ("event_start_seconds,event_end_seconds", "61.5,63"),
        ("start,end,duration,offset", "61.5,63,100,2"),
        ("begin,onset_ms,end (s)", "61.5,61500,63"),
    ],
)
def test_ways_of_giving_a_stretch(header, cells, load):
    assert load(header, cells).loc[0, ["start", "end"]].tolist() == [61.5, 63]


def test_named_columns_keep_their_units(load):
    calls = load("a (ms),b [ms]", "1500,500", columns={"start": "a (ms)", "duration": "b [ms]"})
    assert calls.loc[0, ["start", "end"]].tolist() == [1.5, 2]


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        ("start,bis", ["1,2"], r"no column gives its end; it may be 'bis' \(2\)"),
        ("von,end", ["1,2"], r"no column gives its start; it may be 'von' \(1\)"),
        ("offset", ["1"], "no column gives its end"),
        ("von,bis", ["1,2", "3,4"], r"2 rows that name the whole.*'von' \(1, 3\), 'bis' \(2, 4\)"),
        ("take", ["x", "x"], "row 3: the same call is in .*row 2"),
        ("roar_start,roar_end", ["1,2"], r"'roar_start' \(1\) and 'roar_end' \(2\) may say"),
        ("start (frames),end (frames)", ["1,2"], "may say where each call lies"),
        ("start_ms,duration", ["1000,2"], "may be in different units"),
        ("start_ms,end_ms", ["1.250,2.500"], "may be 1.25 or 1250"),
        ("duration,wo", ["2,5"], r"duration of 2 s in a file of 100 s, and no start.*'wo' \(5\)"),
        ("roar_start", ["1"], r"'roar_start' \(1\) may say"),
        ("begin,onset,end", ["1,2,3"], "could each be the start"),
        ("start (mm:ss),end (mm:ss)", ["1.01,1.03"], "not written as its header says"),
        ("start,duration", ["1,"], "its duration is blank"),
        ("start,end", ["1:75,2:00"], "'1:75' is not a number"),
        ("start,end,Channel,channel", ["1,2,1,2"], "two columns are called 'channel'"),
    ],
)
def test_a_stretch_in_doubt_is_refused(header, rows, message, load):
    with pytest.raises(ValueError, match=message):
        load(header, *rows)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("duration", "99.9"),
        ("from,to", "Leo,Mia"),
        ("start_freq,end_freq", "100,200"),
        ("source_start,source_end", "100,200"),
    ],
)
def test_columns_that_only_describe_a_clip(header, cells, load):
    assert list(load(header, cells).columns) == ["path", "label", *header.split(",")]


def test_the_user_can_say_that_there_is_no_pair(load):
    assert "start" not in load("start", "7", columns={"start": None})
    assert "start" not in load("duration", "7", columns={"duration": None})
    assert "start" not in load("roar_start,roar_end", "1,2", columns={"start": None})
    assert load("start", "7", columns={"end": None}).start[0] == 7


def test_columns_that_agree_are_one(load):
    calls = load("Channel,channel,note,note", "1,1.0,x,x", "2,2,y,y")
    assert calls.iloc[:, 2:].to_dict("list") == {"channel": [1, 2], "note": ["x", "y"]}


@given(st.integers(0, 10**8), st.sampled_from(".,"))
def test_every_spelling_of_a_time_is_one_number(milliseconds, mark):
    minutes, seconds = divmod(milliseconds / 1000, 60)
    spellings = [
        (f"{milliseconds / 1000:.3f}", "s"),
        (f"{milliseconds}", "ms"),
        (f"{milliseconds} ms", ""),
        (f"{minutes:.0f}:{seconds:06.3f}", ""),
        (f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}", "ms"),
    ]
    for text, unit in spellings:
        assert as_measure(text.replace(".", mark), unit, mark) == milliseconds / 1000
