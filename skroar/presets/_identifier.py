"""The default identifier."""

from collections.abc import Sequence
from typing import Any

from sklearn.pipeline import FeatureUnion

from ..classifiers import RidgeDiscriminant
from ..features import CNNFeatures
from ..networks import Weights
from ..pipeline import GroupedPipeline
from ..representations import CallSpectrogram


def make_identifier(
    *,
    sample_rate: int | None = None,
    embeddings: Sequence[Any] = (),
    weights: Weights = "imagenet",
    device: str | None = None,
) -> GroupedPipeline:
    """Return the recommended classifier of which animal made a call. It needs no GPU.

    A frozen resnet18 looks at each call's :class:`~skroar.representations.CallSpectrogram`. Its
    early layers are pooled in frequency bands, and a :class:`~skroar.classifiers.RidgeDiscriminant`
    names the animal. Five altered copies of each training clip teach it to ignore noise, distance,
    the recorder and the box. Probabilities are calibrated on held-out groups: those passed to
    ``fit``, else X's ``bout``, ``time`` or ``day`` column.

    Parameters
    ----------
    sample_rate : int, optional
        The highest rate to work at, which bare waveforms are taken to have.
    embeddings : sequence of transformers, default=()
        Further features, such as an :class:`~skroar.features.AudioEmbedding`. The first step is
        then a ``FeatureUnion`` of ``"cnn"``, ``"embedding1"`` and so on, which count equally.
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
        representation=CallSpectrogram(sample_rate=sample_rate),
        layers=("relu", "layer1.0", "layer1.1", "layer2", "layer3.0"),
        pooling="call",
        square_root=True,
        weights=weights,
        device=device,
    )
    others = [(f"embedding{k}", step) for k, step in enumerate(embeddings, start=1)]
    first = FeatureUnion([("cnn", features), *others]) if others else features
    steps = [("features", first), ("classifier", RidgeDiscriminant(alpha=0.05))]
    return GroupedPipeline(steps, n_copies=5)
