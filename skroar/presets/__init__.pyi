from ._cat import make_cat_classifier
from ._identifier import make_identifier
from ._lion import make_lion_ensemble, make_lion_network

__all__ = [
    "make_cat_classifier",
    "make_identifier",
    "make_lion_ensemble",
    "make_lion_network",
]
