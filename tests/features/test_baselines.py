import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skroar.audio import Clip
from skroar.features import FDAP, PitchContour, SummaryFeatures
from skroar.model_selection import LeaveOneDayOut


@pytest.mark.parametrize(
    "step", [PitchContour(), PitchContour("pyin", fmin=100, fmax=300)], ids=["yin", "pyin"]
)
def test_a_glide_is_tracked_and_silence_is_cut(step):
    t = np.arange(8000) / 8000
    glide = sum(np.sin(2 * np.pi * k * (150 * t + 25 * t**2)) / k for k in (1, 2, 3))
    call, silence = step.fit_transform([Clip(np.pad(glide, 4000), 8000), Clip(np.zeros(900), 8000)])
    assert call.shape[1] * step.hop_ == pytest.approx(1, abs=0.1)
    np.testing.assert_allclose(call[0, 4:-4], np.linspace(150, 200, call.shape[1])[4:-4], rtol=0.03)
    assert silence.tolist() == [[0]]


def test_the_pitch_of_the_real_roar_is_near_its_peak(shared):
    contour = PitchContour().fit_transform(list(shared.glob("data/lion_roar/*.WAV")))[0]
    assert 120 < np.median(contour) < 220


def test_pitch_summaries_beat_chance_on_synthetic_roars(roars):
    summary = SummaryFeatures(["min", "max", "mean", "duration"])
    model = make_pipeline(PitchContour(), summary, StandardScaler(), KNeighborsClassifier())
    assert cross_val_score(model, roars, roars.label, cv=LeaveOneDayOut(3)).mean() > 0.35


def test_summaries_are_named_and_keep_their_height():
    step = SummaryFeatures(["std", "duration", "median"]).set_output(transform="pandas")
    table = step.fit_transform([np.array([[1, 3], [0, 0]]), np.array([[1, 1, 1], [9, 9, 9]])])
    assert table.iloc[0].to_dict() == {
        "std_0": 1,
        "std_1": 0,
        "duration": 2,
        "median_0": 2,
        "median_1": 0,
    }
    with pytest.raises(ValueError, match="3 rows"):
        step.transform([np.ones((3, 2))])


@given(rows=st.integers(1, 40), bands=st.integers(1, 12))
def test_fdap_matches_its_definition(rows, bands):
    image = np.random.default_rng(rows).normal(size=(rows, 5))
    edges = [int(b * (rows - 1) / bands + 0.5) for b in range(bands + 1)]
    expected = [image[edges[b] : edges[b + 1] + 1].mean() for b in range(bands)]
    expected = image.mean(axis=1) if rows <= bands else expected
    np.testing.assert_allclose(FDAP(bands).fit_transform([image])[0], expected, atol=1e-6)
