"""Tell which animal made a call, with scikit-learn."""

__version__ = "0.1.0"
