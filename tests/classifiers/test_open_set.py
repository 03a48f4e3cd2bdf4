import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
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
    assert rate / 3 <= rejected <= 1.2 * rate  # the final model has seen more than the refits


def test_no_refit_scores_a_group_that_it_saw(herd):
    _, y, groups = herd
    trials = []

    class Spy(RidgeDiscriminant):
        def fit(self, X, y, groups=None):
            assert groups is not None
            self.seen_ = set(X[:, 0])
            return super().fit(X, y, groups)

        def decision_function(self, X):
            trials.append((self.seen_ & set(X[:, 0]), len(self.classes_)))
            return super().decision_function(X)

    days = groups // 18  # each holds every animal
    OpenSetClassifier(Spy()).fit(np.c_[days, herd[0]], y, groups=days)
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
    assert table.label.tolist() == model.predict(X).tolist()
    np.testing.assert_array_equal(table[["runner_up", "best"]], probabilities.argsort()[:, -2:])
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
