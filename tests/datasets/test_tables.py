import datetime
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import soundfile
from pandas.testing import assert_frame_equal

from skroar.audio import as_clips
from skroar.datasets import load_calls

CLEAN = """path,label,start,end,fold
audio/a.wav,Léo,0.5,1.25,1
audio/b.wav,007,1.125,2.5,2
"""
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def expected(sound):
    return pd.DataFrame(
        {
            "path": [sound("audio/a.wav"), sound("audio/b.wav")],
            "label": ["Léo", "007"],
            "start": [0.5, 1.125],
            "end": [1.25, 2.5],
            "fold": [1, 2],
        }
    )


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.replace(".", ",").replace(",wav", ".wav"),
        "sep=;\n" + SEMICOLONS,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("0.5,1.25", '"0,5","1,25"').replace("1.125,2.5", '"1,125","2,5"'),
        "\ufeff" + CLEAN,
        CLEAN.replace("path,label,start", "Path, label ,Start (s)"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\r\n,,,,,\r\n\r\n"),
        "Roars; 2024\nFile,export.csv\n\n" + CLEAN,
        CLEAN.replace("\naudio/b", "\npath,label,start,end,fold\naudio/b"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("audio/", "D:\\field\\audio\\"),
        CLEAN.replace("audio/a.wav", "Audio/A.WAV"),
        CLEAN.replace("Léo", "Le\u0301o\xa0"),
    ],
)
def test_ways_of_saving_a_table(content, expected, text):
    assert_frame_equal(load_calls(text(content)), expected)


def test_a_path_is_spelled_as_on_disk_where_case_is_ignored(expected, text, monkeypatch):
    files = {path.casefold() for path in expected.path}
    monkeypatch.setattr("os.path.isfile", lambda path: str(path).casefold() in files)
    assert_frame_equal(load_calls(text(CLEAN.replace("audio/a", "Audio/A"))), expected)


def test_encodings(expected, text):
    assert_frame_equal(load_calls(text(CLEAN, encoding="utf-16")), expected)
    assert_frame_equal(load_calls(text(CLEAN, encoding="cp1252")), expected)
    assert_frame_equal(
        load_calls(text(CLEAN, encoding="mac_roman"), encoding="mac_roman"), expected
    )
    with pytest.raises(ValueError, match=r"calls\.csv: the file is not utf-8 text"):
        load_calls(text(CLEAN, encoding="cp1252"), encoding="utf-8")


def test_workbook(expected, tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "calls.xlsx"
    book.active.append(["Notes"])
    page = book.create_sheet("Roars")
    page.append(["Season one"])
    page.append(["Path", "Label", "Start", "End", "fold", "Date", "Time"])
    day = datetime.date(2024, 3, 4)
    page.append(["audio/a.wav", "Léo", 0.5, 1.25, 1, day, datetime.time(0, 0)])
    page.append(["audio/b.wav", 7, 1.125, 2.5, 2, day, datetime.time(1, 30)])
    page["B4"].number_format = "000"
    book.save(path)
    calls = load_calls(path)
    assert_frame_equal(calls[expected.columns], expected)
    assert calls.time.tolist() == [pd.Timestamp("2024-03-04"), pd.Timestamp("2024-03-04 01:30")]

    book.copy_worksheet(page)
    book.save(path)
    with pytest.raises(ValueError, match="choose one, as in sheet='Roars'"):
        load_calls(path)
    assert_frame_equal(load_calls(path, sheet="Roars"), calls)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ValueError, match=r"calls\.xlsx: the file is damaged"):
        load_calls(path)


def test_names_stay_text_and_numbers_stay_numbers(sound, text):
    sound("a.wav"), sound("b.wav"), sound("c.wav")
    table = (
        "path,label,bout,tag,kg,ok\na.wav,007,1,01,1.5,TRUE\n"
        "b.wav,7,01,2,NA,FALSE\nc.wav,NA,2,3,2,TRUE"
    )
    calls = load_calls(text(table))
    assert calls.label.tolist() == ["007", "7", "NA"]
    assert calls.bout.tolist() == ["1", "01", "2"]
    assert calls.tag.tolist() == ["01", "2", "3"]
    assert calls.kg.sum() == 3.5
    assert calls.ok.tolist() == [True, False, True]


def test_own_columns_and_audio_folder(sound, text, tmp_path):
    path = sound("card/one/a.wav")
    table = text("Recording,Lion,label,Time\na.wav,Leo,roar,dusk", "tables/t.csv")
    columns = {"path": "recording", "label": "Lion", "time": None}
    calls = load_calls(table, columns=columns, audio=tmp_path / "card")
    assert calls.to_dict("records") == [
        {"path": path, "label": "Leo", "original_label": "roar", "original_time": "dusk"}
    ]
    with pytest.raises(ValueError, match="no column 'Cat'"):
        load_calls(table, columns=columns | {"label": "Cat"})


def test_a_missing_file_is_not_replaced_by_its_namesake(sound, text, tmp_path):
    sound("mia/1.wav")
    for written in ("leo/1.wav", "E:/old/leo/1.wav"):
        with pytest.raises(ValueError, match="there is no file"):
            load_calls(text(f"path,label\n{written},Leo"), audio=tmp_path)
    with pytest.raises(ValueError, match="may be either"):
        load_calls(text("path,label\nE:/mia/1.wav,Mia\nE:/leo/1.wav,Leo", "mia/calls.csv"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("name,lion\na.wav,Leo", "no header names a 'path' column"),
        ("path,lion\na.wav,Leo", "columns={'label'"),
        ("path,label,Label\na.wav,Leo,Mia", "two columns are called 'Label'"),
        ("path,label\na.wav,Leo\na.wav,leo ", r"'Leo' \(.*row 2\) and 'leo' \(.*row 3\)"),
        ("path,label,bout\na.wav,Leo,b1\na.wav,Leo,B1", "bouts 'b1'"),
        ("path,label\na.wav,", "row 2: its label is blank"),
        ("path,label\na.wav,Unknown", "row 2: its label is 'Unknown'"),
        ("path,label\n,Leo", "row 2: it names no audio file"),
        ('path,label\na.wav,"Leo\na.wav,Mia', "quotation mark after row 1"),
        ("path,label,start,end\na.wav,Leo,0,1,5", "more cells than the header"),
        ('path,label,start,end\na.wav,Leo,0,"1,500"', "may be 1.5 or 1500"),
        ("path,label,start,end\na.wav,Leo,inf,2", "its start 'inf' is not a number"),
        ("path,label,start,end\na.wav,Leo,,2", "its start is blank"),
        ("path,label,channel\na.wav,Leo,0", "no channel 0"),
    ],
)
def test_messages(content, message, sound, text):
    sound("a.wav")
    with pytest.raises(ValueError, match=message):
        load_calls(text(content))


@pytest.mark.parametrize(
    "option",
    [
        {"on_error": "ignore"},
        {"date_order": "ymd"},
        {"time_zone": "Mars/Olympus"},
        {"encoding": "runes"},
        {"columns": {"lable": "Lion"}},
        {"pattern": "*.wav"},
        {"max_gap": 0},
        {"band": True},
    ],
)
def test_bad_options(option, expected, text):
    with pytest.raises(ValueError, match=next(iter(option))):
        load_calls(text(CLEAN), **option)


def test_faults_come_together_and_skipping_is_counted(sound, text):
    good, _ = sound("a.wav"), sound("night.wav", seconds=121)
    text("hello", "note.wav")
    table = text(
        "path,label,start,end\na.wav,Leo,0,1\n\na.wav,Leo,2,4\ngone.wav,Leo,,\n"
        "note.wav,Leo,,\nnight.wav,Leo,,\na.wav,?,0,1"
    )
    causes = "4:.*past the end", "5:.*gone.wav", "6:.*not WAV", "7:.*'start' and 'end'", "8:.*label"
    with pytest.raises(ValueError, match="(?s)5 of 6.*" + ".*".join(f"row {c}" for c in causes)):
        load_calls(table)
    with pytest.warns(UserWarning, match="Skipped 5 of 6") as warned:
        calls = load_calls(table, on_error="skip")
    assert (len(warned), calls.path.tolist(), len(calls.attrs["skipped"])) == (1, [good], 5)
    with pytest.raises(ValueError, match=r"gone\.wav"):
        load_calls(text("path,label\ngone.wav,Leo"), on_error="skip")


def test_unlabelled(sound, text):
    path = sound("a.wav")
    assert load_calls(path, labelled=False).to_dict("list") == {"path": [path]}
    assert load_calls(text("File\na.wav"), labelled=False).to_dict("list") == {"path": [path]}
    sound("b.wav"), sound("c.wav")
    calls = load_calls(text("path,label\na.wav,\nb.wav,unknown\nc.wav,Leo"), labelled=False)
    assert calls.label.isna().tolist() == [True, True, False]
    with pytest.raises(ValueError, match="labelled=False"):
        load_calls(path)


@pytest.mark.parametrize("name", ["nan.wav", "hole.flac", "hole.mp3", "hole.ogg"])
def test_what_is_accepted_can_be_read(name, sound, text, tmp_path):
    samples, path = np.random.default_rng(0).uniform(-0.5, 0.5, 88_200), tmp_path / name
    if name == "nan.wav":
        samples[40_000] = np.nan
        soundfile.write(path, samples, 44_100, "FLOAT")
    else:
        soundfile.write(path, samples, 44_100)
        data = bytearray(path.read_bytes())
        data[len(data) // 2 : len(data) // 2 + 3000] = bytes(3000)
        path.write_bytes(data)
    good = sound("good.wav")
    with pytest.warns(UserWarning, match=f"Skipped 1 of 2.*{name}"):
        calls = load_calls(text(f"path,label\ngood.wav,Leo\n{name},Mia"), on_error="skip")
    assert [clip.name for clip in as_clips(calls)] == [good]


def test_synthetic_roars_read_back(roars):
    assert_frame_equal(load_calls(Path(roars.path[0]).parent), roars)


@pytest.mark.parametrize("name", ["zebra_finch", "catmeows"])
def test_real_tables_agree_with_pandas(name, shared):
    table = shared / "data" / name / "calls.csv"
    assert_frame_equal(load_calls(table).iloc[:, 1:], pd.read_csv(table).iloc[:, 1:])


def test_torch_and_the_formats_libraries_are_not_imported():
    heavy = {"torch", "av", "praatio", "guano", "bs4"}
    code = f"import sys, skroar.datasets; sys.exit(len({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
