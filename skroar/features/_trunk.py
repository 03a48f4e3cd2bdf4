"""Torchvision networks cut to the layers needed, and made quick."""

import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import fx, nn

from ..networks import Weights, blank_network, build_network, load_frozen, seeded
from ._resnet import blank_resnet
from ._winograd import Winograd, suits

_tracing = threading.Lock()  # tracing patches nn.Module


def load_trunk(name: str, weights: Weights, layers: tuple[str, ...] | None) -> nn.Module:
    """Return the shared network, cut after the last of these layers, which `layers_of` names."""
    if name.startswith(("vit", "swin")):
        raise ValueError(f"CNNFeatures needs a convolutional network, which {name} is not.")
    source = weights if weights is None or weights == "imagenet" else Path(weights)
    return load_frozen(_build_trunk, name, source, layers)


def blank_trunk(name: str, layers: Sequence[str]) -> nn.Module:
    """Return a cut network with no weights, for a model file to fill."""
    return blank_resnet(name, layers) or cut_network(blank_network(name), layers)


def layers_of(trunk: Any) -> tuple[str, ...]:
    """Name the layers whose maps a cut network returns."""
    *_, output = trunk.graph.nodes
    return tuple(output.args[0])


def _build_trunk(name: str, weights: Weights, layers: tuple[str, ...] | None) -> nn.Module:
    with seeded(0, torch.device("cpu")):
        network = build_network(name, weights).eval().requires_grad_(False)
    layers = _early_layers(network) if layers is None else layers
    known = dict(network.named_modules())
    if not layers or len(set(layers)) < len(layers) or not all(n and n in known for n in layers):
        raise ValueError(
            f"layers must name different modules of {name}, such as "
            f"{', '.join(map(repr, _blocks(network)))}; got {list(layers)}."
        )
    return cut_network(network, layers)


def _blocks(network: nn.Module) -> list[str]:
    """Name the network's children, looking inside the one that holds its whole trunk."""
    names = []
    for name, child in network.named_children():
        trunk = name in ("features", "layers", "trunk_output")
        names += [f"{name}.{inner}" for inner, _ in child.named_children()] if trunk else [name]
    return names


def _early_layers(network: nn.Module) -> tuple[str, ...]:
    """Name the last block at each of the four finest resolutions."""
    last_of_height: dict[int, str] = {}

    def note(name: str, module: nn.Module, inputs: Any, maps: torch.Tensor) -> None:
        if maps.ndim == 4:
            last_of_height[maps.shape[2]] = name

    hooks = [
        network.get_submodule(n).register_forward_hook(partial(note, n)) for n in _blocks(network)
    ]
    network(torch.zeros(1, 3, 224, 224))
    for hook in hooks:
        hook.remove()
    return tuple(last_of_height.values())[:4]


def cut_network(network: nn.Module, layers: Sequence[str]) -> nn.Module:
    """Keep only what these layers need; the result returns a dict of their maps."""
    from torchvision.models.feature_extraction import create_feature_extractor

    with _tracing:
        traced = create_feature_extractor(network, list(layers), suppress_diff_warning=True).eval()
    return fx.GraphModule(traced, traced.graph).eval()


def simplify(network: Any) -> nn.Module:
    """Fold batch norm into a cut network, and let it take images of one channel."""
    graph = network.graph
    modules = {n: network.get_submodule(n.target) for n in graph.nodes if n.op == "call_module"}
    for node, norm in modules.items():
        convolution = modules.get(source := node.args[0])
        if (
            isinstance(norm, nn.BatchNorm2d)
            and isinstance(convolution, nn.Conv2d)
            and len(source.users) == 1
        ):
            modules[source] = nn.utils.fuse_conv_bn_eval(convolution, norm)
            network.set_submodule(source.target, modules[source])
            node.replace_all_uses_with(source)
            graph.erase_node(node)

    image, *_, output = graph.nodes
    first = modules.get(next(iter(image.users)))
    if len(image.users) == 1 and isinstance(first, nn.Conv2d):  # the three channels are copies
        first.weight = nn.Parameter(first.weight.sum(1, keepdim=True), requires_grad=False)
        first.in_channels = 1
    else:
        with graph.inserting_after(image):
            copies = graph.call_method("expand", (image, -1, 3, -1, -1))
        image.replace_all_uses_with(copies, lambda user: user is not copies)

    for node, layer in modules.items():
        if suits(layer):
            network.set_submodule(node.target, Winograd(layer))

    for maps in output.all_input_nodes:  # the next layer may work in place
        with graph.inserting_after(maps):
            output.replace_input_with(maps, graph.call_method("clone", (maps,)))
    network.recompile()
    return network.to(memory_format=torch.channels_last)
