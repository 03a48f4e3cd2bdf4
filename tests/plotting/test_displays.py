import base64
import io
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.special import ndtr
from sklearn.dummy import DummyClassifier

from skroar.evaluation import evaluate
from skroar.model_selection import LeaveOneDayOut
from skroar.plotting import (
    DETDisplay,
    FeatureMapDisplay,
    FoldDisplay,
    RepresentationDisplay,
    ScoreHistogramDisplay,
)

NAMES = ["<script>alert(1)</script>", r"$\oops{$", "_狮子"]


def test_a_tone_is_drawn_at_its_frequency_and_length(tone):
    display = RepresentationDisplay.from_clip(tone(2000, 0.8, noise=0.001))
    assert len(display.axes_) == 7
    for ax, name in zip(display.axes_, display.images, strict=True):
        assert ax.get_xlim() == (0, 0.8)
        if name != "MFCC":
            ticks = [float(label.get_text().replace(",", "")) for label in ax.get_yticklabels()]
            row = display.images[name].mean(axis=1).argmax()
            assert np.interp(row, ax.get_yticks(), ticks) == pytest.approx(2000, rel=0.05)


def test_the_det_curve_marks_the_eer_and_histograms_cover_the_trials():
    scores = pd.DataFrame({"b": [0.1, 0.6, 0.4, np.nan], "a": [0.9, 0.3, 0.2, 0.5]})
    det = DETDisplay.from_predictions(list("abba"), scores)
    assert det.eer_ == pytest.approx(0)
    det = DETDisplay.from_predictions([0, 0, 1, 1], [1, 2, 2, 3], ax=det.ax_, name="ties")
    np.testing.assert_allclose(ndtr(det.ax_.collections[1].get_offsets()), [[0.25, 0.25]])
    ax = ScoreHistogramDisplay.from_predictions(list("abba"), scores).ax_
    assert ax.get_legend_handles_labels()[1] == ["Genuine (4)", "Impostor (3)"]
    assert [patch.get_data().values.sum() for patch in ax.patches] == pytest.approx([100, 100])


def test_folds_show_their_days_and_animals(roars):
    display = FoldDisplay.from_splitter(LeaveOneDayOut(5), roars, roars.label)
    assert display.counts_.sum().to_dict() == roars.label.value_counts().to_dict()
    assert all(re.match(r"\d{4}-", label.get_text()) for label in display.ax_.get_yticklabels())


@pytest.mark.parametrize("method", ["pca", "tsne"])
def test_the_feature_map_keeps_animals_apart(method):
    y = np.array(["_a", "$b$"] * 10)
    features = (y == "_a")[:, None] * 5 + np.random.default_rng(0).normal(size=(20, 6))
    ax = FeatureMapDisplay.from_features(features, y, method=method).ax_
    first, second = (points.get_offsets() for points in ax.collections)
    assert np.linalg.norm(first.mean(0) - second.mean(0)) > 2 * first.std(0).min()
    assert len(ax.get_legend().get_texts()) == 2


def test_the_report_is_self_contained_and_users_text_stays_text(tmp_path, tone):
    paths = [tmp_path / f"a&b {k}.wav" for k in range(6)]
    for k, path in enumerate(paths):
        soundfile.write(path, tone(40_000 + k * 999, 0.01, 256_000).samples, 256_000)
    result = evaluate(DummyClassifier(), paths, NAMES * 2, groups=[1, 1, 1, 2, 2, 2])
    html = result.to_html(tmp_path / "report.html", title="<b>").read_text(encoding="utf-8")
    assert "<script" not in html and "&lt;script&gt;" in html and "a&amp;b" in html
    assert "<title>&lt;b&gt;" in html and "_狮子" in html and "8 times slower" in html
    sources = re.findall(r'(?:src|href)="([^"]*)"', html)
    assert len(sources) == 5 + 2 * 4 and all(source.startswith("data:") for source in sources)
    files = [base64.b64decode(source.split(",")[1]) for source in sources]
    assert not any(b"<script" in file for file in files)
    assert soundfile.info(io.BytesIO(files[-1])).samplerate == 32_000
    assert "<html" not in result._repr_html_() and not plt.get_fignums()
