import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from skroar.model_selection import LeaveOneBoutOut, LeaveOneDayOut

NIGHTS = ["2024-03-01 21:00", "2024-03-01 23:58", "2024-03-02 00:01", "2024-03-02 22:00"]


def folds(cv, X, y=None, groups=None):
    return sorted(test.tolist() for _, test in cv.split(X, y, groups))


@pytest.mark.filterwarnings("ignore:All the calls")
@given(
    rows=st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=2, max_size=40),
    n_splits=st.sampled_from([None, 2, 3, 5]),
    kind=st.sampled_from([LeaveOneDayOut, LeaveOneBoutOut]),
)
def test_folds_cover_the_clips_and_never_cut_a_group(rows, n_splits, kind):
    y, groups = np.array(rows).T
    assume(len(set(groups)) >= (n_splits or 2))
    cv = kind(n_splits)
    splits = list(cv.split(y, y, groups))
    assert len(splits) == cv.get_n_splits(y, y, groups) == (n_splits or len(set(groups)))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(y)))
    for train, test in splits:
        assert len(test) and len(train) + len(test) == len(y)
        assert not set(groups[train]) & set(groups[test])
    if n_splits is None:
        assert folds(cv, y, y, groups) == folds(LeaveOneGroupOut(), y, y, groups)


@given(sizes=st.lists(st.lists(st.integers(1, 9), min_size=3, max_size=7), min_size=2, max_size=4))
def test_packed_folds_each_hold_every_animal(sizes):
    rows = [
        (a, f"{a}-{b}")
        for a, bouts in enumerate(sizes)
        for b, n in enumerate(bouts)
        for _ in range(n)
    ]
    y, bouts = np.array(rows).T
    for _, test in LeaveOneBoutOut(3).split(y, y, bouts):
        assert len(set(y[test])) == len(sizes)


@pytest.mark.parametrize(
    "form",
    [
        list,
        np.array,
        pd.Categorical,
        pd.to_datetime,
        lambda t: pd.to_datetime(t).strftime("%Y%m%d_%H%M%S"),
        lambda t: pd.to_datetime(t).strftime("%Y-%m-%dT%H-%M-%S"),
        lambda t: pd.to_datetime(t).to_numpy(),
        lambda t: list(pd.to_datetime(t).to_pydatetime()),
        lambda t: pd.Series(pd.to_datetime(t)).dt.tz_localize("Africa/Harare"),
    ],
)
def test_a_night_is_one_day_however_its_times_are_given(form):
    assert folds(LeaveOneDayOut(), NIGHTS, groups=form(NIGHTS)) == [[0, 1, 2], [3]]


@given(hour=st.integers(0, 23))
def test_the_day_turns_over_when_all_is_quiet(hour):
    times = pd.Timestamp("2024-03-01") + pd.to_timedelta(hour + np.array([0, 5, 11, 24, 35]), "h")
    assert folds(LeaveOneDayOut(), times, groups=times) == [[0, 1, 2], [3, 4]]


def test_day_options():
    assert folds(LeaveOneDayOut(day_start=0), NIGHTS, groups=NIGHTS) == [[0, 1], [2, 3]]
    y, days = list("abab"), pd.to_datetime(["2024-03-01"] * 2 + ["2024-03-02"] * 2).date
    assert folds(LeaveOneDayOut(), y, y, days) == [[0, 1], [2, 3]]
    assert folds(LeaveOneDayOut(per_animal=True), y, y, days) == [[0], [1], [2], [3]]


def test_days_that_share_a_bout_are_tested_together():
    calls = pd.DataFrame({"day": [1, 1, 2, 2, 3], "bout": ["a", "b", "b", None, None]})
    assert folds(LeaveOneDayOut(), calls) == [[0, 1, 2, 3], [4]]


def test_a_chorus_is_one_bout_but_each_animals_bout_1_is_its_own():
    calls = pd.DataFrame({"day": [1, 1, 2, 2, 3, 3], "label": list("aabbab")})
    chorus = calls.assign(bout=["v", "both", "both", "x", "y", "z"])
    assert folds(LeaveOneDayOut(), chorus) == [[0, 1, 2, 3], [4, 5]]
    assert len(folds(LeaveOneDayOut(), calls.assign(bout=[1, 2, 1, 2, 3, 3]))) == 3


def test_suspicious_days_are_warned_of():
    with pytest.warns(UserWarning, match="a day of its own"):
        folds(LeaveOneDayOut(), range(40), groups=np.arange(40) / 7)
    with pytest.warns(UserWarning, match="4 days make only 2 groups"):
        folds(LeaveOneDayOut(), pd.DataFrame({"day": [1, 2, 3, 4], "bout": [1, 2, 1, 2]}))


def test_bouts_from_time_stamps_are_each_animals_own():
    times = pd.Timestamp("2024-03-01 23:59") + pd.to_timedelta([100, 0, 50, 10, 900, 910], "s")
    y = list("aaabab")
    assert folds(LeaveOneBoutOut(), y, y, times) == [[0, 1, 2], [3], [4], [5]]
    assert folds(LeaveOneBoutOut(max_gap=49), y, y, times) == [[k] for k in range(6)]


def test_an_animal_heard_on_one_day_is_named_once():
    calls = pd.DataFrame({"label": ["Leo", "Nala", "Leo", "Nala", "Scar"], "day": [1, 1, 2, 2, 2]})
    with pytest.warns() as caught:
        scores = cross_val_predict(
            DummyClassifier(), calls, calls.label, cv=LeaveOneDayOut(), method="predict_proba"
        )
    ours = [str(w.message) for w in caught if w.category is UserWarning]
    assert scores.shape == (5, 3) and len(ours) == 1 and "of Scar fall" in ours[0]


@pytest.mark.parametrize(
    "cv, groups, cause",
    [
        (LeaveOneDayOut(), None, "needs each clip's day"),
        (LeaveOneDayOut(), [1, 1, 1], "at least 2 days"),
        (LeaveOneBoutOut(5), [1, 2, 3], "at least 5 bouts"),
        (LeaveOneBoutOut(), [1, None, 3], "position 1"),
        (LeaveOneDayOut(), [1709326800.0, 1709337480.0, 1709337660.0], "convert them"),
        (LeaveOneBoutOut(), [1709326800000, 1709326801000, 1709337660000], "convert them"),
        (LeaveOneDayOut(), ["01-Mar-2024 22:00:00"] * 3, "time stamps"),
        (LeaveOneDayOut(), ["03/04/2020 23:58"] * 3, "time stamps"),
    ],
)
def test_unusable_groups_are_refused(cv, groups, cause):
    with pytest.raises(ValueError, match=cause):
        folds(cv, [0, 1, 2], groups=groups)
