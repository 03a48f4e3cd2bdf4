"""Bring an old file's description up to date, a format at a time, before anything is built.

A rewrite takes one part and returns what replaces it. A `Part` has a ``name``, and dicts of
``params`` and ``state`` that hold plain values, arrays, tensors and parts, the last already
rewritten. The state of a part that was saved unfitted has none of the fitted attributes.

Write a value that the old code took for granted out in full here. An imported constant can change.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._format1_settings import ENCODER_REWRITES
from ._parts import Foreign, Part, map_parts

FORMAT = 2


def _from_attributes(old: Foreign) -> Part:
    """Format 1 held these as bare attributes, which are their parameters."""
    params = {name: value for name, value in old.state.items() if not name.startswith("_")}
    state = {name: value for name, value in old.state.items() if name == "_sklearn_output_config"}
    return Part(old.name, params, state)


def _voter(part: Part) -> Part:
    part.name = part.name.replace("._voters", "")
    return part


def _shrunk_lda(part: Part) -> Part:
    """Format 1 held all the attributes of scikit-learn's discriminant, of which these predict."""
    kept = ("classes_", "coef_", "intercept_", "n_features_in_", "feature_names_in_")
    part.state = {name: value for name, value in part.state.items() if name in kept}
    return _voter(part)


def _ridge(part: Part) -> Part:
    """Format 1 held the scores' weights alone. Counts of 0 say that there is no voice space."""
    if "coef_" not in part.state:
        return part
    names = ("mean_", "factors_", "coef_", "intercept_", "reach_", "sharpness_")
    mean, factors, coef, intercept, reach, sharpness = map(part.state.pop, names)
    space = {"mean_": mean, "factors_": factors, "n_features_in_": len(mean)}
    space |= {"components_": coef[:0], "kept_": np.empty(0)}
    gallery = {"coef": coef[None], "intercept": intercept[None], "counts": np.zeros(len(coef))}
    gallery |= {"degradation": np.zeros_like(mean), "means": coef[:0]}
    gallery |= dict.fromkeys(["own_score", "clip_noise", "bout_noise"], 1.0)
    calibration = {"sharpness": sharpness, "furthest": reach, "fading": 4.0, "typical": 1.0}
    calibration |= {"gate": 0.0, "gate_slope": 0.0, "n_usual": 0, "evenness": 0.0}
    trials = {"known": np.empty(0), "strangers": np.empty(0), "n_rivals": 1}
    part.state |= {
        "space_": Part("skroar.voices.VoiceSpace", {"alpha": part.params.get("alpha")}, space),
        "gallery_": Part("skroar.voices.Gallery", gallery),
        "calibration_": Part("skroar.voices.Calibration", calibration),
        "trials_": Part("skroar.voices.Trials", trials),
    }
    return part


def _open_set(part: Part) -> Part:
    if "threshold_" in part.state:
        part.state["steepness_"] = 4 / (part.state["threshold_"] or 1)
    return part


def _cnn(part: Part) -> Part:
    """In format 1 the network saw the images at their own size."""
    if part.base is None:  # a subclass's constructor may not take it
        part.params["size"] = None
    if "image_shape_" in part.state:
        part.state["input_size_"] = part.state["image_shape_"]
    return part


# By the name in the old file. A user's subclass gets the rewrite of its registered base.
_REWRITES_OF_FORMAT_1: dict[str, Callable[[Any], Any]] = {
    **ENCODER_REWRITES,
    "skroar.audio.Clips": lambda old: old.state["sources"],
    "skroar.classifiers.CNNClassifier": _cnn,
    "skroar.classifiers.OpenSetClassifier": _open_set,
    "skroar.classifiers.RidgeDiscriminant": _ridge,
    "skroar.model_selection.LeaveOneBoutOut": _from_attributes,
    "skroar.model_selection.LeaveOneDayOut": _from_attributes,
    "skroar.model_selection.OneVsRestSplit": _from_attributes,
    "skroar.presets._voters.CalibratedSVM": _voter,
    "skroar.presets._voters.ShrunkLDA": _shrunk_lda,
    "sklearn.frozen.FrozenEstimator": _from_attributes,
    "sklearn.frozen._frozen.FrozenEstimator": _from_attributes,
    "sklearn.pipeline.FeatureUnion": _from_attributes,
    "sklearn.pipeline.Pipeline": lambda old: old if type(old) is Part else _from_attributes(old),
}


def _format_1_to_2(model: Any) -> Any:
    def rewrite(part: Part | Foreign) -> Any:
        name = (part.base if isinstance(part, Part) else None) or part.name
        return _REWRITES_OF_FORMAT_1[name](part) if name in _REWRITES_OF_FORMAT_1 else part

    return map_parts(rewrite, model)


# For each old format, what turns its model into the next format's.
MIGRATIONS = {1: _format_1_to_2}
