"""Frequency division average pooling (Pandeya, Kim and Lee 2018)."""

from functools import lru_cache

import numpy as np
import torch

from .._checks import check_positive
from ._matrices import MatrixFeatures


@lru_cache(maxsize=64)
def band_matrix(n_bins: int, n_bands: int) -> torch.Tensor:
    """Return the (bins, bands) matrix that averages bands which share their edge bins."""
    if n_bins <= n_bands:
        return torch.eye(n_bins)
    edges = torch.floor(torch.arange(n_bands + 1) * (n_bins - 1) / n_bands + 0.5)
    bins = torch.arange(n_bins)[:, None]
    inside = (edges[:-1] <= bins) & (bins <= edges[1:])
    return inside / inside.sum(0)


def pool_bands(maps: torch.Tensor, n_bands: int) -> torch.Tensor:
    """Average (..., frequency, time) maps over time and within bands, giving (..., bands)."""
    rows = maps.mean(-1, dtype=torch.float32)
    return rows @ band_matrix(rows.shape[-1], n_bands).to(rows.device)


class FDAP(MatrixFeatures):
    """Average each image over time and within frequency bands.

    With F rows and B bands, band b runs from row ``b (F - 1) / B`` to row ``(b + 1)(F - 1) / B``,
    both rounded and included, so neighbours share a row. If F is at most B, each row is a band.

    Read more in :doc:`/cat-paper`.

    Parameters
    ----------
    n_bands : int, default=4
        One band is global average pooling (GAP).

    See Also
    --------
    CNNFeatures : Pools a network's maps by band.
    SummaryFeatures : Other statistics over time, for each row.

    References
    ----------
    Pandeya, Kim and Lee (2018), doi:10.3390/app8101949, section 3.2.

    Examples
    --------
    >>> FDAP(n_bands=2).fit_transform([[[0, 0], [1, 3], [4, 4]]])
    array([[1., 3.]], dtype=float32)
    """

    def __init__(self, n_bands: int = 4) -> None:
        self.n_bands = n_bands

    def _reduce(self, matrix: np.ndarray) -> np.ndarray:
        check_positive("n_bands", self.n_bands, whole=True)
        return pool_bands(torch.tensor(matrix), self.n_bands).numpy()

    def _names(self) -> list[str]:
        return [f"band{band}" for band in range(self.n_features_out_)]
