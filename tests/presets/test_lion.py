import numpy as np
import pytest
from sklearn.base import clone

from skroar.presets import make_lion_ensemble, make_lion_network


@pytest.fixture
def roar(shared):
    def matrix(name):
        step = make_lion_network("vgg16", name)["image"].set_params(size=None)
        return step.fit_transform([shared / "data/lion_roar/JMO-2-1_R1.WAV"])[0]

    return matrix


def test_the_real_roar_has_the_papers_shapes_and_values(roar):
    assert roar("s").shape == roar("minmax_s").shape == (4097, 7)
    mel = roar("mel")
    assert mel.shape == (32, 162) and round(float(mel.max()), 4) == 0.0012
    for name, top in [("minmax_s", 255), ("minmax_mel", 255), ("box_mel", 1000)]:
        assert (roar(name).min(), roar(name).max()) == (0, top)
    np.testing.assert_allclose(roar("db_lm"), 10 * np.log10(mel + 1e-16), rtol=1e-5)
    np.testing.assert_allclose(roar("lm"), 100 * np.log10(mel), rtol=1e-5)
    for below, above in [("lm", "l2m"), ("l2m", "l3m")]:
        lifted = roar(below) - np.floor(roar(below).min())
        np.testing.assert_allclose(roar(above), 100 * np.log10(lifted), atol=1e-3)
    assert roar("mfcc").shape == (14, 162)
    rows, columns = roar("stockwell").shape
    assert rows == columns // 2 + 1 and columns == pytest.approx(2640, abs=10)
    assert roar("stockwell")[0, 0] == pytest.approx(0.166, abs=0.001)  # its DC offset


def test_the_papers_recipe_is_what_trains(roars):
    calls = roars.groupby("label").head(1)
    model = clone(make_lion_network("resnet18", max_epochs=1)).set_params(image__size=(32, 32))
    image, cnn = model.fit(calls, calls.label)
    settings = [(g["lr"], g["momentum"], g["weight_decay"]) for g in cnn.optimizer_.param_groups]
    assert settings == [(1e-3, 0.9, 1e-4), (2e-2, 0.9, 1e-4)]
    assert (cnn.input_mean_, cnn.input_std_) == pytest.approx((image.transform(calls).mean(), 57.6))


def test_the_papers_images_and_epochs_are_not_cut():
    for _, member in [*make_lion_ensemble().estimators, ("", make_lion_network("resnet50"))]:
        image, cnn = member
        assert (image.size, cnn.size, cnn.max_epochs) == ((224, 224), None, 20)


def test_the_ensemble_is_the_best_triple():
    members = [(m["cnn"].module, m["image"].scale) for _, m in make_lion_ensemble().estimators]
    assert members == [("vgg16", "minmax"), ("alexnet", None), ("vgg16", None)]
    with pytest.raises(ValueError, match="'l2m'"):
        make_lion_network("vgg16", "LM")
