import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from skroar.metrics import equal_error_rate
from skroar.model_selection import LeaveOneBoutOut, OneVsRestSplit, cross_verify

Y, DAYS = np.tile(["a", "b", "c"], 12), np.repeat(range(4), 9)
X = (Y[:, None] == ["a", "b", "c"]) + np.random.default_rng(0).normal(0, 0.6, (36, 3))


def test_trials_match_scikit_learns_own_binary_cross_validation():
    result = cross_verify(LogisticRegression(), X, Y, groups=DAYS)
    assert len(result.trials) == 3 * 36 and OneVsRestSplit().get_n_splits(X, Y, DAYS) == 12
    options = {"groups": DAYS, "cv": LeaveOneGroupOut(), "method": "predict_proba"}
    columns = [
        cross_val_predict(LogisticRegression(), X, who == Y, **options)[:, 1] for who in "abc"
    ]
    table = result.trials.pivot(index="clip", columns="target", values="score")
    np.testing.assert_allclose(table.T, columns)
    assert 0 < result.eer == equal_error_rate(Y, np.transpose(columns))
    assert result.per_animal["b"] == equal_error_rate(Y == "b", columns[1])


def test_an_animal_with_one_bout_has_no_genuine_trial():
    y = np.where(np.arange(36) < 2, "z", Y)
    with pytest.warns(UserWarning, match="of z fall"):
        result = cross_verify(LogisticRegression(), X, y, groups=DAYS, cv=LeaveOneBoutOut())
    assert result.per_animal.isna().to_dict() == {"a": False, "b": False, "c": False, "z": True}
