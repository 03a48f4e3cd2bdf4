import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skroar.datasets import make_roars
from skroar.evaluation import check_background
from skroar.features import SummaryFeatures
from skroar.representations import LMSpectrogram

MODEL = make_pipeline(
    LMSpectrogram(size=None), SummaryFeatures(["mean"]), StandardScaler(), LogisticRegression(C=0.1)
)


@pytest.fixture(scope="module")
def humming(tmp_path_factory):
    return make_roars(tmp_path_factory.mktemp("hum"), hum=True)


def test_a_hum_for_each_lion_is_flagged(humming):
    check = check_background(MODEL, humming, humming.label, cv=3)
    assert check.flagged and "learned the backgrounds" in str(check)
    assert check.background_accuracy > 0.4 and check.mixed_accuracy < check.control_accuracy


def test_clean_roars_pass(roars):
    check = check_background(MODEL, roars, roars.label, cv=3)
    assert check.flagged is False and check.n_backgrounds > 80
    assert check.background_accuracy == pytest.approx(check.chance, abs=0.1)
    assert check.accuracy > 0.5


@pytest.mark.parametrize("labelled", [False, True])
def test_the_users_own_backgrounds_are_used(humming, labelled):
    quiet = humming.assign(start=0, end=0.25)
    quiet = quiet.drop_duplicates("bout")[::-1] if labelled else quiet.drop(columns="label")
    check = check_background(MODEL, humming, humming.label, cv=2, background=quiet)
    assert check.flagged and check.n_backgrounds == 164


def test_tightly_cut_calls_are_said_to_be_untested(tone):
    clips = [tone(300 + 100 * k) for k in range(8)]
    with pytest.warns(UserWarning, match=r"too few calls \(0 of 8\)"):
        check = check_background(MODEL, clips, [0, 1] * 4, groups=np.arange(8) // 2)
    assert check.flagged is None
