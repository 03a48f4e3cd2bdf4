import struct
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from skroar.datasets import load_calls
from skroar.datasets._recorders import _from_name


def time_of(path):
    """Return a recording's time at UTC+10, which is as written if it states no zone."""
    calls = load_calls(path, labelled=False, time_zone="UTC+10")
    return str(calls.time[0]) if "time" in calls else None


def audiomoth(clock, zone, rest="during deployment 00000000000000A1 at medium gain"):
    return f"Recorded at {clock} 01/03/2024 ({zone}) {rest}"


def add_guano(path, *lines):
    chunk = "\n".join(["GUANO|Version: 1.0", *lines]).encode().ljust(200)
    data = bytearray(Path(path).read_bytes() + b"guan" + struct.pack("<I", 200) + chunk)
    data[4:8] = struct.pack("<I", len(data) - 8)
    Path(path).write_bytes(data)
    return path


@pytest.mark.parametrize(
    "name",
    [
        "20240301_220000",
        "243B1F026488F56E_20240301_220000",
        "S4A_0+1_20240301$220000_000",
        "20240301220000",
        "bird_2024_03_01_22_00_00",
        "2024-03-01 22.00.00",
        "2024-03-01_22h00m00s",
        "2024-03-01 at 22.00",
        "20240301_220000-0001",
        "20240301_220000_Zuri",
        "20240301_220000_-10.3012+144.5",
        "20240301_220000.5AFCD4F4",
        "unit_20240301_120000Z",
        "20240301_120000_UTC",
        "20240301T1200Z",
        "2024-03-01_07-00-00_-05-00",
        "20240301_140000_UTC+2",
        "20240301T220000+1000_REC [-27.3866 152.8761]",
        "20240301T173000.000000+0530_REC",
        "20240301_070000_-0500",
        "2024-03-01T14-00-00+02",
    ],
)
def test_times_in_names(name, sound):
    assert time_of(sound(f"{name}.wav")) == "2024-03-01 22:00:00"


@pytest.mark.parametrize("name", ["20240301_0001", "20241301_220000", "XC2024030122", "2024-03-01"])
def test_names_with_no_time(name, sound):
    assert time_of(sound(f"{name}.wav")) is None


@given(
    time=st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1)),
    minutes=st.sampled_from([None, 0, 330, 345, 840, -210, -600]),
    form=st.sampled_from(
        ["%Y%m%d_%H%M%S", "%Y-%m-%dT%H-%M-%S", "%Y.%m.%d %H.%M.%S", "%Y%m%d%H%M%S"]
    ),
    before=st.sampled_from(["", "SMA1_", "0+1_", "weird"]),
    after=st.sampled_from(["", "_REC", " (2)", "_000"]),
)
def test_any_time_in_a_name_reads_back(time, minutes, form, before, after):
    zone = None if minutes is None else timezone(timedelta(minutes=minutes))
    time = time.replace(microsecond=0, tzinfo=zone)
    assert _from_name(before + time.strftime(f"{form}%z") + after).isoformat() == time.isoformat()


@pytest.mark.parametrize(
    ("name", "comment"),
    [
        ("20240301_220000", audiomoth("22:00:00", "UTC+10")),
        ("20240301_120000", audiomoth("12:00:00", "UTC")),
        ("20240301_083000", audiomoth("08:30:00", "UTC-3:30", "by AudioMoth 243B1F026488F56E")),
        ("renamed", audiomoth("12:00:00", "UTC")),
        ("20240301_220000", audiomoth("12:00:00", "UTC")),  # renamed to local time
        ("20240301_120000", audiomoth("11:59:05", "UTC")),  # a later part
    ],
)
def test_audiomoth_headers(name, comment, sound):
    assert time_of(sound(f"{name}.WAV", comment=comment)) == "2024-03-01 22:00:00"


@pytest.mark.parametrize(
    "stamp", ["2024-03-01T12:00:00Z", "2024-03-01 07:00:00-05:00", "2024-03-01T22:00:00"]
)
@pytest.mark.parametrize("name", ["clip", "SMA_20240301_220000"])
def test_guano(name, stamp, sound):
    path = add_guano(sound(f"{name}.wav"), "an odd line", "Length: n/a", f"Timestamp:{stamp}")
    assert time_of(path) == "2024-03-01 22:00:00"


def test_guano_time_expansion(sound, text):
    add_guano(sound("bat.wav", seconds=30), "Timestamp: 2024-03-01T22:00:00", "TE: 10")
    assert time_of(text("20\t21\t", "bat.txt")) == "2024-03-01 22:00:02"


@pytest.mark.parametrize("name", ["20240301_220000T", "renamed"])
def test_a_triggered_audiomoth_counts_its_silences(name, text, tmp_path):
    def silence(seconds):
        blocks = seconds * 8192 // 256
        return [1 if blocks >> bit & 1 else -1 for bit in range(32)] + [0] * 224

    call = np.random.default_rng(0).integers(-2, 3, 16_384)
    samples = np.concatenate([silence(60), call, silence(3000), call]).astype(np.int16)
    with soundfile.SoundFile(tmp_path / f"{name}.WAV", "w", 8192, 1) as file:
        file.comment = audiomoth("22:00:00", "UTC", "Amplitude threshold was 512")
        file.write(samples)
    calls = load_calls(text("1.03125\t2\tLeo\n3.0625\t4\tLeo", f"{name}.txt"))
    assert calls.time.dt.strftime("%T.%f").tolist() == ["22:01:01.000000", "22:51:03.000000"]
    assert calls.bout.nunique() == 2


def test_simultaneous_recorders_agree(sound, tmp_path):
    sound("Leo/20240301_230000.WAV", comment=audiomoth("23:00:00", "UTC+10"))
    sound("Leo/20240301_130000.WAV", comment=audiomoth("13:00:00", "UTC"))
    assert load_calls(tmp_path)[["time", "day", "bout"]].nunique().tolist() == [1, 1, 1]


@pytest.mark.filterwarnings("ignore:The recordings state different time zones")
@pytest.mark.parametrize("zones", [[""], ["Z", "+1000", "+1000"], ["", "-0500"]])
def test_a_recordings_day_is_its_own(zones, sound, tmp_path):
    times = pd.date_range("2024-03-01 01:00", periods=9, freq="5h")
    for i, time in enumerate(times):
        sound(f"{time:%Y%m%d_%H%M%S}{zones[i % len(zones)]}.wav", seconds=1)
    together = load_calls(tmp_path, labelled=False)
    assert together.day.tolist() == [
        load_calls(path, labelled=False).day[0] for path in together.path
    ]


def test_days_by_different_clocks_are_warned_of(sound, tmp_path):
    sound("Leo/20240301_080000Z.wav"), sound("Leo/20240301_180000+1000.wav")
    with pytest.warns(UserWarning, match="different time zones"):
        assert load_calls(tmp_path).time.nunique() == 1
    assert load_calls(tmp_path, time_zone="UTC+10").day.nunique() == 1
