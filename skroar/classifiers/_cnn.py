"""Fine-tune a pretrained image network on representations of calls."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from torch import nn
from torch.utils.data import Dataset

from .._checks import check_choice, check_positive
from .._groups import find_groups
from .._progress import progress_bar
from ..networks import Batches, Weights, pick_device, running_on, seeded
from ._fine_tuning import TRANSIENT, as_images
from ._recipe import MOST_EPOCHS, enough_epochs, least_size, takes_small_images
from ._saving import SavedFineTuning


class CNNClassifier(SavedFineTuning):
    """A pretrained convolutional network, fine-tuned on images of calls.

    It is a skorch ``NeuralNetClassifier``. Every ``fit`` starts from the pretrained weights. X is
    (n_clips, height, width), as representations return it. Read more in :doc:`/fine-tuning`.

    Parameters
    ----------
    module : str or callable, default="resnet18"
        The name of a torchvision architecture, or a function that builds a module for
        three-channel images. Its last layer is replaced by one with an output for each animal.
    weights : "imagenet", path or None, default="imagenet"
        For a named architecture: ImageNet's weights, a ``.safetensors`` or ``.pth`` file, or
        random weights.
    size : "auto", (int, int) or None, default="auto"
        The greatest height and width that the network sees: larger images are shrunk. With "auto",
        each side is the least multiple of 32, from 64 up, that keeps 99% of the variance between
        the training images. With None, images stay as they are, as they do with "auto" for your
        own module, AlexNet, VGG, Inception, ViT and MaxViT.
    optimizer : type, default=torch.optim.AdamW
        The optimiser's class. Adam, AdamW and SGD are fused.
    lr : float, default=1e-3
        The highest learning rate.
    head_lr_factor : float, default=5
        How many times higher the rate is on the new last layer, unless
        ``optimizer__param_groups`` gives that a rate.
    schedule : {"one_cycle", None}, default="one_cycle"
        Raise the rate and then anneal it, or hold it. An ``LRScheduler`` callback replaces either.
    max_epochs : "auto" or int, default="auto"
        The number of passes over the training images. With "auto", as many as make 150 steps,
        from 15 to 40; and 40 for random weights or your own module.
    batch_size : int, default=30
        Batches are evened out, so that none is larger and every image is used.
    label_smoothing : float, default=0.1
        For the cross-entropy.
    time_crop : float, default=0.2
        Up to this share of a training image's time axis is cut off, and the rest stretched.
    mixup : float, default=0.2
        Training images are blended in pairs, by shares drawn from Beta(mixup, mixup); 0 for none.
    input_std : float, optional
        Images are centred on the training set's mean and divided by this. By default it is the
        training set's deviation.
    precision : {"auto", "float32", "bfloat16"}, default="auto"
        With "auto", bfloat16 where the hardware has it natively.
    device : str, optional
        By default CUDA, else MPS, else the CPU.
    random_state : int, optional
        Seeds the new layer, the batches and dropout. A fit repeats exactly only on the same
        hardware and number of threads, which ``n_jobs`` changes unless ``OMP_NUM_THREADS`` is set.
    train_split : callable, optional
        None by default, because a random validation split withholds data and cuts bouts. A
        ``ValidSplit(GroupKFold())`` gets the groups passed to ``fit``.
    verbose : int, default=0
        With 1, skorch's table of epochs is printed.
    **kwargs : dict
        Further parameters of skorch: ``callbacks``, ``classes``, ``compile``, ``criterion``,
        ``warm_start``, and those of its parts, such as ``optimizer__weight_decay``,
        ``iterator_train__num_workers`` and ``module__`` for your own module's.

    Attributes
    ----------
    classes_ : ndarray
        The animals, in the order of ``predict_proba``'s columns.
    module_ : torch.nn.Module
        The trained network.
    image_shape_ : (int, int)
        The height and width of the training images, which later ones must have.
    input_size_ : (int, int)
        The height and width that the network sees.
    input_mean_, input_std_ : float
        What is subtracted from each pixel, and what that is divided by.
    device_ : str
        The device in use.
    history : skorch.history.History
        The loss and duration of each epoch.

    See Also
    --------
    skroar.presets.make_identifier : Leaves the network frozen, and is much quicker.
    skroar.presets.make_lion_network : This class with the lion paper's recipe.

    References
    ----------
    Trapanotto, Nanni, Brahnam and Guo (2022), doi:10.3390/jimaging8040096, section 3.2.

    Zhang, Cisse, Dauphin and Lopez-Paz (2018), mixup, arXiv:1710.09412.

    Examples
    --------
    >>> images = np.random.default_rng(0).normal(size=(4, 32, 32))
    >>> net = CNNClassifier("resnet18", max_epochs=1).fit(images, ["Leo", "Leo", "Nala", "Nala"])
    >>> net.predict_proba(images).shape
    (4, 2)
    """

    callbacks: Any

    def __init__(
        self,
        module: str | Callable[..., nn.Module] = "resnet18",
        *,
        weights: Weights = "imagenet",
        size: str | tuple[int, int] | None = "auto",
        optimizer: type[torch.optim.Optimizer] = torch.optim.AdamW,
        lr: float = 1e-3,
        head_lr_factor: float = 5.0,
        schedule: str | None = "one_cycle",
        max_epochs: int | str = "auto",
        batch_size: int = 30,
        label_smoothing: float = 0.1,
        time_crop: float = 0.2,
        mixup: float = 0.2,
        input_std: float | None = None,
        precision: str = "auto",
        device: str | None = None,
        random_state: int | None = None,
        train_split: Any = None,
        verbose: int = 0,
        **kwargs: Any,
    ) -> None:
        defaults = {
            "criterion": nn.CrossEntropyLoss,
            "iterator_train": Batches,
            "iterator_valid": Batches,
        }
        super().__init__(
            module,
            optimizer=optimizer,
            lr=lr,
            max_epochs=max_epochs,
            batch_size=batch_size,
            device=device,
            train_split=train_split,
            verbose=verbose,
            **defaults | kwargs,
        )
        self.weights = weights
        self.size = size
        self.head_lr_factor = head_lr_factor
        self.schedule = schedule
        self.label_smoothing = label_smoothing
        self.time_crop = time_crop
        self.mixup = mixup
        self.input_std = input_std
        self.precision = precision
        self.random_state = random_state

    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        """Fine-tune from the pretrained weights. ``groups`` goes to ``train_split`` alone."""
        if not self.warm_start:
            self.initialized_ = False
        self.partial_fit(X, y, **fit_params)
        if not self.warm_start:  # these take three times the network's own memory
            self.optimizer_.state.clear()
        return self

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, **fit_params: Any) -> Self:
        """Train further; ``classes`` lists all the animals if the first call lacks some."""
        self._check_parameters()
        dataset = X if isinstance(X, Dataset) else None
        if dataset is not None:  # read once here, and again in each epoch
            X, y = next(iter(Batches(dataset, len(X))))
        X, y = as_images(X), column_or_1d(y, warn=True)
        check_classification_targets(y)
        check_consistent_length(X, y)
        groups = fit_params.pop("groups", None)
        if groups is not None and self.train_split:
            fit_params["groups"] = find_groups(X, y, groups)
        if not self.initialized_:
            self.device_ = str(pick_device(self.device))
        if not self.__sklearn_is_fitted__():
            known = next(labels for labels in (self.classes, classes, y) if labels is not None)
            self.classes_inferred_ = np.unique(known)
            self._survey(X)
        self._resume()
        if len(self.classes_) < 2 or not set(y) <= set(self.classes_):
            raise ValueError(
                f"{type(self).__name__} needs more than one class, all known from the first fit; "
                f"got {np.unique(y).tolist()}."
            )
        epochs = fit_params["epochs"] = fit_params.get("epochs") or self._count_epochs(len(X))
        device = torch.device(self.device_)
        with (
            seeded(self.random_state, device),
            running_on(device, self.precision),
            progress_bar(epochs, "Training") as self.bar_,
        ):
            try:
                if self.initialized_:
                    self._resize_head(len(self.classes_))
                super().partial_fit(X if dataset is None else dataset, y, **fit_params)
                if hasattr(self, "interrupted_"):
                    raise KeyboardInterrupt
            finally:
                for name in TRANSIENT:
                    self.__dict__.pop(name, None)
        self.module_.zero_grad()
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each image's probabilities, in the order of ``classes_``."""
        if not self.initialized_:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} has weights, but not the animals or the scale of the "
                "images. Call partial_fit, or load_params on a file that save_params wrote for a "
                "fitted network without use_safetensors."
            )
        if not hasattr(self, "criterion_"):  # from which skorch tells that it needs a softmax
            self._initialize_criterion()
        with running_on(torch.device(self.device_), self.precision):
            return super().predict_proba(X)

    def predict(self, X: Any) -> np.ndarray:
        """Return each image's most likely animal."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def set_params(self, **params: Any) -> Self:
        """Set parameters for the next ``fit`` or, in training or with ``warm_start``, at once.

        ``lr`` and the optimiser's options always reach the next ``partial_fit``.
        """
        if self._is_training() or self.warm_start:
            self._resume()
            super().set_params(**params)
        else:
            # skorch would reset a fitted network, and would forget optimizer__... by the next fit.
            state = {name: self.__dict__[name] for name in ("initialized_", "virtual_params_")}
            self.__dict__.update(initialized_=False, virtual_params_={})
            try:
                super().set_params(**params)
            finally:
                self.__dict__.update(state)
            if getattr(self, "optimizer_", None):
                self._apply_virtual_params(params)
        if getattr(self, "optimizer_", None) and "lr" in params:
            self._set_rates()
        return self

    def _survey(self, X: torch.Tensor) -> None:
        """Settle how images are standardised and shrunk."""
        deviation, mean = map(float, torch.std_mean(X))
        self.input_mean_, self.input_std_ = mean, float(self.input_std or deviation or 1.0)
        self.image_shape_ = tuple(X.shape[1:])
        most: Any = self.image_shape_ if isinstance(self.size, str | None) else self.size
        may_shrink = isinstance(self.module, str) and takes_small_images(self.module)
        if isinstance(self.size, str) and may_shrink:
            most = least_size(X)
        self.input_size_ = tuple(np.minimum(most, self.image_shape_).tolist())

    def _count_epochs(self, n_images: int) -> int:
        if self.max_epochs != "auto":
            return self.max_epochs
        is_pretrained = isinstance(self.module, str) and self.weights is not None
        batch_size: Any = self.get_params_for("iterator_train").get("batch_size", self.batch_size)
        return enough_epochs(n_images, batch_size) if is_pretrained else MOST_EPOCHS

    def _check_parameters(self) -> None:
        if isinstance(self.module, nn.Module):
            raise TypeError(
                "module must be an architecture's name or a function that builds a module. A "
                "module that is already built would carry its training from fold to fold."
            )
        check_choice("schedule", self.schedule, ["one_cycle", None])
        if self.max_epochs != "auto":
            check_positive("max_epochs", self.max_epochs, whole=True)
        if np.shape(self.size) == (2,):  # type: ignore[arg-type]
            for side in np.array(self.size).tolist():
                check_positive("Each side of size", side, whole=True)
        elif not (isinstance(self.size, str | None) and self.size in ("auto", None)):
            raise ValueError(f"size must be 'auto', None or (height, width); got {self.size!r}.")
        check_positive("input_std", self.input_std, optional=True)
        if not (0 <= self.time_crop < 1 and self.mixup >= 0):
            raise ValueError("time_crop must be from 0 up to 1, and mixup must be 0 or more.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.module!r})"
