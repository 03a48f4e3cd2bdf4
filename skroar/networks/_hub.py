"""The audio encoders of Hugging Face's transformers, held as frozen networks."""

import json
from pathlib import Path
from typing import Any

import torch
from torch import nn

from ._device import seeded
from ._extras import import_extra
from ._frozen import load_frozen
from ._pretrained import DAMAGED_WEIGHTS, fill_network

_CPU = torch.device("cpu")
_AST = "audio-spectrogram-transformer"
_LIKE_WAV2VEC2 = "wav2vec2 hubert wavlm data2vec-audio unispeech unispeech-sat sew".split()  # noqa: SIM905
# Each kind's front end. Other kinds are refused, because some fetch what their configuration names.
_FRONT_ENDS = dict.fromkeys(_LIKE_WAV2VEC2, "Wav2Vec2FeatureExtractor") | {
    "wav2vec2-bert": "SeamlessM4TFeatureExtractor",
    "whisper": "WhisperFeatureExtractor",
    _AST: "ASTFeatureExtractor",
}
_UNREADABLE = (OSError, *DAMAGED_WEIGHTS)
_MOST_LAYERS = 256  # so that a made-up configuration can't take hours to build
_LEAST_DURATION = 0.05  # seconds: enough for a frame in each of these


class HubNetwork(nn.Module):
    """A model's front end and encoder, built from a description in JSON, with blank weights.

    Attributes
    ----------
    sample_rate : int
        The rate that the model was trained at.
    shortest, longest : int
        The lengths that it takes, in samples; ``longest`` is 0 if there is no limit.
    """

    def __init__(self, description: str) -> None:
        super().__init__()
        transformers = import_extra("transformers", "transformers")
        parts = json.loads(description)
        config = _config(parts["model"])
        with seeded(0, _CPU), torch.device("meta"):
            model = transformers.AutoModel.from_config(config, trust_remote_code=False)
        self.description, self.kind, self.layer = description, config.model_type, parts["layer"]
        self.encoder = model.encoder if self.kind == "whisper" else model
        self.front_end = getattr(transformers, _FRONT_ENDS[self.kind])(**parts["front_end"])
        self.sample_rate = self.front_end.sampling_rate
        self.shortest, self.longest = round(_LEAST_DURATION * self.sample_rate), 0
        if self.kind == "whisper":
            self.shortest = self.longest = self.front_end.n_samples
        elif self.kind == _AST:
            self.longest = self.front_end.max_length * self.sample_rate // 100  # frames of 10 ms

    def forward(self, wave: torch.Tensor) -> torch.Tensor:
        """Return the hidden state for a wave of shape (1, n_samples): (1, frames, width)."""
        samples = wave[0].cpu().numpy()
        inputs = self.front_end(samples, sampling_rate=self.sample_rate, return_tensors="pt")
        with seeded(0, _CPU):  # wav2vec2 draws a random number for each layer, and ignores it
            output = self.encoder(**inputs.to(wave.device), output_hidden_states=True)
        frames = output.hidden_states[self.layer]
        # AST's patches are not in the order of time, so they count as one frame.
        return frames.mean(1, keepdim=True) if self.kind == _AST else frames

    def __reduce__(self) -> tuple[Any, ...]:
        # torch can't pickle a module with weight normalisation, as wav2vec2 has.
        return _filled, (self.description, self.encoder.state_dict())


def load_hub(name: str, layer: Any) -> nn.Module:
    """Return the shared `HubNetwork` that gives one hidden state of a named or a local model."""
    patterns = ("*.json", "*.safetensors", "*.bin") if Path(name).is_dir() else ()
    files = sorted(file for pattern in patterns for file in Path(name).glob(pattern))
    return load_frozen(_read, name, layer, *files)


def _read(name: str, layer: Any, *files: Path) -> HubNetwork:
    try:
        return _from_pretrained(name, layer, local_files_only=True)
    except _UNREADABLE:  # not downloaded yet, or damaged since
        try:
            return _from_pretrained(name, layer, local_files_only=False)
        except _UNREADABLE as error:
            raise OSError(
                f"Could not load {name!r} as a folder or as a model on huggingface.co ({error}). "
                f"{_remedy(name)}."
            ) from error


def _remedy(name: str) -> str:
    from huggingface_hub import constants

    # The whole folder, as the files that errors name are only links to the damaged ones.
    cached = Path(constants.HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    if cached.is_dir():
        return f"If the download is damaged, delete the folder {cached} and try again"
    return "Download the model elsewhere, and pass the path of its folder"


def _from_pretrained(name: str, layer: Any, **options: bool) -> HubNetwork:
    transformers = import_extra("transformers", "transformers")
    given = transformers.PretrainedConfig.get_config_dict(name, **options)[0]
    if not given:
        raise OSError("it has no config.json")
    config = _config(given)
    depth = config.num_hidden_layers
    if layer not in range(-depth - 1, depth + 1):
        raise ValueError(f"layer must be a number from 0 to {depth} for {name!r}; got {layer!r}.")
    layer = int(layer) % (depth + 1)
    front_end = getattr(transformers, _FRONT_ENDS[config.model_type])
    settings = front_end.get_feature_extractor_dict(name, **options)[0]
    with seeded(0, _CPU):
        model, report = transformers.AutoModel.from_pretrained(
            name, config=config, trust_remote_code=False, output_loading_info=True, **options
        )
    missing = sorted(key for key in report["missing_keys"] if not key.startswith("decoder."))
    if missing:
        raise ValueError(f"The weights of {name!r} are not whole: {missing[0]} is missing.")
    # One layer more is kept, because the last hidden state may be normalised.
    config.num_hidden_layers = min(depth, layer + 1)
    values = _own_values(config.to_dict())
    description = json.dumps({"model": values, "front_end": settings, "layer": layer})
    state = (model.encoder if config.model_type == "whisper" else model).state_dict()
    return _filled(description, {k: state[k] for k in HubNetwork(description).encoder.state_dict()})


def _filled(description: str, state: dict[str, torch.Tensor]) -> HubNetwork:
    network = HubNetwork(description)
    fill_network(network.encoder, state, "The weights don't fit the model's configuration")
    return network.eval().requires_grad_(False)


def _config(values: dict[str, Any]) -> Any:
    transformers = import_extra("transformers", "transformers")
    # Masking is for training, and published weights often leave its vector out.
    unmasked = {"mask_time_prob": 0.0, "mask_feature_prob": 0.0}
    return transformers.AutoConfig.for_model(**_own_values(values) | unmasked)


def _own_values(values: dict[str, Any]) -> dict[str, Any]:
    """Keep the values that shape this architecture, and none of those that can name code."""
    transformers = import_extra("transformers", "transformers")
    kind = values.get("model_type")
    if kind not in _FRONT_ENDS:
        raise ValueError(
            f"A Hugging Face model must be of one of the types {', '.join(_FRONT_ENDS)}; got "
            f"{kind!r}. Call another model from a function, and pass that."
        )
    if any(isinstance(n, int) and n > _MOST_LAYERS for k, n in values.items() if "layers" in k):
        raise ValueError(f"A Hugging Face model can have at most {_MOST_LAYERS} layers.")
    own = set(transformers.AutoConfig.for_model(kind).to_dict())
    own -= set(transformers.PretrainedConfig().to_dict())
    return {"model_type": kind} | {key: values[key] for key in sorted(own) if key in values}
