"""Model files that run no code when they are opened.

A model is taken apart into inert `_parts`, which `_nodes` writes as JSON and arrays. On loading,
`_migrations` brings the parts up to date, and only then does `_build` make objects of them.
"""

from ._file import load_model, save_model
from ._parts import ModelFileError

__all__ = ["ModelFileError", "load_model", "save_model"]
