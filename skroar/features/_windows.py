"""Cut a clip into windows for an audio network, and pool what the network gives for them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..audio import Clip, resample

POOLINGS = {"mean": ["mean"], "max": ["max"], "mean_std": ["mean", "std"]}


@dataclass(frozen=True, kw_only=True)
class EmbeddingSettings:
    source: str  # "onnx", "hub" or "function"
    architecture: str | int | None  # a hub model's description, or an ONNX graph's size in bytes
    layer: int | str | None
    feature_axis: int | None
    sample_rate: int
    remove_dc: bool
    window: float  # in seconds, as are the next two
    hop: float
    pad_to: float
    pooling: str


def embed_clip(
    clip: Clip, network: Callable[[np.ndarray], np.ndarray], settings: EmbeddingSettings
) -> np.ndarray:
    """Return a clip's vector: the network's frames, over all windows, pooled.

    The network gets one window at a time, so even one that looks across its batch, as a quantised
    one does, can't let other clips matter.
    """
    rate = settings.sample_rate
    wave = resample(clip, rate, remove_dc=settings.remove_dc)
    frames = []
    for window in cut_windows(wave, round(settings.window * rate), round(settings.hop * rate)):
        padded = np.pad(window, (0, max(0, round(settings.pad_to * rate) - len(window))))
        output = as_frames(network(padded[None]), settings.feature_axis)
        frames.append(output[: math.ceil(len(output) * len(window) / len(padded))])
    joined = np.concatenate(frames)
    if not (joined.size and np.isfinite(joined).all()):
        raise ValueError(f"The model gave no values, NaN or infinity for {clip.name}.")
    return np.concatenate([getattr(np, name)(joined, 0) for name in POOLINGS[settings.pooling]])


def cut_windows(wave: np.ndarray, length: int, hop: int) -> list[np.ndarray]:
    """Return a short wave whole, or full windows from end to end, at most ``hop`` apart."""
    spare = max(0, len(wave) - length)
    starts = np.linspace(0, spare, math.ceil(spare / hop) + 1).round().astype(int)
    return [wave[start : start + length] for start in starts]


def as_frames(output: np.ndarray, feature_axis: int | None) -> np.ndarray:
    """Return one window's output as (frames, features); a map of several axes is one frame."""
    if feature_axis is None:
        output, feature_axis = np.atleast_1d(output.squeeze()), -1
    if feature_axis not in range(-output.ndim, output.ndim):
        raise ValueError(f"feature_axis is {feature_axis!r}, but the output is {output.shape}.")
    output = np.moveaxis(output, feature_axis, -1)
    frames = output.reshape(math.prod(output.shape[:-1]), output.shape[-1])
    is_map = sum(size > 1 for size in output.shape[:-1]) > 1
    return frames.mean(0, keepdims=True) if is_map else frames
