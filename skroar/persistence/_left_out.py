"""What a loaded network has in place of a callback that would write, load or send something."""

import warnings
from typing import Any

from skorch.callbacks import Callback


class LeftOut(Callback):
    """Take any parameters, and do nothing but say so when training starts."""

    def __init__(self, **params: Any) -> None:
        pass

    def set_params(self, **params: Any) -> None:
        """Ignore the parameters of the callback that this stands for."""

    def on_train_begin(self, net: Any, *args: Any, **kwargs: Any) -> None:
        """Warn that training goes on without the callback."""
        warnings.warn(
            "This model's file has a callback that writes, loads or sends something, such as a "
            "Checkpoint, and training goes on without it. Set callbacks again or, if you trust the "
            "file, open it with load_model(path, trusted=[skorch.callbacks.Checkpoint]).",
            stacklevel=2,
        )
