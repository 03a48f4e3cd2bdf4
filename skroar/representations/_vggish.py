"""VGGish embeddings over time, as an image."""

import os
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from .._downloads import fetch
from ..networks import (
    FrozenNetwork,
    VGGishNetwork,
    fill_network,
    load_frozen,
    pick_device,
    pick_dtype,
    read_weights,
)
from ._base import Representation, decibels
from ._filters import HTK_KNEE, mel_edges, triangles
from ._settings import ImageSettings, resolve_image
from ._short_time import short_time

_URL = "https://github.com/harritaylor/torchvggish/releases/download/v0.1/vggish-10086976.pth"
_CHECKSUM = "sha256:10086976245803799d9194e9a73d9b6c1549c71d1b80106f5cade5608a561f4b"
_RATE, _WINDOW, _HOP, _N_FFT = 16_000, 400, 160, 512
_PATCH = 96  # frames
_LEAST_SAMPLES = (_PATCH - 1) * _HOP + _WINDOW
_BATCH = 64  # patches


@dataclass(frozen=True, kw_only=True)
class VGGishSettings(ImageSettings):
    fmax: float  # the network's bands that reach above this are left empty
    patch_step: int = _PATCH // 2  # frames


@dataclass(repr=False, eq=False, kw_only=True)
class VGGish(Representation):
    """The 128 values that the VGGish network gives for each 0.96 s of sound, at half overlap.

    Clips are resampled to 16 kHz, and those under 0.975 s are padded with zeros, so this suits
    calls of a second or more.

    Read more in :doc:`/lion-paper`.

    Parameters
    ----------
    weights : path, optional
        A file in torchvggish's layout. By default its AudioSet weights (288 MB, Apache-2.0) are
        downloaded at first use and checked by hash.
    sample_rate : int, optional
        The rate of bare waveforms.
    scale : {None, "minmax", "db", "box"}, default=None
        Leave the values, stretch each clip's to 0..255, convert to decibels, or stretch to 0..1000.
    size : (int, int) or None, default=(224, 224)
        The images' height and width. With None, each clip keeps its own matrix.
    remove_dc : bool, default=True
        Subtract each clip's mean, which tells of the recorder and not of the animal.
    precision : {"auto", "float32", "bfloat16"}, default="auto"
        With "auto", bfloat16 where the hardware has it natively.
    device : str, optional
        By default CUDA, else MPS, else the CPU.

    See Also
    --------
    skroar.features.AudioEmbedding : One vector for each clip, from a network of your choice.

    References
    ----------
    Hershey and others (2017), CNN architectures for large-scale audio classification, ICASSP.

    Examples
    --------
    >>> VGGish(size=None).fit_transform(["roar.wav"])[0].shape  # doctest: +SKIP
    (128, 2)
    """

    weights: str | os.PathLike[str] | None = None
    sample_rate: int | None = None
    scale: str | None = None
    size: tuple[int, int] | None = (224, 224)
    remove_dc: bool = True
    precision: str = "auto"
    device: str | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the clips' headers and load the network; nothing is learned."""
        pick_dtype(pick_device(self.device), self.precision)
        params, _ = resolve_image(asdict(self) | {"fmax": _RATE / 2}, X)
        path = fetch(_URL, _CHECKSUM) if self.weights is None else Path(self.weights)
        self.network_ = load_frozen(_read_network, path)
        self.settings_ = VGGishSettings(
            sample_rate=_RATE,
            remove_dc=self.remove_dc,
            scale=self.scale,
            size=params["size"],
            fmax=params["fmax"],
        )
        return self

    def _formula(self, waves: list[np.ndarray], settings: VGGishSettings) -> list[torch.Tensor]:
        return vggish(waves, settings, self._frozen())

    def _frozen(self) -> FrozenNetwork:
        return FrozenNetwork(self.network_, self.device, self.precision)

    @staticmethod
    def _blank_network() -> torch.nn.Module:
        with torch.device("meta"):
            return VGGishNetwork()


def vggish(
    waves: list[np.ndarray], settings: VGGishSettings, network: FrozenNetwork
) -> list[torch.Tensor]:
    """Return each wave's embeddings, as a matrix of shape (128, patches)."""
    images = log_mel(waves, settings.fmax)
    patches = [bands.T.unfold(0, _PATCH, settings.patch_step).mT for bands in images]
    values = torch.cat([network(batch).float().cpu() for batch in torch.cat(patches).split(_BATCH)])
    if settings.scale == "db":
        values = decibels(values.square(), settings)
    return [matrix.T for matrix in values.split([len(p) for p in patches])]


def log_mel(waves: list[np.ndarray], fmax: float = _RATE / 2) -> list[torch.Tensor]:
    """Return VGGish's input, of shape (64, frames), for waves at 16 kHz."""
    padded = [np.pad(wave, (0, max(0, _LEAST_SAMPLES - len(wave)))) for wave in waves]
    return short_time(
        padded,
        torch.hann_window(_WINDOW),
        _HOP,
        _N_FFT,
        lambda power: torch.log(power.sqrt_() @ _filters(fmax) + 0.01),
        center=False,
    )


@cache
def _filters(fmax: float) -> torch.Tensor:
    edges, bins = mel_edges(64, 125, 7500, HTK_KNEE), np.fft.rfftfreq(_N_FFT, 1 / _RATE)
    mels = np.log1p(edges / HTK_KNEE), np.log1p(bins / HTK_KNEE)
    return torch.from_numpy(triangles(*mels) * (edges[2:] <= fmax)).float()


def _read_network(path: Path) -> torch.nn.Module:
    network = VGGish._blank_network()
    fill_network(network, read_weights(path), f"{path} does not hold the weights of VGGish")
    return network
