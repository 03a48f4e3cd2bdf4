import librosa
import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from skroar.audio import Clip
from skroar.representations import (
    MFCC,
    AdaptiveSpectrogram,
    CallSpectrogram,
    LMSpectrogram,
    MelSpectrogram,
    Spectrogram,
    Stockwell,
)


def call(hertz=900, seconds=0.5, rate=16_000, seed=0, margin=0.3):
    """Return three harmonics that swell and fade, between margins of steady hiss."""
    t = np.arange(round(seconds * rate)) / rate
    wave = sum(np.sin(2 * np.pi * k * hertz * t) / k for k in (1, 2, 3)) * np.hanning(len(t))
    wave = np.pad(wave, round(margin * len(t)))
    return Clip(wave + np.random.default_rng(seed).normal(0, 0.01, len(wave)), rate)


def at_rate(clip, rate):
    return Clip(soxr.resample(clip.samples, clip.sample_rate, rate), rate)


def test_the_first_view_is_librosas_spectrogram_on_the_calls_axis():
    clip = call(1200, rate=8000, margin=0)
    step = CallSpectrogram(fmin=0, size=(24, 128)).fit([clip])
    view, image = step.settings_.views[0], step.transform([clip])[0][:24]
    wave = librosa.util.pad_center(clip.samples - clip.samples.mean(), size=128 * view.step)
    frames = librosa.stft(wave, n_fft=view.n_fft, win_length=view.length, hop_length=view.step)
    slowed = {"sr": 8000 * 700 / view.knee, "n_fft": view.n_fft, "n_mels": 24, "htk": True}
    power = librosa.filters.mel(**slowed, norm=1) @ np.abs(frames[:, :-1]) ** 2
    np.testing.assert_allclose(image, 10 * np.log10(power / power.max() + 1e-8), atol=0.02)


@pytest.mark.parametrize(
    ("hertz", "seconds", "rate"), [(18, 5, 48_000), (2500, 0.2, 44_100), (40_000, 0.005, 384_000)]
)
def test_the_band_and_the_time_scale_follow_the_calls(hertz, seconds, rate):
    survey = CallSpectrogram().fit([call(hertz, seconds, rate, seed) for seed in range(4)]).survey_
    assert survey.fmin < hertz and 3 * hertz < survey.fmax < 7 * hertz
    assert seconds < survey.span < 2.2 * seconds


def test_the_rate_of_storage_changes_nothing():
    clips = [call(seed=seed) for seed in range(4)]
    low, high = CallSpectrogram().fit(clips), CallSpectrogram()
    images = high.fit_transform([at_rate(clip, 192_000) for clip in clips])
    assert high.settings_ == low.settings_
    np.testing.assert_allclose(images[0], low.transform(clips)[0], atol=1.5)


def test_loose_boxes_dont_set_the_time_scale():
    assert CallSpectrogram().fit([call(seconds=0.3, margin=5)]).survey_.span < 1.1


def test_a_wider_box_makes_a_wider_image_with_the_same_call_in_it():
    tight = call()
    step = CallSpectrogram().fit([tight])
    extra = round(32 * step.hop_ * step.settings_.views[0].frames_per_column * 16_000)
    narrow, wide = step.transform([tight, Clip(np.pad(tight.samples, extra), 16_000)])
    assert wide.shape[1] == narrow.shape[1] + 64
    loud = narrow > -35
    np.testing.assert_allclose(wide[:, 32:-32][loud], narrow[loud], atol=1)


def test_a_click_is_turned_down_unless_the_calls_are_clicks():
    clean, spike = call(), np.zeros(12_800)
    spike[1000:1010] = 200
    step = CallSpectrogram().fit([clean])
    plain, clicked = step.transform([clean, Clip(clean.samples + spike, 16_000)])
    np.testing.assert_allclose(clicked[plain > -40], plain[plain > -40], atol=0.5)
    assert clicked[:, :16].max() < -20
    clicks = [Clip(spike + call(seed=seed).samples / 9, 16_000) for seed in range(3)]
    assert np.median(CallSpectrogram().fit_transform(clicks)[0][:128], axis=0).max() > -20


@given(
    st.integers(1, 3000), st.sampled_from([100, 8000, 384_000]), st.sampled_from([0, 1e-20, 1e9])
)
def test_any_clip_gives_a_finite_image(n_samples, rate, gain):
    clip = Clip(gain * np.random.default_rng(n_samples).normal(size=n_samples), rate)
    for step in (CallSpectrogram().fit([clip]), CallSpectrogram().fit([call()])):
        (views,) = step.views([clip])
        assert all(part.isfinite().all() for part in (*views.levels, views.rhythm))


def test_given_settings_are_kept_and_bad_ones_refused():
    step = CallSpectrogram(fmin=300, fmax=7000, window=0.01, size=(32, 16)).fit([call()])
    assert (step.survey_.fmin, step.survey_.fmax) == (300, 7000)
    assert step.window_ == pytest.approx(0.01, rel=0.01)
    assert len(step.transform([call()])[0]) == 32 + 48
    for bad, cause in [
        ({"window": 512}, "seconds"),
        ({"fmin": 9000}, "fmin"),
        ({"fmax": 0}, "fmax"),
    ]:
        with pytest.raises(ValueError, match=cause):
            CallSpectrogram(**bad).fit([call()])
    with pytest.warns(UserWarning, match="discards most"):
        CallSpectrogram(sample_rate=16_000).fit([call(40_000, 0.01, 384_000)])


@pytest.mark.parametrize("rates", [(44_100, 48_000), (16_000, 48_000)])
@pytest.mark.parametrize(
    "step",
    [
        Spectrogram(scale="db"),
        MelSpectrogram(scale="db"),
        LMSpectrogram(),
        MFCC(),
        AdaptiveSpectrogram(),
        Stockwell(scale="db"),
        CallSpectrogram(),
    ],
    ids=lambda step: type(step).__name__,
)
def test_with_mixed_rates_an_image_does_not_show_the_rate(step, rates):
    rng = np.random.default_rng(0)
    hiss = np.cumsum(rng.normal(size=rates[0] // 4)) * 0.2 + rng.normal(size=rates[0] // 4)
    clip = Clip(hiss * np.hanning(len(hiss)), rates[0])
    first, second = step.fit_transform([clip, at_rate(clip, rates[1])])
    assert np.abs(first - second).mean(axis=1).max() < 0.02 * np.ptp(first)


def test_the_band_has_room_for_a_few_callers_with_higher_voices():
    clips = [call(400, seed=seed) for seed in range(18)] + [call(2000), call(1900)]
    assert CallSpectrogram().fit(clips).survey_.fmax >= 4000
