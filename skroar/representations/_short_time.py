"""Short-time spectra of several clips at once."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch

from ._settings import FrameSettings

_BLOCK = 1 << 19  # samples transformed together: enough to batch, few enough to stay in cache


def taper(settings: FrameSettings) -> torch.Tensor:
    """Return the window's weights."""
    shape = torch.hann_window if settings.convention == "librosa" else torch.hamming_window
    return shape(round(settings.window * settings.sample_rate))


def power_spectra(
    waves: list[np.ndarray], settings: FrameSettings, reduce: Callable[[torch.Tensor], torch.Tensor]
) -> list[torch.Tensor]:
    """Return `short_time` with the frames that these settings describe."""
    hop, center = round(settings.hop * settings.sample_rate), settings.convention == "librosa"
    return short_time(waves, taper(settings), hop, settings.n_fft, reduce, center=center)


def short_time(
    waves: Sequence[np.ndarray],
    window: torch.Tensor,
    hop: int,
    n_fft: int,
    reduce: Callable[[torch.Tensor], torch.Tensor],
    *,
    center: bool = True,
) -> list[torch.Tensor]:
    """Return ``reduce`` of each wave's power spectra, as a matrix of shape (values, frames).

    ``reduce`` maps (frames, bins) to (frames, values), each frame by itself, and may work in
    place. With ``center``, frames are centred on multiples of ``hop`` over zero padding. A wave
    shorter than the window is padded to one frame.
    """
    frames = [_frames(wave, len(window), hop, center) for wave in waves]
    counts = [matrix.shape[0] for matrix in frames]
    block = torch.zeros(min(max(1, _BLOCK // n_fft), sum(counts)), n_fft)
    results = [reduce(_power(filled)) for filled in _fill(block, frames, window)]
    return [matrix.T for matrix in torch.cat(results).split(counts)]


def _frames(wave: np.ndarray, length: int, hop: int, center: bool) -> torch.Tensor:
    left = length // 2 if center else 0
    padded = np.zeros(max(len(wave) + 2 * left, length), dtype=np.float32)
    padded[left : left + len(wave)] = wave
    return torch.from_numpy(padded).unfold(0, length, hop)


def _fill(
    block: torch.Tensor, frames: list[torch.Tensor], window: torch.Tensor
) -> Iterator[torch.Tensor]:
    """Write the windowed frames into ``block``, yielding it each time that it is full."""
    used, size, windowed = 0, len(block), block[:, : len(window)]
    for matrix in frames:
        first, count = 0, matrix.shape[0]
        while first < count:
            n = min(count - first, size - used)
            torch.mul(matrix[first : first + n], window, out=windowed[used : used + n])
            first, used = first + n, (used + n) % size
            if used == 0:
                yield block
    if used:
        yield block[:used]


def _power(frames: torch.Tensor) -> torch.Tensor:
    parts = torch.view_as_real(torch.fft.rfft(frames)).square_()
    return parts[..., 0] + parts[..., 1]
