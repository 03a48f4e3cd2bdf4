"""The model file: a zip of a JSON description and a safetensors file."""

import json
import os
import warnings
import zipfile
from collections.abc import Iterable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import safetensors.torch
import sklearn
from sklearn.exceptions import InconsistentVersionWarning, NotFittedError

from .. import __version__
from .._files import atomic_write
from .._messages import Message
from ._archive import Allowance, Archive, check_description_size
from ._build import Builder
from ._fitted import require_fitted_model, require_fitted_parts
from ._format1 import Format1Reader
from ._migrations import FORMAT, MIGRATIONS
from ._nodes import Reader, Writer
from ._parts import Foreign, ModelFileError, Part, map_parts
from ._take_apart import take_apart
from ._trust import Trust, entry_of

_LIBRARIES = ("scikit-learn", "numpy", "torch", "torchvision", "skorch")


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Save any pipeline of skroar and scikit-learn parts, with the network weights that it uses.

    An earlier file at ``path`` is replaced only once the new one is whole.

    Parameters
    ----------
    model : estimator
        A fitted one.
    path : str or path
        By convention ending in ``.skroar``.

    Raises
    ------
    sklearn.exceptions.NotFittedError
        If the model, or a step of it, is not fitted.
    ModelFileError
        If a part can't be stored. The message names the part.

    See Also
    --------
    load_model : Open the file.

    Examples
    --------
    >>> import tempfile
    >>> from skroar.classifiers import RidgeDiscriminant
    >>> model = RidgeDiscriminant().fit([[0], [1], [8], [9]], ["Leo", "Leo", "Nala", "Nala"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(model, f"{folder}/model.skroar")
    ...     load_model(f"{folder}/model.skroar").predict([[7]]).tolist()
    ['Nala']
    """
    writer = Writer()
    try:
        parts = take_apart(model)
        require_fitted_model(model)
        require_fitted_parts(parts)
        description = {
            "format": FORMAT,
            "versions": {"skroar": __version__} | {name: version(name) for name in _LIBRARIES},
            "model": writer.node(parts),
        }
        text = json.dumps(description, separators=(",", ":")).encode()
        check_description_size(len(text))
        Allowance(len(text)).count_values(text)
    except (ModelFileError, NotFittedError) as error:
        raise type(error)(f"Can't save {path}: {error}") from error.__cause__
    with atomic_write(path) as partial_file, zipfile.ZipFile(partial_file, "w") as archive:
        archive.writestr("model.json", text, zipfile.ZIP_DEFLATED)
        archive.writestr("arrays.safetensors", safetensors.torch.save(writer.tensors))


def load_model(
    path: str | os.PathLike[str], *, trusted: Iterable[Any] = (), check_version: bool = True
) -> Any:
    """Open a file made by `save_model`, in this release or an earlier one.

    No code from the file is run. Settings that would write files or start programs, such as a
    pipeline's ``memory``, are switched off: see :doc:`/model-files`.

    Parameters
    ----------
    path : str or path
        The file.
    trusted : list of classes, functions or their dotted names
        Your own code that the model uses, such as a function that builds a module, or a callback.
        The file can have it called with any arguments.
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
        If the file is damaged, is past the limits, is from a newer skroar, or uses code that is
        not trusted.

    See Also
    --------
    save_model : Make the file.
    """
    trust = Trust(trusted)
    with Path(path).open("rb") as file:
        try:
            return _load(Archive(file), trust, check_version)
        except (ModelFileError, ImportError) as error:  # the second says which extra to install
            raise ModelFileError(f"Can't open {path}: " + str(error)) from None
        except MemoryError as error:
            raise ModelFileError(f"Can't open {path}: there is not enough memory.") from error
        except Exception as error:  # damage can surface in any of the libraries that read a part
            raise ModelFileError(
                f"Can't open {path}: it is damaged, or is not a model file of skroar's ({error})."
            ) from error


def _load(archive: Archive, trust: Trust, check_version: bool) -> Any:
    description = archive.read_json("model.json")
    made, versions = description["format"], description["versions"]
    if made > FORMAT:
        raise ModelFileError(
            f"a newer skroar ({versions['skroar']}, format {made}) made it, and this one reads up "
            f"to format {FORMAT}. Upgrade skroar."
        )
    tensors = safetensors.torch.load(archive.read("arrays.safetensors"))
    reader = Format1Reader(tensors, archive) if made == 1 else Reader(tensors)
    parts = reader.value(description["model"])
    for number in range(made, FORMAT):
        parts = MIGRATIONS[number](map_parts(partial(_note_base, trust), parts))
    if made > 1:  # format 1 may hold an unfitted model
        require_fitted_parts(parts)

    def on_sklearn() -> None:
        if check_version:
            _check_sklearn(versions["scikit-learn"])

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InconsistentVersionWarning)
        return Builder(trust, on_sklearn).build(parts)


def _note_base(trust: Trust, part: Part | Foreign) -> Part | Foreign:
    """Let a user's subclass be migrated as the registered class that it derives from."""
    if isinstance(part, Part) and trust.vouches_for(part.name):
        entry = entry_of(trust.part_class(part.name))
        part.base = entry.name if entry else None
    return part


def _check_sklearn(made: str) -> None:
    here = sklearn.__version__
    if made.split(".")[:2] != here.split(".")[:2]:
        raise ModelFileError(
            f"it holds estimators of scikit-learn {made}, which may predict differently under "
            f"{here}. Install scikit-learn=={made}, fit the model again, or "
            + Message("pass ", "open it in Python with ")
            + "check_version=False and check its predictions."
        )
