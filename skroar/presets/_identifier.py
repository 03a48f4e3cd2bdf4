"""The default identifier."""

from ..classifiers import RidgeDiscriminant
from ..features import CNNFeatures
from ..networks import Weights
from ..pipeline import GroupedPipeline
from ..representations import AdaptiveSpectrogram


def make_identifier(
    *, sample_rate: int | None = None, weights: Weights = "imagenet", device: str | None = None
) -> GroupedPipeline:
    """Return the recommended classifier of which animal made a call. It needs no GPU.

    A frozen resnet18 looks at each call's :class:`~skroar.representations.AdaptiveSpectrogram`.
    Its early layers are pooled in ten frequency bands, over the start and the end of the call,
    and a :class:`~skroar.classifiers.RidgeDiscriminant` names the animal. Probabilities are
    calibrated on held-out groups: those passed to ``fit``, else X's ``bout`` or ``day`` column.

    Parameters
    ----------
    sample_rate : int, optional
        The rate to work at, which bare waveforms are taken to have. By default the clips' own.
    weights : "imagenet" or path, default="imagenet"
        The weights of resnet18. ImageNet's are downloaded at first use (47 MB).
    device : str, optional
        By default a GPU, if there is one.

    Returns
    -------
    GroupedPipeline
        With the steps ``"features"`` and ``"classifier"``.

    Examples
    --------
    >>> model = make_identifier().set_params(features__representation__fmax=2000)
    >>> list(model.named_steps)
    ['features', 'classifier']
    >>> model.fit(calls, calls.label).predict(["new_roar.wav"])  # doctest: +SKIP
    """
    features = CNNFeatures(
        "resnet18",
        representation=AdaptiveSpectrogram(sample_rate=sample_rate),
        layers=("relu", "layer1.0", "layer1.1", "layer2", "layer3.0"),
        pooling="onset_offset",
        square_root=True,
        weights=weights,
        device=device,
    )
    return GroupedPipeline([("features", features), ("classifier", RidgeDiscriminant())])
