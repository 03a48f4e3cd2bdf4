"""3 x 3 convolutions with a quarter of the multiplications (Lavin and Gray 2016, F(4x4, 3x3))."""

from functools import cached_property

import torch
from torch import nn
from torch.nn import functional

_POINTS = torch.tensor([0, 1, -1, 2, -2], dtype=torch.float64)  # and infinity
_LEAST_MAPS = 64
_MOST_VALUES = 600_000  # in a batch's maps: past this, moving the tiles costs what is saved


def _powers(n: int) -> torch.Tensor:
    """Return the matrix that evaluates a polynomial of ``n`` coefficients at the six points."""
    return torch.vstack([_POINTS[:, None] ** torch.arange(n), torch.eye(n)[-1]])


_FILTERS, _OUTPUTS, _INPUTS = (
    _powers(3).float(),
    _powers(4).T.float(),
    _powers(6).inverse().T.float(),
)


def suits(layer: nn.Module) -> bool:
    """Say whether this layer gains on this CPU. Only AVX2 processors have been measured."""
    return (
        torch.backends.cpu.get_cpu_capability() == "AVX2"
        and isinstance(layer, nn.Conv2d)
        and (layer.kernel_size, layer.stride, layer.padding) == ((3, 3), (1, 1), (1, 1))
        and (layer.dilation, layer.groups, layer.padding_mode) == ((1, 1), 1, "zeros")
        and min(layer.in_channels, layer.out_channels) >= _LEAST_MAPS
    )


class Winograd(nn.Module):
    """Gives what a frozen convolution that `suits` does, in tiles of 4 x 4."""

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self.layer = layer

    @cached_property
    def filters(self) -> torch.Tensor:
        """The weights at each pair of points, of shape (36, inputs, outputs)."""
        return _on_both_sides(_FILTERS, self.layer.weight.permute(2, 3, 1, 0)).flatten(0, 1)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        """Convolve maps of shape (images, maps, rows, columns)."""
        if not maps.is_cpu or torch.is_autocast_enabled("cpu") or maps.numel() > _MOST_VALUES:
            return self.layer(maps)
        n_images, n_maps, rows, columns = maps.shape
        margins = 0, 0, 1, 1 + -columns % 4, 1, 1 + -rows % 4
        tiles = functional.pad(maps.permute(0, 2, 3, 1), margins).unfold(1, 6, 4).unfold(2, 6, 4)
        inputs = _on_both_sides(_INPUTS, tiles.permute(4, 5, 0, 1, 2, 3))
        products = inputs.view(36, -1, n_maps) @ self.filters
        outputs = _on_both_sides(_OUTPUTS, products.view(6, 6, *tiles.shape[:3], -1))
        joined = outputs.permute(2, 3, 0, 4, 1, 5).reshape(
            n_images, *(4 * n for n in tiles.shape[1:3]), -1
        )
        if self.layer.bias is not None:
            joined += self.layer.bias
        return joined[:, :rows, :columns].permute(0, 3, 1, 2)


def _on_both_sides(matrix: torch.Tensor, tiles: torch.Tensor) -> torch.Tensor:
    """Multiply each of the first two axes by the matrix."""
    new, old = matrix.shape
    halfway = matrix @ tiles.reshape(old, -1)
    return (matrix @ halfway.view(new, old, -1)).view(new, new, *tiles.shape[2:])
