"""How `CNNClassifier` builds, feeds and steps its network: skorch's hooks, overridden."""

import math
from contextlib import nullcontext
from copy import deepcopy
from inspect import signature
from typing import Any, Self

import numpy as np
import torch
from sklearn.utils import check_array
from skorch import NeuralNetClassifier
from torch import nn
from torch.utils.data import Dataset

from ..networks import (
    Batches,
    Images,
    autocast,
    blank_network,
    build_network,
    crop_time,
    fill_network,
    head_name,
    mix_up,
    replace_head,
)


class FineTuning(NeuralNetClassifier):
    """The hooks alone. They read the parameters and fitted attributes of `CNNClassifier`."""

    def check_data(self, X: Any, y: Any) -> None:
        """Leave ``classes_`` as the first fit found it."""

    def initialize_module(self) -> Self:
        """Build the pretrained network, with a new last layer."""
        saved = self.__dict__.pop("saved_", None)
        if isinstance(self.module, str):
            name = self.module
            network = build_network(name, self.weights) if saved is None else blank_network(name)
        else:
            # A copy, in case the function hands out one module every time.
            network = deepcopy(self.module(**self.get_params_for("module")))
        with nullcontext() if saved is None else torch.device("meta"):
            replace_head(network, len(self.classes_))
        if saved is not None:
            fill_network(network, saved, f"The saved weights don't fit {self.module}")
        self.module_ = network.to(self.device_, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return self

    def initialize_criterion(self) -> Self:
        """Build the loss."""
        options = self.get_params_for("criterion")
        if self.criterion is nn.CrossEntropyLoss:
            options.setdefault("label_smoothing", self.label_smoothing)
        self.criterion_ = self.initialized_instance(self.criterion, options).to(self.device_)
        return self

    def get_params_for_optimizer(self, prefix: str, named_parameters: Any) -> tuple[Any, Any]:
        """Give the new layer its higher rate, and ask for the fused optimiser."""
        named = dict(named_parameters)
        head = [named.pop(n) for n in list(named) if n.startswith(f"{head_name(self.module_)}.")]
        (groups,), options = super().get_params_for_optimizer(prefix, named.items())
        groups.append({"params": head, "lr": options["lr"] * self.head_lr_factor})
        if "fused" in signature(self.optimizer).parameters and "foreach" not in options:
            options.setdefault("fused", True)
        return (groups,), options

    def get_dataset(self, X: Any, y: Any = None) -> Dataset:
        """Keep training images on the device."""
        if isinstance(X, Dataset):
            return X
        images = as_images(X)
        if tuple(images.shape[1:]) != self.image_shape_:
            raise ValueError(
                f"The images are {tuple(images.shape[1:])}, but the network was trained on "
                f"{self.image_shape_}."
            )
        return Images(images if y is None else images.to(self.device_), y)

    def get_iterator(self, dataset: Dataset, training: bool = False) -> Any:
        """Shuffle training batches, and plan the learning rate over them."""
        batches = super().get_iterator(dataset, training)
        if training and isinstance(batches, Batches):
            batches.shuffle = getattr(self, "iterator_train__shuffle", True)
        if training and self.schedule and hasattr(self, "bar_"):
            steps = self.bar_.total * len(batches)
            self.scheduler_ = torch.optim.lr_scheduler.LambdaLR(
                self.optimizer_, lambda step: _one_cycle((step + 0.5) / steps)
            )
        return batches

    def run_single_epoch(self, iterator: Any, training: bool, *args: Any, **kwargs: Any) -> None:
        """Note Ctrl-C, which skorch swallows: a half-trained fold must not be scored."""
        try:
            super().run_single_epoch(iterator, training, *args, **kwargs)
        except KeyboardInterrupt:
            self.interrupted_ = True
            raise
        self.bar_.update(training)

    def train_step(self, batch: Any, **fit_params: Any) -> dict[str, torch.Tensor]:
        """Take one step of the optimiser and of the schedule."""
        step = super().train_step(batch, **fit_params)
        if hasattr(self, "scheduler_"):
            self.scheduler_.step()
        return step

    def train_step_single(self, batch: Any, **fit_params: Any) -> dict[str, torch.Tensor]:
        """Compute the gradients for a randomly altered batch."""
        self.module_.train()
        images, labels = batch
        images = crop_time(images, self.time_crop) if self.time_crop else images
        images, share = mix_up(images, self.mixup) if self.mixup else (images, 1.0)
        logits = self.infer(images, **fit_params)
        loss = self.get_loss(logits, labels, X=images, training=True)
        if share < 1:
            others = self.get_loss(logits, np.roll(labels, 1), X=images, training=True)
            loss = share * loss + (1 - share) * others
        loss.backward()
        return {"loss": loss, "y_pred": logits}

    def infer(self, x: torch.Tensor, **fit_params: Any) -> torch.Tensor:
        """Standardise a batch, copy it to three channels and run the network."""
        fit_params.pop("groups", None)
        x = (x.to(self.device_) - self.input_mean_) / self.input_std_
        x = x[:, None].expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)
        with autocast(x.device, self.precision):
            return self.module_(x, **fit_params).float()

    def get_loss(self, y_pred: torch.Tensor, y_true: Any, *args: Any, **kwargs: Any) -> Any:
        """Compute the loss from the user's own labels, which scoring callbacks also see."""
        order = np.argsort(self.classes_)
        columns = order[np.searchsorted(self.classes_, np.asarray(y_true), sorter=order)]
        return self.criterion_(y_pred, torch.as_tensor(columns, device=y_pred.device))


def as_images(X: Any) -> torch.Tensor:
    """Check X, and return it as a float32 tensor of shape (n_clips, height, width)."""
    if not isinstance(X, np.ndarray | torch.Tensor):
        X = np.array(X) if len({np.shape(image) for image in X}) == 1 else np.empty(0)
    if X.ndim != 3:
        raise ValueError(
            "CNNClassifier takes images of one size, (n_clips, height, width). Put a "
            "representation before it: make_pipeline(LMSpectrogram(), CNNClassifier())."
        )
    if isinstance(X, torch.Tensor):
        return X.float()
    return torch.from_numpy(
        check_array(X, allow_nd=True, dtype=np.float32, order="C", force_writeable=True)
    )


def _one_cycle(done: float, rise: float = 0.25) -> float:
    """Return the share of the highest rate to use when the share ``done`` of training is over."""
    return done / rise if done < rise else math.cos(math.pi / 2 * (done - rise) / (1 - rise)) ** 2
