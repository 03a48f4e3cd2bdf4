"""The one way to load a frozen network, to place it on a device and to tell it from others."""

import copy
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import torch
import xxhash
from cachetools import LRUCache, cached
from torch import nn

from .._files import file_digest
from ._device import autocast, pick_device, pick_dtype, place, present_device, running_on

# What has been worked out from each module: its digest, and its copy for each device.
_derived: WeakKeyDictionary[nn.Module, dict[Hashable, Any]] = WeakKeyDictionary()
_lock = threading.RLock()


def _by_content(*arguments: Hashable) -> Hashable:
    return tuple(file_digest(a) if isinstance(a, Path) and a.is_file() else a for a in arguments)


@cached(LRUCache(6), key=_by_content, condition=threading.Condition())
def load_frozen(build: Callable[..., nn.Module], *arguments: Hashable) -> nn.Module:
    """Return ``build(*arguments)``, frozen and shared. A `Path` counts by its file's content."""
    return build(*arguments).eval().requires_grad_(False)


class FrozenNetwork:
    """Runs a module on a device, or on the best one if that is absent.

    The module itself stays on the CPU and unchanged, so that a saved model opens on any machine.
    ``prepare`` may turn a copy of it into a quicker one that gives the same results.
    """

    def __init__(
        self,
        module: nn.Module,
        device: str | None = None,
        precision: str = "float32",
        prepare: Callable[[Any], nn.Module] | None = None,
    ) -> None:
        self.module, self.precision, self.prepare = module, precision, prepare
        self.device = pick_device(present_device(device))

    def __call__(self, batch: torch.Tensor) -> Any:
        """Return the module's output, which stays on the device."""
        with running_on(self.device, self.precision):
            placed = self.placed()
            with torch.inference_mode(), autocast(self.device, self.precision):
                return placed(place(batch, self.device))

    def fingerprint(self) -> str:
        """Name the weights and the arithmetic, in the same way in every process."""
        digest = self._once("digest", self._hash_weights)
        return f"{digest} {self.device.type} {pick_dtype(self.device, self.precision)}"

    def placed(self) -> Any:
        """Return the module on the device."""
        if self.prepare is None and self.device.type == "cpu":
            return self.module
        return self._once((self.device, self.prepare), self._copy_to_device)

    def _once(self, key: Hashable, work: Callable[[], Any]) -> Any:
        with _lock:
            derived = _derived.setdefault(self.module, {})
            if key not in derived:
                derived[key] = work()
            return derived[key]

    def _hash_weights(self) -> str:
        digest = xxhash.xxh3_128()
        for weights in self.module.state_dict().values():
            digest.update(weights.flatten().numpy().data)
        return digest.hexdigest()

    def _copy_to_device(self) -> nn.Module:
        module = copy.deepcopy(self.module).eval().requires_grad_(False)
        return place(self.prepare(module) if self.prepare else module, self.device)
