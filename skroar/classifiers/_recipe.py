"""What `CNNClassifier` works out from the training images: their size, and the epochs."""

import math

import numpy as np
import torch
from scipy.fft import dct

_STRIDE = 32  # of the networks' last maps
_LEAST_SIDE = 64
_MOST_LOST = 0.01  # of the variance between images, along each axis
_SAMPLE = 128  # images
# These flatten their last maps, or need images of a set size.
_FULL_SIZE = ("alexnet", "inception", "maxvit", "vgg", "vit")

_STEPS = 150
_LEAST_EPOCHS, MOST_EPOCHS = 15, 40


def takes_small_images(architecture: str) -> bool:
    """Say whether a torchvision architecture's last layers suit images of any size."""
    return not architecture.startswith(_FULL_SIZE)


def least_size(images: torch.Tensor) -> tuple[int, int]:
    """Return the smallest height and width that hold nearly all that tells the images apart."""
    chosen = np.linspace(0, len(images) - 1, min(len(images), _SAMPLE)).round().astype(int)
    sample = images[chosen].detach().cpu().numpy().astype(float)
    differences = sample - sample.mean(axis=0)
    return _least_side(differences.swapaxes(1, 2)), _least_side(differences)


def _least_side(images: np.ndarray) -> int:
    """Count the cosines that the last axis needs: n pixels can show the first n."""
    kept = np.square(dct(images, norm="ortho")).sum(axis=(0, 1)).cumsum()
    needed = np.searchsorted(kept, (1 - _MOST_LOST) * kept[-1]) + 1
    return min(len(kept), max(_LEAST_SIDE, _STRIDE * math.ceil(needed / _STRIDE)))


def enough_epochs(n_images: int, batch_size: int) -> int:
    """Return the epochs in which a pretrained network takes about 150 steps."""
    n_batches = math.ceil(n_images / batch_size) if batch_size > 0 else 1
    return min(MOST_EPOCHS, max(_LEAST_EPOCHS, round(_STEPS / n_batches)))
