"""Model files that run no code when they are opened."""

from ._file import load_model, save_model
from ._trust import ModelFileError

__all__ = ["ModelFileError", "load_model", "save_model"]
