"""Adaptive average pooling as two matrix products, for GPUs.

Torch's own refuses sizes that don't divide on MPS, and on CUDA adds its gradients in no set order.
"""

import torch
from torch import nn


class MatrixPooling(nn.AdaptiveAvgPool2d):
    """Gives what ``AdaptiveAvgPool2d`` gives."""

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        """Average (..., rows, columns) maps within each cell of the output."""
        size = self.output_size
        height, width = size if isinstance(size, tuple | list) else (size, size)
        rows, columns = _cells(maps, -2, height), _cells(maps, -1, width)
        return rows @ maps @ columns.T / torch.outer(rows.sum(1), columns.sum(1))


def use_matrix_pooling(network: nn.Module) -> None:
    """Replace a network's adaptive pooling, except where it is a plain mean."""
    for name, layer in list(network.named_modules()):
        if name and type(layer) is nn.AdaptiveAvgPool2d and layer.output_size not in (1, (1, 1)):
            network.set_submodule(name, MatrixPooling(layer.output_size))


def _cells(maps: torch.Tensor, axis: int, n_cells: int | None) -> torch.Tensor:
    """Return the (cells, places) matrix with a 1 wherever a place on the axis overlaps a cell."""
    n_places = maps.shape[axis]
    n_cells = n_cells or n_places
    starts = n_places * torch.arange(n_cells, device=maps.device)[:, None]
    places = n_cells * torch.arange(n_places, device=maps.device)
    return ((places + n_cells > starts) & (places < starts + n_places)).to(maps.dtype)
