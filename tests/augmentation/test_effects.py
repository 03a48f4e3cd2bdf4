import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import hilbert
from sklearn.base import clone

from skroar._cache import clear_cache
from skroar.audio import MAX_DURATION, Clip
from skroar.augmentation import (
    Background,
    Compression,
    Effect,
    Gain,
    Noise,
    PitchShift,
    Speed,
    TimeShift,
    make_copies,
)

HUM = Clip(np.sin(np.arange(3000) / 9), 16000)
EFFECTS = [Speed(), PitchShift(), Gain(), Compression(), Noise(), TimeShift(), Background([HUM])]
CALLS = [(150, 1.6, 16000), (700, 1.0, 8000), (4000, 0.1, 44100), (40000, 0.02, 250000)]


def pitch_and_level(clip):
    middle = slice(len(clip.samples) // 10, -len(clip.samples) // 10)
    analytic = hilbert(clip.samples)[middle]
    steps = np.angle(analytic[1:] / analytic[:-1])
    return steps.mean() * clip.sample_rate / (2 * np.pi), abs(analytic)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("speed", [0.5, 0.9, 1.1, 2])
def test_speed_changes_length_but_not_pitch_or_level(tone, call, speed):
    copy = Speed(speed, speed)(tone(*call))
    pitch, level = pitch_and_level(copy)
    assert copy.duration == pytest.approx(call[1] / speed, rel=1e-3)
    assert pitch == pytest.approx(call[0], rel=0.003)
    np.testing.assert_allclose(level, 0.5, atol=0.04)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("semitones", [-12, -2, 0.5, 7])
def test_pitch_shift_changes_pitch_but_not_length_or_level(tone, call, semitones):
    clip = tone(*call)
    copy = PitchShift(semitones, semitones)(clip)
    pitch, level = pitch_and_level(copy)
    assert copy.duration == clip.duration
    assert pitch == pytest.approx(call[0] * 2 ** (semitones / 12), rel=0.005)
    np.testing.assert_allclose(level, 0.5, atol=0.04)


@pytest.mark.parametrize("speed", [0.8, 1.25])
def test_a_sweep_keeps_its_shape_at_another_speed(speed):
    t = np.arange(16000) / 16000
    copy = Speed(speed, speed)(Clip(np.sin(2 * np.pi * (300 * t + 300 * t**2)), 16000))
    for start in (0.1, 0.4, 0.7):
        first, last = (round(x * len(copy.samples)) for x in (start, start + 0.2))
        pitch, _ = pitch_and_level(Clip(copy.samples[first:last], 16000))
        assert pitch == pytest.approx(300 + 600 * (start + 0.1), abs=8)


def test_a_speed_of_one_changes_nothing(tone):
    clip = tone(noise=0.3)
    np.testing.assert_allclose(Speed(1, 1)(clip).samples, clip.samples, atol=1e-6)


def test_a_slowed_copy_stays_within_the_longest_clip(tone):
    assert Speed(0.9, 0.9)(tone(50, MAX_DURATION, 400)).duration == MAX_DURATION


@pytest.mark.parametrize("ratio", [1, 2, 4])
def test_compression_follows_its_curve(ratio):
    decibels = np.array([0, -8, -16, -30, -50])
    clip = Clip(np.sin(np.arange(20000)) * np.repeat(10 ** (decibels / 20), 4000), 8000)
    peaks = Compression(ratio, ratio)(clip).samples.reshape(5, -1)[:, 500:-500].max(axis=1)
    expected = np.where(decibels > -20, decibels / ratio, decibels + 20 - 20 / ratio)
    np.testing.assert_allclose(20 * np.log10(peaks), expected, atol=0.3)


@pytest.mark.parametrize("effect", EFFECTS, ids=lambda effect: type(effect).__name__)
@given(n=st.integers(1, 700), level=st.sampled_from([0, 1e-30, 1e-4, 3e4]), seed=st.integers(0, 9))
def test_any_clip_gives_a_finite_copy_at_its_own_level(effect, n, level, seed):
    clip = Clip(level * np.random.default_rng(seed).uniform(-1, 1, n), 8000)
    copy = effect(clip, seed)
    assert copy == clone(effect)(clip, seed)
    assert 0.9 * n <= len(copy.samples) <= n / 0.9 + 1
    assert abs(copy.samples).max() <= 3 * level


@pytest.mark.parametrize("effect", [e for e in EFFECTS if not isinstance(e, Gain)], ids=repr)
def test_a_dc_offset_passes_through(effect, tone):
    samples = tone(noise=0.1).samples
    plain, offset = (
        effect.alter(samples + dc, 8000, effect.high, np.random.default_rng(0)) for dc in (0, -0.2)
    )
    np.testing.assert_allclose(offset + 0.2, plain, atol=1e-4)


def test_background_is_resampled_looped_and_read_afresh(tmp_path, tone):
    call, path = tone(seconds=1), tmp_path / "site.wav"
    for hertz in (1000, 2000):
        soundfile.write(path, tone(hertz, 0.25, 44100).samples, 44100)
        (copy,) = make_copies([call], 1, effects=[Background([path], 10, 10)])
        added = copy.samples - call.samples
        assert abs(np.fft.rfft(added)).argmax() == hertz
        assert 20 * np.log10(call.samples.std() / added.std()) == pytest.approx(10, abs=0.01)


def test_copies_depend_on_content_and_seed_alone(tone):
    first, second = tone(300), tone(500)
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    together = make_copies([first, second], 3)
    clear_cache()
    assert make_copies([second.samples], 2, sample_rate=8000) == together[1:4:2]
    assert len({first, second, *together, *make_copies([first], 3, random_state=1)}) == 11
    assert make_copies([first], 3, random_state=None) != make_copies([first], 3, random_state=None)
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


class Add(Effect):
    calls = 0

    def alter(self, samples, sample_rate, amount, rng):
        Add.calls += 1
        return samples + amount


def test_each_effect_has_its_chance_and_one_always_applies():
    effects = [Add(1, 1, probability=0.2), Add(4, 4, probability=0), Add(2, 2, probability=0.5)]
    copies = make_copies([Clip([0.0], rate) for rate in range(1, 2001)], 1, effects=effects)
    shares = np.bincount([int(copy.samples[0]) for copy in copies]) / 2000
    assert shares[0] == 0
    np.testing.assert_allclose(shares, np.array([0, 0.1, 0.4, 0.1]) / 0.6, atol=0.03)


def test_a_copy_is_made_once_and_never_stale(tone):
    effect = Add(1, 1)
    made = make_copies([tone()], 2, effects=[effect])
    calls = Add.calls
    assert make_copies([tone()], 2, effects=[clone(effect)]) == made
    assert Add.calls == calls
    assert make_copies([tone()], 2, effects=[effect.set_params(high=2)]) != made


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_copies": -1}, "n_copies"),
        ({"n_copies": 1.5}, "n_copies"),
        ({"effects": []}, "No effect"),
        ({"effects": [Gain(probability=0)]}, "No effect"),
        ({"effects": Speed()}, "must be a list"),
        ({"effects": [Speed]}, "must be a list"),
        ({"effects": [Speed(0, 1)]}, "Speed's low"),
        ({"effects": [Speed(1.1, 0.9)]}, "Speed's high"),
        ({"effects": [Noise(0, np.inf)]}, "Noise's high"),
        ({"effects": [Gain(probability=50)]}, "Gain's probability"),
        ({"effects": [Compression(threshold=20)]}, "threshold"),
        ({"effects": [Background(["gone.wav"])]}, "gone.wav: there is no such file"),
        ({"effects": [Background([Clip([0, 0], 8000, name="hush")])]}, "hush is silent"),
    ],
)
def test_bad_settings_are_named(tone, options, message):
    with pytest.raises(ValueError, match=message):
        make_copies([tone()], **options)
