import base64
import io
import itertools
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import soundfile
from matplotlib.text import Text
from scipy.special import ndtr
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline

from skroar.audio import Clip
from skroar.evaluation import evaluate
from skroar.model_selection import LeaveOneDayOut
from skroar.plotting import (
    DETDisplay,
    FeatureMapDisplay,
    FoldDisplay,
    IdentityMapDisplay,
    RepresentationDisplay,
    ScoreHistogramDisplay,
)
from skroar.plotting._confusion import ConfusionDisplay
from skroar.representations import CallSpectrogram

NAMES = ["<script>alert(1)</script>", r"$\oops{$", "_狮子"]


def test_a_tone_is_drawn_at_its_frequency_and_length(tone):
    display = RepresentationDisplay.from_clip(tone(2000, 0.8, noise=0.001))
    assert len(display.axes_) == 9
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


def beeps(rng, pitch=1500, late=3000, early=0.3, seconds=0.6, rate=16_000):
    """Return a steady call, with a beep in its first third and another in its last."""
    t = np.arange(round(seconds * rate)) / rate
    gain = 10 ** rng.normal(0, 0.03, 3)
    swell = np.sin(np.pi * (3 * t / seconds).clip(max=1))  # a sudden edge would click
    wave = gain[0] * np.sin(2 * np.pi * pitch * t) + 0.01 * rng.normal(size=len(t))
    wave += gain[1] * early * np.sin(2 * np.pi * 600 * t) * swell
    wave += gain[2] * 0.3 * np.sin(2 * np.pi * late * t) * (t > 2 * seconds / 3)
    return Clip(rng.uniform(0.1, 0.5) * wave, rate)


def test_a_models_own_views_are_drawn_on_true_axes():
    rng = np.random.default_rng(0)
    step = CallSpectrogram().fit([beeps(rng)])
    display = RepresentationDisplay.from_estimator(make_pipeline(step), beeps(rng, seconds=0.5))
    assert [len(image) for image in display.images.values()] == [128, 192]
    for ax, (name, image) in zip(display.axes_, display.images.items(), strict=True):
        levels = image[np.abs(display.frequencies[name] - 3000).argmin()]
        edges = np.linspace(*ax.images[0].get_extent()[:2], len(levels) + 1)
        heard = np.flatnonzero(levels > levels.max() - 6)
        assert edges[[heard[0], heard[-1] + 1]] == pytest.approx([1 / 3, 0.5], abs=0.012)
        assert levels.max() > -25 and ax.get_xlim() == (0, 0.5)
    long = RepresentationDisplay.from_estimator(step, beeps(rng, seconds=4))
    assert "loudest 1.5 s" in long.axes_[0].get_title()


@pytest.mark.parametrize(
    "trait, values, band, parts",
    [
        ("late", [2700, 3000, 3300, 3600], (2500, 3800), range(8, 12)),
        ("early", [0.1, 0.3, 0.9, 2.7], (400, 800), range(4)),
    ],
)
def test_the_identity_map_finds_where_synthetic_animals_differ(trait, values, band, parts):
    rng, y = np.random.default_rng(0), np.arange(48) % 4
    calls = [beeps(rng, seconds=rng.uniform(0.5, 0.7), **{trait: values[k]}) for k in y]
    display = IdentityMapDisplay.from_calls(calls, y)
    rows = (band[0] < display.frequencies) & (display.frequencies < band[1])
    assert display.shares[np.ix_(rows, parts)].max(axis=0).min() > 0.9
    elsewhere = np.delete(display.shares, parts, axis=1)
    assert elsewhere.mean() < 0.1 and np.median(display.shares[~rows]) < 0.1


def test_the_identity_map_does_not_take_bouts_for_animals():
    rng, bouts = np.random.default_rng(0), np.arange(96) // 8
    loudness = np.tile([0.1, 0.3, 0.9], 4) * np.repeat([1, 1.5, 2, 3], 3)
    calls = [beeps(rng, early=loudness[bout]) for bout in bouts]
    naive, honest = (
        IdentityMapDisplay.from_calls(calls, bouts // 3, groups=g) for g in (None, bouts)
    )
    row = np.abs(naive.frequencies - 600).argmin()
    assert naive.shares[row, 1] > 0.1 and honest.shares[row, 1] == 0


def overlapping(texts):
    boxes = [Text.get_window_extent(text) for text in texts]
    return any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_fifty_animals_are_all_named_legibly():
    names = pd.Index([f"bird {k:02}" for k in range(50)])
    labels = pd.Series(names.repeat(4))
    features = np.random.default_rng(0).normal(size=(200, 6))
    display = FeatureMapDisplay.from_features(features, labels)
    display.figure_.draw_without_rendering()
    assert [text.get_text() for text in display.ax_.texts] == list(names)
    assert not overlapping(display.ax_.texts)

    scored = labels[labels != "bird 07"]
    answers = scored.mask(scored.index == 0, "bird 07").mask(scored.index == 1, "unknown")
    matrix = ConfusionDisplay(scored, answers, names).plot()
    matrix.figure_.draw_without_rendering()
    assert matrix.counts.sum(axis=1).tolist() == [4] * 49 and matrix.ax_.images[0].colorbar
    across, down = matrix.ax_.get_xticklabels(), matrix.ax_.get_yticklabels()
    assert [text.get_text() for text in across[48:]] == ["bird 49", "bird 07", "unknown"]
    assert len(down) == 49 and not overlapping(across) and not overlapping(down)
