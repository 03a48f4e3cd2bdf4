import numpy as np
import pandas as pd
import pytest
import sklearn
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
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
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skroar.audio import AudioError, as_clips
from skroar.classifiers import OpenSetClassifier, RidgeDiscriminant
from skroar.ensemble import EnsembleSelector
from skroar.evaluation import evaluate
from skroar.evaluation._intervals import share_with_interval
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


def test_intervals_follow_a_plain_bootstrap_of_whole_groups():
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
        value, variance = result[name], np.var(values) * 30 / 29 * 1.3  # with refitting's share
        n = value * (1 - value) / variance * (1.96 / stats.t.ppf(0.975, 29)) ** 2
        exact = stats.binomtest(round(value * n), round(n)).proportion_ci()
        assert interval == pytest.approx(list(exact), abs=0.03)
        assert interval[0] < np.quantile(values, 0.025) < np.quantile(values, 0.975) < interval[1]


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


def herd(n_animals=6, n_bouts=4, noise=0.35, seed=0):
    bouts = np.arange(n_animals * n_bouts).repeat(4)
    X = np.eye(n_animals)[bouts % n_animals]
    return X + np.random.default_rng(seed).normal(0, noise, X.shape), bouts % n_animals, bouts


@pytest.mark.parametrize("kind", [int, str])
def test_an_open_set_model_is_scored_by_its_own_answers(kind):
    X, y, bouts = herd()
    y, model = y.astype(kind), OpenSetClassifier(RidgeDiscriminant())
    result = evaluate(model, X, y, groups=bouts, cv=4)
    found = result.predictions
    for fold in range(4):
        test = (found.fold == fold).to_numpy()
        said = model.fit(X[~test], y[~test], bouts[~test]).predict(X[test])
        assert found.prediction[test].tolist() == said.tolist()
    assert result["accuracy"] == pytest.approx(np.mean(found.prediction == y))
    assert result["rejected"] == pytest.approx(np.mean(found.prediction == model.unknown_label_))
    assert result["accuracy"] + result["rejected"] + result["misnamed"] == pytest.approx(1)
    assert result["nearest_accuracy"] == pytest.approx(np.mean(found.nearest == y))
    assert result["nearest_accuracy"] > result["accuracy"] + 0.1
    f1 = metrics.f1_score(y, found.prediction.tolist(), labels=np.unique(y), average="macro")
    assert result["macro_f1"] == pytest.approx(f1)
    assert result["strangers_named"] == np.mean(found.as_stranger != model.unknown_label_)
    assert found.as_stranger.notna().all() and not (found.as_stranger == y).any()
    assert "Strangers' calls given a name" in repr(result) and "left out of tr" in result.methods


class Spy(GaussianNB):
    """Fails if it is asked about a group, which is X's last column, that it was trained on."""

    def fit(self, X, y):
        self.groups_ = set(X[:, -1])
        return super().fit(X[:, :-1], y)

    def predict_proba(self, X):
        assert self.groups_.isdisjoint(X[:, -1])
        return super().predict_proba(X[:, :-1])


def test_strangers_are_not_tested_on_a_day_that_was_trained_on():
    X, y, bouts = herd(n_animals=4, noise=0.1)
    days = bouts // 4
    result = evaluate(OpenSetClassifier(Spy()), np.c_[X, days], y, groups=days)
    assert result.predictions.as_stranger.notna().sum() == 16


def test_folds_with_no_bout_to_spare_name_every_call_and_say_so():
    X, y, bouts = herd(n_animals=2, n_bouts=2, noise=0.01)
    result = evaluate(OpenSetClassifier(RidgeDiscriminant()), X, y, groups=bouts // 2)
    assert result["accuracy"] == 1 and "In 2 of the 2 folds" in result.warnings[0]
    assert "strangers are untested" in result.warnings[-1]


BY_PITCH = make_pipeline(FunctionTransformer(lambda table: table[["pitch"]]), GaussianNB())


@pytest.fixture
def visitors():
    """Five animals with three bouts each, of which only a and b come on several days."""
    bouts = np.arange(15).repeat(3)
    calls = pd.DataFrame({"label": np.array(list("abcde"))[bouts // 3], "bout": bouts})
    calls["pitch"] = bouts // 3 + np.random.default_rng(0).normal(0, 0.01, 45)
    return calls.assign(day=np.where(bouts < 6, bouts % 3, bouts // 3 - 2))


def test_animals_that_cant_be_scored_are_not_zeros_and_bouts_are_shown_beside(visitors):
    with pytest.warns(UserWarning, match="of c, d, e fall"):
        result = evaluate(BY_PITCH, visitors, visitors.label)
    assert result["macro_f1"] == result["balanced_accuracy"] == 1
    assert repr(result).startswith("18 calls of 2 animals, in 3 folds of whole days (27 more")
    assert result.by_bouts.n_unscored == 0 and result.by_bouts.by_bouts is None
    for text in (repr(result), result._repr_html_()):
        assert "45 calls of 5 animals, in 3 folds of whole bouts" in text


@pytest.mark.parametrize("cause", ["3 of the 45 calls have no day", "heard on two days"])
def test_bouts_are_held_out_if_days_cant_be(visitors, cause):
    some = visitors.day.where(visitors.bout > 0)
    calls = visitors.assign(day=some if "no day" in cause else visitors.label)
    with pytest.warns(UserWarning, match=f"{cause}, so bouts are held out"):
        assert evaluate(BY_PITCH, calls, calls.label).protocol == "15 folds of whole bouts"


def test_no_errors_give_the_exact_binomial_bound_of_the_groups():
    X, y, groups = blobs(noise=0.01)
    summary = evaluate(GaussianNB(), X, y, groups=groups).summary
    low = stats.binomtest(12, 12).proportion_ci().low
    assert summary.low.drop(["auc", "eer"]).tolist() == pytest.approx([low] * 6)
    assert summary.loc["eer"].tolist() == pytest.approx([0, 0, 1 - low])
    X[0] = X[6]  # and one error can't make the result surer
    assert evaluate(GaussianNB(), X, y, groups=groups).summary.low["accuracy"] <= low


@pytest.mark.parametrize("shape", [(6, 3), (0.7, 0.3), (0.5, 0.03)])
def test_intervals_cover_when_groups_differ(shape):
    rng, groups, true = np.random.default_rng(0), np.arange(15).repeat(8), shape[0] / sum(shape)
    hits = rng.random((300, 120)) < rng.beta(*shape, (300, 15))[:, groups]
    _, low, high = np.transpose([share_with_interval(row, groups) for row in hits])
    assert np.mean((low <= true) & (true <= high)) >= 0.95 and np.mean(high - low) < 0.5


def test_results_are_given_by_any_column(visitors, tmp_path):
    far = np.arange(45) % 3 == 0
    calls = visitors.assign(site=np.where(far, "<far>", None), metres=np.arange(45.0))
    calls = calls.drop(columns="day").assign(pitch=visitors.pitch + far * 0.7)
    result = evaluate(BY_PITCH, calls, calls.label)
    hits = result.predictions.prediction == calls.label
    assert result.by("site").accuracy.tolist() == [hits[far].mean(), hits[~far].mean()]
    assert result.by("site")[["calls", "animals", "groups"]].values.tolist()[0] == [15, 5, 15]
    assert result.by("metres").calls.tolist() == [12, 11, 11, 11]
    assert result.by(calls.metres.astype(str), bins=[0, 9, 99]).calls.tolist() == [10, 35]
    with pytest.raises(ValueError, match="no column 'wind'"):
        result.by("wind")
    html = result.to_html(tmp_path / "report.html", by="site").read_text(encoding="utf-8")
    assert "By site" in html and "&lt;far&gt;" in html and "(blank)" in html
    assert "var_smoothing=1e-09" in html and f"scikit-learn {sklearn.__version__}" in html
    assert "45 calls of 5 animals" in result.methods and "GaussianNB" in result.methods


def test_planted_errors_lead_the_suspect_labels():
    X, y, bouts = herd(n_bouts=8, noise=0.2)
    planted = np.random.default_rng(0).choice(len(y), 10, replace=False)
    y[planted] = (y[planted] + 1) % 6
    suspects = evaluate(RidgeDiscriminant(), X, y, groups=bouts, cv=4).suspect_labels
    assert set(suspects.index[:10]) == set(planted) and suspects.doubt.is_monotonic_decreasing
    assert ((suspects.suggested + 1) % 6 == suspects.label)[:10].all()
