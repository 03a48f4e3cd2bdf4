"""A discriminant solved as a ridge regression, with or without any of its rows."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

_COMPARED = 200  # rows: the most whose products are worked out from the features
_LARGE = 1000  # rows of the Gram matrix


class Ridge:
    """Ridge regression of ``targets`` on the first rows of ``values``, given their Gram matrix.

    With H the hat matrix and Y the targets, ``overlap`` is Y' (I - H) Y.
    """

    def __init__(
        self, values: np.ndarray, gram: np.ndarray, targets: np.ndarray, alpha: float
    ) -> None:
        self.values, self.gram, self.targets = values, gram, targets
        n_rows, dtype = len(targets), values.dtype  # a product with float64 would copy the values
        used, unused = values[:n_rows], values[n_rows:]
        self.dual = len(values) <= values.shape[1]
        square = (gram[:n_rows, :n_rows] if self.dual else gram - unused.T @ unused).astype(float)
        square[np.diag_indices_from(square)] += alpha
        try:
            self.inverse = _inverse(square)
        except linalg.LinAlgError:
            raise ValueError(f"alpha={alpha!r} is too small for these features.") from None
        if self.dual:
            weights = self.inverse @ targets
            self.coef, self.fitted = weights.T.astype(dtype) @ used, gram[:, :n_rows] @ weights
        else:
            self.coef = targets.T.astype(dtype) @ used @ self.inverse
            self.fitted = values @ self.coef.T.astype(dtype)
        self.overlap = targets.T @ (targets - self.fitted[:n_rows])

    def without(self, rows: np.ndarray) -> "HeldOut":
        """Return what a fit without these sorted rows would make of them."""
        own = rows[rows < len(self.targets)]
        if not self.dual and len(own) > max(_COMPARED, self.values.shape[1]):
            return self._without_many(rows, own)
        if self.dual:
            hat = self.gram[rows, : len(self.targets)] @ self.inverse[own].T
        else:
            hat = self.values[rows] @ self.inverse @ self.values[own].T
        residuals = self.targets[own] - self.fitted[own]
        block = np.eye(len(own)) - hat[: len(own)]
        errors = np.linalg.solve(block, residuals)
        return HeldOut(self.fitted[rows] - hat @ errors, self.overlap - residuals.T @ errors, block)

    def _without_many(self, rows: np.ndarray, own: np.ndarray) -> "HeldOut":
        """Solve again for the features, which are fewer than the rows."""
        values, targets = self.values[own].astype(float), self.targets[own]
        square = np.linalg.inv(self.inverse)
        inverse = np.linalg.inv(square - values.T @ values)
        sums = square @ self.coef.T - values.T @ targets
        coef = inverse @ sums
        overlap = self.targets.T @ self.targets - targets.T @ targets - sums.T @ coef
        few = values[:_COMPARED]
        block = np.linalg.inv(np.eye(len(few)) + few @ inverse @ few.T)
        return HeldOut(self.values[rows] @ coef, overlap, block)


class HeldOut(NamedTuple):
    predictions: np.ndarray
    overlap: np.ndarray
    block: np.ndarray  # of I - H; its inverse, less I, holds the first rows' products when whitened


def discriminant(overlap: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrix and the offsets that turn the ridge's predictions into scores.

    Let M hold the animals' means, and W be the inverse of the penalised scatter within animals.
    By Woodbury's identity, x' W M is the ridge's prediction times the inverse of ``overlap``, and
    M' W M is that inverse less diag(1 / counts).
    """
    inverse = np.linalg.inv(overlap)
    products = inverse - np.diag(1 / counts)
    # Equal shares in the centre would favour common animals, and shares by count rare ones.
    shares = np.sqrt(counts) / np.sqrt(counts).sum()
    with_centre = products @ shares
    centre = shares @ with_centre
    lengths = np.sqrt((np.diag(products) - 2 * with_centre + centre).clip(1e-9))
    scale = lengths * lengths.mean()
    return (inverse - (inverse @ shares)[:, None]) / scale, (centre - with_centre) / scale


def _inverse(square: np.ndarray) -> np.ndarray:
    """Invert a positive definite matrix, which may be overwritten."""
    if len(square) < _LARGE:  # waking SciPy's BLAS threads beside NumPy's would cost more than this
        root = np.linalg.inv(np.linalg.cholesky(square))
        return root.T @ root
    factor = linalg.cholesky(square.T, lower=True, overwrite_a=True, check_finite=False)
    lower = linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    return (lower + np.tril(lower, -1).T).T
