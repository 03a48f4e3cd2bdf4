"""Name classes and functions, and decide which names a model file may use."""

import importlib
import pkgutil
from collections.abc import Iterable
from typing import Any

_CLASSES = (
    "skroar.",
    "sklearn.",
    "skorch.callbacks.",
    "skorch.dataset.",
    "torch.nn.modules.",
    "torch.optim.",
    "torch.utils.data.dataloader.DataLoader",
)
_FUNCTIONS = (
    "skroar.metrics.",
    "sklearn.metrics.",
    "sklearn.feature_selection.",
    "skorch.utils.noop",
    "skorch.utils.to_numpy",
    "builtins.print",
)


class ModelFileError(ValueError):
    """A model file that can't be opened. The message names the file and the cause."""


def name_of(thing: Any) -> str:
    """Return the name under which a class or function can be found again.

    Private modules are left out where the public one has it too, so that moving code between
    them breaks no file.
    """
    module, name = thing.__module__, thing.__qualname__
    if "<" in name:
        raise ValueError(
            f"{name} can't be saved, because it can't be found again by name. Define it with def "
            "or class at the top level of a module."
        )
    public = module.split("._")[0]
    found = public and getattr(importlib.import_module(public), name, None) is thing
    return f"{public if found else module}.{name}"


class Trust:
    """The names that a file may use: those known to be harmless, and those the user vouches for."""

    def __init__(self, trusted: Iterable[Any]) -> None:
        items = [trusted] if isinstance(trusted, str) or callable(trusted) else trusted
        self._named = {item if isinstance(item, str) else name_of(item): item for item in items}

    def resolve(self, name: str) -> Any:
        """Return the class or function of this name, importing nothing that is not trusted."""
        if name in self._named:
            item = self._named[name]
            return _find(name) if isinstance(item, str) else item
        if name.startswith(_CLASSES + _FUNCTIONS) and "__" not in name:
            thing = _find(name)
            # A module also exposes whatever it imports, so judge by where the thing is defined.
            home = f"{getattr(thing, '__module__', '')}.{getattr(thing, '__qualname__', '')}"
            if home.startswith(_CLASSES if isinstance(thing, type) else _FUNCTIONS):
                return thing
        raise ModelFileError(
            f"it uses {name}, which is not part of skroar or scikit-learn. If you know and trust "
            f"that code, call load_model(path, trusted=[{name!r}])."
        )


def _find(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ModelFileError(f"it needs {name}, which can't be imported here ({error}).") from None
