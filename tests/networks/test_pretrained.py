import hashlib
import re
from unittest.mock import Mock

import huggingface_hub
import pooch
import pytest
import timm
import torch
import torchvision
from safetensors import SafetensorError

from skroar.networks import (
    _hub,
    _pretrained,
    blank_network,
    build_network,
    pick_dtype,
    weights_path,
)


@pytest.mark.parametrize("name", ["vgg16", "resnet18"])
def test_imagenet_weights_give_timms_own_output(name):
    overlay = {"file": str(weights_path(name))}
    with torch.device("meta"):
        theirs = timm.create_model(f"{name}.tv_in1k")
    theirs.load_state_dict(timm.models.load_state_dict(overlay["file"]), assign=True)
    x = torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        torch.testing.assert_close(
            build_network(name).eval()(x), theirs.eval()(x), atol=1e-3, rtol=0
        )


@pytest.mark.parametrize("name", ["alexnet", "mobilenet_v2", "regnet_x_400mf"])
def test_a_local_file_in_torchvisions_layout_is_loaded(name, tmp_path):
    state = torchvision.models.get_model(name, num_classes=7).state_dict()
    torch.save(state, tmp_path / "own.pth")
    torch.testing.assert_close(build_network(name, tmp_path / "own.pth").state_dict(), state)
    with pytest.raises(ValueError, match=r"own\.pth does not hold the weights of resnet18"):
        build_network("resnet18", tmp_path / "own.pth")
    (tmp_path / "own.pth").write_text("not weights")
    with pytest.raises(ValueError, match=r"own\.pth is damaged"):
        build_network(name, tmp_path / "own.pth")


@pytest.fixture
def offline(monkeypatch, tmp_path):
    def refuse(*args, **kwargs):
        raise ConnectionError("offline")

    monkeypatch.setenv("SKROAR_HOME", str(tmp_path))
    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", refuse)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)


@pytest.mark.parametrize("name, file", [("alexnet", "alexnet-owt"), ("resnet18", "safetensors")])
def test_weights_that_cannot_be_fetched_are_an_error(offline, tmp_path, name, file):
    with pytest.raises(OSError, match=file) as error:
        build_network(name)
    assert str(tmp_path) in str(error.value) and not list(tmp_path.iterdir())


def test_a_file_under_its_published_name_is_checked_and_used(offline, tmp_path, monkeypatch):
    name = f"resnet18-{hashlib.sha256(b'weights').hexdigest()[:8]}.pth"
    monkeypatch.setattr(torchvision.models.ResNet18_Weights.IMAGENET1K_V1.value, "url", f"x/{name}")
    (tmp_path / name).write_bytes(b"other")
    with pytest.raises(OSError, match="not the published file"):
        _pretrained.weights_path("resnet18")
    (tmp_path / name).write_bytes(b"weights")
    assert _pretrained.weights_path("resnet18") == tmp_path / name


def test_a_damaged_copy_of_the_pinned_revision_is_downloaded_again(tmp_path, monkeypatch):
    revision = _pretrained._HUB["resnet18"][0]
    folder = tmp_path.resolve() / "models--timm--resnet18.tv_in1k" / "snapshots" / revision
    folder.mkdir(parents=True)
    (cached := folder / "model.safetensors").write_bytes(b"cut short")
    checksum = f"sha256:{hashlib.sha256(b'weights').hexdigest()}"
    monkeypatch.setitem(_pretrained._HUB, "resnet18", (revision, checksum))
    monkeypatch.setenv("SKROAR_HOME", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    download = Mock(side_effect=ConnectionError("offline"))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(OSError, match=re.escape(f"{cached} is damaged")):
        weights_path("resnet18")

    download.side_effect = lambda *_, **__: cached.write_bytes(b"weights") and str(cached)
    assert weights_path("resnet18").read_bytes() == b"weights"
    asked = download.call_args.kwargs
    assert asked["revision"] == revision and asked["force_download"]


def test_a_damaged_model_from_the_hub_is_named_by_its_folder(tmp_path, monkeypatch):
    (tmp_path / "models--our--own").mkdir()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(_hub, "_from_pretrained", Mock(side_effect=SafetensorError("no header")))
    with pytest.raises(OSError, match=r"delete the folder .*models--our--own and"):
        _hub.load_hub("our/own", 0)


@pytest.mark.parametrize("native, dtype", [(True, torch.bfloat16), (False, torch.float32)])
def test_bfloat16_is_used_only_where_it_is_native(monkeypatch, native, dtype):
    monkeypatch.setattr(
        torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native, "avx2": True}
    )
    assert pick_dtype(torch.device("cpu")) == dtype


@pytest.mark.parametrize("name", ["regnet_y_400mf", "mnasnet0_5"])
def test_a_blank_network_holds_no_weights_until_it_is_filled(name, tmp_path):
    assert all(weights.is_meta for weights in blank_network(name).parameters())
    with torch.random.fork_rng([]):
        network, images = build_network(name, None).eval(), torch.rand(1, 3, 32, 32)
    torch.save(network.state_dict(), tmp_path / "own.pth")
    filled = build_network(name, tmp_path / "own.pth").eval()
    torch.testing.assert_close(filled(images), network(images))
