"""Files of every released format must open and give the scores that they gave when saved.

When a format is released, and never for an old one, add it to RELEASED and add a file with
python -c "from tests.persistence.test_formats import write; write()"
"""

from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.pipeline import make_pipeline

from skroar.audio import Clip
from skroar.augmentation import AugmentedClassifier, Noise
from skroar.classifiers import CNNClassifier, HMMClassifier, OpenSetClassifier, RidgeDiscriminant
from skroar.ensemble import EnsembleSelector, SumRuleEnsemble
from skroar.features import FDAP, CDBNFeatures, PitchContour, SummaryFeatures
from skroar.persistence import load_model, save_model
from skroar.persistence._migrations import FORMAT
from skroar.presets import make_identifier
from skroar.representations import MFCC, LMSpectrogram, Spectrogram, Stockwell

FOLDER = Path(__file__).parent
RELEASED = [1]


def tiny():
    return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 8 * 8, 2))


def write():
    """Fit small models on synthetic tones, with random weights, and save them with their scores."""
    rng, t = np.random.default_rng(0), np.arange(1200) / 8000
    pitches = 300 + 40 * (np.arange(15) % 3) + rng.normal(0, 25, 15)
    clips = [Clip(np.sin(2 * np.pi * f * t) + rng.normal(0, 0.2, 1200), 8000) for f in pitches]
    identifier = make_identifier(weights=None).set_params(
        features__layers=["relu"], features__n_bands=2, features__representation__size=(32, 16)
    )
    steps = [Spectrogram(size=(8, 8)), Stockwell(size=(8, 8))]
    members = [(type(s).__name__, make_pipeline(s, FDAP(), RidgeDiscriminant())) for s in steps]
    summary = make_pipeline(MFCC(size=None), SummaryFeatures(), RidgeDiscriminant())
    models = [
        OpenSetClassifier(identifier),
        EnsembleSelector(members, sizes=[2]),
        AugmentedClassifier(summary, 1, effects=[Noise()]),
        *(
            SumRuleEnsemble([("only", make_pipeline(*parts))])
            for parts in [
                (LMSpectrogram(size=(8, 8)), CNNClassifier(tiny, max_epochs=2, random_state=0)),
                (PitchContour(), HMMClassifier(2)),
                (CDBNFeatures(n_maps=2, n_epochs=1), RidgeDiscriminant()),
            ]
        ),
    ]
    for model in models:
        model.fit(clips[:12], ["Leo", "Nala", "007"] * 4, groups=np.arange(12))
    results = [(m, m.predict_proba(clips[12:]), m.predict(clips[12:])) for m in models]
    save_model({"clips": clips[12:], "results": results}, FOLDER / f"format{FORMAT}.skroar")


@pytest.mark.parametrize("version", RELEASED)
def test_a_released_format_opens_whole_under_any_scikit_learn(version, monkeypatch):
    monkeypatch.setattr("sklearn.__version__", "99.0.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)  # the scores are from float32
    saved = load_model(FOLDER / f"format{version}.skroar", trusted=[tiny])
    assert len(saved["results"]) >= 6
    for model, scores, labels in saved["results"]:
        np.testing.assert_allclose(model.predict_proba(saved["clips"]), scores, atol=2e-3)
        assert model.predict(saved["clips"]).tolist() == labels.tolist()
