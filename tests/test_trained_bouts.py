import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB

from skroar.classifiers import OpenSetClassifier
from skroar.evaluation import evaluate
from skroar.model_selection import LeaveOneBoutOut, LeaveOneDayOut
from skroar.persistence import load_model, save_model
from skroar.pipeline import GroupedPipeline

TRAINED = "bouts that it was trained on"


def by_pitch():
    pitch = make_column_transformer(("passthrough", ["pitch"]))
    return GroupedPipeline([("pitch", pitch), ("bayes", GaussianNB())])


@pytest.fixture
def calls():
    """Two animals on three days, whose bouts are numbered afresh each day."""
    k = np.arange(48)
    days = pd.Timestamp("2024-03-01 20:00") + pd.to_timedelta(2 * (k // 8 % 3), "D")
    return pd.DataFrame(
        {
            "path": [f"season/{n}.wav" for n in k],
            "label": np.where(k < 24, "Leo", "Nala"),
            "bout": [f"bout{n // 4 % 2}" for n in k],
            "day": days.strftime("%Y-%m-%d"),
            "time": days + pd.to_timedelta(k // 4 % 2 * 7200 + k % 4, "s"),
            "pitch": k // 24 + np.random.default_rng(0).normal(0, 0.1, 48),
        }
    )


@pytest.mark.parametrize("scoring", [None, "balanced_accuracy", "neg_log_loss"])
@pytest.mark.parametrize("without", [[], ["day", "time"], ["label", "path"], ["bout", "day"]])
def test_scikit_learns_folds_are_called_out(calls, scoring, without):
    with pytest.warns(UserWarning, match=TRAINED):
        cross_val_score(by_pitch(), calls.drop(columns=without), calls.label, scoring=scoring)


def test_a_model_that_can_reject_says_so_too(calls):
    with pytest.warns(UserWarning, match=TRAINED):
        cross_val_score(OpenSetClassifier(by_pitch()), calls, calls.label)


@pytest.mark.parametrize("cv", [LeaveOneBoutOut(), LeaveOneDayOut()])
@pytest.mark.parametrize("without", [[], ["day"], ["time"], ["bout", "day"]])
def test_held_out_bouts_are_not(calls, cv, without):
    assert cross_val_score(by_pitch(), calls.drop(columns=without), calls.label, cv=cv).min() == 1


def test_training_clips_and_new_recordings_with_the_same_names_are_not(calls):
    plain = calls.drop(columns=["day", "time"])
    model = by_pitch().fit(plain, plain.label)
    beside = plain.assign(path=plain.path.str.replace(".wav", "b.wav"))
    elsewhere = plain.assign(path="next/" + plain.path).set_axis(plain.index + 48)
    for new in (plain, plain[::3], beside, elsewhere):
        assert model.score(new, new.label) == 1
    later = calls.assign(path=beside.path, day=calls.day.str.replace("2024", "2025"))
    assert by_pitch().fit(calls, calls.label).score(later, later.label) == 1


def test_a_bout_that_is_cut_across_two_tables_is_called_out(calls):
    train, test = (calls[k::2].reset_index(drop=True) for k in (0, 1))
    with pytest.warns(UserWarning, match=TRAINED):
        by_pitch().fit(train, train.label).predict(test)


def test_evaluate_says_it_once(calls):
    with pytest.warns(UserWarning) as caught:
        evaluate(by_pitch(), calls.drop(columns="path"), calls.label, cv=StratifiedKFold(5))
    assert ["cut through groups" in str(warning.message) for warning in caught] == [True]


def test_model_files_leave_the_bouts_out(calls, tmp_path):
    table = pd.DataFrame({"pitch": calls.pitch, "bout": np.arange(48) // 4})
    model = GroupedPipeline([("bayes", GaussianNB())]).fit(table[::2], calls.label[::2])
    save_model(model, tmp_path / "model.skroar")
    assert load_model(tmp_path / "model.skroar").score(table[1::2], calls.label[1::2]) > 0.9
