"""Torch modules, pretrained weights, device and precision, and the training step."""

from ._device import autocast, memory_advice, pick_device, pick_dtype, seeded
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
from ._training import Batches, Images, crop_time, mix_up

__all__ = [
    "Batches",
    "Images",
    "Weights",
    "autocast",
    "blank_network",
    "build_network",
    "crop_time",
    "fill_network",
    "head_name",
    "memory_advice",
    "mix_up",
    "pick_device",
    "pick_dtype",
    "read_weights",
    "replace_head",
    "seeded",
    "weights_path",
]
