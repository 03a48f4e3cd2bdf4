"""Import the libraries that only some users need."""

import importlib
from typing import Any


def import_extra(module: str, extra: str) -> Any:
    """Return an optional library, or raise an error that says how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This model needs {module}. Install it with: pip install 'skroar[{extra}]'"
        ) from error
