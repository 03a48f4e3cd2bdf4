from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate
from scipy.special import softmax

from skroar.networks import CDBN, _cdbn, seeded
from skroar.networks._cdbn import ConvRBM, pooling_probabilities, sample_hidden

CPU = torch.device("cpu")


def random_layer(gaussian, scale=1.0):
    layer = ConvRBM(2, 2, (2, 3), 0.05, gaussian=gaussian)
    for buffer in layer.buffers():
        buffer.normal_(0, scale)
    return layer.double()


def negative_energy(layer, visible, hidden):
    """Without the Gaussian term, which holds no parameter and no hidden unit."""
    signal = torch.nn.functional.conv2d(visible - layer.visible_mean, layer.weight)
    biases = (hidden * layer.hidden_bias[:, None, None]).sum() + (
        visible * layer.visible_bias
    ).sum()
    return ((hidden - layer.sparsity) * signal).sum() + biases


@given(
    shape=st.sampled_from([(2, 2), (2, 4), (3, 3), (2, 5)]),
    scale=st.sampled_from([0.1, 1, 30]),
    seed=st.integers(0, 99),
)
def test_probabilities_agree_with_enumerating_every_hidden_state(shape, scale, seed):
    with seeded(seed, CPU):
        layer = random_layer(True, scale)
        visible = torch.randn(1, 2, shape[0] + 1, shape[1] + 2).double()
    hidden, pooled = layer(visible)

    states = np.array(list(product([0, 1], repeat=shape[0] * shape[1]))).reshape(-1, *shape)
    counts = np.add.reduceat(states, range(0, shape[0], 2), axis=1)
    counts = np.add.reduceat(counts, range(0, shape[1], 2), axis=2)
    allowed = counts.max(axis=(1, 2)) <= 1
    for k in range(2):
        centred = (visible[0] - layer.visible_mean).numpy()
        signal = correlate(centred, layer.weight[k].numpy(), "valid") + float(layer.hidden_bias[k])
        chances = softmax((states[allowed] * signal).sum(axis=(1, 2)))
        np.testing.assert_allclose(
            hidden[0, k], np.tensordot(chances, states[allowed], 1), atol=1e-9
        )
        blocks = np.tensordot(chances, counts[allowed], 1)[: shape[0] // 2, : shape[1] // 2]
        np.testing.assert_allclose(pooled[0, k], blocks, atol=1e-9)


def test_samples_follow_the_probabilities_with_at_most_one_on_in_a_block():
    with seeded(0, CPU):
        chances, _ = pooling_probabilities(torch.randn(1, 2, 3, 5))
        samples = sample_hidden(chances.expand(5000, -1, -1, -1))
    np.testing.assert_allclose(samples.mean(0), chances[0], atol=0.025)
    assert torch.nn.functional.avg_pool2d(samples, 2, divisor_override=1, ceil_mode=True).max() == 1


@pytest.mark.parametrize("gaussian", [True, False])
def test_reconstruction_and_updates_follow_from_the_energy(gaussian, monkeypatch):
    monkeypatch.setattr(_cdbn, "sample_hidden", lambda chances: chances)
    with seeded(0, CPU):
        layer, visible = random_layer(gaussian), torch.rand(3, 2, 5, 8).double()
    hidden, _ = layer(visible)
    dreamt = layer.reconstruct(hidden)
    echo, _ = layer(dreamt)
    (weight, hidden_bias, visible_bias), _ = layer._contrast(visible)

    (field,) = torch.autograd.grad(
        negative_energy(layer, visible.requires_grad_(), hidden), visible
    )
    torch.testing.assert_close(dreamt, field if gaussian else field.sigmoid())
    parts = [p.requires_grad_() for p in (layer.weight, layer.hidden_bias, layer.visible_bias)]
    contrast = negative_energy(layer, visible, hidden) - negative_energy(layer, dreamt, echo)
    slopes = torch.autograd.grad(contrast, parts)
    torch.testing.assert_close(weight, slopes[0] / (3 * 4 * 6) - _cdbn._DECAY * layer.weight)
    torch.testing.assert_close(hidden_bias, slopes[1] / (3 * 4 * 6))
    torch.testing.assert_close(visible_bias, slopes[2] / (3 * 5 * 8))


def test_the_hidden_maps_have_the_papers_sizes():
    maps = CDBN(2, 0.02)(torch.zeros(1, 1, 96, 155))
    assert [tuple(m.shape[2:]) for m in maps] == [(94, 149), (45, 72), (20, 34), (8, 15), (2, 5)]
