import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from skroar.datasets import list_recordings
from skroar.plotting._history import HistoryDisplay
from skroar.survey import capture_strings, detection_history


def run(names, start="2024-06-01 22:00", **columns):
    """Answers for calls five seconds apart."""
    names = names.split()
    times = pd.date_range(start, periods=len(names), freq="5s")
    return pd.DataFrame({"prediction": names, "time": times, **columns})


def strings(*runs, **options):
    return capture_strings(detection_history(pd.concat(runs), **options)).to_dict()


@pytest.fixture
def record(tmp_path):
    def write(name, seconds=60):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / name, np.zeros(seconds * 10), 10)
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize(
    "names, columns, captured",
    [
        ("Leo Leo Mia Leo", {"score": 0.99}, "Leo"),
        ("Leo Mia Leo Mia Leo Mia", {"score": 0.6}, "Leo Mia"),
        ("Leo Mia Leo Mia", {"bout": "all one"}, "Leo Mia"),
        ("Leo " * 9 + "Mia Leo Mia", {"score": 0.6}, "Leo"),
        ("Leo " * 20 + "Mia Mia Mia", {"score": 0.95}, "Leo Mia"),
        ("unknown unknown Leo unknown", {}, ""),
        ("unknown Leo unknown Leo unknown", {"nearest": "Leo"}, ""),
        ("Leo unknown Leo", {"nearest": "Leo"}, "Leo"),
        ("unusable unusable Leo unusable", {}, "Leo"),
        ("unknown unknown Leo", {"problem": ["unlike", "unlike", None]}, "Leo"),
        ("Leo", {"score": 0.6}, ""),
        ("Leo", {"score": 0.9}, "Leo"),
    ],
)
def test_a_bouts_answers_are_pooled(names, columns, captured):
    assert list(detection_history(run(names, **columns)).index) == captured.split()


def test_calls_at_other_sites_are_no_rivals():
    answers = pd.concat([run("Leo Leo Leo", site="east"), run("Mia", site="west")])
    assert detection_history(answers)["2024-06-01"].to_dict() == {
        ("Leo", "east"): 1,
        ("Leo", "west"): 0,
        ("Mia", "east"): 0,
        ("Mia", "west"): 1,
    }
    assert strings(answers, min_calls=2) == {"Leo": "1"}


def test_calls_with_days_and_no_times_are_pooled_by_their_bouts():
    days = ["one"] * 3 + ["two"]
    answers = pd.DataFrame({"prediction": [3, 3, 7, -1], "day": days, "bout": days})
    assert strings(answers) == {3: "10"}
    with pytest.raises(ValueError, match="names and not dates"):
        detection_history(answers, period=7)


def test_an_occasion_with_no_usable_recording_is_missing(record, tmp_path):
    first = record("20240601_220000.wav")
    record("20240603_030000.wav")
    record("20240605_110000.wav", seconds=2 * 3600)  # through noon
    record("20240607_110000.wav", seconds=3600)  # up to noon
    answers = run("Leo Leo", path=first, start="2024-06-01 22:00:03").assign(start=[3, 8])
    answers.attrs["skipped"] = [f"{record('20240603_220000.wav')}: the file is damaged."]
    (tmp_path / "20240609_220000.wav").write_text("not audio")
    with pytest.warns(UserWarning, match="not recorded.*20240609"):
        history = detection_history(answers, tmp_path)
    assert capture_strings(history).to_dict() == {"Leo": "10.000"}
    assert history.columns[0] == "2024-06-01" and history.isna().sum(axis=None) == 1


def test_recordings_follow_the_calls_zone_and_days(record, tmp_path):
    first = record("20240601_230000Z.wav")
    record("20240603_230000Z.wav")
    answers = run("Leo Leo", "2024-06-02 01:00:03", path=first, day="2024-06-02")
    history = detection_history(answers.assign(start=[3, 8]), tmp_path)
    assert history.columns[0] == "2024-06-02" and capture_strings(history)["Leo"] == "1.0"


def test_each_site_has_its_own_effort(record, tmp_path):
    east = record("east/20240601_220000.wav")
    record("east/20240602_220000.wav")
    record("west/20240602_220000.wav")
    answers = run("Leo Leo", path=east).assign(start=[0, 5])
    history = detection_history(answers, list_recordings(tmp_path, pattern="{site}/*"))
    assert history.fillna(-1).to_numpy().tolist() == [[1, 0], [-1, 0]]
    assert capture_strings(history).to_dict() == {"Leo": "10"}
    pd.testing.assert_frame_equal(detection_history(answers.assign(site="east"), tmp_path), history)
    with pytest.raises(ValueError, match=r"west.*is not known"):
        detection_history(answers.assign(site="A"), tmp_path)


def test_a_season_with_no_calls_has_occasions_and_no_animals(record, tmp_path):
    record("20240601_220000.wav")
    assert detection_history(run("", path="x"), tmp_path).shape == (0, 1)
    record("undated.wav")
    with pytest.raises(ValueError, match=r"undated\.wav"):
        detection_history(run("Leo"), tmp_path)


@pytest.mark.parametrize(
    "period, expected",
    [(None, "1.1.....0"), (3, "1.0"), ("3D", "1.0"), ("week", "110"), ("month", "10")],
)
def test_periods(period, expected):
    runs = [run("Leo Leo", "2024-06-23 22:00"), run("Leo Leo", "2024-06-26 02:00")]
    assert strings(*runs, run("unknown", "2024-07-01 22:00"), period=period) == {"Leo": expected}


def test_hours_as_occasions_and_bad_periods():
    history = detection_history(
        pd.concat([run("Leo"), run("Mia", "2024-06-02 07:00")]), period="6h"
    )
    assert list(history.columns) == ["2024-06-01 18:00", "2024-06-02 00:00", "2024-06-02 06:00"]
    for period in (0, "often", "7", 1.5):
        with pytest.raises(ValueError, match="period must be"):
            detection_history(run("Leo"), period=period)


@given(st.sets(st.tuples(st.sampled_from("ABC"), st.integers(1, 9)), min_size=1), st.randoms())
def test_clean_bouts_give_a_crosstab_in_any_order(visits, random):
    answers = pd.concat(run(f"{name} " * 3, f"2024-06-0{day} 22:00") for name, day in visits)
    expected = pd.crosstab(
        answers.prediction.to_numpy(), answers.time.dt.date.astype(str).to_numpy()
    )
    history = detection_history(answers.sample(frac=1, random_state=random.randrange(99)))
    assert history.dropna(axis=1).to_dict() == expected.clip(upper=1).to_dict()


def test_strings_are_written_for_mark_and_drawn(tmp_path):
    history = pd.DataFrame([[1, None, 0], [0, None, 0]], ["$Leo */ 1;\nx", "Mia"], dtype="Int64")
    capture_strings(history, tmp_path / "lions.inp")
    assert (tmp_path / "lions.inp").read_text() == "/* $Leo 1 x */ 1.0 1;\n"
    with pytest.raises(FileExistsError):
        capture_strings(history, tmp_path / "lions.inp")
    display = HistoryDisplay(history).plot()
    display.figure_.canvas.draw()
    assert display.image_.get_array().tolist() == [[1, -1, 0], [0, -1, 0]]
