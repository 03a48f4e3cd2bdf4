import librosa
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import fft, signal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from skroar._cache import clear_cache
from skroar.audio import Clip
from skroar.representations import MFCC, LMSpectrogram, MelSpectrogram, Spectrogram, Stockwell
from skroar.representations._resize import resize

WAVE = np.random.default_rng(0).normal(0, 0.1, 9000).astype(np.float32)
RAW = {"sample_rate": 16_000, "size": None, "remove_dc": False}
ALL = [Spectrogram(), MelSpectrogram(), *(LMSpectrogram(k) for k in (1, 2, 3)), MFCC(), Stockwell()]


def matrix(step, wave=WAVE):
    return step.fit_transform([wave])[0]


def assert_close(actual, expected, tolerance=1e-4):
    np.testing.assert_allclose(actual, expected, atol=tolerance * np.abs(expected).max())


@given(window=st.integers(200, 1100), hop=st.integers(50, 400), n_mels=st.integers(13, 30))
def test_numbers_match_librosa(window, hop, n_mels):
    ours = RAW | {"window": window / 16_000, "hop": hop / 16_000}
    theirs = {"y": WAVE, "n_fft": window, "hop_length": hop}
    assert_close(matrix(Spectrogram(**ours)), np.abs(librosa.stft(**theirs)))
    bands = {"n_mels": n_mels, "fmin": 100, "fmax": 7000}
    ours, theirs = ours | bands, theirs | bands | {"sr": 16_000}
    mel = librosa.feature.melspectrogram(**theirs)
    assert_close(matrix(MelSpectrogram(**ours)), mel)
    assert_close(matrix(LMSpectrogram(**ours)), 100 * np.log10(mel), 1e-3)
    assert_close(matrix(MFCC(13, **ours)), librosa.feature.mfcc(n_mfcc=13, **theirs))


def test_the_matlab_convention_matches_scipy():
    taper = signal.windows.hamming(2000)
    frames = np.lib.stride_tricks.sliding_window_view(WAVE, 2000)[::1000]
    assert_close(
        matrix(Spectrogram(convention="matlab", **RAW)), abs(fft.rfft(frames * taper, 2048)).T
    )

    options = RAW | {"convention": "matlab", "window": 0.03, "hop": 0.01, "n_mels": 32}
    spectra = signal.stft(
        WAVE, window="hamming", nperseg=480, noverlap=320, boundary=None, padded=False
    )
    power, bank = abs(spectra[2]) ** 2, {"sr": 16_000, "n_fft": 480, "n_mels": 32}
    assert_close(matrix(MelSpectrogram(**options)), librosa.filters.mel(htk=True, **bank) @ power)
    cepstrum = fft.dct(np.log10(librosa.filters.mel(**bank) @ power), axis=0, norm="ortho")
    assert_close(matrix(MFCC(13, **options))[1:], cepstrum[:13])


def test_higher_orders_and_scales_follow_their_formulas():
    for order in (2, 3):
        below = matrix(LMSpectrogram(order - 1, **RAW))
        expected = 100 * np.log10(below - np.floor(below.min()))
        assert_close(matrix(LMSpectrogram(order, **RAW)), expected)
    mel = matrix(MelSpectrogram(**RAW))
    assert_close(matrix(MelSpectrogram(scale="db", **RAW)), 10 * np.log10(mel))
    assert_close(matrix(LMSpectrogram(scale="db", **RAW)), 10 * np.log10(mel))
    for scale, top in [("minmax", 255), ("box", 1000)]:
        assert_close(
            matrix(MelSpectrogram(scale=scale, **RAW)), (mel - mel.min()) / np.ptp(mel) * top
        )


@given(
    step=st.sampled_from(ALL),
    scale=st.sampled_from([None, "minmax", "db", "box"]),
    n=st.integers(1, 3000),
    level=st.sampled_from([0, 1e-6, 1]),
)
def test_any_clip_gives_a_finite_image_whatever_is_beside_it(step, scale, n, level):
    clip, long = Clip(level * WAVE[:n], 8000), Clip(np.tile(WAVE, 3), 8000)
    step = clone(step).set_params(scale=scale, size=(24, 20)).fit([long])
    alone = step.transform([clip])
    clear_cache()
    assert alone.shape == (1, 24, 20) and alone.dtype == np.float32 and np.isfinite(alone).all()
    assert_close(step.transform([long, clip])[1], alone[0], 1e-3)


@pytest.mark.parametrize("step", [Spectrogram(), MelSpectrogram(), Stockwell()], ids=repr)
def test_a_tone_lies_on_its_own_row_at_any_rate(step, tone):
    clips = [tone(2000, rate=rate) for rate in (16_000, 44_100, 48_000)]
    rows = step.fit_transform(clips).sum(axis=2).argmax(axis=1)
    axis = step.frequencies()
    assert step.sample_rate_ == 16_000 and np.ptp(rows) == 0
    hertz = np.interp(rows[0] / 223, np.linspace(0, 1, len(axis)), axis)
    assert hertz == pytest.approx(2000, rel=0.05)


@given(shape=st.tuples(*[st.integers(1, 90)] * 4))
def test_resizing_matches_pillow(shape):
    values = np.random.default_rng(0).normal(size=shape[:2]).astype(np.float32)
    expected = Image.fromarray(values).resize(shape[:1:-1], Image.Resampling.BICUBIC)
    expected = np.clip(expected, values.min(), values.max())
    assert_close(resize(torch.from_numpy(values), *shape[2:]), expected)


def test_a_bat_is_kept_by_default_and_its_loss_is_warned_of(tone):
    bat = tone(40_000, 0.01, 250_000)
    assert Spectrogram().fit([bat, tone(rate=44_100)]).sample_rate_ == 250_000
    assert Spectrogram().fit_transform([bat])[0].sum(1).argmax() == pytest.approx(72, abs=2)
    for step in (Spectrogram(sample_rate=16_000), Stockwell(decimation=10)):
        with pytest.warns(UserWarning, match="discards most of the energy"):
            step.fit_transform([bat])


def test_windows_suit_the_calls_and_no_band_is_empty(tone):
    finch, lion = (MelSpectrogram(size=None).fit([tone(seconds=s, rate=16_000)]) for s in (0.15, 2))
    assert (finch.window_, lion.window_) == (0.008, 0.064)
    assert finch.transform([Clip(WAVE, 16_000)])[0].min() > 0


def test_the_dc_offset_is_removed_by_default():
    step = Spectrogram(sample_rate=8000)
    assert_close(matrix(step, WAVE + 0.3), matrix(step))


def test_set_output_leaves_images_alone(tone):
    images = make_pipeline(MFCC()).set_output(transform="pandas").fit_transform([tone()])
    assert images.shape == (1, 224, 224)


@pytest.mark.parametrize(
    "params",
    [
        {"scale": "log"},
        {"size": 224},
        {"size": (0, 3)},
        {"window": 512},
        {"hop": -1},
        {"fmin": 5e3},
    ],
)
def test_bad_parameters_are_named(tone, params):
    with pytest.raises(ValueError, match=next(iter(params))):
        MFCC(**params).fit([tone()])
