"""Group calls by caller, and count the animals, with no labels."""

from ._clustering import CallerClustering

__all__ = ["CallerClustering"]
