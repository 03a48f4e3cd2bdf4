"""Parts as JSON nodes of the form ``[kind, *fields]``, with their bulk in a table of tensors."""

from functools import partial
from typing import Any

import numpy as np
import torch
import xxhash
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from ._archive import check_depth, check_shape
from ._parts import (
    MAPPINGS,
    SEQUENCES,
    Foreign,
    ModelFileError,
    Name,
    Part,
    make_mapping,
    object_array,
)

_AS_TENSORS = [np.dtype(code) for code in ("?", "i1", "i2", "i4", "i8", "u1", "f2", "f4", "f8")]


class Writer:
    """Turn parts into nodes, and collect their arrays."""

    def __init__(self) -> None:
        self.tensors: dict[str, torch.Tensor] = {}

    def node(self, value: Any, depth: int = 0) -> Any:
        """Return the node of a value that lies within ``depth`` others."""
        check_depth(depth)
        node, kind = partial(self.node, depth=depth + 1), type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind in SEQUENCES.values():
            return [kind.__name__, *map(node, value)]
        if kind in MAPPINGS.values():
            return [kind.__name__, *([node(key), node(item)] for key, item in value.items())]
        match value:
            case Name(name):
                return ["name", name]
            case Part(name, params, state):
                return ["part", name, node(params), node(state)]
            case Foreign(name, state, args):
                return ["foreign", name, node(args), node(state), _digest_of_names(state)]
            case np.generic():
                return ["scalar", node(np.asarray(value))]
            case bytes():
                return ["bytes", node(np.frombuffer(value, np.uint8))]
            case torch.Tensor():
                layout = torch.contiguous_format
                return self._tensor(value.detach().to("cpu", copy=True, memory_format=layout))
        if value.dtype == object:
            return ["objects", value.shape, *map(node, value.ravel())]
        if value.dtype in _AS_TENSORS:
            return ["array", self._tensor(torch.from_numpy(value.copy()))]
        return ["records", node(dtype_to_descr(value.dtype)), value.shape, node(value.tobytes())]

    def _tensor(self, tensor: torch.Tensor) -> list[str]:
        key = str(len(self.tensors))
        self.tensors[key] = tensor
        return ["tensor", key]


class Reader:
    """Turn nodes back into parts. Nothing that they name is imported or called."""

    def __init__(self, tensors: dict[str, torch.Tensor]) -> None:
        for tensor in tensors.values():
            check_shape(tensor.shape)
        self.tensors = tensors

    def value(self, node: Any, depth: int = 0) -> Any:
        """Return the value of a node that lies within ``depth`` others."""
        check_depth(depth)
        value = partial(self.value, depth=depth + 1)
        match node:
            case None | bool() | int() | float() | str():
                return node
            case [str(kind), *items] if kind in SEQUENCES:
                return SEQUENCES[kind](map(value, items))
            case [str(kind), *pairs] if kind in MAPPINGS:
                return make_mapping(MAPPINGS[kind], {value(k): value(item) for k, item in pairs})
            case ["tensor", key]:
                return self.tensors.pop(key)  # or one tensor could be copied a million times
            case ["array", ["tensor", key]]:
                return self.tensors.pop(key).numpy()
            case ["scalar", array]:
                return value(array)[()]
            case ["bytes", array]:
                return value(array).tobytes()
            case ["records", descr, shape, data]:
                check_shape(shape)
                records = np.frombuffer(value(data), descr_to_dtype(value(descr)))
                return records.reshape(shape).copy()
            case ["objects", shape, *items]:
                check_shape(shape)
                return object_array(map(value, items), shape)
            case ["name", str(name)]:
                return Name(name)
            case ["part", str(name), ["dict", *_] as params, ["dict", *_] as state]:
                return Part(name, value(params), value(state))
            case ["foreign", str(name), args, state, digest]:
                foreign = Foreign(name, value(state), value(args))
                if _digest_of_names(foreign.state) != digest:
                    raise ModelFileError(f"its {name} has missing or unknown state.")
                return foreign
        raise ValueError(f"unknown entry {str(node)[:40]}")


def _digest_of_names(state: Any) -> str:
    """Declare which attributes another library's object has, since the registry can't."""
    names = sorted(map(str, state)) if isinstance(state, dict) else []
    return xxhash.xxh32_hexdigest(" ".join(names).encode())
