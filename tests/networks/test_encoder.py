import os
import subprocess
import sys
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
import torch
from sklearn.base import clone

from skroar.audio import Clip
from skroar.features import CDBNFeatures, CNNFeatures, PitchContour
from skroar.networks import FrozenNetwork, load_frozen
from skroar.representations import MFCC, AdaptiveSpectrogram, LMSpectrogram, Spectrogram, Stockwell

CNN = CNNFeatures(
    representation=AdaptiveSpectrogram(size=(32, 16)),
    layers=["relu"],
    pooling="onset_offset",
    weights=None,
    precision="float32",
)


@pytest.mark.parametrize(
    ("step", "change"),
    [
        (Spectrogram(scale="db"), {"least_power": 1e-3}),
        (LMSpectrogram(2), {"least_lift": 50}),
        (MFCC(), {"span": 20}),
        (AdaptiveSpectrogram(), {"span": 20}),
        (AdaptiveSpectrogram(), {"knee": 300}),
        (Stockwell(size=(16, 16)), {"row_step": 1.5}),
        (PitchContour(), {"quiet": 0.9}),
        (CDBNFeatures(n_maps=2, n_epochs=0), {"cutoff": 0.1}),
        (CNN, {"loudness": 3}),
        (CNN, {"contrast": 1}),
        (CNN, {"focus": 1}),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else type(value).__name__,
)
def test_a_constant_is_read_from_the_settings_and_keys_the_cache(step, change, tone):
    clips = [Clip(tone(noise=0.01).samples * np.hanning(4000), 8000)]
    step = clone(step)
    before = step.fit_transform(clips)[0]
    with pytest.raises(FrozenInstanceError):
        setattr(step.settings_, *next(iter(change.items())))
    step.settings_ = replace(step.settings_, **change)
    assert not np.array_equal(step.transform(clips)[0], before)


def test_a_fingerprint_is_the_same_in_another_process():
    script = f"""
from skroar.features import CNNFeatures
from skroar.representations import AdaptiveSpectrogram
print({CNN!r}.set_params(representation__sample_rate=8000).fit([[0.0] * 900]).cache_key())
"""
    step = clone(CNN).set_params(representation__sample_rate=8000).fit([[0.0] * 900])
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == step.cache_key()


def test_a_subclass_may_have_parameters_of_its_own(tone):
    class Short(MFCC):
        def __init__(self, count=5):
            super().__init__(count, size=None)
            self.count = count

    assert len(clone(Short()).fit_transform([tone()])[0]) == 5


def test_a_network_is_shared_until_its_file_changes(tmp_path):
    def read(path):
        layer = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.constant_(layer.weight, float(path.read_text()))
        return layer

    (path := tmp_path / "weight").write_text("2")
    first = load_frozen(read, path)
    assert load_frozen(read, path) is first
    path.write_text("3")
    old, new = FrozenNetwork(first), FrozenNetwork(load_frozen(read, path), "cuda:99")
    assert (old(torch.ones(1)).item(), new(torch.ones(1)).item()) == (2, 3)
    assert old.fingerprint() != new.fingerprint()
    assert old.fingerprint() != FrozenNetwork(first, precision="bfloat16").fingerprint()


def test_a_prepared_copy_is_made_once_and_leaves_the_module_alone():
    def double(layer):
        layer.weight *= 2
        return layer

    layer = torch.nn.Linear(1, 1, bias=False)
    weight = layer.weight.item()
    results = [FrozenNetwork(layer, prepare=double)(torch.ones(1)).item() for _ in range(2)]
    assert results == [2 * weight] * 2 and layer.weight.item() == weight
