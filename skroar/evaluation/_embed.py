"""A short vector of each call's voice, for analyses outside skroar."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._checks import check_positive
from .._chunks import in_chunks
from .._messages import Message
from ..classifiers import OpenSetClassifier, RidgeDiscriminant, find_ridge
from ._identify import describe, make_room


def embed(model: Any, calls: Any, *, n_dimensions: int = 128) -> pd.DataFrame:
    """Return each call's voice as a few numbers, beside the table of calls.

    The numbers are coordinates in the model's voice space, along axes at right angles. With k
    known animals, the first k - 1 axes are those that tell them apart. The rest are those along
    which training calls varied most, and help with strangers. The axes belong to the model, so a
    call's vector does not depend on the other calls. Compare vectors by their cosine.

    Parameters
    ----------
    model : classifier
        A fitted one that ends in a ``RidgeDiscriminant``, as the default does, or an
        ``OpenSetClassifier`` of one.
    calls : DataFrame or sequence
        In any form that the model takes. Its own training calls lie closer to their animal than
        new ones do, so test nothing on those.
    n_dimensions : int, default=128
        The most columns to give. A model of few calls has fewer.

    Returns
    -------
    DataFrame
        ``calls`` with the columns ``voice_1``, ``voice_2`` and so on.

    See Also
    --------
    skroar.classifiers.RidgeDiscriminant.transform : The whole voice space.

    Examples
    --------
    >>> X, y = [[0, 1], [1, 2], [8, 0], [9, 1]], ["Leo", "Leo", "Nala", "Nala"]
    >>> embed(RidgeDiscriminant().fit(X, y), [[7, 0]]).columns.tolist()
    ['voice_1', 'voice_2']
    """
    check_positive("n_dimensions", n_dimensions, whole=True)
    check_is_fitted(model)
    parts = find_ridge(model.estimator_ if isinstance(model, OpenSetClassifier) else model)
    if parts is None:
        python = (
            f"This {type(model).__name__} has no voice space: that takes a model that ends in "
            "RidgeDiscriminant, such as make_identifier() or one from skroar train."
        )
        raise ValueError(
            Message(python, "This model has no voice space. Use one from skroar train.")
        )
    ridge = parts.ridge
    ridge._check_voice_space()
    axes = _axes(ridge)[:n_dimensions]
    chunks = in_chunks(
        lambda part: np.asarray(ridge.transform(parts.features(part))) @ axes.T, calls
    )
    vectors = np.vstack(chunks) - axes @ ridge.space_.whiten(ridge.gallery_.means.mean(axis=0))
    names = [f"voice_{k + 1}" for k in range(len(axes))]
    table = make_room(describe(calls, len(vectors)), names)
    return pd.concat([table, pd.DataFrame(vectors, table.index, names)], axis=1)


def _axes(ridge: RidgeDiscriminant) -> np.ndarray:
    """Return orthonormal rows in the voice space: between the animals first, then within them."""
    varying, kept = ridge.space_.components_.astype(float), ridge.space_.kept_
    scoring = ridge.gallery_.coef[-1].astype(float)
    animals = scoring + (scoring @ varying.T * (1 / kept - 1)) @ varying  # for whitened features
    between = np.linalg.svd(animals, full_matrices=False)[2][: len(animals) - 1]
    largest = between[np.arange(len(between)), np.abs(between).argmax(axis=1)]
    # A decomposition's signs are arbitrary, and must not depend on the machine.
    axes, triangle = np.linalg.qr(np.vstack([between * np.sign(largest)[:, None], varying]).T)
    lengths = np.diag(triangle)
    return (axes * np.sign(lengths)).T[np.abs(lengths) > 1e-4]
