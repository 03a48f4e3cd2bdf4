"""Read the nodes that only format 1 has.

Its skops parts are read here as data, and not by skops, which would build objects by its own
rules of trust before they could be checked.
"""

import io
import json
import math
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.lib import format as npy

from ._archive import Archive, check_depth, check_shape
from ._nodes import Reader
from ._parts import MAPPINGS, ROUTING, SEQUENCES, Foreign, Name, Part, make_mapping, object_array

_KEY_TYPES: dict[str, Any] = {
    "builtins.str": str,
    "builtins.int": int,
    "builtins.float": float,
    "builtins.bool": json.loads,
    "builtins.NoneType": json.loads,
    **{f"numpy.{kind.__name__}": kind for kind in np.sctypeDict.values()},
    "numpy.bool": json.loads,
}


class Format1Reader(Reader):
    """Turn format 1's nodes into parts."""

    def __init__(self, tensors: dict[str, torch.Tensor], archive: Archive) -> None:
        super().__init__(tensors)
        self.archive = archive

    def value(self, node: Any, depth: int = 0) -> Any:
        """Return the value of a node that lies within ``depth`` others."""
        check_depth(depth)
        value = partial(self.value, depth=depth + 1)
        match node:
            case ["estimator", str(name), ["dict", *_] as params, ["dict", *_] as state]:
                return Part(name, value(params), value(state))
            case ["object", str(name), ["dict", *_] as state]:
                return Foreign(name, value(state), as_attributes=True)
            case ["masked", data, mask]:
                return Part("masked", {"data": value(data), "mask": value(mask)})
            case ["time", text]:
                return Part("time", {"text": text})
            case ["clip", samples, rate]:
                return Part("clip", {"samples": value(samples), "sample_rate": rate})
            case ["table", columns]:
                return Part("table", {"columns": value(columns)})
            case ["items", str(dtype), shape, *items]:
                check_shape(shape)
                self.archive.allowance.spend(np.dtype(dtype).itemsize * len(items))
                if np.dtype(dtype).itemsize == 0:  # would be as wide as the widest item
                    raise ValueError(f"an array of type {dtype} has no width")
                return object_array(map(value, items), shape).astype(dtype)
            case ["skops", int(number)]:
                archive = self.archive.read_archive(f"{number}.skops")
                return _SkopsReader(archive).value(archive.read_json("schema.json"), depth)
        return super().value(node, depth)


class _SkopsReader:
    """Turn the nodes of skops' protocol 2 into parts."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self.files: dict[str, Any] = {}

    def value(self, node: dict[str, Any], depth: int) -> Any:
        check_depth(depth)
        value = partial(self.value, depth=depth + 1)
        kind, content = node["__class__"], node.get("content", {})
        name = f"{node['__module__']}.{kind}"
        match node["__loader__"].removesuffix("Node"):
            case "Json":
                return _nested_within(self.archive.allowance.parse(content.encode()), depth)
            case "List" | "Set" | "Tuple" as loader:
                items = SEQUENCES[loader.lower()](map(value, content))
                if name.startswith("builtins."):
                    return items
                return Foreign(name, None, items if loader == "Tuple" else (items,))
            case "Dict":
                types = [_KEY_TYPES[item.name] for item in value(node["key_types"])]
                pairs = zip(types, content.items(), strict=True)
                items = {
                    key_type(key): value(item) for key_type, (key, item) in pairs if key != ROUTING
                }
                if kind in MAPPINGS:
                    return make_mapping(MAPPINGS[kind], items)
                return Foreign(name, None, (items,))
            case "DefaultDict":
                factory, items = value(content["default_factory"]), value(content["main"])
                return Part("defaultdict", {"factory": factory, "items": items})
            case "NdArray" if node["type"] == "json":
                rows, shape = list(map(value, content)), value(node["shape"])
                check_shape(shape)
                for _ in shape[1:]:
                    rows = [item for row in rows for item in _list(row)]
                return object_array(rows, shape)
            case "NdArray":
                array = self._array(self._file(node["file"]))
                return array[()] if array.ndim == 0 and kind != "ndarray" else array
            case "MaskedArray":
                return Part("masked", {key: value(item) for key, item in content.items()})
            case "DType":
                return Part("dtype", {"example": value(content)})
            case "SparseMatrix":
                return self._sparse(self._file(node["file"]))
            case "RandomState":
                return Part("random state", {"state": value(content)})
            case "RandomGenerator":
                return Part("generator", {"state": value(content["bit_generator"])})
            case "Slice":
                return Part("slice", {key: _nested_within(v, depth) for key, v in content.items()})
            case "Bytes" | "Bytearray":
                return self._file(node["file"])
            case "Function" | "Type":
                return Name(name)
            case "Partial":
                function, args, keywords = (value(content[k]) for k in ("func", "args", "kwds"))
                return Part("partial", {"function": function, "args": args, "keywords": keywords})
            case "Method":
                function, args = Name(f"{name}.{content['func']}"), (value(content["obj"]),)
                return Part("partial", {"function": function, "args": args, "keywords": {}})
            case "Object":
                return Foreign(name, value(content) if content else None)
            case "Tree" | "Loss":
                return Foreign(name, value(content), value(node["__reduce__"]["args"]))
            case "ConstructorFromReduce":
                return Foreign(name, None, value(content))
            case "OperatorFunc":
                return Foreign(name, None, value(node["attrs"]))
        raise ValueError(f"unknown entry {node['__loader__']:.40}")

    def _file(self, name: str) -> bytes:
        """Return a member, which several nodes may share."""
        if name in self.files:
            self.archive.allowance.spend(len(self.files[name]))
        else:
            self.files[name] = self.archive.read(name)
        return self.files[name]

    def _array(self, data: bytes) -> np.ndarray:
        """Read an .npy file, unless its header asks for more memory than its content takes."""
        stream = io.BytesIO(data)
        first = npy.read_magic(stream) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(
            stream
        )
        check_shape(shape)
        if math.prod(shape) * max(dtype.itemsize, 1) > len(data):
            raise ValueError("an array is cut short")
        return np.load(io.BytesIO(data), allow_pickle=False)

    def _sparse(self, data: bytes) -> Part:
        archive = Archive(io.BytesIO(data), self.archive.allowance)
        arrays = {n.removesuffix(".npy"): self._array(archive.read(n)) for n in archive.unread()}
        layout = arrays.pop("format").item().decode()
        kind = f"{layout}_array" if arrays.pop("_is_array", False) else f"{layout}_matrix"
        return Part("sparse", arrays | {"kind": kind, "shape": tuple(arrays["shape"].tolist())})


def _list(row: Any) -> list[Any]:
    if not isinstance(row, list):
        raise ValueError("a row of an array is not a list")
    return row


def _nested_within(value: Any, depth: int) -> Any:
    """Return parsed JSON as it is, once its depth has been checked."""
    check_depth(depth)
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _nested_within(item, depth + 1)
    return value
