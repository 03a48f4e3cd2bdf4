"""What differs between devices. Mocks stand in for GPUs, except in the last two tests."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.backends import cudnn

from skroar.networks import pick_device, pick_dtype, place, running_on, seeded
from skroar.networks._pooling import MatrixPooling

CPU, CUDA, MPS = map(torch.device, ["cpu", "cuda", "mps"])
needs_gpu = pytest.mark.skipif(pick_device() == CPU, reason="needs a GPU")


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.tuples(*[st.integers(1, 15)] * 2), st.tuples(*[st.integers(1, 9) | st.none()] * 2))
def test_matrix_pooling_is_torchs_adaptive_pooling(shape, size):
    maps = torch.randn(2, 3, *shape, generator=torch.Generator().manual_seed(0)).requires_grad_()
    ours, theirs = MatrixPooling(size)(maps), nn.AdaptiveAvgPool2d(size)(maps)
    torch.testing.assert_close(ours, theirs)
    gradients = [torch.autograd.grad(pooled.square().sum(), maps) for pooled in (ours, theirs)]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("device", [CPU, CUDA, MPS])
def test_apple_gpus_get_no_channels_last_and_no_gpu_gets_adaptive_pooling(device, monkeypatch):
    network = nn.Sequential(nn.Conv2d(3, 4, 3), nn.AdaptiveAvgPool2d(7), nn.AdaptiveAvgPool2d(1))
    network.to(memory_format=torch.channels_last)
    batch, move = torch.ones(2, 3, 8, 8).to(memory_format=torch.channels_last), torch.Tensor.to
    monkeypatch.setattr(torch.Tensor, "to", lambda x, *_, **k: move(x, CPU, copy=True, **k))
    for layout in (torch.preserve_format, torch.channels_last):
        assert place(network, device, layout)[0].weight.is_contiguous() == (device == MPS)
        assert place(batch, device, layout).is_contiguous() == (device == MPS)
    assert [type(pool) is MatrixPooling for pool in network[1:]] == [device != CPU, False]


@pytest.fixture
def two_gpus(monkeypatch):
    """Like torch's functions, these act on the current GPU. Only the second has bfloat16."""
    gpus = SimpleNamespace(current=0, states=["first", "second"])

    @contextmanager
    def device_index(index):
        before, gpus.current = gpus.current, gpus.current if index is None else index
        yield
        gpus.current = before

    monkeypatch.setattr(torch.accelerator, "device_index", device_index)
    for name, function in {
        "manual_seed": lambda seed: gpus.states.__setitem__(gpus.current, seed),
        "get_rng_state": lambda device: gpus.states[device.index],
        "set_rng_state": lambda state, device: gpus.states.__setitem__(device.index, state),
        "is_bf16_supported": lambda including_emulation: gpus.current == 1,
    }.items():
        monkeypatch.setattr(torch.cuda, name, function)
    return gpus


def test_the_named_gpu_is_the_one_seeded_and_asked(two_gpus):
    with seeded(0, torch.device("cuda:1")):
        assert two_gpus.states == ["first", torch.initial_seed()]
    assert (two_gpus.current, two_gpus.states) == (0, ["first", "second"])
    assert pick_dtype(torch.device("cuda:1")) == torch.bfloat16
    assert pick_dtype(CUDA) == torch.float32


def cudnn_settings():
    precisions = [part.fp32_precision for part in (cudnn, cudnn.conv, cudnn.rnn)]
    return cudnn.deterministic, cudnn.benchmark, *precisions


def test_cudnn_is_strict_until_the_last_of_overlapping_runs_ends(monkeypatch):
    monkeypatch.setattr(cudnn, "benchmark", True)
    before = cudnn_settings()
    with running_on(CPU):
        assert cudnn_settings() == before
    first, second = running_on(CUDA, "bfloat16"), running_on(CUDA, "float32")
    first.__enter__()
    assert cudnn_settings() == (True, False, *before[2:])
    with pytest.raises(KeyError), second:
        first.__exit__(None, None, None)
        assert cudnn_settings() == (True, False, "ieee", "ieee", "ieee")
        raise KeyError
    assert cudnn_settings() == before and cudnn.allow_tf32


@pytest.mark.parametrize(
    "error, raised",
    [
        (torch.OutOfMemoryError("CUDA out of memory."), MemoryError),
        (RuntimeError("MPS backend out of memory (MPS allocated: 8.9 GiB)"), MemoryError),
        (RuntimeError("Invalid buffer size: 20.00 GiB"), MemoryError),
        (RuntimeError("mat1 and mat2 shapes cannot be multiplied"), RuntimeError),
    ],
)
def test_only_a_full_gpu_gets_advice(error, raised):
    with pytest.raises(raised), running_on(MPS):
        raise error


@needs_gpu
def test_a_gpu_has_the_cpus_float32_gradients_and_repeats_them():
    def gradient(device):
        with seeded(0, CPU):
            layers = nn.Conv2d(64, 64, 3), nn.BatchNorm2d(64), nn.AdaptiveAvgPool2d((7, 3))
            batch, target = torch.randn(8, 64, 18, 18), torch.randn(8, 64, 7, 3)
        network = place(nn.Sequential(*layers), device, torch.channels_last)
        with running_on(device):
            (network(place(batch, device, torch.channels_last)).cpu() * target).sum().backward()
        return network[0].weight.grad.cpu()

    expected, found = gradient(CPU), gradient(pick_device())
    assert (found - expected).norm() < 5e-5 * expected.norm()  # TF32 would give about 3e-4
    assert torch.equal(gradient(pick_device()), found)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two CUDA GPUs")
def test_a_second_gpu_repeats_its_draws():
    device, first, draws = torch.device("cuda:1"), torch.cuda.get_rng_state(0), []
    for _ in range(2):
        with seeded(0, device):
            draws.append(torch.rand(3, device=device))
        torch.rand(3, device=device)
    assert torch.equal(*draws) and torch.equal(torch.cuda.get_rng_state(0), first)
