import numpy as np

from skroar._groups import digests_of
from skroar.audio import as_clips
from skroar.augmentation import FieldCopies
from skroar.presets import make_identifier
from skroar.representations import survey_calls


def copies_of(X, n_copies=5):
    clips = as_clips(X)
    return FieldCopies(clips, digests_of(clips), n_copies, survey_calls(clips))


def test_a_clip_has_the_same_copies_among_other_clips(roars):
    among_many, among_few = list(copies_of(roars[:30])), list(copies_of(roars[20:30]))
    assert len({copy.samples.tobytes() for copy in among_few}) == 50
    for first, second in zip(among_many[100:], among_few, strict=True):
        assert first == second
        np.testing.assert_array_equal(first.samples, second.samples)


def test_the_noisy_copy_is_0_to_15_decibels_below_the_call(monkeypatch, tone):
    monkeypatch.setattr("skroar.augmentation._field._COLOUR", 0)
    clips = [tone(400 + k, 1, seed=k) for k in range(30)]
    copies, levels = copies_of(clips, 2), []
    for k, copy in enumerate(list(copies)[1::2]):
        power = np.abs(np.fft.rfft(copy.samples)) ** 2
        hertz = np.fft.rfftfreq(copy.n_samples, 1 / copy.sample_rate)
        call, band = abs(hertz - 400 - k) < 10, hertz <= copies.survey.fmax
        band &= hertz >= copies.survey.fmin
        levels.append(10 * np.log10(power[call].sum() / power[band & ~call].sum()))
    assert -3 < min(levels) < 4 and 10 < max(levels) < 16


def test_a_large_set_gets_a_bounded_choice_that_folds_share(roars, monkeypatch):
    monkeypatch.setattr("skroar.augmentation._field._MOST_COPIES", 40)
    whole, fold = copies_of(roars[:30]), copies_of(roars[:24])
    assert len(whole) == len(fold) == 40
    kept = {pair for pair in zip(whole.origins, whole.numbers, strict=True) if pair[0] < 24}
    assert kept <= set(zip(fold.origins, fold.numbers, strict=True))


def test_no_copy_is_made_again_in_a_later_fit_or_in_predict(roars, monkeypatch):
    calls = roars[:10]
    make_identifier().fit(calls, calls.label)
    monkeypatch.setattr("skroar.augmentation._field._isolated", None)
    assert len(make_identifier().fit(calls, calls.label).predict(roars[-2:])) == 2
