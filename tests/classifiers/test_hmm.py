import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from skroar.classifiers import HMMClassifier
from skroar.classifiers._markov import fit_markov, log_likelihoods


def contours(seed):
    rng = np.random.default_rng(seed)
    shapes = [
        np.linspace(0, 1, n)[:: 1 if k % 2 else -1] for k, n in enumerate(rng.integers(20, 60, 12))
    ]
    return [150 + 50 * s + rng.normal(0, 2, len(s)) for s in shapes], ["falls", "rises"] * 6


def test_order_in_time_tells_animals_apart_as_the_forward_algorithm_says():
    model = HMMClassifier(3).fit(*contours(0))
    X, y = contours(1)
    assert model.predict(X).tolist() == y

    def forward(hmm, frames):
        emit = norm.logpdf(frames[:, None], hmm["means_"].T, np.sqrt(hmm["covars_"].T))
        alpha = np.log(hmm["startprob_"]) + emit[0]
        for row in emit[1:]:
            alpha = logsumexp(alpha[:, None] + np.log(hmm["transmat_"]), axis=0) + row
        return logsumexp(alpha) / len(frames)

    expected = softmax([forward(hmm, (X[0] - model.mean_) / model.scale_) for hmm in model.models_])
    assert model.predict_proba(X[:1])[0] == pytest.approx(expected, abs=1e-5)


@given(st.lists(st.integers(1, 30), min_size=1, max_size=4), st.integers(1, 4), st.integers(1, 3))
def test_a_round_of_fitting_is_hmmlearns(lengths, n_states, n_features):
    hmm = pytest.importorskip("hmmlearn.hmm")
    rng = np.random.default_rng(0)
    calls = [rng.normal(size=(n, n_features)).cumsum(axis=0) for n in lengths]
    priors = {"startprob_prior": 1.1, "transmat_prior": 1.01, "covars_prior": 0.01}
    theirs = hmm.GaussianHMM(
        n_states, n_iter=1, init_params="", means_weight=1e-3, covars_weight=2, **priors
    )
    for name, start in fit_markov(calls, n_states, max_iter=0)[0].items():
        setattr(theirs, name, start)
    theirs.fit(np.vstack(calls), lengths)
    ours = fit_markov(calls, n_states, max_iter=1)[0]
    np.testing.assert_allclose(ours["transmat_"], theirs.transmat_)
    far = [*calls, 100 * calls[0]]
    np.testing.assert_allclose(log_likelihoods(ours, far), [theirs.score(call) for call in far])


def test_constant_and_one_frame_calls_give_finite_scores():
    X = [np.zeros(1), np.full(30, 5.0)]
    assert HMMClassifier().fit(X, [0, 1]).predict(X).tolist() == [0, 1]
