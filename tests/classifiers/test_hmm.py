import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from skroar.classifiers import HMMClassifier


def contours(seed):
    rng = np.random.default_rng(seed)
    shapes = [
        np.linspace(0, 1, n)[:: 1 if k % 2 else -1] for k, n in enumerate(rng.integers(20, 60, 12))
    ]
    return [150 + 50 * s + rng.normal(0, 2, len(s)) for s in shapes], ["falls", "rises"] * 6


def test_order_in_time_tells_animals_apart_as_the_forward_algorithm_says(caplog):
    model = HMMClassifier(3).fit(*contours(0))
    X, y = contours(1)
    assert model.predict(X).tolist() == y and not caplog.records

    def forward(hmm, frames):
        emit = norm.logpdf(frames[:, None], hmm["means_"].T, np.sqrt(hmm["covars_"].T))
        alpha = np.log(hmm["startprob_"]) + emit[0]
        for row in emit[1:]:
            alpha = logsumexp(alpha[:, None] + np.log(hmm["transmat_"]), axis=0) + row
        return logsumexp(alpha) / len(frames)

    expected = softmax([forward(hmm, (X[0] - model.mean_) / model.scale_) for hmm in model.models_])
    assert model.predict_proba(X[:1])[0] == pytest.approx(expected, abs=1e-5)


def test_constant_and_one_frame_calls_give_finite_scores():
    X = [np.zeros(1), np.full(30, 5.0)]
    assert HMMClassifier().fit(X, [0, 1]).predict(X).tolist() == [0, 1]
