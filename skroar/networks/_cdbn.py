"""A convolutional deep belief network (Lee, Grosse, Ranganath and Ng 2009)."""

import math
from collections.abc import Callable, Iterable
from typing import cast

import torch
from torch import nn
from torch.nn import functional
from torch.nn.grad import conv2d_weight

from .._progress import progress

_KERNELS = [(3, 7), (3, 3), (3, 3), (3, 3), (3, 3)]  # frequency by time

_PATCH = 12  # hidden units on a side
_BATCH = 16  # patches
_STEPS = 25  # batches in an epoch
_MOMENTUM = 0.9
_DECAY = 0.001
_SPARSITY_GAIN = 0.1


def pooling_probabilities(signal: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the chances that each hidden unit is on, and that each 2 x 2 block has one on.

    At most one unit in a block is on, so this is a softmax over its units and an "off" state
    whose signal is 0. An odd last row or column makes smaller blocks, which are not passed up.
    """
    height, width = signal.shape[-2:]
    blocks = _blocks(signal, -torch.inf)
    top = _over_blocks(blocks, torch.maximum).clamp_(min=0)
    odds = (blocks - top).exp_()
    on = _over_blocks(odds, torch.add)
    total = on + top.neg_().exp_()
    pooled = (on / total)[:, : height // 2, 0, : width // 2, 0].permute(0, 3, 1, 2)
    return _maps(odds.div_(total), height, width), pooled


def sample_hidden(probabilities: torch.Tensor) -> torch.Tensor:
    """Draw binary hidden units, at most one in each block."""
    blocks = _blocks(probabilities, 0)
    left = torch.rand_like(blocks[:, :, :1, :, :1])[:, :, 0, :, 0]
    sample = torch.empty_like(blocks)
    for row, column in [(0, 0), (0, 1), (1, 0), (1, 1)]:
        chance = blocks[:, :, row, :, column]
        sample[:, :, row, :, column] = (left >= 0) & (left < chance)
        left -= chance
    return _maps(sample, *probabilities.shape[-2:])


def _blocks(maps: torch.Tensor, filler: float) -> torch.Tensor:
    """View maps as (n, block row, 2, block column, 2, map), so that sums run along memory."""
    n, n_maps, height, width = maps.shape
    units = maps.permute(0, 2, 3, 1)
    if height % 2 or width % 2:
        units = functional.pad(units, (0, 0, 0, width % 2, 0, height % 2), value=filler)
    return units.reshape(n, (height + 1) // 2, 2, (width + 1) // 2, 2, n_maps)


def _maps(blocks: torch.Tensor, height: int, width: int) -> torch.Tensor:
    return blocks.flatten(3, 4).flatten(1, 2)[:, :height, :width].permute(0, 3, 1, 2)


def _over_blocks(blocks: torch.Tensor, join: Callable[..., torch.Tensor]) -> torch.Tensor:
    return join(*join(*blocks.split(1, dim=2)).split(1, dim=4))


class ConvRBM(nn.Module):
    """A convolutional restricted Boltzmann machine with probabilistic max-pooling.

    Visible units are binary, or Gaussian with a deviation of 1. Both layers are centred (Montavon
    and Müller 2012): with b and c the biases, the energy is
    ``-(h - sparsity) . W * (v - visible_mean) - b . h - c . v``, plus ``v . v / 2`` if Gaussian.
    """

    weight: torch.Tensor
    hidden_bias: torch.Tensor
    visible_bias: torch.Tensor
    visible_mean: torch.Tensor

    def __init__(
        self, n_in: int, n_maps: int, kernel: tuple[int, int], sparsity: float, *, gaussian: bool
    ) -> None:
        super().__init__()
        self.sparsity = sparsity
        self.gaussian = gaussian
        weight = torch.zeros(n_maps, n_in, *kernel).to(memory_format=torch.channels_last)
        self.register_buffer("weight", weight)
        self.register_buffer("hidden_bias", torch.zeros(n_maps))
        self.register_buffer("visible_bias", torch.zeros(n_in, 1, 1))
        self.register_buffer("visible_mean", torch.zeros(n_in, 1, 1))

    def forward(self, visible: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the probabilities of the hidden units and of the pooling units."""
        return pooling_probabilities(self._signal(visible))

    def reconstruct(self, hidden: torch.Tensor) -> torch.Tensor:
        """Return the visible units' expected values, given the hidden units."""
        signal = functional.conv_transpose2d(hidden - self.sparsity, self.weight)
        signal += self.visible_bias
        return signal if self.gaussian else signal.sigmoid_()

    def reset(self, inputs: torch.Tensor) -> None:
        """Start from the inputs' means, and random filters whose signals have a deviation of 1."""
        sample = self._patches(inputs, _BATCH * _STEPS)
        mean = sample.mean((0, 2, 3))[:, None, None]
        self.visible_mean.copy_(mean)
        self.visible_bias.copy_(mean if self.gaussian else mean.logit(eps=1e-6))
        spread = functional.conv2d(sample - mean, self.weight.normal_()).std()
        self.weight /= spread.clamp(min=1e-2)
        self.hidden_bias.fill_(math.log(self.sparsity / (1 - 4 * self.sparsity)))

    def learn(self, inputs: torch.Tensor, n_epochs: int, learning_rate: float) -> None:
        """Run contrastive divergence on random patches of (n, maps, height, width) inputs."""
        n_steps = n_epochs * _STEPS
        parameters = [self.weight, self.hidden_bias, self.visible_bias]
        velocities = [torch.zeros_like(parameter) for parameter in parameters]
        for step in range(n_steps):
            ascents, sparsity_step = self._contrast(self._patches(inputs, _BATCH))
            pace = min(1, 2 * (1 - step / n_steps))
            for parameter, velocity, ascent in zip(parameters, velocities, ascents, strict=True):
                parameter.add_(velocity.mul_(_MOMENTUM).add_(ascent), alpha=pace * learning_rate)
            self.hidden_bias += pace * sparsity_step

    def _signal(self, visible: torch.Tensor) -> torch.Tensor:
        return functional.conv2d(visible - self.visible_mean, self.weight, self.hidden_bias)

    def _contrast(self, visible: torch.Tensor) -> tuple[list[torch.Tensor], torch.Tensor]:
        """Return CD-1's directions for the weights and both biases, and the sparsity term."""
        signal = self._signal(visible)
        hidden, _ = pooling_probabilities(signal)
        dreamt = self.reconstruct(sample_hidden(hidden))
        echo, _ = self(dreamt)
        products = conv2d_weight(
            torch.cat([visible, dreamt]) - self.visible_mean,
            self.weight.shape,
            torch.cat([hidden - self.sparsity, self.sparsity - echo]),
        )
        activity = hidden.mean((0, 2, 3))
        # In proportion to the signal's spread, or growing filters would outrun their bias.
        spread = (signal - self.hidden_bias[:, None, None]).square_().mean((0, 2, 3)).sqrt_()
        shortfall = (1 - activity / self.sparsity).clamp_(min=-4)
        return [
            products / hidden[:, 0].numel() - _DECAY * self.weight,
            activity - echo.mean((0, 2, 3)),
            (visible - dreamt).mean((0, 2, 3))[:, None, None],
        ], _SPARSITY_GAIN * (1 + spread) * shortfall

    def _patches(self, inputs: torch.Tensor, n_patches: int) -> torch.Tensor:
        height, width = (
            min(_PATCH + side - 1, whole)
            for side, whole in zip(self.weight.shape[2:], inputs.shape[2:], strict=True)
        )
        ends = [len(inputs), inputs.shape[2] - height + 1, inputs.shape[3] - width + 1]
        places = zip(*(torch.randint(end, (n_patches,)).tolist() for end in ends), strict=True)
        return torch.cat(
            [inputs[i : i + 1, :, y : y + height, x : x + width] for i, y, x in places]
        )


class CDBN(nn.Module):
    """Five convolutional RBMs, each of which models the pooling units of the one below."""

    def __init__(self, n_maps: int, sparsity: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            ConvRBM(n_maps if i else 1, n_maps, kernel, sparsity, gaussian=i == 0)
            for i, kernel in enumerate(_KERNELS)
        )

    def forward(self, images: torch.Tensor) -> list[torch.Tensor]:
        """Return each layer's hidden probabilities, before pooling."""
        maps = []
        for layer in self.layers:
            hidden, images = layer(images)
            maps.append(hidden)
        return maps

    def learn(self, images: torch.Tensor, n_epochs: int, learning_rate: float) -> None:
        """Train the layers in turn on (n, 1, height, width) images, with torch's generator."""
        for layer in progress(
            cast(Iterable[ConvRBM], self.layers), len(self.layers), "Training the CDBN"
        ):
            layer.reset(images)
            layer.learn(images, n_epochs, learning_rate)
            images = torch.cat([layer(image)[1] for image in images.split(1)])

    def measure(self, images: torch.Tensor) -> torch.Tensor:
        """Return a row of sums for each layer.

        They are of its squared reconstruction errors, of those of guessing ``visible_mean``, of
        its hidden probabilities, and of 1 for each hidden unit.
        """
        rows = []
        for layer in cast(Iterable[ConvRBM], self.layers):
            hidden, pooled = layer(images)
            errors = [
                (images - x).square() for x in (layer.reconstruct(hidden), layer.visible_mean)
            ]
            rows.append(torch.stack([x.sum() for x in (*errors, hidden, torch.ones_like(hidden))]))
            images = pooled
        return torch.stack(rows)
