"""Your own pretrained audio network as a step."""

import copy
import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Integral
from pathlib import Path
from threading import Condition
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from cachetools import LRUCache, cached
from sklearn.utils.validation import check_is_fitted

from .._checks import check_choice, check_positive
from ..audio import MAX_DURATION, Clip
from ..networks import (
    Encoder,
    FrozenNetwork,
    HubNetwork,
    OnnxGraph,
    OnnxSession,
    import_extra,
    load_hub,
    load_onnx,
    pick_device,
    setting,
)
from ..representations import resolve_image
from ._windows import POOLINGS, EmbeddingSettings, embed_clip

_LAYER = 1  # later ones hear words more, and voices less: see docs/embeddings.md
_WINDOW = 30.0  # seconds, if a model takes any length: attention's memory grows with the square
_MOST_SAMPLES = 4_000_000  # in that window, at an ultrasonic rate


class _Needs(NamedTuple):
    """What a model says of itself. Lengths are in samples, and 0 sets no limit."""

    source: str
    sample_rate: int
    architecture: str | int | None = None
    shortest: int = 0
    longest: int = 0
    feature_axis: int | None = None


@dataclass(repr=False, eq=False)
class AudioEmbedding(Encoder):
    """One vector for each clip, from a pretrained audio network of your choice.

    Clips are resampled, cut into windows and padded with silence as the network needs. Its frames
    are pooled over all of a clip's windows, leaving out those that stand for padding. Nothing is
    learned from the data, and a clip is embedded once however many folds there are.

    Read more in :doc:`/embeddings`.

    Parameters
    ----------
    model : str, path or function
        An ``.onnx`` file that takes a waveform; the name or the folder of a Hugging Face model of
        the Whisper, wav2vec2 or AST families; or a function. That gets a float32 array of shape
        (1, n_samples), returns (1, n_features) or (1, n_frames, n_features), and must always give
        the same result for the same samples.
    layer : int or str, optional
        For Hugging Face, the number of a hidden state, 0 being the first layer's input and -1 the
        last. The default is 1, as later ones tell voices apart worse. For ONNX, an output's name or
        number, or any inner tensor's name; by default the output named "embedding", else the first.
    sample_rate : int, optional
        The rate that the ONNX model or the function takes, which bare waveforms are taken to have.
        ONNX needs it unless the file's metadata has a ``sample_rate``; a function gets the clips'
        own by default. A Hugging Face model knows its rate, so this is only that of bare waveforms.
    window : float, optional
        In seconds. By default the model's own length or, if it takes any, the whole clip up to
        30 s. If it is given, an ONNX model or a function gets exactly this length.
    hop : float, optional
        The most that windows start apart, in seconds. By default the window.
    pooling : {"mean", "max", "mean_std"}, default="mean"
        How frames become a vector. "mean_std" gives both, so twice the features.
    feature_axis : int, optional
        The output's axis that holds the features, counting the batch as 0. By default the last
        that is longer than 1, unless an ONNX model's graph shows that it is another.
    remove_dc : bool, default=True
        Subtract each clip's mean, which tells of the recorder and not of the animal.
    device : str, optional
        For a Hugging Face model; by default a GPU, if there is one. ONNX runs on the CPU.

    Attributes
    ----------
    sample_rate_ : int
        The rate that the model gets, in hertz.
    n_features_out_ : int
        The length of a vector.

    See Also
    --------
    CNNFeatures : Features from an image network, as the default identifier has.

    References
    ----------
    Ghani and others (2023), on transfer learning for bioacoustics, doi:10.1038/s41598-023-49989-z.

    Examples
    --------
    >>> def loudness(waves):  # in frames of 100 samples
    ...     frames = waves.reshape(1, -1, 100)
    ...     return np.stack([frames.std(axis=2), abs(frames).max(axis=2)], axis=2)
    >>> waves = np.random.default_rng(0).normal(size=(3, 12345))
    >>> AudioEmbedding(loudness, sample_rate=8000, window=1).fit_transform(waves).shape
    (3, 2)
    >>> AudioEmbedding("openai/whisper-tiny").fit_transform(calls)  # doctest: +SKIP
    """

    model: str | os.PathLike[str] | Callable[[np.ndarray], Any]
    _: KW_ONLY
    layer: int | str | None = None
    sample_rate: int | None = None
    window: float | None = None
    hop: float | None = None
    pooling: str = "mean"
    feature_axis: int | None = None
    remove_dc: bool = True
    device: str | None = None

    sample_rate_ = setting("sample_rate")

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the clips' headers, load the model, and try it on one clip."""
        self._check_parameters()
        clips = self._inputs(X)
        rate = resolve_image({"sample_rate": self.sample_rate}, clips)[0]["sample_rate"]
        layer = int(self.layer) if isinstance(self.layer, Integral) else self.layer
        if callable(self.model):
            self.network_, needs = torch.nn.Module(), _Needs("function", rate)  # with no weights
        elif Path(self.model).suffix.lower() == ".onnx" or Path(self.model).is_file():
            self.network_ = load_onnx(Path(self.model), layer)
            needs = _onnx_needs(self.network_, self.sample_rate)
        else:
            self.network_ = load_hub(os.fspath(self.model), _LAYER if layer is None else layer)
            needs = _hub_needs(self.network_)
        self.settings_ = EmbeddingSettings(
            source=needs.source,
            architecture=needs.architecture,
            layer=layer,
            feature_axis=needs.feature_axis if self.feature_axis is None else self.feature_axis,
            sample_rate=needs.sample_rate,
            remove_dc=self.remove_dc,
            pooling=self.pooling,
            **_windows(needs, self.window, self.hop),
        )
        (vector,) = super()._encode(clips[:1])
        self.n_features_out_ = len(vector)
        return self

    def compute(self, clips: Sequence[Clip]) -> list[np.ndarray]:
        """Return a few clips' vectors, bypassing the cache."""
        network = partial(self._run, self._frozen())
        return [embed_clip(clip, network, self.settings_) for clip in clips]

    def cache_key(self) -> str:
        """Return the fingerprint. A function's holds for that one object, in this process only."""
        key, source = super().cache_key(), self.settings_.source
        if source == "function":
            return f"{key} {_token(self.model)[0]}"
        module, extra = ("onnxruntime", "onnx") if source == "onnx" else ("transformers",) * 2
        return f"{key} {import_extra(module, extra).__version__}"

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the features' names."""
        check_is_fitted(self)
        poolings = POOLINGS[self.settings_.pooling]
        numbers = range(self.n_features_out_ // len(poolings))
        return np.array([f"{name}{k}" for name in poolings for k in numbers], dtype=object)

    def _check_parameters(self) -> None:
        if isinstance(self.model, torch.nn.Module) or not (
            callable(self.model) or isinstance(self.model, str | os.PathLike)
        ):
            raise TypeError(
                "model must be an ONNX file, a Hugging Face model's name or folder, or a function "
                f"of a NumPy array; got a {type(self.model).__name__}. Call it from a function."
            )
        if callable(self.model) and self.layer is not None:
            raise ValueError("A function has no layer to choose; let it return the one you want.")
        check_choice("pooling", self.pooling, POOLINGS)
        for name, seconds in [("window", self.window), ("hop", self.hop)]:
            check_positive(name, seconds, optional=True)
            if seconds is not None and seconds > MAX_DURATION:
                raise ValueError(f"{name} is in seconds, not samples; got {seconds!r}.")
        pick_device(self.device)

    def _encode(self, clips: Sequence[Clip]) -> Iterator[np.ndarray]:
        for position, vector in enumerate(super()._encode(clips)):
            if len(vector) != self.n_features_out_:
                raise ValueError(
                    f"The model gives {len(vector)} features for {clips[position].name}, but gave "
                    f"{self.n_features_out_} in fit. If it returns frames, set feature_axis."
                )
            yield vector

    def _on_disk(self) -> bool:
        return self.settings_.source != "function" and super()._on_disk()

    def _frozen(self) -> FrozenNetwork:
        if self.settings_.source == "onnx":
            return _onnx_network(self.network_)
        return FrozenNetwork(self.network_, self.device)

    def _run(self, network: FrozenNetwork, wave: np.ndarray) -> np.ndarray:
        """Return the model's output for a wave of shape (1, n_samples)."""
        if self.settings_.source == "function":
            with torch.no_grad():
                output = self.model(wave)  # type: ignore[operator]
        else:
            output = network(torch.from_numpy(wave))
        if isinstance(output, torch.Tensor):
            output = output.float().cpu().numpy()
        if np.asarray(output).dtype.kind not in "biuf":
            raise TypeError(f"The model must return an array of real numbers; got {output!r:.80}.")
        return np.array(output, dtype=np.float32)

    def _blank_network(self) -> torch.nn.Module:
        source, architecture = self.settings_.source, self.settings_.architecture
        if source == "onnx":
            return OnnxGraph(torch.empty(architecture, dtype=torch.uint8, device="meta"))
        return HubNetwork(architecture) if source == "hub" else torch.nn.Module()

    def __sklearn_clone__(self) -> Self:
        # Share the model: a copy of a method or of a callable object would miss the cache.
        bare = copy.copy(self)
        bare.model = ""
        return Encoder.__sklearn_clone__(bare).set_params(model=self.model)


@cached(LRUCache(8), key=id, condition=Condition())
def _token(function: Any) -> tuple[str, Any]:
    """Return a name that no other function ever has, and the function, which keeps its id taken."""
    return uuid.uuid4().hex, function


def _onnx_network(graph: torch.nn.Module) -> FrozenNetwork:
    return FrozenNetwork(graph, "cpu", prepare=OnnxSession)


def _onnx_needs(graph: Any, sample_rate: int | None) -> _Needs:
    session = _onnx_network(graph).placed()
    if not (rate := sample_rate or session.sample_rate):
        raise ValueError(
            "The ONNX file does not say which rate it takes. Give that as sample_rate, such as "
            "48000 for BirdNET or 32000 for Perch."
        )
    n_bytes, length = len(graph.content), session.n_samples or 0
    return _Needs("onnx", round(rate), n_bytes, length, length, session.feature_axis)


def _hub_needs(network: Any) -> _Needs:
    return _Needs(
        "hub", network.sample_rate, network.description, network.shortest, network.longest, -1
    )


def _windows(needs: _Needs, window: float | None, hop: float | None) -> dict[str, float]:
    """Return the window, the hop and the length to pad to, in seconds of whole samples."""
    rate = needs.sample_rate
    given = max(1, round(window * rate)) if window else 0
    if 0 < needs.longest < given:
        raise ValueError(f"window is {window:g} s, but the model takes {needs.longest / rate:g} s.")
    length = given or needs.longest or min(round(_WINDOW * rate), _MOST_SAMPLES)
    step = max(1, round(hop * rate)) if hop else length
    if step > length:
        raise ValueError(f"hop is {hop:g} s, which is longer than the window and would skip sound.")
    return {"window": length / rate, "hop": step / rate, "pad_to": (needs.shortest or given) / rate}
