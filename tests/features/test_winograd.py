import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from skroar.features._winograd import Winograd, suits
from skroar.networks import seeded


@given(st.integers(1, 3), st.integers(1, 13), st.integers(1, 13), st.booleans())
def test_it_gives_what_torch_gives(n_images, rows, columns, bias):
    with seeded(rows, torch.device("cpu")), torch.no_grad():
        layer, maps = (
            nn.Conv2d(5, 7, 3, padding=1, bias=bias),
            torch.randn(n_images, 5, rows, columns),
        )
        torch.testing.assert_close(Winograd(layer)(maps), layer(maps), atol=5e-5, rtol=0)


@pytest.mark.parametrize(
    "change",
    [{"stride": 2}, {"padding": 0}, {"dilation": 2}, {"groups": 2}, {"padding_mode": "reflect"}],
)
def test_other_convolutions_are_left_alone(change, monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
    assert suits(nn.Conv2d(64, 64, 3, padding=1))
    assert not suits(nn.Conv2d(64, 64, 3, **{"padding": 1} | change))
