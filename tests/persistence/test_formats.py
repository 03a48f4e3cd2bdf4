"""A file of format 1 that holds several models, clips, and a function of this module's."""

from pathlib import Path

import numpy as np
import torch

from skroar.persistence import load_model


def tiny():
    return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 8 * 8, 2))


def test_it_opens_whole_under_any_scikit_learn(monkeypatch):
    monkeypatch.setattr("sklearn.__version__", "99.0.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)  # the scores are from float32
    saved = load_model(Path(__file__).with_name("format1.skroar"), trusted=[tiny])
    assert len(saved["results"]) >= 6
    for model, scores, labels in saved["results"]:
        np.testing.assert_allclose(model.predict_proba(saved["clips"]), scores, atol=2e-3)
        assert model.predict(saved["clips"]).tolist() == labels.tolist()
