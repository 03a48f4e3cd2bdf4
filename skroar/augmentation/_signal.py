"""The signal processing behind the effects, on float32 samples."""

import numpy as np
import soxr

_HOP = 0.02  # seconds: a period of the lowest pitch that is followed, 50 Hz
_LONGEST_HOP = 1024  # samples: the search is quadratic in it, and ultrasound has short periods
_FEWEST_HOPS = 16  # in a clip, so that a short call keeps its shape
_PITCH_STEPS = 200  # ratios are whole multiples of one over this: 9 cents apart
_LEVEL_BLOCK = 0.005  # seconds
_TINY = 1e-20


def stretch(samples: np.ndarray, rate: int, length: int) -> np.ndarray:
    """Return the sound at another length and the same pitch.

    This is waveform-similarity overlap-add (Verhelst and Roelands 1993): the sound runs on until it
    has drifted from its due place, and then fades into the most similar piece near that place.
    """
    hop = max(1, min(round(_HOP * rate), _LONGEST_HOP, len(samples) // _FEWEST_HOPS))
    reach = hop // 2
    offset = samples.mean()
    padded = np.zeros(len(samples) + 3 * hop, dtype=np.float32)
    np.subtract(samples, offset, out=padded[: len(samples)])
    fade = np.sin(np.arange(hop, dtype=np.float32) * (np.pi / 2 / hop)) ** 2
    n_hops = -(-length // hop)
    # Where each piece of one hop is due to end: inside the clip, so that its end does not fade.
    ends = np.rint(np.arange(1, n_hops + 1) * (hop * len(samples) / length)).astype(int)
    ends = ends.clip(hop, len(samples))

    pieces, position = [], 0
    for end in ends.tolist():
        piece = padded[position : position + hop]
        position += hop
        if abs(position - end) > reach:  # until then, nothing continues a sound better than itself
            first = max(end - reach - hop, 0)
            position = first + _best_match(padded[first : min(end + reach, len(samples))], piece)
            piece = piece + fade * (padded[position : position + hop] - piece)
            position += hop
        pieces.append(piece)
    return np.concatenate(pieces)[:length] + offset


def _best_match(region: np.ndarray, piece: np.ndarray) -> int:
    """Return the place in ``region`` that is most like ``piece``, by normalised correlation."""
    running = np.zeros(len(region) + 1)
    np.square(region, dtype=float).cumsum(out=running[1:])
    energies = running[len(piece) :] - running[: -len(piece)]
    return int((np.correlate(region, piece) / np.sqrt(energies + _TINY)).argmax())


def shift_pitch(samples: np.ndarray, rate: int, semitones: float) -> np.ndarray:
    """Return the sound at another pitch and the same length."""
    # soxr sets up its filter faster for a ratio of small numbers.
    steps = round(_PITCH_STEPS * 2 ** (semitones / 12))
    offset = samples.mean()  # it would ring at both ends
    longer = stretch(samples - offset, rate, -(-len(samples) * steps // _PITCH_STEPS))
    return soxr.resample(longer, steps, _PITCH_STEPS)[: len(samples)] + offset


def compress(samples: np.ndarray, rate: int, ratio: float, threshold: float) -> np.ndarray:
    """Divide by ``ratio`` the decibels by which the level passes ``threshold``; keep the peak."""
    offset = samples.mean()
    centred = samples - offset
    block = max(1, round(_LEVEL_BLOCK * rate))
    peaks = np.maximum.reduceat(np.abs(centred), np.arange(0, len(samples), block))
    if not peaks.any():
        return samples
    # The level at a block's edge is the peak of two blocks on each side, so the gain is already
    # down when a loud sound starts, and does not follow the single cycles of a low one.
    wide = np.concatenate([peaks[:1], peaks[:1], peaks, peaks[-1:], peaks[-1:]])
    pairs = np.maximum(wide[:-1], wide[1:])
    levels = np.maximum(pairs[:-2], pairs[2:]) / peaks.max()
    gains = np.maximum(levels, 10 ** (threshold / 20)) ** (1 / ratio - 1)
    ramps = gains[:-1, None] + np.diff(gains)[:, None] * (np.arange(block, dtype="f4") / block)
    return centred * ramps.ravel()[: len(samples)] + offset
