"""Torchvision architectures with their ImageNet weights."""

import os
import pickle
import re
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn
from torch.overrides import TorchFunctionMode

from .. import __version__
from .._downloads import check_hash, fetch, has_hash, home, local_path
from .._messages import Message

Weights = str | os.PathLike[str] | None
DAMAGED_WEIGHTS = (SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError)

# The revision of timm/<name>.tv_in1k, which holds torchvision's V1 weights, and their checksum.
_HUB = {
    "resnet18": (
        "bbd144b3e5565108aad885f145491d11bc6ce807",
        "sha256:694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
    ),
    "resnet50": (
        "78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
        "sha256:5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
    ),
    "vgg16": (
        "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        "sha256:57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    ),
}
_RENAMES = {
    r"^pre_logits\.fc1": "classifier.0",  # timm's VGG
    r"^pre_logits\.fc2": "classifier.3",
    r"^head\.fc(?=\.)": "classifier.6",
    r"(denselayer\d+\.\w+)\.([12])": r"\1\2",  # torchvision's DenseNet files
}


class _EmptyOnMeta(TorchFunctionMode):
    """Give layers no memory, but leave other tensors real, as RegNet's sums of widths need."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return func(*args, **(kwargs or {}) | ({"device": "meta"} if func is torch.empty else {}))


def blank_network(name: str) -> nn.Module:
    """Build a torchvision architecture with no memory or time spent on its weights."""
    with _EmptyOnMeta() if name.startswith("regnet") else torch.device("meta"):
        return _architecture(name)


def build_network(name: str, weights: Weights = "imagenet") -> nn.Module:
    """Build a torchvision architecture on the CPU, with weights of its own.

    ``weights`` is "imagenet", the path of a ``.safetensors`` or ``.pth`` file, or None for random.
    """
    if weights is None:
        return _architecture(name)
    network = blank_network(name)
    path = weights_path(name, weights)
    state = read_weights(path)
    for pattern, replacement in _RENAMES.items():
        state = {re.sub(pattern, replacement, key): value for key, value in state.items()}
    head = head_name(network)
    if len(state.get(f"{head}.bias", ())) not in (0, 1000):
        with torch.device("meta"):
            replace_head(network, len(state[f"{head}.bias"]))
    fill_network(network, state, f"{path} does not hold the weights of {name}")
    return network


def fill_network(network: nn.Module, state: dict[str, torch.Tensor], complaint: str) -> None:
    """Give a blank network copies of the tensors in ``state``, or raise ``complaint``."""
    own = network.state_dict()  # which has the layers' versions, and MNASNet insists on those
    for key, blank in own.items():
        counter = torch.tensor(0) if key.endswith("num_batches_tracked") else None
        value = state.get(key, counter)
        if value is None or value.numel() != blank.numel() or value.shape[:1] != blank.shape[:1]:
            raise ValueError(f"{complaint}: {key} is missing or has another shape.")
        layout = torch.channels_last if blank.ndim == 4 else torch.contiguous_format
        own[key] = value.reshape(blank.shape).to(blank.dtype, copy=True, memory_format=layout)
    extra = [key for key in state if key not in own and not key.lower().startswith("aux")]
    if extra:
        raise ValueError(f"{complaint}: it also has {extra[0]}.")
    network.load_state_dict(own, assign=True)


def weights_path(name: str, weights: str | os.PathLike[str] = "imagenet") -> Path:
    """Return the file that holds these weights, downloading ImageNet's if need be."""
    return _imagenet_path(name, home()) if weights == "imagenet" else Path(weights)


def read_weights(path: Path) -> dict[str, torch.Tensor]:
    """Read a state dict from a ``.safetensors`` or ``.pth`` file, running no code from it."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no weights file {path}.")
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except (*DAMAGED_WEIGHTS, TypeError) as error:
        raise ValueError(f"{path} is damaged, or is not a file of network weights.") from error


def head_name(network: nn.Module) -> str | None:
    """Return the name of the network's last linear or convolutional layer."""
    names = [n for n, layer in network.named_modules() if isinstance(layer, nn.Linear | nn.Conv2d)]
    return names[-1] if names else None


def replace_head(network: nn.Module, n_classes: int) -> None:
    """Replace the network's last layer with a new one that has ``n_classes`` outputs."""
    name = head_name(network)
    if not name:
        raise ValueError("The module must contain a last Linear or Conv2d layer to replace.")
    old = network.get_submodule(name)
    if isinstance(old, nn.Conv2d):
        shape = {"kernel_size": old.kernel_size, "stride": old.stride, "padding": old.padding}
        network.set_submodule(name, nn.Conv2d(old.in_channels, n_classes, **shape))  # type: ignore[arg-type]
    elif isinstance(old, nn.Linear):
        network.set_submodule(name, nn.Linear(old.in_features, n_classes))


def _architecture(name: str) -> nn.Module:
    from torchvision import models

    known = models.list_models(module=models)
    if name not in known:
        raise ValueError(f"{name!r} is not a torchvision architecture: {', '.join(known)}.")
    if name in ("googlenet", "inception_v3"):
        return models.get_model(name, aux_logits=False, transform_input=True, init_weights=False)
    return models.get_model(name)


@cache
def _imagenet_path(name: str, folder: Path) -> Path:
    from torchvision import models

    url = models.get_model_weights(name)["IMAGENET1K_V1"].url
    if name not in _HUB or local_path(url).exists():
        return fetch(url, "sha256:" + Path(url).stem.rsplit("-", 1)[-1])

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    repository, file = f"timm/{name}.tv_in1k", "model.safetensors"
    revision, checksum = _HUB[name]
    found = try_to_load_from_cache(repository, file, revision=revision)
    cached = Path(found) if isinstance(found, str) else None
    if cached and has_hash(cached, checksum):
        return cached
    try:
        path = hf_hub_download(
            repository,
            file,
            revision=revision,
            force_download=cached is not None,
            library_name="skroar",
            library_version=__version__,
        )
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        damage = f"{cached.resolve()} is damaged. " if cached else ""
        raise OSError(
            f"{damage}Could not download {file} of {repository} from huggingface.co "
            f"({error}). Download {url} elsewhere, and put it in {folder}"
            + Message(" or pass its path as weights=...", ".")
        ) from error
    check_hash(Path(path), checksum)
    return Path(path)
