"""Where networks run, in what precision, and on which random numbers."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from .._checks import as_seed, check_choice

_generator_lock = threading.RLock()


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
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    elif device.type == "cpu":
        native = any(map(torch.cpu.get_capabilities().get, ["avx512_bf16", "amx_bf16"]))
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device, precision: str = "auto") -> torch.autocast:
    """Return the context in which a forward pass runs at the chosen precision."""
    enabled = pick_dtype(device, precision) == torch.bfloat16
    return torch.autocast(device.type, dtype=torch.bfloat16, enabled=enabled)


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
            torch.get_device_module(device).manual_seed(seed)
        yield


@contextmanager
def memory_advice() -> Iterator[None]:
    """Turn running out of GPU memory into an error that says what to change."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise MemoryError(
            "The GPU ran out of memory. Lower batch_size or the representation's size, choose a "
            "smaller network, run one job for each GPU (n_jobs=1), or set device='cpu'."
        ) from error
