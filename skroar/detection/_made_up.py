"""Made-up scenes: sounds that are no calls, and cut clips laid over backgrounds."""

import numpy as np
import torch
from scipy import fft, signal

from ..audio import Clips, resample
from ._frames import MARGIN
from ._image import BACKGROUND, FRAME, ROWS, SPAN, ScanSettings, band_power
from ._scenes import N_FOLDS, Scene

_WIDTH = 64 * SPAN  # columns in a scene
_PATCH = SPAN // 2  # columns of background that stay together
_FAINTEST = 30.0  # a staged call's peak, over the background
_MOST_CLIPS, _LEAST_PLACED, _PLACED_PER_SCENE = 240, 90, 12


def decoy_scenes(
    scenes: list[Scene], fold: int, count: int, settings: ScanSettings, rng: np.random.Generator
) -> list[Scene]:
    """Return scenes with no calls: synthetic sounds, and real ones moved out of their pitch."""
    own = [scene for scene in scenes if scene.fold == fold]
    background, marked = _quiet_patches(own), [s.ratios for s in own if len(s.own_marks)]
    images = []
    for _ in range(count):
        sounds = band_power(_other_sounds(_WIDTH * settings.step, settings, rng), settings)
        images.append(_backdrop(background, _WIDTH, settings, rng) + sounds[:, :_WIDTH])
        parts = [_moved(marked[k], rng) for k in rng.choice(len(marked), _WIDTH // (4 * SPAN))]
        images.append(torch.cat(parts, dim=1))
    return [Scene(image, np.empty((0, 2)), fold) for image in images]


def staged_scenes(
    clips: Clips, scenes: list[Scene], settings: ScanSettings, rng: np.random.Generator
) -> list[Scene]:
    """Lay cut clips, loud and faint, over the quiet parts of the scenes or else over hiss."""
    chosen = np.unique(np.linspace(0, len(clips) - 1, _MOST_CLIPS).astype(int))
    waves = (resample(clips[k], settings.sample_rate, remove_dc=True) for k in chosen)
    powers = [band_power(wave, settings) for wave in waves]
    usual = _floor(torch.cat(powers, dim=1))
    calls = [_call_alone(power, usual) for power in powers]
    staged = []
    # Neighbours in a table are often of one bout, so they share a fold.
    for fold, own in enumerate(np.array_split(np.arange(len(calls)), N_FOLDS)):
        background = _quiet_patches([scene for scene in scenes if scene.fold == fold] or scenes)
        turns = np.resize(own, max(len(own), _LEAST_PLACED // N_FOLDS) if len(own) else 0)
        for first in range(0, len(turns), _PLACED_PER_SCENE):
            placed = [calls[k] for k in turns[first : first + _PLACED_PER_SCENE]]
            widths = np.array([call.shape[1] for call in placed])
            gaps = (SPAN * np.exp(rng.uniform(-1.5, 1.8, len(placed)))).astype(int)
            ends = (gaps + widths).cumsum()
            image = _backdrop(background, ends[-1] + SPAN + 2 * MARGIN, settings, rng)
            for call, end in zip(placed, ends + MARGIN, strict=True):
                gain = max(10 ** rng.uniform(-1.5, 0.5), _FAINTEST / (float(call.max()) or 1))
                image[:, end - call.shape[1] : end] += gain * call
            marks = np.stack([ends - widths, ends], axis=1) / FRAME
            staged.append(Scene(image, marks, fold, is_staged=True))
    return staged


def _floor(power: torch.Tensor) -> torch.Tensor:
    """Return each row's background, supposing that the calls leave it free now and then."""
    floor = 3 * np.quantile(power.numpy(), 0.1, axis=1, keepdims=True).astype(np.float32)
    return torch.from_numpy(floor).clamp_(min=1e-6 * float(power.mean(1).max()) or 1)


def _call_alone(power: torch.Tensor, usual: torch.Tensor) -> torch.Tensor:
    """Return a clip's call over its own background, with neither that nor its margins.

    A tight clip hardly shows its background, so that is held to the shape of the ``usual`` one.
    """
    own = _floor(power)
    alike = usual * (own / usual).quantile(0.25)
    call = (power / own.clamp(alike, 10 * alike) - 3 * BACKGROUND).clamp_(min=0)
    call = call if call.any() else power / usual
    elapsed = call.sqrt().sum(0).cumsum(0)
    first, last = torch.searchsorted(elapsed, elapsed[-1] * torch.tensor([0.01, 0.99]))
    return call[:, first : last + 1]


def _quiet_patches(scenes: list[Scene]) -> torch.Tensor:
    """Return the quieter half of the unmarked patches, of shape (patches, rows, columns)."""
    patches = [torch.empty(0, ROWS, _PATCH)]
    for scene in scenes:
        starts = np.arange(0, scene.n_frames - _PATCH // FRAME, _PATCH // FRAME)[:, None]
        is_near = (starts + _PATCH / FRAME + 1 > scene.marks[:, 0]) & (
            starts < scene.marks[:, 1] + 1
        )
        every = scene.ratios[:, MARGIN:].unfold(1, _PATCH, _PATCH).transpose(0, 1)
        patches.append(every[: len(starts)][~is_near.any(axis=1)])
    free = torch.cat(patches)
    loudness = free.mean(dim=(1, 2))
    return free[loudness <= loudness.median()]


def _backdrop(
    patches: torch.Tensor, width: int, settings: ScanSettings, rng: np.random.Generator
) -> torch.Tensor:
    if len(patches) < 8:
        hiss = rng.standard_normal(width * settings.step, dtype=np.float32)
        return BACKGROUND * band_power(hiss, settings)[:, :width]
    order = (rng.integers(len(patches)) + np.arange(width // _PATCH + 1)) % len(patches)
    return patches[order].transpose(0, 1).flatten(1)[:, :width]


def _moved(ratios: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """Return a part of an image, upside down or rolled round by at least a quarter."""
    last = ratios.shape[1] - MARGIN - 2 * SPAN
    first = rng.integers(min(MARGIN - 2 * SPAN, last - 1), last)
    part = ratios[:, first : first + 4 * SPAN]
    rows = int(rng.integers(ROWS // 4, 3 * ROWS // 4))
    return part.flip(0) if rng.random() < 0.4 else part.roll(rows, 0)


def _other_sounds(n_samples: int, settings: ScanSettings, rng: np.random.Generator) -> np.ndarray:
    """Return whistles, barks, gusts and patter, on the calls' scale and up to 40 dB over 1."""

    def between(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    wave, place, span = np.zeros(n_samples, dtype=np.float32), 0, SPAN * settings.step
    while place < n_samples:
        t = np.linspace(0, 1, int(span * between(0.1, 6)), dtype=np.float32)
        lowest = max(settings.fmin, settings.fmax / 100)
        pitch, kind = between(lowest, settings.fmax) / settings.sample_rate, rng.random()
        if kind < 0.55:
            bends = rng.normal(0, between(0.02, 0.4), rng.integers(2, 7))
            contour = pitch * np.exp(np.interp(t, np.linspace(0, 1, len(bends)), bends))
            phase = (2 * np.pi * (contour.cumsum() % 1)).astype(np.float32)
            harmonics = range(1, 1 + min(int(0.4 / pitch) + 1, rng.choice([1, 3, 20])))
            sound = sum(np.sin(k * phase) * (between(0.1, 1) / k**0.5) for k in harmonics)
        else:
            size = fft.next_fast_len(len(t), real=True)
            noise = rng.standard_normal(size, dtype=np.float32)
            if kind > 0.8:
                noise *= rng.random(size) < between(2, 50) / span
            octaves = np.log2(fft.rfftfreq(size).clip(1e-9) / pitch) / between(0.15, 4)
            sound = fft.irfft(fft.rfft(noise) / (1 + octaves**2), size)[: len(t)]
        sound = sound * signal.windows.tukey(len(t), rng.random()) * np.exp(-t * rng.uniform(0, 4))
        if rng.random() < 0.4:
            sound *= np.sin(2 * np.pi * t * len(t) / span * between(0.5, 12)).clip(0)
        sound *= between(1, 100) / (sound.std() or 1)
        wave[place : place + len(t)] += sound[: n_samples - place]
        place += int(0.6 * len(t) + span * rng.exponential(0.5))
    return wave
