import numpy as np
import pytest
import torch
from sklearn.base import clone

from skroar._cache import clear_cache
from skroar.audio import Clip
from skroar.features import CDBNFeatures, _cdbn
from skroar.networks import seeded


@pytest.fixture
def tones(tone):
    return [tone(300 + 200 * i, noise=0.01, seed=i) for i in range(4)]


def small(**options):
    return CDBNFeatures(**{"n_maps": 3, "n_epochs": 1} | options)


def test_every_layer_learns_to_reconstruct_held_out_clips_sparsely(roars):
    held_out = roars.bout.isin(roars.bout.unique()[::3])
    train, test = roars[~held_out].iloc[::4], roars[held_out].iloc[::4]
    before, after = (
        CDBNFeatures(n_maps=16, n_epochs=n, sparsity=0.04).fit(train).diagnose(test) for n in (0, 4)
    )
    assert (after.error < 0.8 * np.minimum(before.error, 1)).all()
    np.testing.assert_allclose(after.activity, 0.04, rtol=0.2)
    assert abs(after.activity - 0.04).mean() < abs(before.activity - 0.04).mean()


def test_the_sparsity_term_brings_activity_back_from_far_away(tones):
    step = small(n_epochs=0).fit(tones)
    layer, images = step.network_.layers[0], torch.cat(list(step._images(tones)))
    layer.hidden_bias += 4
    assert layer(images)[0].mean() > 0.1
    with seeded(0, images.device):
        layer.learn(images, 4, 0.2)
    np.testing.assert_allclose(layer(images)[0].mean((0, 2, 3)), 0.02, rtol=0.3)


def test_the_papers_bands_give_850_features_for_any_clip_alone_or_not(tones, tone):
    step = CDBNFeatures(n_epochs=0).fit(tones[:1])
    clips = [tones[1], tone(seconds=3), Clip(np.zeros(900), 8000), Clip([0.5], 8000)]
    together = step.transform(clips)
    assert together.shape == (4, 850) and together.dtype == np.float32
    assert np.isfinite(together).all()
    assert len(set(step.get_feature_names_out())) == 850
    clear_cache()
    np.testing.assert_array_equal(step.transform(clips[:1]), together[:1])
    assert step.set_params(n_bands=1).transform(clips[:1]).shape == (1, 250)


def test_features_follow_the_seed_and_the_training_clips_but_not_labels(tones):
    state = torch.get_rng_state()
    step = small()
    first = step.fit(tones).transform(tones)
    assert not np.array_equal(step.fit(tones[:2]).transform(tones), first)
    assert not np.array_equal(small(random_state=1).fit_transform(tones), first)
    np.testing.assert_array_equal(step.fit(tones, list("abab")).transform(tones), first)
    assert torch.equal(torch.get_rng_state(), state)
    blank = clone(step)._blank_network()
    blank.load_state_dict(step.network_.state_dict())
    step.network_ = blank
    np.testing.assert_array_equal(step.transform(tones), first)


def test_training_reads_a_bounded_number_of_clips(tones, monkeypatch):
    seen, prepare = [], _cdbn._prepare
    monkeypatch.setattr(_cdbn, "_MOST_CLIPS", 2)
    monkeypatch.setattr(_cdbn, "_prepare", lambda *given: seen.append(given) or prepare(*given))
    clear_cache()
    small(n_epochs=0).fit(tones)
    assert len(seen) == 2


def test_whitening_removes_the_likeness_of_neighbours():
    walk = np.random.default_rng(0).normal(size=(96, 155))
    radius = np.hypot(np.fft.fftfreq(96)[:, None], np.fft.fftfreq(155))
    smooth = np.fft.ifft2(np.fft.fft2(walk) / radius.clip(1e-3)).real
    white = _cdbn.whiten(torch.tensor(smooth), 0.4).numpy()
    assert np.corrcoef(smooth[2:].ravel(), smooth[:-2].ravel())[0, 1] > 0.4
    assert abs(np.corrcoef(white[2:].ravel(), white[:-2].ravel())[0, 1]) < 0.1
    assert white.std() == pytest.approx(1)


@pytest.mark.parametrize(
    "options",
    [{"n_maps": 0}, {"n_epochs": -1}, {"sparsity": 0.3}, {"learning_rate": 1e9}, {"window": 1024}],
    ids=str,
)
def test_bad_settings_are_named(tones, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        small(**options).fit(tones[:1])
