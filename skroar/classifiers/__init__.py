"""Classifiers of images, contours and features."""

from ._cnn import CNNClassifier
from ._hmm import HMMClassifier
from ._open_set import OpenSetClassifier
from ._ridge import RidgeDiscriminant

__all__ = [
    "CNNClassifier",
    "HMMClassifier",
    "OpenSetClassifier",
    "RidgeDiscriminant",
]
