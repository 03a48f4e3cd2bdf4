import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from skroar.detection._events import is_hit, runs
from skroar.detection._model import Outline

stretches = st.lists(st.tuples(st.integers(0, 40), st.integers(1, 12)), max_size=12).map(
    lambda pairs: np.array([(a, a + n) for a, n in pairs], dtype=float).reshape(-1, 2)
)


@given(stretches, stretches)
def test_hits_are_as_many_as_an_assignment_gives(found, marks):
    close = np.zeros((len(found), len(marks)))
    for i, j in np.ndindex(*close.shape):
        a, b = (set(range(int(start), int(end))) for start, end in (found[i], marks[j]))
        close[i, j] = len(a & b) / len(a | b) >= 0.3
    assert is_hit(found, marks).sum() == close[linear_sum_assignment(close, maximize=True)].sum()


def test_a_long_run_is_cut():
    assert runs(np.array([1, 0, 1, 1, 1, 1, 1]) > 0, 3).tolist() == [[0, 1], [2, 5], [5, 7]]


@given(st.lists(st.sampled_from([0.0, 0.5, 0.9]), min_size=1, max_size=40), st.integers(1, 9))
def test_candidates_are_the_same_in_blocks_of_any_size(values, size):
    outline = Outline(coef=np.ones(1, dtype=np.float32), intercept=0.0, level=0.3, longest=5)
    frames = torch.tensor(values)[:, None]
    whole, parts = (
        [np.concatenate(column) for column in zip(*outline.candidates(blocks), strict=True)]
        for blocks in ([frames], frames.split(size))
    )
    assert len(whole[0]) == len(runs(np.array(values) > 0.3, 5))
    for a, b in zip(whole, parts, strict=True):
        np.testing.assert_allclose(a, b, atol=1e-6)
