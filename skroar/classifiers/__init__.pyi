from ._cnn import CNNClassifier
from ._hmm import HMMClassifier
from ._open_set import UNUSABLE, OpenSetClassifier
from ._parts import find_ridge
from ._problems import find_problems
from ._ridge import RidgeDiscriminant

__all__ = [
    "UNUSABLE",
    "CNNClassifier",
    "HMMClassifier",
    "OpenSetClassifier",
    "RidgeDiscriminant",
    "find_problems",
    "find_ridge",
]
