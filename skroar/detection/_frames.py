"""From an image to a vector for each frame."""

import torch
from torch.nn import functional

from .._cache import Image, cached_map
from ..features import CNNFeatures
from ..features._maps import layer_maps
from ._image import BACKGROUND, FRAME, Recording

MARGIN = 112  # columns that the network sees on each side of a frame
_STRIDE = 16  # columns, in its last layer
_BANDS = 4
_DECADES, _LOUDEST = 4, 1.5  # of power in a level of 1; the highest level


def with_margins(recording: Recording, first: int, last: int) -> torch.Tensor:
    """Return the image from which `describe` gives these frames."""
    return recording.ratios(FRAME * first - MARGIN, FRAME * last + MARGIN)


def describe(ratios: torch.Tensor, encoder: CNNFeatures) -> torch.Tensor:
    """Return the features of each frame inside the margins, of shape (frames, features)."""
    n_frames = (ratios.shape[1] - 2 * MARGIN) // FRAME
    ratios = functional.pad(ratios, (0, -ratios.shape[1] % _STRIDE), value=BACKGROUND)
    levels = (ratios + 1).log10_().div_(_DECADES).clamp_(max=_LOUDEST)
    layers = layer_maps(levels[None], encoder._frozen(), encoder.settings_)
    frames = torch.cat([_per_frame(maps, levels.shape[1] // FRAME) for maps in layers], dim=1)
    return frames[MARGIN // FRAME :][:n_frames]


def describe_once(ratios: torch.Tensor, encoder: CNNFeatures) -> torch.Tensor:
    """Do as `describe` through the cache, which a whole season's frames would only flush."""
    key, image = f"frames {encoder.cache_key()}", Image.of(ratios.numpy())
    (frames,) = cached_map(
        key, [image], lambda _: [describe(ratios, encoder).numpy()], on_disk=True
    )
    return torch.tensor(frames)


def _per_frame(maps: torch.Tensor, n_frames: int) -> torch.Tensor:
    """Take each map's peak in each band, and bring it to one value a frame."""
    _, _, rows, columns = maps.shape
    cell = rows // _BANDS, max(1, columns // n_frames)
    peaks = functional.max_pool2d(maps, cell)[0].permute(2, 1, 0).flatten(1).float().sqrt_().cpu()
    if len(peaks) == n_frames:
        return peaks
    shares = torch.arange(n_frames // columns)[:, None] / (n_frames // columns)
    following = torch.cat([peaks[1:], peaks[-1:]])
    return torch.lerp(peaks[:, None], following[:, None], shares).flatten(0, 1)
