"""From images to a network's maps, and from maps to vectors."""

from dataclasses import dataclass

import torch
from torch.nn import functional

from ..networks import FrozenNetwork
from ._fdap import pool_bands

POOLINGS = {"mean": ["mean"], "onset_offset": ["onset", "offset"]}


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


def stretch(images: torch.Tensor) -> torch.Tensor:
    """Stretch each of (images, rows, columns) to levels that run from 0 to 1."""
    levels = images - images.amin((1, 2), keepdim=True)
    return levels.div_(levels.amax((1, 2), keepdim=True).clamp_(min=torch.finfo().tiny))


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
    layers: list[torch.Tensor], levels: torch.Tensor, settings: CNNSettings
) -> list[torch.Tensor]:
    """Pool each layer's maps over time and in bands, to shape (images, poolings, maps, bands)."""
    loudness = (settings.loudness * levels).exp_().mean(1)
    pooled = []
    for maps in layers:
        weights = _time_weights(loudness, maps.shape[3], settings).to(maps.device)
        rows = (weights[:, None] @ maps.permute(0, 2, 3, 1).float()).permute(0, 2, 3, 1)
        pooled.append(pool_bands(rows[..., None], settings.n_bands))
    return pooled


def join_layers(pooled: list[torch.Tensor], settings: CNNSettings) -> torch.Tensor:
    """Join pooled layers into a vector for each image."""
    vectors = torch.cat([layer.flatten(1) for layer in pooled], dim=1).cpu()
    return vectors.sign() * vectors.abs().sqrt() if settings.square_root else vectors


def _time_weights(loudness: torch.Tensor, width: int, settings: CNNSettings) -> torch.Tensor:
    """Return the weights of a layer's columns, of shape (images, poolings, width)."""
    if settings.pooling == "mean":
        return torch.full((len(loudness), 1, width), 1 / width)
    shares = functional.normalize(functional.adaptive_avg_pool1d(loudness, width), p=1)
    elapsed = shares.cumsum(1) - shares / 2
    nearness = torch.stack([1 - elapsed, elapsed], dim=1)
    return (settings.focus + 1) * shares[:, None] * nearness**settings.focus
