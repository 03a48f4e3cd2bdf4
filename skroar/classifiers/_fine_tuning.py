"""How `CNNClassifier` builds, feeds and steps its network: skorch's hooks, overridden."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from typing import Any, Self

import numpy as np
import torch
from sklearn.utils import check_array
from skorch import NeuralNetClassifier
from skorch.callbacks import LRScheduler
from skorch.dataset import Dataset as Images
from torch import nn
from torch.nn import functional
from torch.utils.data import Dataset

from ..networks import (
    Batches,
    autocast,
    blank_network,
    build_network,
    crop_time,
    fill_network,
    head_name,
    mix_up,
    pick_device,
    place,
    replace_head,
    seeded,
)

# Held only while training. skorch takes any name with no trailing underscore for a parameter.
TRANSIENT = ("bar_", "scheduler_", "interrupted_")
_FUSED = (torch.optim.Adam, torch.optim.AdamW, torch.optim.SGD)  # on every device


class FineTuning(NeuralNetClassifier):
    """The hooks alone. They read the parameters and fitted attributes of `CNNClassifier`."""

    device: Any
    initialized_: bool

    def initialize(self) -> Self:
        """Build the network. If no animals are known yet, its last layer awaits their number."""
        if self._is_training():
            return super().initialize()
        self.device_ = str(pick_device(self.device))
        with seeded(self.random_state, torch.device(self.device_)):
            return super().initialize()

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
            replace_head(network, len(self.classes_) if hasattr(self, "classes_") else 1)
        if saved is not None:
            fill_network(network, saved, f"The saved weights don't fit {self.module}")
        self.module_ = place(network, torch.device(self.device_), torch.channels_last)
        return self

    def initialize_criterion(self) -> Self:
        """Build the loss."""
        options = self.get_params_for("criterion")
        if self.criterion is nn.CrossEntropyLoss:
            options.setdefault("label_smoothing", self.label_smoothing)
        self.criterion_ = self.initialized_instance(self.criterion, options).to(self.device_)
        return self

    def get_params_for_optimizer(self, prefix: str, named_parameters: Any) -> tuple[Any, Any]:
        """Give the new layer its higher rate, unless it has its own, and fuse the optimiser."""
        (given,), options = super().get_params_for_optimizer(prefix, named_parameters)
        groups, head = [], set(self._head().parameters())
        for group in given:
            if earlier := [weights for weights in group["params"] if weights not in head]:
                groups.append(group | {"params": earlier})
            if last := [weights for weights in group["params"] if weights in head]:
                groups.append(
                    {"lr": options["lr"] * self.head_lr_factor} | group | {"params": last}
                )
        if self.optimizer in _FUSED and "foreach" not in options:
            options.setdefault("fused", True)
        return (groups,), options

    def get_params_for(self, prefix: str) -> dict[str, Any]:
        """Shuffle the training batches, unless told not to."""
        shuffled = prefix == "iterator_train" and self.iterator_train is Batches
        return ({"shuffle": True} if shuffled else {}) | super().get_params_for(prefix)

    def get_dataset(self, X: Any, y: Any = None) -> Dataset:
        """Keep training images on the device, unless a loader needs them in main memory."""
        if isinstance(X, Dataset):
            return X
        loaders = map(self.get_params_for, ["iterator_train", "iterator_valid"])
        stay = y is None or any(o.get("num_workers") or o.get("pin_memory") for o in loaders)
        return Images(as_images(X) if stay else as_images(X).to(self.device_), y)

    def get_iterator(self, dataset: Dataset, training: bool = False) -> Any:
        """Plan the learning rate over the training batches, unless a callback does."""
        batches = super().get_iterator(dataset, training)
        if training and self._is_training():
            if not len(batches):
                raise ValueError("The images fill no batch. Lower batch_size, or unset drop_last.")
            if self.schedule and not any(isinstance(c, LRScheduler) for _, c in self.callbacks_):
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

    def on_train_end(self, *args: Any, **kwargs: Any) -> None:
        """Undo the annealing, which would stall further training with no schedule."""
        if hasattr(self, "scheduler_"):
            for group in self.optimizer_.param_groups:
                group["lr"] = group.get("initial_lr", group["lr"])

    def train_step(self, batch: Any, **fit_params: Any) -> dict[str, torch.Tensor]:
        """Take one step of the optimiser and of the schedule."""
        step = super().train_step(batch, **fit_params)
        if hasattr(self, "scheduler_"):
            self.scheduler_.step()
        return step

    def train_step_single(self, batch: Any, **fit_params: Any) -> dict[str, torch.Tensor]:
        """Compute the gradients for a randomly altered batch."""
        self.module_.train()
        images, labels = batch[0].float().to(self.device_), batch[1]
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
        """Standardise and shrink a batch, copy it to three channels and run the network."""
        fit_params.pop("groups", None)
        if tuple(x.shape[1:]) != self.image_shape_:
            raise ValueError(
                f"The images are {tuple(x.shape[1:])}, but the network was trained on "
                f"{self.image_shape_}."
            )
        x = (x.float().to(self.device_)[:, None] - self.input_mean_) / self.input_std_
        if self.input_size_ != self.image_shape_:
            x = functional.interpolate(x, self.input_size_, mode="bicubic", antialias=True)
        x = place(x.repeat(1, 3, 1, 1), x.device, torch.channels_last)
        with autocast(x.device, self.precision):
            return self.module_(x, **fit_params).float()

    def get_loss(self, y_pred: torch.Tensor, y_true: Any, *args: Any, **kwargs: Any) -> Any:
        """Compute the loss from the user's own labels, which scoring callbacks also see."""
        labels, known = np.asarray(y_true).tolist(), self.classes_.tolist()
        if strangers := set(labels) - set(known):
            raise ValueError(f"The network is not trained on {sorted(strangers)}, but on {known}.")
        columns = torch.tensor([known.index(label) for label in labels], device=y_pred.device)
        return self.criterion_(y_pred, columns)

    def trim_for_prediction(self) -> None:
        """Drop what only training needs, but for the loss, from which skorch infers the softmax."""
        kept = {name: vars(self)[name] for name in {"criterion", "criterion_"} & vars(self).keys()}
        super().trim_for_prediction()
        self.__dict__.update(kept)

    def _initialize_module(self, *args: Any, **kwargs: Any) -> Self:
        with self._named_device():
            return super()._initialize_module(*args, **kwargs)

    def _initialize_criterion(self, *args: Any, **kwargs: Any) -> Self:
        with self._named_device():
            return super()._initialize_criterion(*args, **kwargs)

    @contextmanager
    def _named_device(self) -> Iterator[None]:
        """Show skorch the device in use: it takes None for the CPU, and overwrites it."""
        asked, self.device = self.device, self.device_
        try:
            yield
        finally:
            self.device = asked

    def _is_training(self) -> bool:
        return hasattr(self, "bar_")

    def _head(self) -> Any:
        return self.module_.get_submodule(str(head_name(self.module_)))

    def _resize_head(self, n_classes: int) -> None:
        """Give the last layer this many outputs, in the parameters that the optimiser holds."""
        old = self._head()
        if len(old.weight) != n_classes:
            replace_head(self.module_, n_classes)
            new = place(self._head(), torch.device(self.device_), torch.channels_last)
            for name, weights in old.named_parameters():
                weights.data, weights.grad = getattr(new, name).data, None
                setattr(new, name, weights)

    def _set_rates(self) -> None:
        """Apply a new ``lr``. skorch gives it to the last layer too, and no schedule sees it."""
        head = set(self._head().parameters())
        for group in self.optimizer_.param_groups:
            group["lr"] = self.lr * (self.head_lr_factor if group["params"][0] in head else 1)
            if "initial_lr" in group:
                group["initial_lr"] = group["lr"]
        if hasattr(self, "scheduler_"):
            self.scheduler_.base_lrs = [group["lr"] for group in self.optimizer_.param_groups]

    def __sklearn_is_fitted__(self) -> bool:
        return self.initialized_ and hasattr(self, "image_shape_")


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
