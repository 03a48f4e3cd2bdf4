"""The Stockwell transform."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import torch
from scipy.interpolate import make_interp_spline

from .._checks import check_positive
from ._base import Representation, decibels
from ._settings import ImageSettings, resolve_band, resolve_image
from ._spectrogram import band_bins

_MOST_CELLS = 1 << 28  # in a full matrix: 1 GB
_BLOCK = 1 << 19  # complex values transformed together


@dataclass(frozen=True, kw_only=True)
class StockwellSettings(ImageSettings):
    fmin: float
    fmax: float
    band_limited: bool  # whether to drop what lies above fmax, which the top rows would show
    row_step: float = 1.06  # row k blurs k / 6.3 bins, so rows 6% apart tell all between them
    reach: float = 1.3  # row k's Gaussian is under 0.03% outside the 1.3 k bins around k


def stockwell(waves: list[np.ndarray], settings: StockwellSettings) -> list[torch.Tensor]:
    """Return the magnitude of each wave's transform, in as much detail as the size needs."""
    magnitudes = [_magnitude(wave, settings) for wave in waves]
    if settings.scale == "db":
        return [decibels(magnitude.square(), settings) for magnitude in magnitudes]
    return magnitudes


def _magnitude(wave: np.ndarray, settings: StockwellSettings) -> torch.Tensor:
    n, size = len(wave), settings.size
    spectrum = torch.fft.fft(torch.from_numpy(wave), norm="forward")
    band = band_bins(settings, n)
    if settings.band_limited:
        spectrum[band.stop : n - band.stop + 1] = 0
    rows = np.arange(band.start, band.stop)
    if size is None and len(rows) * n > _MOST_CELLS:
        raise ValueError(
            f"The full Stockwell transform of a clip of {n / settings.sample_rate:.1f} s takes "
            f"{len(rows) * n * 4e-9:.1f} GB. Give a size, a decimation or a lower fmax."
        )
    if size is None or n <= 2 * size[1]:
        return _voices(spectrum, rows, n, n)
    height, width = 2 * size[0], 1 << (2 * size[1] - 1).bit_length()
    count = math.ceil(math.log(band.stop / (band.start + 1), settings.row_step)) + 1
    knots = np.geomspace(band.start + 1, band.stop, max(count, 8))
    knots = np.unique(knots.round().astype(int)) - 1
    lengths = width << np.ceil(np.log2(np.maximum(settings.reach * knots / width, 1))).astype(int)
    parts = [_voices(spectrum, knots[lengths == k], int(k), width) for k in np.unique(lengths)]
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


@dataclass(repr=False, eq=False, kw_only=True)
class Stockwell(Representation):
    """The magnitude of the Stockwell transform, whose window narrows as frequency rises.

    With H the FFT of a clip's n samples, row k is the magnitude of the inverse FFT of
    ``H[m + k] exp(-2 pi^2 m^2 / k^2)``, and row 0 is that of the mean. The full matrix has
    n / 2 by n cells, so with a ``size`` only the rows and columns that the image needs are
    computed, and ``scale`` applies to those. With ``size=None`` a matrix over 1 GB is refused.

    Read more in :doc:`/lion-paper`.

    Parameters
    ----------
    sample_rate : int, optional
        The rate to work at, which bare waveforms are taken to have. By default the clips' own.
    decimation : int, default=1
        Divide the sample rate by this first. The lion paper's 10 keeps only 800 Hz of 16 kHz audio.
    fmin, fmax : float, default=0 and half the rate
        The band to show, in hertz.
    scale : {None, "minmax", "db", "box"}, default=None
        Leave the values, stretch each clip's to 0..255, convert to decibels, or stretch to 0..1000.
    size : (int, int) or None, default=(224, 224)
        The images' height and width. With None, each clip keeps its own matrix.
    remove_dc : bool, default=True
        Subtract each clip's mean, which tells of the recorder and not of the animal.

    See Also
    --------
    Spectrogram : One window for all frequencies.

    References
    ----------
    Stockwell, Mansinha and Lowe (1996), IEEE Transactions on Signal Processing 44, 998.

    Examples
    --------
    >>> waves = [np.sin(2 * np.pi * 150 * np.arange(8000) / 8000)]
    >>> Stockwell(sample_rate=8000, decimation=10, size=None).fit_transform(waves)[0].shape
    (401, 800)
    """

    sample_rate: int | None = None
    decimation: int = 1
    fmin: float = 0.0
    fmax: float | None = None
    scale: str | None = None
    size: tuple[int, int] | None = (224, 224)
    remove_dc: bool = True

    _formula = staticmethod(stockwell)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the clips' headers, and work out the settings that were not given."""
        check_positive("decimation", self.decimation, whole=True)
        params, _ = resolve_image(asdict(self), X)
        params["sample_rate"] = max(1, round(params["sample_rate"] / params.pop("decimation")))
        mixed_rates = params["fmax"] != self.fmax
        self.settings_ = StockwellSettings(**resolve_band(params), band_limited=mixed_rates)
        return self

    def frequencies(self) -> np.ndarray:
        """Return the frequencies of the first and last rows, in hertz."""
        return np.array([self.settings_.fmin, self.settings_.fmax])
