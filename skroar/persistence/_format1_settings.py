"""Gather the loose fitted attributes of format 1's encoders, and their constants, as settings.

Each function takes a part's parameters and attributes, and returns the settings' fields.
"""

from collections.abc import Callable
from typing import Any

from ._parts import Part

Values = dict[str, Any]

_LOOSE = ("sample_rate_", "window_", "hop_", "n_fft_", "fmin_", "fmax_", "digest_", "layers_")


def _pick(old: Values, *names: str) -> Values:
    return {name.rstrip("_"): old[name] for name in names}


def _image(old: Values) -> Values:
    size = None if old["size"] is None else tuple(int(side) for side in old["size"])
    return _pick(old, "sample_rate_", "remove_dc", "scale") | {"size": size, "least_power": 1e-16}


def _frames(old: Values) -> Values:
    return _image(old) | _pick(old, "window_", "hop_", "n_fft_", "fmin", "fmax_", "convention")


def _spectrogram(old: Values) -> Values:
    return _frames(old) | {"eight_frames": old["convention"] == "matlab" and old["window"] is None}


def _mel(old: Values) -> Values:
    knee = 700.0 if old["convention"] == "matlab" else None
    return _frames(old) | {"n_mels": old["n_mels"], "knee": knee}


def _lm(old: Values) -> Values:
    return _mel(old) | {"order": old["order"], "least_lift": 1e-3}


def _mfcc(old: Values) -> Values:
    least = 1e-10 if old["convention"] == "librosa" else 1e-16
    return _mel(old) | {"n_mfcc": old["n_mfcc"], "knee": None, "least_power": least, "span": 80.0}


def _adaptive(old: Values) -> Values:
    fixed = {"n_mels": 128, "scale": None, "remove_dc": True, "convention": "librosa"}
    return _mel(fixed | old) | {"knee": max(32 / old["window_"], old["fmax_"] / 16), "span": 80.0}


def _stockwell(old: Values) -> Values:
    return (
        _image(old)
        | _pick(old, "fmin", "fmax_")
        | {"row_step": 1.06, "reach": 1.3, "band_limited": False}
    )


def _vggish(old: Values) -> Values:
    return _image(old) | {"patch_step": 48, "fmax": 8000.0}


def _pitch(old: Values) -> Values:
    image = _image({"scale": None, "size": None, "remove_dc": True} | old)
    return image | _pick(old, "method", "fmin_", "fmax_", "window_", "hop_") | {"quiet": 0.1}


def _cnn(old: Values) -> Values:
    fixed = {"layers": tuple(old["layers_"]), "contrast": 2.0, "loudness": 12.0, "focus": 2}
    return _pick(old, "network", "n_bands", "pooling", "square_root") | fixed | {"background": 0.0}


def _music_cnn(old: Values) -> Values:
    return _pick(old, "sample_rate", "pad_to") | {"least_power": 1e-10, "span": 80.0}


def _cdbn(old: Values) -> Values:
    return {"n_frames": 155, "least_power": 1e-30, "span": 80.0, "cutoff": 0.4}


def _rewrite(name: str, fields: Callable[[Values], Values]) -> Callable[[Part], Part]:
    def rewrite(part: Part) -> Part:
        if part.state.keys() & {"sample_rate_", "layers_", "n_maps_"}:  # or it was saved unfitted
            settings = Part(f"skroar.settings.{name}", fields(part.params | part.state))
            part.state = {key: value for key, value in part.state.items() if key not in _LOOSE}
            part.state["settings_"] = settings
        return part

    return rewrite


ENCODER_REWRITES = {
    "skroar.representations.Spectrogram": _rewrite("Spectrogram", _spectrogram),
    "skroar.representations.MelSpectrogram": _rewrite("Mel", _mel),
    "skroar.representations.LMSpectrogram": _rewrite("LM", _lm),
    "skroar.representations.MFCC": _rewrite("MFCC", _mfcc),
    "skroar.representations.AdaptiveSpectrogram": _rewrite("Adaptive", _adaptive),
    "skroar.representations.Stockwell": _rewrite("Stockwell", _stockwell),
    "skroar.representations.VGGish": _rewrite("VGGish", _vggish),
    "skroar.features.PitchContour": _rewrite("Pitch", _pitch),
    "skroar.features.CNNFeatures": _rewrite("CNN", _cnn),
    "skroar.features.MusicCNNFeatures": _rewrite("MusicCNN", _music_cnn),
    "skroar.features.CDBNFeatures": _rewrite("CDBN", _cdbn),
}
