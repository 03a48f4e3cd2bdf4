import librosa
import numpy as np
import pytest

from skroar.audio import Clip
from skroar.representations import AdaptiveSpectrogram


def test_a_knee_of_700_hertz_gives_librosas_htk_levels(tone):
    clip = tone(rate=5600, noise=0.001)
    step = AdaptiveSpectrogram(window=256 / 5600, size=None).fit([clip])
    power = librosa.feature.melspectrogram(
        y=clip.samples - clip.samples.mean(),
        sr=5600,
        n_fft=step.settings_.n_fft,
        win_length=256,
        hop_length=64,
        htk=True,
    )
    assert step.knee_ == pytest.approx(700)
    np.testing.assert_allclose(
        step.transform([clip])[0], librosa.power_to_db(power, ref=np.max), atol=0.05
    )


@pytest.mark.parametrize(
    ("hertz", "seconds", "rate"), [(150, 2, 48_000), (4000, 0.2, 44_100), (45_000, 0.005, 384_000)]
)
def test_a_tone_peaks_in_its_own_row(tone, hertz, seconds, rate):
    step = AdaptiveSpectrogram(size=None)
    levels = step.fit_transform([tone(hertz, seconds, rate)])[0]
    row = levels.mean(axis=1).argmax()
    assert step.frequencies()[row] == pytest.approx(hertz, rel=0.12)
    assert (levels.max(), levels.min()) == pytest.approx((0, -80))


def test_most_rows_are_ultrasonic_for_a_bat(tone):
    step = AdaptiveSpectrogram().fit([tone(45_000, 0.005, 384_000)])
    assert np.mean(step.frequencies() > 20_000) > 0.8


def test_gain_changes_nothing_and_silence_is_finite(tone):
    loud = tone(noise=0.01)
    clips = [loud, Clip(loud.samples * 1e-5, 8000), Clip(np.zeros(3), 8000)]
    images = AdaptiveSpectrogram().fit_transform(clips)
    np.testing.assert_allclose(images[0], images[1], atol=0.02)
    assert np.isfinite(images).all()
