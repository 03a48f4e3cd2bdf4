"""Classifiers of images, contours and features."""

from ._cnn import CNNClassifier
from ._hmm import HMMClassifier

__all__ = [
    "CNNClassifier",
    "HMMClassifier",
]
