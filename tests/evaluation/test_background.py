import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skroar.datasets import make_roars
from skroar.evaluation import check_background
from skroar.evaluation._background import _verdict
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


def test_a_large_effect_in_few_groups_is_inconclusive():
    y, units = np.arange(24) // 12, np.arange(24) // 4
    hits = pd.DataFrame(True, range(24), ["accuracy", "mixed_accuracy", "control_accuracy"])
    hits["background_accuracy"] = units != 0
    formats = pd.DataFrame([[0.5, 0.5, 1.0]], ["all"])
    check = _verdict(hits, y, units, 24, formats)
    expected = stats.ttest_1samp([0, 1, 1, 1, 1, 1], 0.5, alternative="greater").pvalue
    assert check.effects.loc["background"].tolist() == pytest.approx([1 / 3, expected])
    assert check.flagged is None and "inconclusive" in check.message
    assert f"+33.3 points, p = {expected:.2g}" in check.message and "no clear" not in check.message


@pytest.mark.parametrize(
    "differing, suffix, rate, subtype, channels",
    [
        ("sample_rate", "wav", 16_000, "PCM_16", 1),
        ("codec", "flac", 8000, "PCM_16", 1),
        ("bit_depth", "wav", 8000, "PCM_24", 1),
        ("channels", "wav", 8000, "PCM_16", 2),
    ],
)
def test_formats_that_name_the_animals_are_reported(
    tmp_path, tone, differing, suffix, rate, subtype, channels
):
    paths = [tmp_path / f"{k}.{suffix if k % 2 else 'wav'}" for k in range(16)]
    for k, path in enumerate(paths):
        own = (rate, subtype, channels) if k % 2 else (8000, "PCM_16", 1)
        soundfile.write(path, np.tile(tone(300 + k).samples[:, None], own[2]), *own[:2])
    with pytest.warns(UserWarning, match="Not tested"):
        check = check_background(MODEL, paths, [0, 1] * 8, groups=np.arange(16) // 2)
    telling = check.formats.loc[[differing, "all"]]
    assert set(telling.accuracy) == {1} and (telling.p_value < 0.01).all()
    assert set(check.formats.drop(telling.index).accuracy) == set(check.formats.chance) == {0.5}
    assert f"most in {differing.replace('_', ' ')}" in check.message
