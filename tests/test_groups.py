"""The splitters, `evaluate` and the estimators agree on which clips belong together."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from skroar._groups import _duplicates, find_groups, require_groups, resolve_groups
from skroar._times import days_from_times
from skroar.audio import Clip
from skroar.classifiers import OpenSetClassifier
from skroar.evaluation import evaluate
from skroar.model_selection import LeaveOneBoutOut, LeaveOneDayOut

MONDAY = pd.Timestamp("2024-03-04")


def same(first, second):
    return pd.factorize(np.asarray(first))[0].tolist() == pd.factorize(pd.Index(second))[0].tolist()


def season(n_days=3, n_bouts=2):
    """Three animals' evenings, with bouts of two calls that are numbered afresh each day."""
    levels = [range(n_days), ["Leo", "Nala", "Scar"], range(n_bouts), range(2)]
    names = ["night", "label", "bout", "call"]
    calls = pd.MultiIndex.from_product(levels, names=names).to_frame(index=False)
    animals = pd.factorize(calls.label)[0]
    seconds = 86_400 * calls.night + 72_000 + 600 * animals + 3600 * calls.bout + 5 * calls.call
    calls["time"] = MONDAY + pd.to_timedelta(seconds, "s")
    calls["day"] = calls.time.dt.strftime("%Y-%m-%d")
    return calls.assign(pitch=animals + np.random.default_rng(0).normal(0, 0.1, len(calls)))


def by_pitch():
    return make_pipeline(make_column_transformer(("passthrough", ["pitch"])), GaussianNB())


def bouts(*rows):
    """Resolve rows of "animal bout days-since-Monday [clock]"; "-" is a blank."""
    cells = [[None if cell == "-" else cell for cell in (*row.split(), "-")][:4] for row in rows]
    calls = pd.DataFrame(cells, columns=["label", "bout", "day", "time"], dtype=object)
    calls["day"] = (MONDAY + pd.to_timedelta(calls.day.astype(float), "D")).dt.strftime("%Y-%m-%d")
    calls["time"] = pd.to_datetime(calls.day + " " + calls.time.astype("string"))
    return pd.factorize(find_groups(calls))[0].tolist()


def test_groups_come_before_the_table_and_never_cut_a_bout():
    table = pd.DataFrame({"day": [1, 1, 2, 2], "bout": list("abcc")})
    assert find_groups(table).tolist() == [0, 1, 2, 2]
    assert find_groups(table[["day"]]).tolist() == [0, 0, 1, 1]
    assert find_groups(table, groups=[7, 7, 8, 9]).tolist() == [0, 0, 1, 1]
    assert find_groups([1, 2]) is None


def test_time_stamps_are_the_same_bouts_to_all():
    calls = season(n_days=1, n_bouts=6)
    X, y, timed = calls[["pitch"]], calls.label, calls[["pitch", "time"]]
    truth = calls.label + calls.bout.astype(str)
    for table, groups in [(X, calls.time), (X, calls.time.astype(str)), (timed, None)]:
        assert same(find_groups(table, y, groups), truth)
        assert same(LeaveOneBoutOut().find_groups(table, y, groups), truth)
        assert evaluate(by_pitch(), table, y, groups=groups).protocol == "18 folds of whole bouts"
        assert OpenSetClassifier(by_pitch()).fit(table, y, groups).threshold_ > 0


@pytest.mark.parametrize("n_days, n_bouts", [(2, 2), (3, 1), (5, 3)])
@pytest.mark.parametrize("days", ["day", "night", "time"])
def test_bouts_that_are_numbered_afresh_each_day(n_days, n_bouts, days):
    calls = season(n_days, n_bouts)
    X = calls[["pitch", "label", "bout", days]].rename(columns={"night": "day"})
    assert same(find_groups(X), calls.day + calls.bout.astype(str))
    result = evaluate(OpenSetClassifier(by_pitch()) if n_days > 2 else by_pitch(), X, X.label)
    assert result.protocol == f"{n_days} folds of whole days"
    assert same(result.predictions.fold, calls.day)
    assert LeaveOneDayOut(per_animal=True).get_n_splits(X, X.label) == 3 * n_days


@pytest.mark.parametrize(
    "rows, expected",
    [
        (["Leo x 0", "Leo x 1"], [0, 0]),  # it may have run through midnight
        (["Leo x 0", "Leo x 1", "Nala y 0", "Nala y 1"], [0, 0, 1, 1]),  # and so may two animals
        (["Leo x 0", "Leo x 4"], [0, 1]),
        (["Leo x 0 22:00", "Leo x 1 22:00"], [0, 1]),
        (["Leo x 0 20:00", "Leo x 1 05:00"], [0, 0]),
        (["Leo x 0", "Leo x 4", "Leo x -"], [0, 0, 0]),
        (["Leo x 0", "Leo x 4", "Leo y 1", "Leo y 2"], [0, 1, 2, 2]),  # one reuse harms no other
        (["Leo 1 0", "Leo 1 1", "Nala 1 5"], [0, 0, 1]),  # each animal counts its own
        (["Leo 1 0", "Nala 1 0", "Leo 1 5"], [0, 0, 1]),  # a chorus
        (["Leo 1 0 23:50", "Leo 1 1 00:05", "Leo 1 5 21:00"], [0, 0, 1]),
        (["Leo 7 0 23:59:50", "Leo 1 1 00:00:10", "Leo 2 1 00:30:00"], [0, 0, 1]),
        (["Leo x 0", "Leo y 0", "Leo - 0", "Leo z 1", "Nala w 0"], [0, 0, 0, 1, 2]),
        (["Leo - 0 21:00", "Leo - 0 23:00", "Leo - 1", "Leo - 1 22:00"], [0, 1, 2, 2]),
    ],
)
def test_the_rules_for_a_bouts_name(rows, expected):
    assert bouts(*rows) == expected


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 5), st.booleans()), min_size=1))
def test_bouts_with_names_of_their_own_are_never_cut(plan):
    rows = [
        (f"animal{animal}", f"bout{k}", day + late)
        for k, (animal, day, runs_on) in enumerate(dict.fromkeys(plan))
        for late in range(1 + runs_on)
    ]
    calls = pd.DataFrame(rows, columns=["label", "bout", "day"])
    assert same(find_groups(calls), calls.bout)
    assert pd.Series(resolve_groups("day", calls)).groupby(calls.bout).nunique().max() == 1


@given(st.integers(0, 99), st.integers(1, 12))
def test_a_chorus_stays_whole_however_many_bouts_are_choruses(seed, n_choruses):
    names = np.arange(24) // 2
    animals = np.where(names < n_choruses, np.arange(24) % 2, 0)
    calls = pd.DataFrame({"label": animals, "bout": names}).sample(frac=1, random_state=seed)
    assert same(find_groups(calls, groups=np.arange(24)), calls.bout)


@pytest.mark.parametrize("offset", [0, 1_500_000_000, 1.5e9, 10**13])
def test_numbers_are_ids_whatever_their_size(offset):
    ids = np.arange(12) // 3
    for unit in ("day", "bout"):
        assert same(resolve_groups(unit, ids, groups=ids + offset), ids)


def test_a_time_column_that_holds_no_time_stamps_gives_no_groups():
    for times in ([0.5, 1.5], [1709326800, 1709326900], ["21:00", "22:00"]):
        table = pd.DataFrame({"time": times})
        assert find_groups(table) is None and same(find_groups(table.assign(day=1)), [0, 0])
        with pytest.raises(ValueError, match="column of time stamps"):
            LeaveOneDayOut().get_n_splits(table)


def test_untidy_columns_cut_no_bout():
    table = pd.DataFrame({"bout": list("aabc"), "day": [1, 1, 1, 2]})
    stamps = MONDAY + pd.to_timedelta([0, 5, 900, 1800], "s")
    assert same(find_groups(table.assign(bout=["a", " ", "b", "c"])), [0, 0, 0, 1])
    assert same(find_groups(table.assign(bout=stamps)), table.bout)
    assert same(find_groups(table.assign(day="03/04/2020 00:00")), table.bout)
    with pytest.raises(ValueError, match="look like time stamps"):
        find_groups(table[["day"]].assign(day="03/04/2020 00:00"))


def test_a_bout_is_not_cut_when_the_clocks_change():
    times = pd.to_datetime(["2024-03-31 00:59:50", "2024-03-31 01:00:10"], utc=True)
    assert find_groups([0, 1], groups=times.tz_convert("Europe/Rome")).tolist() == [0, 0]


@given(st.lists(st.integers(0, 5 * 24 * 60), min_size=1))
def test_a_day_depends_on_no_other_recording(minutes):
    times = MONDAY + pd.to_timedelta(minutes, "min")
    assert days_from_times(times).tolist() == [days_from_times([time])[0] for time in times]


def test_a_night_and_its_dawn_chorus_are_one_day():
    times = MONDAY + pd.to_timedelta([11.9, 17, 23.9, 24.1, 28, 35], "h")
    assert days_from_times(times).tolist() == ["2024-03-03"] + ["2024-03-04"] * 5
    assert days_from_times(times, 0).tolist() == ["2024-03-04"] * 3 + ["2024-03-05"] * 3


def test_calling_that_goes_on_through_noon_is_held_out_whole():
    times = MONDAY + pd.to_timedelta([10, 13, 34, 37], "h")
    calls = pd.DataFrame({"time": times, "day": days_from_times(times)})
    for groups in (None, calls.day):
        assert LeaveOneDayOut().find_groups(calls, groups=groups).tolist() == [0, 0, 1, 1]
    assert LeaveOneDayOut(day_start=12).find_groups(calls).tolist() == [0, 1, 1, 2]


@pytest.fixture
def calls(tmp_path):
    """Six bouts, of which the fifth is a copy of the first and the sixth overlaps the second."""
    noise = np.random.default_rng(0).uniform(-1, 1, 4000)
    soundfile.write(tmp_path / "night.wav", noise, 1000)
    soundfile.write(tmp_path / "copy.wav", noise[:1000], 1000)
    paths = [str(tmp_path / f"{name}.wav") for name in [*["night"] * 4, "copy", "night"]]
    spans = {"start": [0, 1, 2, 3, 0, 1.2], "end": [1, 2, 3, 4, 1, 1.8]}
    return pd.DataFrame({"path": paths, "label": list("ababab"), "bout": range(6)} | spans)


def test_duplicates_are_never_on_both_sides_of_a_split(calls):
    assert find_groups(calls).tolist() == [0, 1, 2, 3, 0, 1]
    trains = [train.tolist() for train, _ in LeaveOneBoutOut().split(calls)]
    assert trains[:3] == [[1, 2, 3, 5], [0, 2, 3, 4], [0, 1, 3, 4, 5]]


def test_duplicates_stay_together_with_no_groups_but_are_no_bouts(calls):
    unnamed = calls.drop(columns="bout")
    assert same(find_groups(unnamed, calls.label), [0, 1, 2, 3, 0, 1])
    assert find_groups(unnamed[:4], calls.label[:4]) is None
    with pytest.raises(ValueError, match="must know which clips"):
        require_groups(unnamed, calls.label, None, GaussianNB())


@pytest.mark.parametrize("form", [np.array, list, pd.DataFrame, lambda X: [Clip(x, 8) for x in X]])
def test_duplicates_are_found_in_any_form_of_x(form):
    waves = np.random.default_rng(0).random((3, 300))[[0, 1, 0, 2]]
    assert find_groups(form(waves), groups=range(4)).tolist() == [0, 1, 0, 2]
    assert find_groups(waves[:, :3], groups=range(4)).tolist() == [0, 1, 2, 3]
    assert find_groups([(wave, 8) for wave in waves], groups=range(4)).tolist() == [0, 1, 2, 3]


def test_each_clip_is_decoded_once_until_its_file_changes(calls, monkeypatch):
    loads, load = [], _duplicates.load_clip
    monkeypatch.setattr(_duplicates, "load_clip", lambda *args: loads.append(args) or load(*args))
    for rows in (slice(4), slice(2, 6), slice(6)):
        find_groups(calls[rows])
    assert len(loads) == 6
    soundfile.write(calls.path[4], np.zeros(1000), 1000)
    assert find_groups(calls).tolist() == [0, 1, 2, 3, 4, 1]
