"""Transformers from images or clips to vectors, for any scikit-learn classifier."""

from ._cdbn import CDBNFeatures
from ._cnn import CNNFeatures
from ._embedding import AudioEmbedding
from ._fdap import FDAP, pool_bands
from ._music_cnn import MusicCNNFeatures
from ._pitch import PitchContour
from ._summary import SummaryFeatures

__all__ = [
    "FDAP",
    "AudioEmbedding",
    "CDBNFeatures",
    "CNNFeatures",
    "MusicCNNFeatures",
    "PitchContour",
    "SummaryFeatures",
    "pool_bands",
]
