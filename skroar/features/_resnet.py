"""The small ResNets' trunks, laid out directly: importing torchvision takes over a second."""

import re
from collections.abc import Sequence
from operator import add

from torch import fx, nn

_BLOCKS = {"resnet18": (2, 2, 2, 2), "resnet34": (3, 4, 6, 3)}  # in each stage


def blank_resnet(name: str, layers: Sequence[str]) -> nn.Module | None:
    """Return what `cut_network` makes of a blank one, or None for other networks and layers."""
    whole_blocks = all(re.fullmatch(r"relu|maxpool|layer\d(\.\d)?", layer) for layer in layers)
    if name not in _BLOCKS or not whole_blocks:
        return None
    graph, root, maps = fx.Graph(), {}, {}

    def apply(target: str, module: nn.Module, x: fx.Node) -> fx.Node:
        root[target] = module
        return graph.call_module(target, (x,))

    def convolve(conv: str, norm: str, x: fx.Node, *shape: int, stride: int = 1) -> fx.Node:
        inputs, outputs, size = shape
        filters = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False, device="meta")
        return apply(norm, nn.BatchNorm2d(outputs, device="meta"), apply(conv, filters, x))

    x = convolve("conv1", "bn1", graph.placeholder("x"), 3, 64, 7, stride=2)
    x = maps["relu"] = apply("relu", nn.ReLU(inplace=True), x)
    x = maps["maxpool"] = apply("maxpool", nn.MaxPool2d(3, 2, 1), x)
    for stage, n_blocks in enumerate(_BLOCKS[name], start=1):
        width = 32 * 2**stage
        for number in range(n_blocks):
            block, stride = f"layer{stage}.{number}", 2 if stage > 1 and number == 0 else 1
            inputs, relu = width // stride, nn.ReLU(inplace=True)
            y = convolve(f"{block}.conv1", f"{block}.bn1", x, inputs, width, 3, stride=stride)
            y = apply(f"{block}.relu", relu, y)
            y = convolve(f"{block}.conv2", f"{block}.bn2", y, width, width, 3)
            if stride > 1:
                shortcut = f"{block}.downsample"
                x = convolve(f"{shortcut}.0", f"{shortcut}.1", x, inputs, width, 1, stride=stride)
            x = maps[block] = apply(f"{block}.relu", relu, graph.call_function(add, (y, x)))
        maps[f"layer{stage}"] = x
    if not set(layers) <= set(maps):
        return None
    graph.output({layer: maps[layer] for layer in layers})
    for node in reversed(list(graph.nodes)[:-1]):
        if not node.users:
            graph.erase_node(node)
    return fx.GraphModule(root, graph).eval()
