from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.datasets import make_blobs
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skroar.ensemble import EnsembleSelector, SumRuleEnsemble, rank_ensembles
from skroar.model_selection import LeaveOneBoutOut

X, CODES = make_blobs(45, centers=3, cluster_std=3, random_state=0)
Y = np.array(["Leo", "Nala", "Scar"])[CODES]


def members():
    return [("line", make_pipeline(StandardScaler(), LogisticRegression())), ("nb", GaussianNB())]


def test_it_equals_a_soft_vote_and_takes_nested_parameters():
    ours = SumRuleEnsemble(members(), weights=[3, 1], n_jobs=2)
    theirs = VotingClassifier(members(), voting="soft", weights=[3, 1])
    for change in ({}, {"line__logisticregression__C": 0.01}, {"nb": "drop"}):
        scores = [m.set_params(**change).fit(X, Y).predict_proba(X) for m in (ours, theirs)]
        np.testing.assert_allclose(*scores)
    assert list(ours.named_estimators_) == ["line"]


def test_fitted_members_are_kept_and_lined_up_by_class():
    fitted = GaussianNB().fit(X[Y != "Leo"], Y[Y != "Leo"])
    model = SumRuleEnsemble([("old", FrozenEstimator(fitted)), ("new", GaussianNB())]).fit(X, Y)
    old = np.c_[np.zeros(45), fitted.predict_proba(X)]
    np.testing.assert_allclose(
        model.predict_proba(X), (old + GaussianNB().fit(X, Y).predict_proba(X)) / 2
    )
    with pytest.raises(ValueError, match="No member knows"):
        SumRuleEnsemble([("old", FrozenEstimator(fitted))]).fit(X, Y)


def test_metadata_is_routed():
    with config_context(enable_metadata_routing=True):
        member = DummyClassifier().set_fit_request(sample_weight=True)
        model = SumRuleEnsemble([("prior", member)]).fit(X, Y, sample_weight=1.0 * (Y == "Nala"))
    assert model.predict_proba(X[:1]).tolist() == [[0, 1, 0]]


@pytest.mark.parametrize("weights", [[1], [0, 0], [-1, 2]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weights"):
        SumRuleEnsemble(members(), weights=weights).fit(X, Y)


@pytest.mark.parametrize("kind", [SumRuleEnsemble, EnsembleSelector])
def test_members_without_names_are_refused(kind):
    for unnamed in ([GaussianNB(), GaussianNB()], [member for _, member in members()]):
        with pytest.raises(ValueError, match=r"\(name, classifier\) pairs"):
            clone(kind(unnamed)).fit(X, Y, groups=np.arange(45))


def test_transform_gives_named_columns_for_the_chosen_members():
    model = EnsembleSelector(members(), sizes=[1]).set_output(transform="pandas")
    table = model.fit_transform(X, Y, groups=np.arange(45))
    assert list(table) == [f"ensembleselector_{model.names_[0]}{k}" for k in range(3)]
    np.testing.assert_allclose(table, model.predict_proba(X))


@given(seed=st.integers(0, 99), n=st.integers(3, 6))
def test_the_ranking_matches_a_loop(seed, n):
    scores = dict(zip("abcdef", np.random.default_rng(seed).random((n, 45, 3)), strict=False))
    teams = [*combinations(scores, 2), *combinations(scores, 3)]
    expected = {t: np.mean(sum(scores[m] for m in t).argmax(1) == CODES) for t in teams}
    ranking = rank_ensembles(scores, Y)
    assert dict(zip(ranking.members, ranking.accuracy, strict=True)) == expected
    assert ranking.accuracy.is_monotonic_decreasing


class Centroid(ClassifierMixin, BaseEstimator):
    """Sees one column only, and refuses to be tested on a bout that it was trained on."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.classes_, self.bouts_ = np.unique(y), set(X.bout)
        self.means_ = np.array([X[self.column].to_numpy()[y == c].mean() for c in self.classes_])
        return self

    def predict_proba(self, X):
        assert not self.bouts_ & set(X.bout)
        near = np.exp(-((X[self.column].to_numpy()[:, None] - self.means_) ** 2))
        return near / near.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def test_on_shuffled_labels_the_selector_stays_at_chance_and_the_ranking_does_not():
    honest, optimistic = [], []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        calls = pd.DataFrame(rng.normal(size=(60, 16))).assign(bout=range(60))
        y, cv = rng.permutation(np.arange(60) % 2), LeaveOneBoutOut(3)
        candidates = [(f"c{k}", Centroid(k)) for k in range(16)]
        scores = {
            n: cross_val_predict(c, calls, y, cv=cv, method="predict_proba") for n, c in candidates
        }
        optimistic.append(rank_ensembles(scores, y).accuracy[0])
        honest.append(
            cross_val_score(EnsembleSelector(candidates, n_splits=2), calls, y, cv=cv).mean()
        )
    assert abs(np.mean(honest) - 0.5) < 0.08 and np.mean(optimistic) > 0.62


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("wrapped", [False, True])
def test_inner_folds_never_cut_a_bout(routing, wrapped):
    y = np.arange(48) // 4 % 2
    calls = pd.DataFrame({0: np.arange(48) % 3, 1: y, "bout": np.arange(48) // 4})
    model = EnsembleSelector([("noise", Centroid(0)), ("voice", Centroid(1))], sizes=[1])
    model = SumRuleEnsemble([("selector", model)]) if wrapped else model
    groups = {"params": {"groups": calls.bout}} if routing else {"groups": calls.bout}
    with config_context(enable_metadata_routing=routing):
        scores = cross_val_score(
            model, calls, y, cv=LeaveOneBoutOut(3), error_score="raise", **groups
        )
    assert scores.tolist() == [1, 1, 1]


def test_selection_needs_groups_and_gets_them_by_routing():
    selector = EnsembleSelector(members())
    with pytest.raises(ValueError, match="'bout' or 'day' column"):
        selector.fit(X, Y)
    with config_context(enable_metadata_routing=True):
        options = {"cv": LeaveOneBoutOut(2), "params": {"groups": np.arange(45) // 3}}
        assert cross_val_score(selector, X, Y, error_score="raise", **options).min() > 0.34
