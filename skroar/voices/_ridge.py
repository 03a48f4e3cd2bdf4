"""A discriminant solved as a ridge regression, with or without any of its rows."""

from typing import NamedTuple, Self

import numpy as np
from scipy import linalg
from scipy.sparse import csr_array

_COMPARED = 200  # rows: the most whose products are worked out from the features
_LARGE = 1000  # rows of the Gram matrix


def is_dual(values: np.ndarray) -> bool:
    """Say whether to solve for the rows and not the columns.

    With many columns that makes holding out so much cheaper that it pays even for more rows.
    """
    n_rows, n_columns = values.shape
    return n_rows <= (2 * n_columns if n_columns > _LARGE else n_columns)


class Ridge:
    """Ridge regression of ``targets`` on the first rows of ``values``, given their Gram matrix.

    With H the hat matrix and Y the targets, ``overlap`` is Y' (I - H) Y.
    """

    def __init__(
        self, values: np.ndarray, gram: np.ndarray, targets: np.ndarray, alpha: float
    ) -> None:
        self.values, self.gram, self.targets, self.alpha = values, gram, targets, alpha
        n_rows, dtype = len(targets), values.dtype  # a product with float64 would copy the values
        used, unused = values[:n_rows], values[n_rows:]
        self.dual = is_dual(values)
        square = (gram[:n_rows, :n_rows] if self.dual else gram - unused.T @ unused).astype(float)
        square[np.diag_indices_from(square)] += alpha
        try:
            self.inverse = _inverse(square)
        except linalg.LinAlgError:
            raise ValueError(f"alpha={alpha!r} is too small for these features.") from None
        sum_by_target = csr_array(targets).T
        if self.dual:
            weights = (sum_by_target @ self.inverse).T
            self.coef = weights.T.astype(dtype) @ used
            self.fitted = np.vstack([targets - alpha * weights, gram[n_rows:, :n_rows] @ weights])
        else:
            self.coef = sum_by_target.astype(dtype) @ used @ self.inverse
            self.fitted = values @ self.coef.T.astype(dtype)
        self.overlap = sum_by_target @ (targets - self.fitted[:n_rows])

    def without(self, rows: np.ndarray) -> "HeldOut":
        """Return what a fit without these sorted rows would make of them."""
        own = rows[rows < len(self.targets)]
        if not self.dual and len(own) > max(_COMPARED, self.values.shape[1]):
            return self._without_many(rows, own)
        if self.dual:
            hat = np.eye(len(own)) - self.alpha * self.inverse[np.ix_(own, own)]
            others = self.gram[rows[len(own) :], : len(self.targets)]
            hat = np.vstack([hat, others @ self.inverse[own].T])
        else:
            hat = self.values[rows] @ self.inverse @ self.values[own].T
        residuals = self.targets[own] - self.fitted[own]
        block = np.eye(len(own)) - hat[: len(own)]
        errors = np.linalg.solve(block, residuals)
        return HeldOut(self.fitted[rows] - hat @ errors, (residuals, errors), block)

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
        return HeldOut(
            self.values[rows] @ coef, (np.eye(len(overlap)), self.overlap - overlap), block
        )


class HeldOut(NamedTuple):
    predictions: np.ndarray
    loss: tuple[np.ndarray, np.ndarray]  # A and B, where the overlap falls by A' B
    block: np.ndarray  # of I - H; its inverse, less I, holds the first rows' products when whitened


class InverseOverlap(NamedTuple):
    """The matrix ``base + left' right``. For hundreds of animals it is too costly to add up."""

    base: np.ndarray
    left: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, overlap: np.ndarray) -> Self:
        """Invert an overlap."""
        return cls(np.linalg.inv(overlap), overlap[:0], overlap[:0])

    def after(self, loss: tuple[np.ndarray, np.ndarray], lost: np.ndarray) -> "InverseOverlap":
        """Return ``base`` after a `HeldOut` loss, by Woodbury's identity.

        A ``lost`` animal would make the overlap singular, so it gets a 1 on the diagonal.
        """
        ones = 1.0 * (np.flatnonzero(lost)[:, None] == np.arange(len(lost)))
        a, b = (
            np.vstack([loss[0][:, : len(lost)], ones]),
            np.vstack([loss[1][:, : len(lost)], -ones]),
        )
        left, right = np.split(np.vstack([a, b]) @ self.base, 2)
        return InverseOverlap(self.base, left, np.linalg.solve(np.eye(len(a)) - right @ a.T, right))

    def times(self, rows: np.ndarray) -> np.ndarray:
        """Multiply these rows by the matrix."""
        return rows @ self.base + rows @ self.left.T @ self.right

    def diagonal(self) -> np.ndarray:
        """Return the matrix's diagonal."""
        return self.base.diagonal() + (self.left * self.right).sum(axis=0)


def discriminant(
    predictions: np.ndarray, inverse: InverseOverlap, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return two parts, whose sum is the scores of the animals that have clips.

    The first is linear in the ridge's ``predictions``, and the second holds the offsets.

    Let M hold the animals' means, and W be the inverse of the penalised scatter within animals.
    By Woodbury's identity, x' W M is the ridge's prediction times the inverse of its overlap, and
    M' W M is that inverse less diag(1 / counts).
    """
    # Equal shares in the centre would favour common animals, and shares by count rare ones.
    shares, known = np.sqrt(counts) / np.sqrt(counts).sum(), counts > 0
    solved = inverse.times(np.vstack([shares, predictions]))[:, known]
    shares, counts = shares[known], counts[known]
    with_centre = solved[0] - shares / counts
    centre = shares @ with_centre
    squares = inverse.diagonal()[known] - 1 / counts - 2 * with_centre + centre
    lengths = np.sqrt(squares.clip(1e-9))
    scale = lengths * lengths.mean()
    return (solved[1:] - solved[1:] @ shares[:, None]) / scale, (centre - with_centre) / scale


def _inverse(square: np.ndarray) -> np.ndarray:
    """Invert a positive definite matrix, which may be overwritten."""
    if len(square) < _LARGE:  # waking SciPy's BLAS threads beside NumPy's would cost more than this
        root = np.linalg.inv(np.linalg.cholesky(square))
        return root.T @ root
    factor = linalg.cholesky(square.T, lower=True, overwrite_a=True, check_finite=False)
    lower = linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower.T + lower
    inverse[np.diag_indices_from(inverse)] /= 2
    return np.ascontiguousarray(inverse)
