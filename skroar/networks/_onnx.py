"""ONNX models that take a waveform, held as frozen networks."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from .._files import file_digest
from ._extras import import_extra
from ._frozen import load_frozen

_DTYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(float16)": np.float16}
_CHANNELS_FIRST = {"Conv", "ConvTranspose", "MaxPool", "AveragePool", "BatchNormalization"}
_KEEP_AXES = set(
    "Abs Add Cast Clip Concat Div Dropout Elu Erf Exp Gelu HardSigmoid HardSwish Identity "  # noqa: SIM905
    "LeakyRelu Log Max Mish Mul PRelu Pow Relu Selu Sigmoid Softplus Sqrt Sub Swish Tanh".split()
)
_MOST_BYTES = (1 << 31) - 1  # that protobuf can hold in one message
_MOST_NAMES = 12  # listed in one message


class OnnxGraph(nn.Module):
    """The bytes of a model with one output and all its weights, stored as any weights are."""

    content: torch.Tensor

    def __init__(self, content: torch.Tensor) -> None:
        super().__init__()
        self.register_buffer("content", content)


class OnnxSession(nn.Module):
    """Runs an `OnnxGraph` on the CPU, on one waveform of shape (1, n_samples) at a time.

    Attributes
    ----------
    sample_rate : int or None
        The rate in the model's metadata.
    n_samples : int or None
        The length of the input, if that is fixed.
    feature_axis : int or None
        The output's axis of channels, where the graph shows which that is.
    """

    def __init__(self, graph: OnnxGraph) -> None:
        super().__init__()
        content = graph.content.numpy().tobytes()
        model = import_extra("onnx", "onnx").ModelProto.FromString(content)
        _check_self_contained(model)
        self.session = _open(content)
        inputs, output = self.session.get_inputs(), self.session.get_outputs()[0]
        shape = [_fixed(size) for size in inputs[0].shape or [1, None]] if inputs else []
        self.time_axis = 1 if shape[2:] == [1] else len(shape) - 1
        channels = [size for axis, size in enumerate(shape) if axis not in (0, self.time_axis)]
        if len(inputs) != 1 or inputs[0].type not in _DTYPES or set(channels) - {1, None}:
            raise ValueError(
                "The ONNX model must take one input, a waveform such as (batch, samples), but "
                f"takes {', '.join(f'{i.name} {i.shape}' for i in inputs)}. Export it with its "
                "front end, or call it from a function and pass that."
            )
        self.input_name, self.dtype = inputs[0].name, _DTYPES[inputs[0].type]
        self.shape, self.n_samples = [size or 1 for size in shape], shape[self.time_axis]
        self.batch = self.shape[0] if len(shape) > 1 else 1
        self.feature_axis = _feature_axis(model.graph, output)
        rate = self.session.get_modelmeta().custom_metadata_map.get("sample_rate", "")
        self.sample_rate = int(rate) if rate.isdecimal() else None

    def forward(self, wave: torch.Tensor) -> torch.Tensor:
        """Return the output for this wave, whose copies fill a batch of a fixed size."""
        shape = self.shape.copy()
        shape[self.time_axis] = wave.shape[1]
        batch = wave.numpy().repeat(self.batch, axis=0).reshape(shape).astype(self.dtype)
        try:
            output = self.session.run(None, {self.input_name: batch})[0]
        except Exception as error:  # onnxruntime's errors share no class of their own
            raise ValueError(
                f"The ONNX model can't run on {wave.shape[1]} samples. If it needs another "
                f"length, give that in seconds as window. ({error})"
            ) from error
        return torch.from_numpy(output[: len(output) // self.batch].astype(np.float32))


def load_onnx(path: Path, layer: int | str | None) -> nn.Module:
    """Return the shared `OnnxGraph` that gives this output, or this inner tensor, of a file."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no ONNX file {path}.")
    return load_frozen(_read, path, layer, *_weight_files(path, file_digest(path)))


@lru_cache(maxsize=16)
def _weight_files(path: Path, digest: str) -> list[Path]:
    """Name the files beside a model that hold its weights, so that a change in one is noticed."""
    tensors = _parts(_parse(path, load_external_data=False), "TensorProto")
    names = {e.value for tensor in tensors for e in tensor.external_data if e.key == "location"}
    files = [path.parent / name for name in sorted(names)]
    if not all(file.resolve().is_relative_to(path.resolve().parent) for file in files):
        raise ValueError(f"{path} keeps weights outside its own folder, in {sorted(names)}.")
    return files


def _read(path: Path, layer: int | str | None, *weight_files: Path) -> OnnxGraph:
    if sum(file.stat().st_size for file in (path, *weight_files) if file.is_file()) > _MOST_BYTES:
        raise ValueError(f"{path} is over 2 GB. Call it from a function, and pass that.")
    model = _parse(path, load_external_data=True)
    name = _tensor_name(model.graph, layer, path)
    declared = [output for output in model.graph.output if output.name == name]
    output = declared[0] if declared else import_extra("onnx", "onnx").ValueInfoProto(name=name)
    del model.graph.output[:]
    model.graph.output.append(output)
    return OnnxGraph(torch.frombuffer(bytearray(model.SerializeToString()), dtype=torch.uint8))


def _parse(path: Path, *, load_external_data: bool) -> Any:
    onnx = import_extra("onnx", "onnx")
    try:
        model = onnx.load(path, format="protobuf", load_external_data=load_external_data)
    except Exception as error:  # protobuf's errors, or onnx's on a file of weights
        raise ValueError(f"{path} is damaged, or is not an ONNX model ({error}).") from error
    if not model.graph.output:
        raise ValueError(f"{path} is damaged, or is not an ONNX model (it has no output).")
    return model


def _tensor_name(graph: Any, layer: int | str | None, path: Path) -> str:
    outputs = [output.name for output in graph.output]
    if layer is None:
        return next((n for n in outputs if n.lower() in ("embedding", "embeddings")), outputs[0])
    if isinstance(layer, int) and -len(outputs) <= layer < len(outputs):
        return outputs[layer]
    tensors = [name for node in graph.node for name in node.output]
    if layer not in outputs + tensors:
        raise ValueError(
            f"layer must name or number one of the outputs of {path}, {outputs}, or name a tensor "
            f"inside it, of which the last are {tensors[-_MOST_NAMES:]}; got {layer!r}."
        )
    return str(layer)


def _feature_axis(graph: Any, output: Any) -> int | None:
    """Return 1 after a convolution or a pooling, else the last axis of a fixed size above 1."""
    makers = {name: n for n in graph.node if n.op_type != "Constant" for name in n.output}
    node = makers.get(output.name)
    while node is not None and node.op_type in _KEEP_AXES:
        node = next((makers[name] for name in node.input if name in makers), None)
    if node is not None and node.op_type in _CHANNELS_FIRST:
        return 1
    fixed = [axis for axis, size in enumerate(output.shape) if axis and (_fixed(size) or 1) > 1]
    return fixed[-1] if fixed else None


def _check_self_contained(model: Any) -> None:
    """Refuse a model that would make onnxruntime read a file: it may be from a stranger."""
    if any(t.data_location or t.external_data for t in _parts(model, "TensorProto")) or any(
        node.op_type == "EPContext" for node in _parts(model, "NodeProto")
    ):
        raise ValueError("The ONNX model refers to another file, which is never read.")
    if any(entry.key == "ort_config" for entry in model.metadata_props):
        raise ValueError("The ONNX model sets onnxruntime's options, which is never allowed.")


def _open(content: bytes) -> Any:
    runtime = import_extra("onnxruntime", "onnx")
    options = runtime.SessionOptions()
    options.add_session_config_entry("session.load_model_format", "ONNX")
    options.intra_op_num_threads = torch.get_num_threads()  # which joblib limits in its workers
    options.log_severity_level = 4  # errors are raised, and need not be printed too
    try:
        return runtime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise ValueError(
            f"onnxruntime can't run this ONNX model; custom operators are never loaded ({error})."
        ) from error


def _parts(message: Any, kind: str) -> Iterator[Any]:
    """Yield the messages of one kind at any depth, as in subgraphs, functions and attributes."""
    if kind == message.DESCRIPTOR.name:
        yield message
    for field in message.DESCRIPTOR.fields:
        if field.message_type is None:
            continue
        value = getattr(message, field.name)
        if not hasattr(value, "DESCRIPTOR"):
            for item in value:
                yield from _parts(item, kind)
        elif message.HasField(field.name):
            yield from _parts(value, kind)


def _fixed(size: int | str | None) -> int | None:
    return size if isinstance(size, int) and size > 0 else None
