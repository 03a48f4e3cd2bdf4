"""The mel spectrogram, its logarithms and its cepstrum."""

from functools import lru_cache

import numpy as np
import torch
from scipy.fft import dct

from .._checks import check_choice, check_positive
from ._base import FLOOR
from ._filters import mel_edges, mel_filters
from ._spectrogram import FramedRepresentation

_LEAST_LIFT = 1e-3  # L2M's argument is 0 where the minimum is a whole number, as in silence


class MelSpectrogram(FramedRepresentation):
    """Power in mel bands.

    The parameters that are not listed are those of :class:`Spectrogram`.

    Parameters
    ----------
    n_mels : int, default=128
        The number of bands. Frames are zero-padded where a band would otherwise be empty.
    convention : {"librosa", "matlab"}, default="librosa"
        Centred Hann frames and Slaney's mel scale; or the lion paper's unpadded Hamming frames
        and HTK's scale, with power divided by the squared sum of the window.

    Examples
    --------
    >>> waves = np.random.default_rng(0).normal(size=(3, 8000))
    >>> mel = MelSpectrogram(sample_rate=8000, hop=0.01, n_mels=40, size=None)
    >>> mel.fit_transform(waves)[0].shape
    (40, 101)
    """

    def __init__(
        self,
        *,
        sample_rate: int | None = None,
        window: float | None = None,
        hop: float | None = None,
        n_mels: int = 128,
        fmin: float = 0.0,
        fmax: float | None = None,
        scale: str | None = None,
        size: tuple[int, int] | None = (224, 224),
        remove_dc: bool = True,
        convention: str = "librosa",
    ) -> None:
        self.sample_rate = sample_rate
        self.window = window
        self.hop = hop
        self.n_mels = n_mels
        self.fmin = fmin
        self.fmax = fmax
        self.scale = scale
        self.size = size
        self.remove_dc = remove_dc
        self.convention = convention

    def frequencies(self) -> np.ndarray | None:
        """Return the bands' centres in hertz."""
        return self._edges()[1:-1]

    def _resolve(self, durations: np.ndarray) -> None:
        check_positive("n_mels", self.n_mels, whole=True)
        super()._resolve(durations)
        edges = self._edges()
        while self.sample_rate_ / self.n_fft_ >= edges[2] - edges[0]:
            self.n_fft_ *= 2

    def _htk(self) -> bool:
        return self.convention == "matlab"

    def _edges(self) -> np.ndarray:
        return mel_edges(self.n_mels, self.fmin, self.fmax_, htk=self._htk())

    def _filters(self) -> torch.Tensor:
        filters = mel_filters(
            self.sample_rate_, self.n_fft_, self.n_mels, self.fmin, self.fmax_, htk=self._htk()
        )
        return filters / self._taper().sum() ** 2 if self.convention == "matlab" else filters

    def _matrices(self, waves: list[np.ndarray]) -> list[torch.Tensor]:
        filters = self._filters()
        return self._spectra(waves, lambda power: power @ filters)

    def _decibels(self, matrix: torch.Tensor) -> torch.Tensor:
        return 10 * torch.log10(matrix + FLOOR)


class LMSpectrogram(MelSpectrogram):
    """The lion paper's logarithms of the mel spectrogram M.

    LM is ``100 log10(M)``. L2M and L3M are ``100 log10(P - floor(min P))``, where P is LM or L2M.
    These are logarithms already, so ``scale="db"`` only changes the last factor from 100 to 10.
    The parameters that are not listed are those of :class:`MelSpectrogram`.

    Parameters
    ----------
    order : {1, 2, 3}, default=1
        LM, L2M or L3M.

    Examples
    --------
    >>> waves = np.random.default_rng(0).normal(size=(3, 8000))
    >>> LMSpectrogram(order=2, sample_rate=8000).fit_transform(waves).shape
    (3, 224, 224)
    """

    def __init__(
        self,
        order: int = 1,
        *,
        sample_rate: int | None = None,
        window: float | None = None,
        hop: float | None = None,
        n_mels: int = 128,
        fmin: float = 0.0,
        fmax: float | None = None,
        scale: str | None = None,
        size: tuple[int, int] | None = (224, 224),
        remove_dc: bool = True,
        convention: str = "librosa",
    ) -> None:
        self.order = order
        super().__init__(
            sample_rate=sample_rate,
            window=window,
            hop=hop,
            n_mels=n_mels,
            fmin=fmin,
            fmax=fmax,
            scale=scale,
            size=size,
            remove_dc=remove_dc,
            convention=convention,
        )

    def _resolve(self, durations: np.ndarray) -> None:
        check_choice("order", self.order, [1, 2, 3])
        super()._resolve(durations)

    def _matrices(self, waves: list[np.ndarray]) -> list[torch.Tensor]:
        return [self._logarithms(power) for power in super()._matrices(waves)]

    def _logarithms(self, power: torch.Tensor) -> torch.Tensor:
        matrix = power.clamp_(min=FLOOR).log10_().mul_(100)
        for _ in range(1, int(self.order)):
            matrix.sub_(matrix.amin().floor()).clamp_(min=_LEAST_LIFT).log10_().mul_(100)
        return matrix

    def _decibels(self, matrix: torch.Tensor) -> torch.Tensor:
        return matrix / 10


class MFCC(MelSpectrogram):
    """Mel-frequency cepstral coefficients: the orthonormal DCT-II of the bands' levels.

    Levels are in decibels already, so ``scale="db"`` changes nothing. The parameters that are not
    listed are those of :class:`MelSpectrogram`.

    Parameters
    ----------
    n_mfcc : int, default=20
        The number of coefficients.
    convention : {"librosa", "matlab"}, default="librosa"
        Levels cut 80 dB below the clip's highest; or the lion paper's unpadded Hamming frames and
        plain log10 levels, with each frame's log energy as an extra first row.

    Examples
    --------
    >>> waves = np.random.default_rng(0).normal(size=(3, 8000))
    >>> MFCC(n_mfcc=13, sample_rate=8000, hop=0.01, size=None).fit_transform(waves)[0].shape
    (13, 101)
    """

    def __init__(
        self,
        n_mfcc: int = 20,
        *,
        sample_rate: int | None = None,
        window: float | None = None,
        hop: float | None = None,
        n_mels: int = 128,
        fmin: float = 0.0,
        fmax: float | None = None,
        scale: str | None = None,
        size: tuple[int, int] | None = (224, 224),
        remove_dc: bool = True,
        convention: str = "librosa",
    ) -> None:
        self.n_mfcc = n_mfcc
        super().__init__(
            sample_rate=sample_rate,
            window=window,
            hop=hop,
            n_mels=n_mels,
            fmin=fmin,
            fmax=fmax,
            scale=scale,
            size=size,
            remove_dc=remove_dc,
            convention=convention,
        )

    def frequencies(self) -> None:
        """Return None: rows are coefficients."""

    def _resolve(self, durations: np.ndarray) -> None:
        check_positive("n_mfcc", self.n_mfcc, whole=True)
        super()._resolve(durations)
        if self.n_mfcc > self.n_mels:
            raise ValueError(f"n_mfcc ({self.n_mfcc}) can't be above n_mels ({self.n_mels}).")

    def _htk(self) -> bool:
        return False

    def _matrices(self, waves: list[np.ndarray]) -> list[torch.Tensor]:
        basis = _cosines(self.n_mels)[: self.n_mfcc]
        if self.convention == "librosa":
            levels = [
                power.clamp_(min=1e-10).log10_().mul_(10) for power in super()._matrices(waves)
            ]
            return [basis @ level.clamp_(min=float(level.amax()) - 80) for level in levels]
        filters = self._filters()

        def cepstrum(power: torch.Tensor) -> torch.Tensor:
            energy = 2 * power.sum(1, keepdim=True) / self.n_fft_
            return torch.hstack(
                [(energy + FLOOR).log(), (power @ filters + FLOOR).log10() @ basis.T]
            )

        return self._spectra(waves, cepstrum)

    def _decibels(self, matrix: torch.Tensor) -> torch.Tensor:
        return matrix


@lru_cache(maxsize=4)
def _cosines(n: int) -> torch.Tensor:
    return torch.from_numpy(dct(np.eye(n, dtype=np.float32), axis=0, norm="ortho"))
