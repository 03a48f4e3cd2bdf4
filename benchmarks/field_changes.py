"""Ways in which test calls differ from training calls. No model is ever trained on these.

They share no code with the identifier's training copies, and are of other families: pink noise, a
dense exponential tail, a Butterworth filter and a real change of rate.
"""

import io

import numpy as np
import soundfile
import soxr
from scipy import fft, signal

from skroar.audio import Clip, as_clips


def pink(n, rng):
    """Return pink noise with a deviation of 1."""
    spectrum = fft.rfft(rng.standard_normal(n))
    spectrum[1:] /= np.sqrt(np.arange(1, len(spectrum)))
    spectrum[0] = 0
    noise = fft.irfft(spectrum, n)
    return noise / noise.std()


def margins(wave, rate, rng):
    """Add 0.2 to 1 times the call's length on each side, under pink noise 40 dB down."""
    wider = np.pad(wave, (rng.uniform(0.2, 1, 2) * len(wave)).astype(int))
    return Clip(wider + 0.01 * wave.std() * pink(len(wider), rng), rate)


def noise(wave, rate, rng, decibels=10):
    """Add pink noise, so many decibels down."""
    return Clip(wave + 10 ** (-decibels / 20) * wave.std() * pink(len(wave), rng), rate)


def loud_noise(wave, rate, rng):
    """Add pink noise as loud as the call."""
    return noise(wave, rate, rng, 0)


def distance(wave, rate, rng):
    """Add a tail as strong as the call that decays in 30 ms, a low-pass, and noise 25 dB down."""
    t = np.arange(round(0.15 * rate)) / rate
    response = rng.standard_normal(len(t)) * np.exp(-t / 0.03)
    response /= np.linalg.norm(response)
    response[0] += 1
    wet = signal.fftconvolve(wave, response)[: len(wave)]
    return noise(signal.sosfilt(signal.butter(1, 0.25, output="sos"), wet), rate, rng, 25)


def half_rate(wave, rate, rng):
    """Store the call at half its sample rate."""
    return Clip(soxr.resample(wave, rate, rate // 2), rate // 2)


def click(wave, rate, rng):
    """Add a millisecond of noise that is 20 times as high as the call's peak."""
    burst = rng.uniform(-20, 20, max(1, rate // 1000)) * np.abs(wave).max()
    start = rng.integers(len(wave) - len(burst))
    return Clip(wave + np.pad(burst, (start, len(wave) - len(burst) - start)), rate)


def mp3(wave, rate, rng):
    """Store the call as an MP3 file."""
    file = io.BytesIO()
    soundfile.write(file, wave, rate, format="MP3")
    file.seek(0)
    return Clip(*soundfile.read(file))


def eight_bits(wave, rate, rng):
    """Store the call in 8 bits, with its peak at half of the range."""
    return Clip(np.round(64 * wave / np.abs(wave).max()) / 128, rate)


CHANGES = {
    "Margins": margins,
    "Noise": noise,
    "Reverberation and distance": distance,
    "Half the rate": half_rate,
    "Noise at 0 dB": loud_noise,
    "A click": click,
    "MP3": mp3,
    "8 bits": eight_bits,
}


def changed(calls, change):
    """Return the calls' clips, each with this change."""
    return [
        change(clip.samples - clip.samples.mean(), clip.sample_rate, np.random.default_rng(seed))
        for seed, clip in enumerate(as_clips(calls))
    ]
