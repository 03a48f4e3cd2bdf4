import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import config_context, metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneGroupOut,
    PredefinedSplit,
    ShuffleSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB

from skroar.audio import AudioError, as_clips
from skroar.ensemble import EnsembleSelector
from skroar.evaluation import evaluate
from skroar.metrics import equal_error_rate


def blobs(seed=0, n_groups=12, size=6, noise=0.7):
    rng = np.random.default_rng(seed)
    groups = np.arange(n_groups).repeat(size)
    y = np.array(["Leo", "Nala", "Scar"])[groups % 3]
    X = np.eye(3)[groups % 3] + noise * rng.normal(size=(len(y), 3))
    return X, y, groups


@settings(max_examples=5)
@given(seed=st.integers(0, 99))
def test_figures_match_scikit_learn(seed):
    X, y, groups = (part[3:] for part in blobs(seed))
    result = evaluate(GaussianNB(), X, y, groups=groups)
    options = {"groups": groups, "cv": LeaveOneGroupOut()}
    scores = cross_val_predict(GaussianNB(), X, y, method="predict_proba", **options)
    animals = np.unique(y)
    named = animals[scores.argmax(axis=1)]
    np.testing.assert_allclose(result.scores, scores)
    pooled = pd.DataFrame(scores, columns=animals).groupby(groups).mean().idxmax(axis=1)
    assert result.summary["value"].to_dict() == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, named),
            "fold_mean_accuracy": cross_val_score(GaussianNB(), X, y, **options).mean(),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, named),
            "macro_f1": metrics.f1_score(y, named, average="macro"),
            "top_2_accuracy": metrics.top_k_accuracy_score(y, scores),
            "bout_accuracy": np.mean(pooled == animals[np.arange(12) % 3]),
            "auc": metrics.roc_auc_score(y[:, None] == animals, scores, average="micro"),
            "eer": equal_error_rate(y, scores),
        }
    )
    precision, recall = metrics.precision_recall_fscore_support(y, named)[:2]
    np.testing.assert_allclose(result.per_animal[["precision", "recall"]].T, [precision, recall])
    assert result.chance == 24 / 69 and result.predictions.prediction.tolist() == named.tolist()


def test_intervals_match_a_plain_bootstrap_of_whole_groups():
    X, y, groups = blobs(n_groups=30, size=1)
    X, y, groups = (
        part.repeat(8, axis=0) for part in (X, y, groups)
    )  # 8 calls tell no more than 1
    result = evaluate(GaussianNB(), X, y, groups=groups)
    scores, rng = result.scores.to_numpy()[::8], np.random.default_rng(1)
    hits = (result.predictions.prediction == y).to_numpy()[::8]
    draws = rng.integers(30, size=(300, 30))
    eers = [equal_error_rate(y[::8][d], scores[d], result.scores.columns) for d in draws]
    shares = hits[draws].mean(axis=1)
    for name, values in [("accuracy", shares), ("fold_mean_accuracy", shares), ("eer", eers)]:
        interval = result.summary.loc[name, ["low", "high"]].tolist()
        assert interval == pytest.approx(np.quantile(values, [0.025, 0.975]), abs=0.04)


def test_clips_of_an_animal_heard_once_are_counted_apart():
    X, y, groups = blobs(noise=0.01)
    y = np.where(groups == 0, "Zazu", y)
    with pytest.warns(UserWarning, match="of Zazu fall"):
        result = evaluate(LogisticRegression(), X, y, groups=groups)
    assert (result.n_unscored, result["accuracy"]) == (6, 1)
    assert result.per_animal.unscored.to_dict() == {"Leo": 0, "Nala": 0, "Scar": 0, "Zazu": 6}
    assert "6 clips (of Zazu)" in repr(result) and "No clip was misnamed" in repr(result)


def test_folds_that_ignore_bouts_are_called_out():
    X, y, groups = blobs()
    with pytest.warns(UserWarning, match="No days or bouts.*far too high"):
        assert "ignore bouts" in evaluate(GaussianNB(), X, y).protocol
    with pytest.warns(UserWarning, match="cut through groups"):
        evaluate(GaussianNB(), X, y, groups=groups, cv=KFold(5))
    with pytest.raises(ValueError, match="at most once"):
        evaluate(GaussianNB(), X, y, cv=ShuffleSplit(test_size=0.5, random_state=0))


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_the_estimator(routing):
    X, y, groups = blobs(noise=0.01)
    with config_context(enable_metadata_routing=routing):
        result = evaluate(EnsembleSelector([("nb", GaussianNB())]), X, y, groups=groups, cv=2)
    assert (result.protocol, result["accuracy"]) == ("2 folds of whole groups", 1)


class Parrot(ClassifierMixin, BaseEstimator):
    """Scores 1 for a clip that begins like one it was trained on, and 0 otherwise."""

    def fit(self, X, y):
        self.classes_, self.heard_ = np.unique(y), {clip.samples[0] for clip in as_clips(X)}
        return self

    def predict_proba(self, X):
        return np.array([[clip.samples[0] in self.heard_, 0.5] for clip in as_clips(X)], float)


@pytest.fixture
def table(tmp_path):
    noise = np.random.default_rng(0).uniform(-1, 1, 16_000)
    soundfile.write(tmp_path / "night.wav", noise, 1000, "FLOAT")
    soundfile.write(tmp_path / "copy.wav", noise[:1000], 1000, "FLOAT")
    columns = {"start": np.arange(8.0), "end": np.arange(8.0) + 1, "day": np.arange(8) // 2}
    return pd.DataFrame({"path": str(tmp_path / "night.wav"), "label": list("ab" * 4)} | columns)


def test_duplicates_are_reported_and_never_trained_on(table, tmp_path):
    table.loc[6, ["path", "start", "end"]] = [str(tmp_path / "copy.wav"), 0, 1]
    table.loc[5, ["start", "end"]] = [1, 1.5]
    with pytest.warns(UserWarning, match="2 pairs of clips in different folds"):
        result = evaluate(Parrot(), table, table.label)
    assert result.duplicates.values.tolist() == [
        [0, 6, "same audio"],
        [1, 5, "overlapping stretches"],
    ]
    assert not result.scores["a"].any()
    assert "copy.wav" in result._repr_html_()


@pytest.mark.parametrize("cv", [None, LeaveOneGroupOut()])
def test_days_that_share_a_bout_are_joined(table, cv):
    table["bout"] = ["a0", "b0", "a0", "b1", "a2", "b2", "a3", "b3"]
    result = evaluate(Parrot(), table, table.label, groups=table.day, cv=cv)
    assert result.predictions.fold.tolist() == [0, 0, 0, 0, 1, 1, 2, 2]


def test_days_are_held_out_or_else_bouts(table):
    assert evaluate(Parrot(), table, table.label).protocol == "4 folds of whole days"
    table = table.assign(day="Monday", bout=range(8))
    assert evaluate(Parrot(), table, table.label).protocol == "8 folds of whole bouts"


def test_hopeless_data_is_refused_before_any_training(table):
    with pytest.warns(UserWarning), pytest.raises(ValueError, match="at least two days"):
        evaluate(None, table.assign(day=table.label), table.label)
    with pytest.raises(AudioError, match="8 clips can't be read"):
        evaluate(None, table.assign(path="gone.wav"), table.label)


def test_a_single_hold_out_counts_only_what_it_tests():
    X, y, groups = blobs()
    result = evaluate(GaussianNB(), X, y, groups=groups, cv=PredefinedSplit(-1 * (groups > 2)))
    assert repr(result).startswith("18 calls of 3 animals, in 1 fold of") and result.n_unscored == 0
    assert "only 3 groups" in result.warnings[0] and "each group's calls pooled" in repr(result)


def test_a_search_that_cuts_bouts_and_labels_that_name_nobody_are_called_out():
    X, y, groups = blobs()
    with pytest.warns(UserWarning, match=r"GridSearchCV\(cv=2\) cuts bouts"):
        evaluate(GridSearchCV(GaussianNB(), {}, cv=2), X, y, groups=groups, cv=2)
    for label in ("", "Unknown"):
        with pytest.raises(ValueError, match="no animal"):
            evaluate(GaussianNB(), X, np.where(groups == 0, label, y), groups=groups)


def test_any_grouped_splitter_gets_days_and_one_night_falls_back_to_bouts(table):
    result = evaluate(Parrot(), table.assign(bout=range(8)), table.label, cv=LeaveOneGroupOut())
    assert result.protocol.startswith("4 folds")
    night = table.drop(columns="day").assign(
        time=pd.date_range("2024-03-01 23:00", periods=8, freq="9min")
    )
    assert evaluate(Parrot(), night, night.label).protocol == "8 folds of whole bouts"
    with pytest.raises(ValueError, match=r"No day is known.*night\.wav"):
        evaluate(Parrot(), table.assign(day=[None, *table.day[1:]]), table.label)
