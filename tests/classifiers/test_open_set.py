import copy

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from skroar.classifiers import OpenSetClassifier, RidgeDiscriminant


@pytest.fixture(scope="module")
def herd():
    """Features, animals and bouts: twelve animals, each with 20 bouts of three clips."""
    rng = np.random.default_rng(0)
    groups = np.arange(720) // 3
    y = groups % 12
    X = rng.normal(size=(12, 100))[y] + rng.normal(size=(240, 100))[groups]
    return X + rng.normal(size=X.shape), y, groups


def fit(herd, estimator=None, n_animals=8, labels=None, **options):
    X, y, groups = herd
    train = (y < n_animals) & (groups < 120)
    y = y if labels is None else labels[y]
    model = OpenSetClassifier(estimator or RidgeDiscriminant(), **options)
    return model.fit(X[train], y[train], groups=groups[train])


@pytest.mark.parametrize("estimator", [RidgeDiscriminant(), GaussianNB(), LogisticRegression()])
def test_strangers_are_rejected_and_known_animals_named(herd, estimator):
    X, y, groups = herd
    answers = fit(herd, estimator).predict(X)
    assert np.mean(answers[y >= 8] == -1) > 0.8
    assert np.mean((answers == y)[(y < 8) & (groups >= 120)]) > 0.8


@pytest.mark.parametrize("rate", [0, 0.1, 0.4])
def test_a_false_reject_rate_holds_on_new_bouts(herd, rate):
    X, y, groups = herd
    model = fit(herd, false_reject_rate=rate)
    assert model.false_reject_rate_ == pytest.approx(rate, abs=0.01)
    rejected = np.mean(model.predict(X[(y < 8) & (groups >= 120)]) == -1)
    assert rejected == pytest.approx(rate, rel=0.35)


@pytest.mark.parametrize("frozen", ["no", "whole", "step"])
def test_no_refit_scores_a_group_that_it_saw(herd, frozen):
    _, y, groups = herd
    trials = []

    class Spy(LinearSVC):
        def fit(self, X, y):
            self.seen_ = set(X[:, 0])
            return super().fit(X[:, 1:], y)

        def decision_function(self, X):
            trials.append((self.seen_ & set(X[:, 0]), len(self.classes_)))
            return super().decision_function(X[:, 1:])

    days = groups // 18  # each holds every animal
    X = np.c_[days, herd[0]]
    model = Spy() if frozen == "no" else FrozenEstimator(Spy().fit(X, y))
    OpenSetClassifier(make_pipeline(model) if frozen == "step" else model).fit(X, y, groups=days)
    trials = trials[-10:]  # a frozen model is first compared with its stand-in
    assert not any(shared for shared, _ in trials)
    assert [n_animals < 12 for _, n_animals in trials] == [False] * 5 + [True] * 5


@pytest.mark.parametrize(
    ("labels", "given", "unknown"),
    [
        (np.array(list("abcdefghijkl")), None, "unknown"),
        (np.array(list("abcdefghijkl"), dtype=object), 0, 0),
        (np.arange(12, dtype=np.uint8) * 2, None, -1),
        (np.arange(12), "new", "new"),
    ],
)
def test_labels_keep_their_kind(herd, labels, given, unknown):
    model = fit(herd, labels=labels, unknown_label=given)
    assert set(model.predict(herd[0]).tolist()) == {*labels[:8].tolist(), unknown}
    assert model.classes_.tolist() == labels[:8].tolist()


def test_identify_agrees_with_the_other_methods(herd):
    X, model = herd[0], fit(herd)
    table, probabilities = model.identify(X), model.predict_proba(X)
    assert table.prediction.tolist() == model.predict(X).tolist()
    np.testing.assert_array_equal(table[["runner_up", "nearest"]], probabilities.argsort()[:, -2:])
    np.testing.assert_array_equal(table.score >= 0.5, table.prediction != -1)
    columns = ["runner_up_probability", "probability"]
    np.testing.assert_allclose(table[columns], np.sort(probabilities)[:, -2:])
    assert "probability" not in fit(herd, LinearSVC(), n_animals=3).identify(X[:2])


def test_identify_keeps_a_tables_index(herd):
    X, y, groups = herd
    table = pd.DataFrame(X, index=np.arange(720) * 2)
    model = OpenSetClassifier(RidgeDiscriminant()).fit(table[:90], y[:90], groups=groups[:90])
    assert model.identify(table).index.equals(table.index)


def test_three_animals_are_not_held_to_the_wider_margins_of_two(herd):
    X, y, groups = herd
    answers = fit(herd, n_animals=3).predict(X)
    assert np.mean((answers == y)[(y < 3) & (groups >= 120)]) > 0.8
    assert np.mean(answers[y >= 3] == -1) > 0.8


def test_two_animals_with_two_bouts_each_are_enough(herd):
    X, y, groups = herd
    train = (y < 2) & (groups < 24)
    model = OpenSetClassifier(RidgeDiscriminant()).fit(X[train], y[train], groups=groups[train])
    assert model.false_accept_rate_ is None
    assert model.score(X[y < 2], y[y < 2]) > 0.7


def test_groups_arrive_through_routing(herd):
    X, y, groups = herd
    model = OpenSetClassifier(GaussianNB())
    with config_context(enable_metadata_routing=True):
        result = cross_validate(
            model, X, y, cv=GroupKFold(3, shuffle=True, random_state=0), params={"groups": groups}
        )
    assert result["test_score"].mean() > 0.7


def test_bad_input_is_refused_with_the_remedy(herd):
    X, y, _ = herd
    model = OpenSetClassifier(RidgeDiscriminant())
    with pytest.raises(ValueError, match="'bout' or 'day' column"):
        model.fit(X, y)
    with pytest.raises(ValueError, match="two bouts or more"):
        model.fit(X, y, groups=y)
    with pytest.raises(ValueError, match="labelled -1"):
        fit(herd, labels=np.arange(12) - 1)
    with pytest.raises(ValueError, match="false_reject_rate"):
        fit(herd, false_reject_rate=5)


def test_a_discriminant_is_fitted_once(herd, monkeypatch):
    fits, real = [], RidgeDiscriminant.fit

    def counted(self, X, y, groups=None):
        fits.append(len(y))
        return real(self, X, y, groups)

    monkeypatch.setattr(RidgeDiscriminant, "fit", counted)
    fit(herd)
    assert len(fits) == 1


def test_a_frozen_model_is_tried_on_whole_bouts_and_only_with_its_own_calls(herd):
    X, y, groups = herd
    train = np.random.default_rng(0).permutation(np.flatnonzero((y < 8) & (groups < 120)))
    frozen = FrozenEstimator(RidgeDiscriminant().fit(X[train], y[train]))  # with no bouts
    assert fit(herd, frozen).threshold_ == pytest.approx(fit(herd).threshold_)
    with pytest.raises(ValueError, match="calls that it was trained on"):
        OpenSetClassifier(frozen).fit(X[groups >= 180], y[groups >= 180], groups[groups >= 180])


def test_a_step_that_learns_from_labels_is_refitted_and_chance_is_said_plainly():
    rng = np.random.default_rng(0)
    X, y, groups = rng.normal(size=(160, 3000)), np.arange(160) // 2 % 8, np.arange(160) // 2
    model = OpenSetClassifier(make_pipeline(SelectKBest(k=60), RidgeDiscriminant()))
    with pytest.warns(UserWarning, match="can't be told from strangers"):
        model.fit(X, y, groups=groups)
    assert model.false_reject_rate_ > 0.4


def test_clips_listed_twice_under_two_bouts_leave_the_error_rates_as_they_are():
    rng = np.random.default_rng(0)
    y, groups = np.arange(160) // 2 % 8, np.arange(160) // 2
    X = 0.3 * rng.normal(size=(8, 400))[y] + rng.normal(size=(160, 400))
    once = OpenSetClassifier(RidgeDiscriminant()).fit(X, y, groups=groups)
    twice = OpenSetClassifier(RidgeDiscriminant())
    twice.fit(np.vstack([X, X]), np.tile(y, 2), groups=np.r_[groups, groups + 80])
    assert once.false_reject_rate_ > 0.05
    assert twice.false_reject_rate_ == pytest.approx(once.false_reject_rate_, abs=0.04)


@pytest.mark.parametrize("n_animals", [2, 8])
def test_an_animal_enrolled_from_one_bout_is_named_and_the_rest_keep_their_answers(herd, n_animals):
    X, y, groups = herd
    labels = np.array([*"bcdefghi", "a long name", *"xyz"])
    model = fit(herd, n_animals=n_animals, labels=labels)
    before = model.predict(X)
    assert model.enroll(X[groups == 8], ["a long name"] * 3) is model
    after = model.predict(X)
    assert model.classes_[0] == "a long name" and model.predict_proba(X).shape[1] == n_animals + 1
    assert np.mean(after[(y == 8) & (groups != 8)] == "a long name") > 0.6
    assert np.mean((after == before)[y < n_animals]) > 0.8
    assert np.mean(after[y > 8] == "a long name") < 0.2


def test_more_calls_teach_a_known_animals_changed_voice(herd):
    X, y, groups = herd
    model, grown = fit(herd), y == 9  # animal 0 has come to sound like this
    model.enroll(X[grown][:12], [0] * 12, groups=groups[grown][:12])
    assert len(model.classes_) == 8
    assert np.mean(model.predict(X[grown][12:]) == 0) > 0.7
    assert np.mean(model.predict(X[(y == 0) & (groups >= 120)]) == 0) > 0.7


def test_enrolment_changes_no_other_holder_of_the_estimator(herd):
    X, y, _ = herd
    inner = fit(herd).estimator_
    fit(herd, FrozenEstimator(inner)).enroll(X[y == 9], y[y == 9])
    assert len(inner.classes_) == 8


def test_enrolment_that_cant_work_says_why_and_changes_nothing(herd):
    X, model = herd[0], fit(herd, labels=np.array(list("abcdefghijkl")))
    before = copy.deepcopy(model)
    for clips, names, cause in [
        (X[:2], ["unknown"] * 2, "labelled 'unknown'"),
        (X[:2], ["?"] * 2, "is no animal"),
        (X[:2], ["m", None], "No label is known"),
        (X[:2], [7, 7], "same kind"),
        (np.vstack([X[27], 50 * X[0]]), ["m", "n"], "calls of n are unlike"),
        (X[herd[1] == 0], ["m"] * 60, "can't be told from those of a"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.enroll(clips, names)
    np.testing.assert_array_equal(model.decision_function(X), before.decision_function(X))
    with pytest.raises(ValueError, match="GaussianNB keeps no gallery"):
        fit(herd, GaussianNB()).enroll(X[:2], [20, 20])
