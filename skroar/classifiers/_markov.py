"""A hidden Markov model with diagonal Gaussian states, fitted by the Baum-Welch algorithm.

A call is an array of shape (frames, features). All the calls are stepped through together.
"""

import numpy as np

Markov = dict[str, np.ndarray]  # startprob_, transmat_, means_ and covars_

_LEAST_VARIANCE = 1e-2  # of standardised frames
_TOLERANCE = 1e-3  # the least gain in a frame's log-likelihood that is worth another round
# Counts that keep a state or a transition that no call uses from becoming 0 / 0.
_PRIOR_STARTS, _PRIOR_MOVES, _PRIOR_FRAMES = 0.1, 0.01, 1e-3


def fit_markov(calls: list[np.ndarray], n_states: int, max_iter: int) -> tuple[Markov, int]:
    """Return the model, and the number of rounds that it took."""
    frames, lengths = np.vstack(calls), np.array([len(call) for call in calls])
    model, last, rounds = _equal_stretches(calls, n_states), -np.inf, 0
    while rounds < max_iter:
        model, likelihood = _improve(model, frames, lengths)
        rounds += 1
        if likelihood - last < _TOLERANCE:
            break
        last = likelihood
    return model, rounds


def log_likelihoods(model: Markov, calls: list[np.ndarray]) -> np.ndarray:
    """Return the log-likelihood of each call."""
    lengths = np.array([len(call) for call in calls])
    *_, each_frame = _forward(model, np.vstack(calls), lengths)
    return np.add.reduceat(each_frame, lengths.cumsum() - lengths)


def _equal_stretches(calls: list[np.ndarray], n: int) -> Markov:
    frames = np.vstack(calls)
    states = np.concatenate([np.arange(len(call)) * n // len(call) for call in calls])
    parts = [frames[states == s] if s in states else frames for s in range(n)]
    return {
        "startprob_": np.full(n, 1 / n),
        "transmat_": _shares(8 * np.eye(n) + np.eye(n, k=1) + 0.01),
        "means_": np.array([part.mean(axis=0) for part in parts]),
        "covars_": np.array([part.var(axis=0) for part in parts]) + _LEAST_VARIANCE,
    }


def _improve(model: Markov, frames: np.ndarray, lengths: np.ndarray) -> tuple[Markov, float]:
    """Do one round. Return the new model, and the old one's mean log-likelihood of a frame."""
    alpha, emitted, each_frame = _forward(model, frames, lengths)
    firsts, *later = _steps(lengths)
    beta, moves = np.ones_like(alpha), np.zeros_like(model["transmat_"])
    for now in reversed(later):
        onward = emitted[now] * beta[now]
        beta[now - 1] = onward @ model["transmat_"].T
        moves += alpha[now - 1].T @ onward

    in_state = alpha * beta
    counts, sums = in_state.sum(axis=0)[:, None], in_state.T @ frames
    means = sums / (counts + _PRIOR_FRAMES)
    squares = in_state.T @ frames**2 - means * sums
    improved = {
        "startprob_": _shares(in_state[firsts].sum(axis=0) + _PRIOR_STARTS),
        "transmat_": _shares(moves * model["transmat_"] + _PRIOR_MOVES),
        "means_": means,
        "covars_": (squares + _LEAST_VARIANCE) / (counts + 1),
    }
    return improved, float(each_frame.mean())


def _forward(
    model: Markov, frames: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Run the forward algorithm, scaled so that nothing underflows.

    Returns, for each frame, the states' chances given the call so far; the states' densities, over
    the frame's likelihood; and the log of that likelihood, given the frames before.
    """
    states = zip(model["means_"], model["covars_"], strict=True)
    log_density = -0.5 * np.column_stack(
        [((frames - mean) ** 2 / var + np.log(2 * np.pi * var)).sum(axis=1) for mean, var in states]
    )
    highest = log_density.max(axis=1)
    density = np.exp(log_density - highest[:, None])
    alpha, scale = np.empty_like(density), np.empty(len(frames))
    for step, now in enumerate(_steps(lengths)):
        expected = alpha[now - 1] @ model["transmat_"] if step else model["startprob_"]
        joint = expected * density[now]
        scale[now] = total = joint.sum(axis=1)
        alpha[now] = joint / total[:, None]
    return alpha, density / scale[:, None], highest + np.log(scale)


def _steps(lengths: np.ndarray) -> list[np.ndarray]:
    """List the positions of all the calls' first frames, then of their second, and so on."""
    starts = lengths.cumsum() - lengths
    return [starts[lengths > step] + step for step in range(lengths.max())]


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=-1, keepdims=True)
