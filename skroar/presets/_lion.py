"""The lion paper's systems (Trapanotto, Nanni, Brahnam and Guo 2022), as settings."""

from typing import Any

import torch
from sklearn.pipeline import Pipeline

from .._checks import check_choice
from ..classifiers import CNNClassifier
from ..ensemble import SumRuleEnsemble
from ..representations import MFCC, LMSpectrogram, MelSpectrogram, Spectrogram, Stockwell, VGGish

_S = {"convention": "matlab"}
_MEL = _S | {"window": 0.03, "hop": 0.01, "n_mels": 32}
_REPRESENTATIONS: dict[str, tuple[type, dict[str, Any]]] = {
    "s": (Spectrogram, _S),
    "minmax_s": (Spectrogram, _S | {"scale": "minmax"}),
    "mel": (MelSpectrogram, _MEL),
    "minmax_mel": (MelSpectrogram, _MEL | {"scale": "minmax"}),
    "box_mel": (MelSpectrogram, _MEL | {"scale": "box"}),
    "db_lm": (MelSpectrogram, _MEL | {"scale": "db"}),
    "lm": (LMSpectrogram, _MEL),
    "l2m": (LMSpectrogram, _MEL | {"order": 2}),
    "l3m": (LMSpectrogram, _MEL | {"order": 3}),
    "mfcc": (MFCC, _MEL | {"n_mfcc": 13, "n_mels": 40, "fmin": 133.33, "fmax": 6855.5}),
    "stockwell": (Stockwell, {"decimation": 10}),
    "vggish": (VGGish, {}),
}
_TRAINING: dict[str, Any] = {
    "size": None,
    "optimizer": torch.optim.SGD,
    "optimizer__momentum": 0.9,
    "optimizer__weight_decay": 1e-4,
    "lr": 1e-3,
    "head_lr_factor": 20,
    "schedule": None,
    "max_epochs": 20,
    "batch_size": 30,
    "label_smoothing": 0.0,
    "time_crop": 0.0,
    "mixup": 0.0,
    "input_std": 57.6,  # of 0..255 pixels: the paper's networks subtract a mean and scale nothing
}


def make_lion_network(
    architecture: str = "vgg16", representation: str = "lm", **cnn_params: Any
) -> Pipeline:
    """Return one of the lion paper's networks; the default is its best.

    Parameters
    ----------
    architecture : str, default="vgg16"
        A torchvision name. The paper has "alexnet", "vgg16", "resnet50", "vgg19", "resnet101" and
        "mobilenet_v2".
    representation : str, default="lm"
        "s", "minmax_s", "mel", "minmax_mel", "box_mel", "db_lm", "lm", "l2m", "l3m", "mfcc",
        "stockwell" or "vggish". All work at 16 kHz and keep the DC offset.
    **cnn_params : dict
        Parameters of :class:`~skroar.classifiers.CNNClassifier`, such as ``random_state``.

    Returns
    -------
    Pipeline
        With the steps "image" and "cnn".

    Examples
    --------
    >>> make_lion_network("resnet50", "box_mel")["image"].scale
    'box'
    """
    check_choice("representation", representation, _REPRESENTATIONS)
    kind, settings = _REPRESENTATIONS[representation]
    image = kind(sample_rate=16_000, remove_dc=False, **settings)
    return Pipeline(
        [("image", image), ("cnn", CNNClassifier(architecture, **_TRAINING | cnn_params))]
    )


def make_lion_ensemble(**cnn_params: Any) -> SumRuleEnsemble:
    """Return the lion paper's best triple: VGG16 on min-max S, and AlexNet and VGG16 on LM.

    Parameters
    ----------
    **cnn_params : dict
        Parameters of each :class:`~skroar.classifiers.CNNClassifier`.

    Returns
    -------
    SumRuleEnsemble
        Of three `make_lion_network` pipelines.

    Examples
    --------
    >>> [name for name, _ in make_lion_ensemble().estimators]
    ['vgg16_minmax_s', 'alexnet_lm', 'vgg16_lm']
    """
    members = [("vgg16", "minmax_s"), ("alexnet", "lm"), ("vgg16", "lm")]
    return SumRuleEnsemble([("_".join(m), make_lion_network(*m, **cnn_params)) for m in members])
