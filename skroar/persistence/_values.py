"""Values that are stored as a few named fields, and made again through a public constructor."""

import datetime
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import sparse, stats

from ..audio import Clip

_BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}
_SPARSE = {
    kind.__name__: kind
    for kind in (sparse.csr_matrix, sparse.csc_matrix, sparse.csr_array, sparse.csc_array)
}
_FAMILIES = stats.rv_continuous | stats.rv_discrete


class Form(NamedTuple):
    """How to know a kind of value, to get its fields, and to make it from them."""

    matches: Callable[[Any], bool]
    fields: Callable[[Any], dict[str, Any]]
    make: Callable[..., Any]
    holds_objects: bool = False  # or its fields are left unbuilt, so `make` can call nothing


def _is(*kinds: Any) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, kinds)


def _attributes(*names: str) -> Callable[[Any], dict[str, Any]]:
    return lambda value: {name: getattr(value, name) for name in names}


def _iso(value: Any) -> dict[str, Any]:
    return {"text": value.isoformat()}


def _bit_generator(state: dict[str, Any]) -> np.random.BitGenerator:
    generator = _BIT_GENERATORS[state["bit_generator"]](0)
    # NumPy takes a position in its buffer on trust.
    if not (0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4):
        raise ValueError("a random generator's position is out of range")
    generator.state = state
    return generator


def _random_state(state: dict[str, Any]) -> np.random.RandomState:
    generator = np.random.RandomState(_bit_generator(state))
    generator.set_state(state)
    return generator


def _sparse_fields(matrix: Any) -> dict[str, Any]:
    matrix = matrix if type(matrix).__name__ in _SPARSE else matrix.tocsr()
    fields = _attributes("data", "indices", "indptr", "shape")(matrix)
    return fields | {"kind": type(matrix).__name__}


def _sparse(kind: str, data: Any, indices: Any, indptr: Any, shape: Any) -> Any:
    matrix = _SPARSE[kind]((data, indices, indptr), shape=shape)
    matrix.check_format(full_check=True)
    return matrix


def _is_distribution(value: Any) -> bool:
    family = getattr(value, "dist", None)
    return isinstance(family, _FAMILIES) and type(vars(stats).get(family.name)) is type(family)


def _distribution(family: str, args: Any, keywords: Any) -> Any:
    if not isinstance(vars(stats).get(family), _FAMILIES):
        raise ValueError(f"SciPy has no distribution {family}")
    return vars(stats)[family](*args, **keywords)


def _table(columns: dict[Any, np.ndarray]) -> pd.DataFrame:
    if not all(isinstance(column, np.ndarray) for column in columns.values()):
        raise ValueError("a table's column is not an array")
    return pd.DataFrame(columns)


def _masked(data: np.ndarray, mask: Any) -> np.ma.MaskedArray:
    if not isinstance(data, np.ndarray):
        raise ValueError("a masked array's data is not an array")
    return np.ma.MaskedArray(data, mask)


FORMS = {
    "clip": Form(_is(Clip), _attributes("samples", "sample_rate"), Clip),
    "table": Form(
        _is(pd.DataFrame),
        lambda table: {"columns": dict(table.items())},
        _table,
        holds_objects=True,
    ),
    "missing": Form(lambda value: value is pd.NA, _attributes(), lambda: pd.NA),
    "moment": Form(_is(datetime.datetime), _iso, lambda text: pd.Timestamp(text)),
    "date": Form(_is(datetime.date), _iso, lambda text: datetime.date.fromisoformat(text)),
    "time": Form(_is(datetime.time), _iso, lambda text: datetime.time.fromisoformat(text)),
    "slice": Form(
        _is(slice),
        _attributes("start", "stop", "step"),
        lambda start, stop, step: slice(start, stop, step),
    ),
    "defaultdict": Form(
        _is(defaultdict),
        lambda value: {"factory": value.default_factory, "items": dict(value)},
        lambda factory, items: defaultdict(factory, {**items}),
        holds_objects=True,
    ),
    "partial": Form(
        _is(partial),
        lambda value: {"function": value.func, "args": value.args, "keywords": value.keywords},
        lambda function, args, keywords: partial(function, *args, **keywords),
        holds_objects=True,
    ),
    "masked": Form(
        _is(np.ma.MaskedArray),
        lambda value: {"data": value.data, "mask": np.ma.getmaskarray(value)},
        _masked,
        holds_objects=True,
    ),
    "dtype": Form(
        _is(np.dtype), lambda value: {"example": np.empty(0, value)}, lambda example: example.dtype
    ),
    "random state": Form(
        _is(np.random.RandomState),
        lambda value: {"state": value.get_state(legacy=False)},
        _random_state,
    ),
    "generator": Form(
        _is(np.random.Generator),
        lambda value: {"state": value.bit_generator.state},
        lambda state: np.random.Generator(_bit_generator(state)),
    ),
    "sparse": Form(sparse.issparse, _sparse_fields, _sparse),
    "distribution": Form(
        _is_distribution,
        lambda value: {"family": value.dist.name, "args": value.args, "keywords": value.kwds},
        _distribution,
    ),
    "parameter": Form(
        _is(torch.nn.Parameter), _attributes("data", "requires_grad"), torch.nn.Parameter
    ),
}
