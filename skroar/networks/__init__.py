"""Torch modules, pretrained weights, devices, the encoder interface and the training step."""

from ._cdbn import CDBN
from ._device import (
    autocast,
    pick_device,
    pick_dtype,
    place,
    present_device,
    running_on,
    seeded,
)
from ._encoder import Encoder, setting
from ._extras import import_extra
from ._frozen import FrozenNetwork, load_frozen
from ._hub import HubNetwork, load_hub
from ._music_cnn import load_music_cnn
from ._onnx import OnnxGraph, OnnxSession, load_onnx
from ._pretrained import (
    Weights,
    blank_network,
    build_network,
    fill_network,
    head_name,
    read_weights,
    replace_head,
    weights_path,
)
from ._training import Batches, crop_time, mix_up
from ._vggish import VGGishNetwork

__all__ = [
    "CDBN",
    "Batches",
    "Encoder",
    "FrozenNetwork",
    "HubNetwork",
    "OnnxGraph",
    "OnnxSession",
    "VGGishNetwork",
    "Weights",
    "autocast",
    "blank_network",
    "build_network",
    "crop_time",
    "fill_network",
    "head_name",
    "import_extra",
    "load_frozen",
    "load_hub",
    "load_music_cnn",
    "load_onnx",
    "mix_up",
    "pick_device",
    "pick_dtype",
    "place",
    "present_device",
    "read_weights",
    "replace_head",
    "running_on",
    "seeded",
    "setting",
    "weights_path",
]
