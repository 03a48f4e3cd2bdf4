"""The model file: a zip of a JSON description, a safetensors file and any skops parts."""

import json
import os
import warnings
import zipfile
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

import safetensors.torch
import sklearn
from sklearn.exceptions import InconsistentVersionWarning

from .. import __version__
from .._files import atomic_write
from ._decode import Decoder
from ._encode import Encoder
from ._trust import ModelFileError, Trust

FORMAT = 1
_LIBRARIES = ("scikit-learn", "numpy", "torch", "torchvision", "skorch", "skops")


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Save any pipeline of skroar and scikit-learn parts, with the network weights that it uses.

    An earlier file at ``path`` is replaced only once the new one is whole.

    Parameters
    ----------
    model : estimator
        Fitted or not.
    path : str or path
        By convention ending in ``.skroar``.

    Examples
    --------
    >>> import tempfile
    >>> from skroar.representations import MFCC
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(MFCC(n_mfcc=13), f"{folder}/model.skroar")
    ...     load_model(f"{folder}/model.skroar")
    MFCC(n_mfcc=13)
    """
    encode = Encoder()
    tree = encode(model)
    description = {
        "format": FORMAT,
        "versions": {"skroar": __version__} | {name: version(name) for name in _LIBRARIES},
        "needs_sklearn": encode.needs_sklearn,
        "model": tree,
    }
    with atomic_write(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr("model.json", json.dumps(description), zipfile.ZIP_DEFLATED)
        archive.writestr("arrays.safetensors", safetensors.torch.save(encode.arrays))
        for number, part in enumerate(encode.parts):
            archive.writestr(f"{number}.skops", part)


def load_model(
    path: str | os.PathLike[str], *, trusted: Iterable[Any] = (), check_version: bool = True
) -> Any:
    """Open a file made by `save_model`. No code from the file is run.

    Parameters
    ----------
    path : str or path
        The file.
    trusted : list of classes, functions or their dotted names
        Your own code that the model uses, such as a function that builds a module, or a callback.
    check_version : bool, default=True
        Refuse a file with scikit-learn's own estimators if another minor release of scikit-learn
        made it, because they may then predict differently. Other files don't depend on it.

    Returns
    -------
    estimator
        The model, on the best device that this machine has.

    Raises
    ------
    ModelFileError
        If the file is damaged, is from a newer skroar, or uses code that is not trusted.
    """
    trust = Trust(trusted)
    with open(path, "rb") as file:  # noqa: PTH123
        try:
            with zipfile.ZipFile(file) as archive, warnings.catch_warnings():
                warnings.simplefilter("ignore", InconsistentVersionWarning)
                description = json.loads(archive.read("model.json"))
                _check_versions(description, check_version)
                arrays = safetensors.torch.load(archive.read("arrays.safetensors"))
                decode = Decoder(arrays, lambda number: archive.read(f"{number}.skops"), trust)
                return decode(description["model"])
        except ModelFileError as error:
            raise ModelFileError(f"Can't open {path}: {error}") from None
        except MemoryError:
            raise
        except Exception as error:  # damage can surface in any of the libraries that read a part
            raise ModelFileError(
                f"Can't open {path}: it is damaged, or was not made by save_model ({error})."
            ) from error


def _check_versions(description: dict[str, Any], check_sklearn: bool) -> None:
    versions = description["versions"]
    if description["format"] > FORMAT:
        raise ModelFileError(
            f"a newer skroar ({versions['skroar']}, format {description['format']}) made it, and "
            f"this one reads up to format {FORMAT}. Upgrade skroar."
        )
    made, here = versions["scikit-learn"], sklearn.__version__
    if (
        check_sklearn
        and description["needs_sklearn"]
        and made.split(".")[:2] != here.split(".")[:2]
    ):
        raise ModelFileError(
            f"it holds estimators of scikit-learn {made}, which may predict differently under "
            f"{here}. Install scikit-learn=={made}, fit the model again, or pass "
            "check_version=False and check its predictions."
        )
