"""The Stockwell transform (Stockwell, Mansinha and Lowe 1996)."""

import math
from itertools import groupby

import numpy as np
import torch
from scipy.interpolate import make_interp_spline

from .._checks import check_positive
from ._base import Representation

_MOST_CELLS = 1 << 28  # in a full matrix: 1 GB
_BLOCK = 1 << 19  # complex values transformed together
_ROW_STEP = 1.06  # row k blurs k / 6.3 bins, so rows 6% apart tell all that lies between them
_REACH = 1.3  # row k's Gaussian is under 0.03% outside the 1.3 k bins around k


class Stockwell(Representation):
    """The magnitude of the Stockwell transform, whose window narrows as frequency rises.

    With H the FFT of a clip's n samples, row k is the magnitude of the inverse FFT of
    ``H[m + k] exp(-2 pi^2 m^2 / k^2)``, and row 0 is that of the mean. The full matrix has
    n / 2 by n cells, so with a ``size`` only the rows and columns that the image needs are
    computed, and ``scale`` applies to those. With ``size=None`` a matrix over 1 GB is refused.

    The parameters that are not listed are those of :class:`Spectrogram`.

    Parameters
    ----------
    decimation : int, default=1
        Divide the sample rate by this first. The lion paper's 10 keeps only 800 Hz of 16 kHz audio.

    Examples
    --------
    >>> waves = [np.sin(2 * np.pi * 150 * np.arange(8000) / 8000)]
    >>> Stockwell(sample_rate=8000, decimation=10, size=None).fit_transform(waves)[0].shape
    (401, 800)
    """

    def __init__(
        self,
        *,
        sample_rate: int | None = None,
        decimation: int = 1,
        fmin: float = 0.0,
        fmax: float | None = None,
        scale: str | None = None,
        size: tuple[int, int] | None = (224, 224),
        remove_dc: bool = True,
    ) -> None:
        self.sample_rate = sample_rate
        self.decimation = decimation
        self.fmin = fmin
        self.fmax = fmax
        self.scale = scale
        self.size = size
        self.remove_dc = remove_dc

    def frequencies(self) -> np.ndarray:
        """Return the frequencies of the first and last rows, in hertz."""
        return np.array([self.fmin, self.fmax_])

    def _resolve(self, durations: np.ndarray) -> None:
        check_positive("decimation", self.decimation, whole=True)
        self.sample_rate_ = max(1, round(self.sample_rate_ / self.decimation))
        self._resolve_band(self.fmin, self.fmax, self.sample_rate_ / 2)

    def _matrices(self, waves: list[np.ndarray]) -> list[torch.Tensor]:
        return [self._matrix(wave) for wave in waves]

    def _matrix(self, wave: np.ndarray) -> torch.Tensor:
        n = len(wave)
        first = min(math.ceil(self.fmin * n / self.sample_rate_), n // 2)
        last = max(first, math.floor(self.fmax_ * n / self.sample_rate_))
        spectrum = torch.fft.fft(torch.from_numpy(wave), norm="forward")
        rows = np.arange(first, last + 1)
        if self.size is None and len(rows) * n > _MOST_CELLS:
            raise ValueError(
                f"The full Stockwell transform of a clip of {n / self.sample_rate_:.1f} s takes "
                f"{len(rows) * n * 4e-9:.1f} GB. Give a size, a decimation or a lower fmax."
            )
        if self.size is None or n <= 2 * self.size[1]:
            return _voices(spectrum, rows, n, n)
        height, width = 2 * self.size[0], 1 << (2 * self.size[1] - 1).bit_length()
        count = math.ceil(math.log((last + 1) / (first + 1), _ROW_STEP)) + 1
        knots = np.unique(np.geomspace(first + 1, last + 1, max(count, 8)).round().astype(int)) - 1
        lengths = width << np.ceil(np.log2(np.maximum(_REACH * knots / width, 1))).astype(int)
        runs = groupby(zip(lengths.tolist(), knots, strict=True), key=lambda pair: pair[0])
        parts = [
            _voices(spectrum, np.array([k for _, k in run]), size, width) for size, run in runs
        ]
        return _row_weights(knots, min(height, len(rows))) @ torch.cat(parts)


def _voices(spectrum: torch.Tensor, rows: np.ndarray, length: int, width: int) -> torch.Tensor:
    """Evaluate rows at ``length`` evenly spread times, and average them into ``width`` columns."""
    n = len(spectrum)
    m = torch.arange(length) - length // 2
    # The phase puts each time in the middle of the samples that it stands for.
    inside = (m >= -(n // 2)) & (m < n - n // 2)
    phase = torch.polar(inside.float(), math.pi * m * (1 / length - 1 / n))
    around = spectrum[torch.arange(rows[0] + m[0], rows[-1] + m[-1] + 1) % n].unfold(0, length, 1)
    exponent = -2 * (math.pi * m) ** 2
    result = torch.empty(len(rows), width)
    step = max(1, _BLOCK // length)
    for k, out in zip(torch.from_numpy(rows).split(step), result.split(step), strict=True):
        # Below -60 the exponential would reach denormal numbers, which are slow.
        gaussians = (exponent / k[:, None].clamp(min=1e-3) ** 2).clamp_(min=-60).exp_()
        voices = torch.fft.ifft(around[k - rows[0]].mul_(phase).mul_(gaussians), norm="forward")
        parts = torch.view_as_real(voices).square_()
        torch.mean((parts[..., 0] + parts[..., 1]).sqrt_().view(len(k), width, -1), 2, out=out)
    return result


def _row_weights(knots: np.ndarray, height: int) -> torch.Tensor:
    """Return the matrix that joins the rows at ``knots`` by lines and averages ``height`` bands."""
    ends = np.r_[knots[0] - 0.5, knots, knots[-1] + 0.5]
    lines = make_interp_spline(ends, np.pad(np.eye(len(knots)), [(1, 1), (0, 0)], "edge"), k=1)
    edges, step = np.linspace(ends[0], ends[-1], height + 1, retstep=True)
    return torch.from_numpy(np.diff(lines.antiderivative()(edges), axis=0) / step).float()
