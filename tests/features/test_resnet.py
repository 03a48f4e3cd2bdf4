import subprocess
import sys

import pytest
import torch

from skroar.features._resnet import blank_resnet
from skroar.features._trunk import load_trunk
from skroar.networks import fill_network
from skroar.persistence import save_model
from skroar.presets import make_identifier


@pytest.mark.parametrize(
    "name, layers",
    [
        ("resnet18", ("relu", "layer1.0", "layer1.1", "layer2", "layer3.0")),
        ("resnet18", ("maxpool",)),
        ("resnet34", ("layer4", "layer1")),
    ],
)
def test_a_direct_trunk_is_torchvisions(name, layers):
    traced, direct = load_trunk(name, None, layers), blank_resnet(name, layers)
    assert list(direct.state_dict()) == list(traced.state_dict())
    fill_network(direct, traced.state_dict(), "no fit")
    images = torch.randn(2, 3, 40, 56, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(direct(images), traced(images), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    "name, layer", [("resnet50", "relu"), ("resnet18", "layer1.0.conv1"), ("resnet18", "layer1.5")]
)
def test_other_networks_and_layers_are_left_to_torchvision(name, layer):
    assert blank_resnet(name, [layer]) is None


def test_naming_a_call_imports_only_what_it_uses(roars, tmp_path):
    calls, path = roars.groupby("label").head(2), tmp_path / "model.skroar"
    save_model(make_identifier().set_params(n_copies=0).fit(calls, calls.label), path)
    command = [sys.executable, "-X", "importtime", "-m", "skroar", "identify", path, calls.path[0]]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    unused = {"torchvision", "torch._dynamo", "skorch", "matplotlib", "librosa", "huggingface_hub"}
    assert "torch" in imported and not imported & unused
