"""The VGGish network (Hershey et al. 2017), with the keys of torchvggish's weights."""

import torch
from torch import nn


class VGGishNetwork(nn.Module):
    """Map log-mel patches of shape (n, 96 frames, 64 bands) to 128 values each."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        before = 1
        for block in ([64], [128], [256, 256], [512, 512]):
            for maps in block:
                layers += [nn.Conv2d(before, maps, 3, padding=1), nn.ReLU(inplace=True)]
                before = maps
            layers.append(nn.MaxPool2d(2))
        self.features = nn.Sequential(*layers)
        sizes = [(512 * 6 * 4, 4096), (4096, 4096), (4096, 128)]
        self.embeddings = nn.Sequential(*(x for s in sizes for x in (nn.Linear(*s), nn.ReLU())))

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        """Return the embeddings."""
        return self.embeddings(self.features(patches[:, None]).permute(0, 2, 3, 1).flatten(1))
