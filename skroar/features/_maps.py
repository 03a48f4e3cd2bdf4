"""From images to a network's maps, and from maps to vectors."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from ..networks import FrozenNetwork
from ._fdap import band_matrix

# The averages over time that each pooling takes of a clip's first view, and of any other.
POOLINGS = {
    "mean": (["mean"], ["mean"]),
    "onset_offset": (["onset", "offset"], ["onset", "offset"]),
    "call": (["onset", "offset"], ["whole"]),
}


@dataclass(frozen=True, kw_only=True)
class CNNSettings:
    network: str
    layers: tuple[str, ...]
    n_bands: int
    pooling: str
    square_root: bool
    contrast: float = 2.0  # the network sees values from minus this to this
    loudness: float = 12.0  # over 80 dB, a column weighs between its amplitude and its power
    focus: int = 2  # the power by which the onset's and the offset's weights fall off
    background: float = 0.0  # the quantile of each row's loudness that counts for nothing


def layer_maps(
    levels: torch.Tensor, network: FrozenNetwork, settings: CNNSettings
) -> list[torch.Tensor]:
    """Return each layer's maps of these levels, of shape (images, maps, rows, columns)."""
    pixels = 2 * settings.contrast * levels - settings.contrast
    outputs = network(pixels[..., None].permute(0, 3, 1, 2))
    for layer in settings.layers:
        if outputs[layer].ndim != 4:
            raise ValueError(f"Layer {layer!r} gives no maps to pool; choose an earlier one.")
    return [outputs[layer] for layer in settings.layers]


def pool_maps(
    layers: list[torch.Tensor],
    levels: torch.Tensor,
    averages: list[str],
    n_bands: int,
    settings: CNNSettings,
) -> list[torch.Tensor]:
    """Pool each layer's maps over time and in bands, to shape (images, averages, maps, bands)."""
    loudness = _loudness(levels, settings)
    weights = {
        width: _time_weights(loudness, width, averages, settings).to(layers[0].device)
        for width in {maps.shape[3] for maps in layers}
    }
    pooled = []
    for maps in layers:
        rows = weights[maps.shape[3]][:, None].to(maps.dtype) @ maps.permute(0, 2, 3, 1)
        bands = band_matrix(maps.shape[2], n_bands).to(maps.device)
        pooled.append(rows.float().permute(0, 2, 3, 1) @ bands)
    return pooled


def join_layers(pooled: list[torch.Tensor], settings: CNNSettings) -> torch.Tensor:
    """Join pooled layers into a vector for each image."""
    vectors = torch.cat([layer.flatten(1) for layer in pooled], dim=1).cpu()
    return vectors.sign() * vectors.abs().sqrt() if settings.square_root else vectors


def _loudness(levels: torch.Tensor, settings: CNNSettings) -> torch.Tensor:
    """Return how much each column counts, of shape (images, columns)."""
    cells = (settings.loudness * levels).exp_()
    if settings.background:
        rank = int(settings.background * cells.shape[2])
        floors = torch.from_numpy(np.sort(cells.numpy())[..., rank, None])
        cells.sub_(floors).clamp_(min=1e-6)
    return cells.mean(1)


def _time_weights(
    loudness: torch.Tensor, width: int, averages: list[str], settings: CNNSettings
) -> torch.Tensor:
    """Return the weights of a layer's columns, of shape (images, averages, width)."""
    if averages == ["mean"]:
        return torch.full((len(loudness), 1, width), 1 / width)
    shares = functional.normalize(functional.adaptive_avg_pool1d(loudness, width), p=1)
    if averages == ["whole"]:
        return shares[:, None]
    elapsed = shares.cumsum(1) - shares / 2
    nearness = torch.stack([1 - elapsed, elapsed], dim=1)
    return (settings.focus + 1) * shares[:, None] * nearness**settings.focus
