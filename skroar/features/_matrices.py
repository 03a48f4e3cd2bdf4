"""The base of the transformers that reduce each clip's matrix to a vector."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._checks import as_matrices


class MatrixFeatures(TransformerMixin, BaseEstimator):
    """Base class: a subclass implements ``_reduce`` and ``_names``, and checks in ``_resolve``."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and note the matrices' height; nothing else is learned."""
        self._resolve(as_matrices(X))
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return float32 (n_clips, n_features)."""
        check_is_fitted(self)
        matrices = as_matrices(X)
        vectors = [self._reduce(matrix) for matrix in matrices]
        for position, vector in enumerate(vectors):
            if len(vector) != self.n_features_out_:
                raise ValueError(
                    f"Matrix {position} has {len(matrices[position])} rows, which does not match "
                    f"what {type(self).__name__} saw in fit."
                )
        return np.array(vectors, dtype=np.float32)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the features' names."""
        check_is_fitted(self)
        return np.array(self._names(), dtype=object)

    def _resolve(self, matrices: list[np.ndarray]) -> None:
        self.n_features_out_ = len(self._reduce(matrices[0]))

    def _reduce(self, matrix: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _names(self) -> list[str]:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
