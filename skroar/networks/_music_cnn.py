"""The music-tagging network of Choi, Fazekas, Sandler and Cho (2017)."""

import os
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from .._downloads import check_hash, fetch, local_path
from ._frozen import load_frozen
from ._pretrained import fill_network

_URL = (
    "https://raw.githubusercontent.com/keunwoochoi/transfer_learning_music/"
    "bae88053cb16a2f149524f99d9e2976e53636297/keras2_model/model_best.hdf5"
)
_POOLS = [(2, 4), (3, 4), (2, 5), (2, 4)]  # frequency by time; no feature follows the fifth
_POOLED_FRAMES = 320  # what one column of the fifth layer stands for


class MusicCNN(nn.Module):
    """Five convolutional layers, each with its batch normalisation folded in."""

    n_maps = 32
    checksum = "sha256:b5042bd44de1fdd9d757b764d9246e6934f47c8bdc5c15bf13566495f3439d48"

    def __init__(self) -> None:
        super().__init__()
        sizes = [1, *[self.n_maps] * len(_POOLS)]
        self.layers = nn.ModuleList(nn.Conv2d(n, self.n_maps, 3, padding=1) for n in sizes)

    def forward(self, images: torch.Tensor) -> list[torch.Tensor]:
        """Return each layer's maps, after the ELU, for (n, 1, 96, frames) images."""
        # Pooling drops left-over frames, which for a short call would be most or all of it.
        short = images.shape[-1] < _POOLED_FRAMES
        maps = [functional.elu_(self.layers[0](images))]
        for pool, layer in zip(_POOLS, self.layers[1:], strict=True):
            pooled = functional.max_pool2d(maps[-1], pool, ceil_mode=short)
            maps.append(functional.elu_(layer(pooled)))
        return maps


def load_music_cnn(weights: str | os.PathLike[str] | None) -> nn.Module:
    """Return the shared, frozen network, from a copy of the published file or by downloading it."""
    path = local_path(_URL) if weights is None else Path(weights)
    if weights is None and not path.exists():
        fetch(_URL, MusicCNN.checksum)
    if not path.is_file():
        raise FileNotFoundError(
            f"There is no weights file {path}. Point weights= at a copy of {_URL}, or set it to "
            "None to download that."
        )
    return load_frozen(_read, path)


def _read(path: Path) -> MusicCNN:
    import pyfive

    def tensors(layer: str, *names: str) -> list[torch.Tensor]:
        return [torch.tensor(file[f"model_weights/{layer}/{layer}/{n}:0"][()]) for n in names]

    check_hash(path, MusicCNN.checksum)
    state = {}
    with pyfive.File(str(path)) as file:
        for i in range(len(_POOLS) + 1):
            kernel, bias = tensors(f"conv2d_{i + 1}", "kernel", "bias")
            gamma, beta, mean, variance = tensors(
                f"batch_normalization_{i + 1}", "gamma", "beta", "moving_mean", "moving_variance"
            )
            scale = gamma / (variance + 1e-3).sqrt()
            state[f"layers.{i}.weight"] = (kernel * scale).permute(3, 2, 0, 1)
            state[f"layers.{i}.bias"] = (bias - mean) * scale + beta
    with torch.device("meta"):
        network = MusicCNN()
    fill_network(network, state, f"{path} does not hold the music CNN")
    return network
