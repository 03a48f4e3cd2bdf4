"""Tell which animal made a call, with scikit-learn."""

__version__ = "0.2.0"
