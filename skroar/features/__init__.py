"""Transformers from images or clips to vectors, for any scikit-learn classifier."""

from ._fdap import FDAP, pool_bands

__all__ = [
    "FDAP",
    "pool_bands",
]
