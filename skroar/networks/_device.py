"""Where networks run, in what precision, and on which random numbers."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, TypeVar

import torch
from torch import nn

from .._checks import as_seed, check_choice
from .._messages import Message
from ._pooling import use_matrix_pooling

Placed = TypeVar("Placed", nn.Module, torch.Tensor)

_generator_lock = threading.RLock()
_MPS_IS_FULL = ("MPS backend out of memory", "Invalid buffer size")  # in plain RuntimeErrors


def pick_device(device: str | torch.device | None = None) -> torch.device:
    """Return ``device`` if it is there, else the first of CUDA, MPS and the CPU that is."""
    if device is not None:
        if present_device(device):
            return torch.device(device)
        warnings.warn(f"There is no {device} device here, so another is used.", stacklevel=2)
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def present_device(device: str | torch.device | None) -> str | torch.device | None:
    """Return ``device`` if this machine has it, else None, which asks for the best one."""
    if device is None:
        return None
    named = torch.device(device)
    module = torch.get_device_module(named)
    return device if module.is_available() and (named.index or 0) < module.device_count() else None


def pick_dtype(device: torch.device, precision: str = "auto") -> torch.dtype:
    """Return bfloat16 if asked for or, with "auto", native to the device; else float32."""
    check_choice("precision", precision, ["auto", "float32", "bfloat16"])
    if precision != "auto":
        return getattr(torch, precision)
    native = False
    if device.type == "cuda":
        with torch.accelerator.device_index(device.index):
            native = torch.cuda.is_bf16_supported(including_emulation=False)
    elif device.type == "cpu":
        native = any(map(torch.cpu.get_capabilities().get, ["avx512_bf16", "amx_bf16"]))
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device, precision: str = "auto") -> torch.autocast:
    """Return the context in which a forward pass runs at the chosen precision."""
    enabled = pick_dtype(device, precision) == torch.bfloat16
    return torch.autocast(device.type, dtype=torch.bfloat16, enabled=enabled)


def place(
    thing: Placed, device: torch.device, layout: torch.memory_format = torch.preserve_format
) -> Placed:
    """Move a module or a batch to a device, in a form that is computed rightly there."""
    if device.type == "mps":  # where channels-last spoils batch norm's gradients: pytorch 175189
        layout = torch.contiguous_format
    if device.type != "cpu" and isinstance(thing, nn.Module):
        use_matrix_pooling(thing)
    return thing.to(device, memory_format=layout)  # type: ignore[call-overload]


@contextmanager
def seeded(random_state: Any, device: torch.device) -> Iterator[None]:
    """Seed torch inside the block, and leave its generators as they were.

    Dropout can only draw from the global generator, so threads take turns.
    """
    seed = as_seed(random_state)
    accelerators = [] if device.type == "cpu" else [device]
    with _generator_lock, torch.random.fork_rng(accelerators, device_type=device.type):
        torch.default_generator.manual_seed(seed)
        if accelerators:
            with torch.accelerator.device_index(device.index):  # only the current one is seeded
                torch.get_device_module(device).manual_seed(seed)
        yield


@contextmanager
def running_on(device: torch.device, precision: str = "float32") -> Iterator[None]:
    """Enclose a network's work, so that it repeats exactly and float32 means float32."""
    strict = _cudnn.strict(pick_dtype(device, precision))
    with memory_advice(), strict if device.type == "cuda" else nullcontext():
        yield


@contextmanager
def memory_advice() -> Iterator[None]:
    """Turn running out of GPU memory into an error that says what to change."""
    try:
        yield
    except RuntimeError as error:
        if not (isinstance(error, torch.OutOfMemoryError) or str(error).startswith(_MPS_IS_FULL)):
            raise
        advice = Message(
            "Lower batch_size or the representation's size, choose a smaller network, run one job "
            "for each GPU (n_jobs=1), or set device='cpu'.",
            "Close other programs that use it, and leave out --jobs.",
        )
        raise MemoryError("The GPU ran out of memory. " + advice) from error


class _CudnnSettings:
    """cuDNN's settings belong to the process, so the last thread to finish puts them back."""

    def __init__(self) -> None:
        self.lock, self.undo, self.n_users = threading.Lock(), ExitStack(), 0

    @contextmanager
    def strict(self, dtype: torch.dtype) -> Iterator[None]:
        """Rule out algorithms that vary between runs, and TF32 in place of float32."""
        cudnn: Any = torch.backends.cudnn
        wanted: list[Any] = [(cudnn, "deterministic", True), (cudnn, "benchmark", False)]
        if dtype == torch.float32:  # the parent first: setting a child ends its inheriting
            wanted += [(part, "fp32_precision", "ieee") for part in (cudnn, cudnn.conv, cudnn.rnn)]
        with self.lock:
            self.n_users += 1
            for owner, name, value in wanted:
                if (old := getattr(owner, name)) != value:
                    self.undo.callback(setattr, owner, name, old)
                    setattr(owner, name, value)
        try:
            yield
        finally:
            with self.lock:
                self.n_users -= 1
                if not self.n_users:
                    self.undo.close()


_cudnn = _CudnnSettings()
