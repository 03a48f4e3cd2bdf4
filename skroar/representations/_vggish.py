"""VGGish embeddings over time, as an image."""

import os
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import torch

from .._downloads import fetch
from .._files import file_digest
from ..networks import (
    VGGishNetwork,
    autocast,
    fill_network,
    memory_advice,
    pick_device,
    read_weights,
)
from ._base import Representation
from ._filters import mel_edges, triangles
from ._short_time import short_time

_URL = "https://github.com/harritaylor/torchvggish/releases/download/v0.1/vggish-10086976.pth"
_CHECKSUM = "sha256:10086976245803799d9194e9a73d9b6c1549c71d1b80106f5cade5608a561f4b"
_RATE, _WINDOW, _HOP, _N_FFT = 16_000, 400, 160, 512
_PATCH = 96  # frames
_LEAST_SAMPLES = (_PATCH - 1) * _HOP + _WINDOW
_BATCH = 64  # patches


class VGGish(Representation):
    """The 128 values that the VGGish network gives for each 0.96 s of sound, at half overlap.

    Clips are resampled to 16 kHz, and those under 0.975 s are padded with zeros, so this suits
    calls of a second or more. ``scale``, ``size`` and ``remove_dc`` are as in :class:`Spectrogram`.

    Parameters
    ----------
    weights : path, optional
        A file in torchvggish's layout. By default its AudioSet weights (288 MB, Apache-2.0) are
        downloaded at first use and checked by hash.
    sample_rate : int, optional
        The rate of bare waveforms.
    precision : {"auto", "float32", "bfloat16"}, default="auto"
        With "auto", bfloat16 where the hardware has it natively.
    device : str, optional
        By default CUDA, else MPS, else the CPU.

    Examples
    --------
    >>> VGGish(size=None).fit_transform(["roar.wav"])[0].shape  # doctest: +SKIP
    (128, 2)
    """

    def __init__(
        self,
        *,
        weights: str | os.PathLike[str] | None = None,
        sample_rate: int | None = None,
        scale: str | None = None,
        size: tuple[int, int] | None = (224, 224),
        remove_dc: bool = True,
        precision: str = "auto",
        device: str | None = None,
    ) -> None:
        self.weights = weights
        self.sample_rate = sample_rate
        self.scale = scale
        self.size = size
        self.remove_dc = remove_dc
        self.precision = precision
        self.device = device

    def _resolve(self, durations: np.ndarray) -> None:
        path = fetch(_URL, _CHECKSUM) if self.weights is None else Path(self.weights)
        self.sample_rate_ = _RATE
        self.digest_ = file_digest(path)
        self.network_ = _network(path, self.digest_)

    @staticmethod
    def _blank_network() -> torch.nn.Module:
        with torch.device("meta"):
            return VGGishNetwork()

    def _matrices(self, waves: list[np.ndarray]) -> list[torch.Tensor]:
        patches = [bands.T.unfold(0, _PATCH, _PATCH // 2).mT for bands in log_mel(waves)]
        device = pick_device(self.device)
        with torch.no_grad(), memory_advice(), autocast(device, self.precision):
            # The shared network stays on the CPU, so that a pickle opens on any machine.
            state = {key: value.to(device) for key, value in self.network_.state_dict().items()}
            network = self._blank_network()
            network.load_state_dict(state, assign=True)
            batches = torch.cat(patches).to(device).split(_BATCH)
            values = torch.cat([network(batch).float().cpu() for batch in batches])
        return [matrix.T for matrix in values.split([len(p) for p in patches])]


def log_mel(waves: list[np.ndarray]) -> list[torch.Tensor]:
    """Return VGGish's input, of shape (64, frames), for waves at 16 kHz."""
    padded = [np.pad(wave, (0, max(0, _LEAST_SAMPLES - len(wave)))) for wave in waves]
    return short_time(
        padded,
        torch.hann_window(_WINDOW),
        _HOP,
        _N_FFT,
        lambda power: torch.log(power.sqrt_() @ _filters() + 0.01),
        center=False,
    )


@cache
def _filters() -> torch.Tensor:
    edges, bins = mel_edges(64, 125, 7500, htk=True), np.fft.rfftfreq(_N_FFT, 1 / _RATE)
    return torch.from_numpy(triangles(np.log1p(edges / 700), np.log1p(bins / 700))).float()


@lru_cache(maxsize=1)
def _network(path: Path, digest: str) -> torch.nn.Module:
    network = VGGish._blank_network()
    fill_network(network, read_weights(path), f"{path} does not hold the weights of VGGish")
    return network.eval().requires_grad_(False)
