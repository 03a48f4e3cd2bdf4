"""The package's parts, joined by nothing but scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, VotingClassifier
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from skorch.dataset import ValidSplit

from skroar._routing import ungrouped_splits
from skroar.audio import as_clips
from skroar.classifiers import CNNClassifier
from skroar.ensemble import SumRuleEnsemble
from skroar.metrics import eer_scorer
from skroar.model_selection import LeaveOneBoutOut, LeaveOneDayOut
from skroar.pipeline import GroupedPipeline
from skroar.representations import MFCC, LMSpectrogram, Spectrogram

SMALL = {"size": (16, 16)}


@pytest.fixture(scope="module")
def calls(roars):
    return roars.drop_duplicates(["label", "day"]).groupby("label").head(4)


def network():
    return CNNClassifier("resnet18", max_epochs=1, random_state=0)


def test_an_ensemble_is_cross_validated_alike_with_routing_off_and_on(calls):
    ensemble = SumRuleEnsemble(
        [
            ("lm", make_pipeline(LMSpectrogram(**SMALL), network())),
            ("stft", make_pipeline(Spectrogram(scale="minmax", **SMALL), network())),
        ]
    )
    options = {"cv": LeaveOneDayOut(2), "scoring": {"accuracy": "accuracy", "neg_eer": eer_scorer}}
    plain = cross_validate(ensemble, calls, calls.label, groups=calls.day, **options)
    with config_context(enable_metadata_routing=True):
        routed = cross_validate(
            ensemble, calls, calls.label, params={"groups": calls.day}, **options
        )
    assert ((plain["test_neg_eer"] > -1) & (plain["test_neg_eer"] <= 0)).all()
    np.testing.assert_array_equal(plain["test_neg_eer"], routed["test_neg_eer"])


def test_a_grid_search_over_representations_and_scales(calls):
    model = Pipeline([("image", LMSpectrogram()), ("cnn", network())])
    grid = {
        "image": [LMSpectrogram(order=2, **SMALL), MFCC(**SMALL)],
        "image__scale": ["db", "box"],
    }
    search = GridSearchCV(model, grid, cv=LeaveOneDayOut(2)).fit(
        calls, calls.label, groups=calls.day
    )
    assert np.isfinite(search.cv_results_["mean_test_score"]).tolist() == [True] * 4
    assert set(search.predict(calls)) <= set(calls.label)


class Witness(ClassifierMixin, BaseEstimator):
    """Keeps the groups that it was given, and scores 1 on days that it has not seen."""

    __metadata_request__fit = {"groups": True}  # noqa: RUF012

    def fit(self, X, y, groups=None):
        self.classes_, self.groups_, self.days_ = np.unique(y), groups, set(X[:, 0])
        return self

    def predict(self, X):
        return X[:, 0]

    def fit_predict(self, X, y, groups=None):
        return self.fit(X, y, groups).predict(X)

    def score(self, X, y):
        return float(not self.days_ & set(X[:, 0]))


def test_groups_reach_a_search_nested_in_cross_validation():
    days = np.arange(40) % 5
    search = GridSearchCV(Witness(), {}, cv=LeaveOneDayOut())
    with config_context(enable_metadata_routing=True):
        options = {"cv": LeaveOneDayOut(), "params": {"groups": days}, "return_estimator": True}
        result = cross_validate(search, days[:, None], np.arange(40) % 2, **options)
    assert [(s.n_splits_, s.best_score_) for s in result["estimator"]] == [(4, 1)] * 5


@pytest.mark.parametrize("routing", [False, True])
def test_a_grouped_pipeline_delivers_the_tables_bouts_and_predicts_in_order(routing):
    table = pd.DataFrame({"value": range(600), "bout": np.arange(600) // 3})
    model = GroupedPipeline([("array", FunctionTransformer(np.asarray)), ("last", Witness())])
    with config_context(enable_metadata_routing=routing):
        model.fit(table, np.arange(600) // 300)
    assert model["last"].groups_.tolist() == table.bout.tolist()
    assert model.predict(table).tolist() == list(range(600))


def test_a_search_by_day_inside_an_ensemble_gets_days_and_not_bouts():
    table = pd.DataFrame({"day": np.arange(24) // 6, "bout": np.arange(24) // 2})
    search = GridSearchCV(DummyClassifier(), {}, cv=LeaveOneDayOut())
    assert SumRuleEnsemble([("s", search)]).fit(table, [0, 1] * 12).estimators_[0].n_splits_ == 4


def test_scikit_learns_older_ways_still_work_beside_groups():
    table, y = pd.DataFrame({"value": range(6), "bout": [1, 1, 2, 2, 3, 3]}), np.arange(6) % 2
    boosted = SumRuleEnsemble([("ada", make_pipeline(AdaBoostClassifier(n_estimators=2)))])
    assert boosted.fit(table, y).transform(table).shape == (6, 2)
    weighted = SumRuleEnsemble([("prior", DummyClassifier())]).fit(table, y, sample_weight=y)
    assert weighted.predict(table).tolist() == [1] * 6
    model = GroupedPipeline([("scale", StandardScaler()), ("last", Witness())])
    model.fit(table, y, scale__sample_weight=y)
    assert model["scale"].mean_[0] == 3 and model["last"].groups_.tolist() == [0, 0, 1, 1, 2, 2]


Y = np.arange(8) % 2
TABLE = pd.DataFrame({"a": range(8), "b": Y, "bout": np.arange(8) // 2})


def witness():
    return GroupedPipeline([("array", FunctionTransformer(np.asarray)), ("last", Witness())])


def selection():
    return RFECV(LogisticRegression(), min_features_to_select=2, cv=LeaveOneBoutOut())


def test_a_blank_bout_matters_only_to_a_step_that_wants_groups():
    table = TABLE.assign(bout=[None, *TABLE.bout[1:]])
    for model in (GroupedPipeline, SumRuleEnsemble):
        assert len(model([("prior", DummyClassifier())]).fit(table, Y).predict(table)) == 8
    with pytest.raises(ValueError, match="No bout is known for 1 of the clips"):
        witness().fit(table, Y)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("groups, n_groups", [(None, 4), (np.arange(8) // 4, 2)])
def test_every_way_to_fit_a_grouped_pipeline_takes_groups(routing, groups, n_groups):
    selector = GroupedPipeline([("array", FunctionTransformer(np.asarray)), ("rfe", selection())])
    model, scaler = witness(), GroupedPipeline([("scale", StandardScaler())])
    with config_context(enable_metadata_routing=routing):
        assert len(selector.fit_transform(TABLE, Y, groups=groups)) == 8
        assert model.fit_predict(TABLE, Y, groups=groups).tolist() == list(range(8))
        assert scaler.fit_transform(TABLE, groups=groups).shape == (8, 3)
    assert sum("test_score" in key for key in selector["rfe"].cv_results_) == n_groups + 2
    assert len(set(model["last"].groups_)) == n_groups
    assert not hasattr(model, "fit_transform") and not hasattr(scaler, "fit_predict")


@pytest.mark.parametrize("routing", [False, True])
def test_a_member_with_no_routing_takes_no_groups_from_the_others(routing):
    boost, groups = AdaBoostClassifier(n_estimators=2), np.arange(8) // 4
    search = GridSearchCV(boost, {}, cv=LeaveOneBoutOut())
    members = [("boost", boost), ("search", search), ("witness", witness())]
    members += [("steps", make_pipeline(selection(), boost))]
    model = GroupedPipeline([("rfe", selection()), ("sum", SumRuleEnsemble(members))])
    boosted = GroupedPipeline([("rfe", selection()), ("boost", boost)])
    with config_context(enable_metadata_routing=routing):
        fitted = model.fit(TABLE.to_numpy(), Y, groups=groups)["sum"].named_estimators_
        boosted.fit(TABLE.to_numpy(), Y, groups=groups)
    assert fitted.witness["last"].groups_.tolist() == groups.tolist()
    assert fitted.search.n_splits_ == 2
    for selector in (fitted.steps[0], boosted["rfe"]):
        assert sum("split" in key and "score" in key for key in selector.cv_results_) == 2


def test_groups_that_scikit_learns_vote_cannot_deliver_are_reported():
    vote = VotingClassifier([("boost", AdaBoostClassifier(n_estimators=2)), ("w", Witness())])
    with pytest.warns(UserWarning, match="can't reach Witness inside VotingClassifier"):
        GroupedPipeline([("vote", vote)]).fit(TABLE.to_numpy(), Y, groups=TABLE.bout)
    assert ungrouped_splits(vote) == ["Witness inside VotingClassifier"]


@pytest.mark.parametrize("form", ["paths", "clips"])
def test_bagging_works_and_keeps_a_clips_repeats_together(calls, form):
    hashes = FunctionTransformer(lambda X: np.c_[[hash(clip) for clip in as_clips(X)]])
    model = GroupedPipeline([("which", hashes), ("last", Witness())])
    X = calls[["path"]] if form == "paths" else [[clip] for clip in as_clips(calls)]
    bagging = BaggingClassifier(model, n_estimators=2, random_state=0).fit(X, calls.label)
    for member, rows in zip(bagging.estimators_, bagging.estimators_samples_, strict=True):
        groups = pd.Series(member["last"].groups_)
        assert len(set(rows)) < len(rows) and groups.groupby(rows).nunique().max() == 1
        assert groups.nunique() > calls.label.nunique()
    with pytest.raises(ValueError, match="lost their names"):
        bagging.fit(calls[["path", "bout"]], calls.label)


def test_splits_that_ignore_groups_are_found():
    ungrouped = [CNNClassifier(train_split=ValidSplit(5)), MLPClassifier(early_stopping=True)]
    assert [len(ungrouped_splits(make_pipeline(part))) for part in ungrouped] == [1, 1]
    assert not ungrouped_splits(CNNClassifier(train_split=ValidSplit(LeaveOneDayOut(5))))
