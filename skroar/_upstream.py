"""What a pipeline's fitted steps can tell its last one, beyond the features themselves."""

from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline

from ._groups import audio_in, digests_of
from .audio import as_clips
from .augmentation import FieldCopies
from .features import FDAP, CDBNFeatures, SummaryFeatures
from .networks import Encoder
from .voices import Copies


class Front:
    """The steps before a pipeline's last, with the X that they are fitted on."""

    def __init__(self, pipeline: Pipeline, X: Any, n_copies: int) -> None:
        self.pipeline, self.X, self.n_copies = pipeline, X, n_copies

    def feature_weights(self) -> np.ndarray | None:
        """Return each feature's share in a distance, or None if all are equal."""
        return _feature_weights(self.pipeline[:-1])

    def copies(self) -> Copies | None:
        """Return the features of `FieldCopies`, if the first steps are encoders of audio."""
        steps = self.pipeline[:-1]
        readers = first_steps(steps)
        if not (self.n_copies and readers and all(map(_encodes_audio, readers))):
            return None
        source = getattr(readers[0], "representation", readers[0])
        clips = audio_in(self.X) or as_clips(self.X, source.sample_rate)
        copies = FieldCopies(clips, digests_of(clips), self.n_copies)
        features, noises = (np.asarray(steps.transform(X)) for X in (copies, copies.noises()))
        return Copies(features, copies.origins, copies.degraded, noises)


def first_steps(step: Any) -> list[Any]:
    """Return the parts of a transformer that are given X itself."""
    if isinstance(step, FeatureUnion):
        return [first for part in _members(step).values() for first in first_steps(part)]
    if isinstance(step, Pipeline):
        return first_steps(_steps(step)[0]) if _steps(step) else []
    return first_steps(step.estimator) if isinstance(step, FrozenEstimator) else [step]


def learns_nothing(step: Any) -> bool:
    """Say whether a transformer's output for a clip owes nothing to the other training clips."""
    if isinstance(step, FeatureUnion):
        return all(map(learns_nothing, _members(step).values()))
    if isinstance(step, Pipeline):
        return all(map(learns_nothing, _steps(step)))
    if isinstance(step, FrozenEstimator):
        return learns_nothing(step.estimator)
    return isinstance(step, Encoder | FDAP | SummaryFeatures) and not isinstance(step, CDBNFeatures)


def _encodes_audio(step: Any) -> bool:
    return isinstance(step, Encoder) and step.__sklearn_tags__().input_tags.string


def _feature_weights(step: Any) -> np.ndarray | None:
    """Give each block of a union an equal share, whatever its width."""
    if isinstance(step, FrozenEstimator):
        return _feature_weights(step.estimator)
    if isinstance(step, Pipeline):
        return _feature_weights(_steps(step)[-1]) if _steps(step) else None
    if not isinstance(step, FeatureUnion):
        return step.get_feature_weights() if hasattr(step, "get_feature_weights") else None
    blocks = []
    for name, part in _members(step).items():
        if (weights := _feature_weights(part)) is None:
            try:
                weights = np.ones(len(part.get_feature_names_out()))
            except AttributeError:  # a block of unknown width
                return None
        blocks.append(weights / weights.sum() * (step.transformer_weights or {}).get(name, 1) ** 2)
    return np.concatenate(blocks)


def _members(union: FeatureUnion) -> dict[str, Any]:
    return {name: part for name, part in union.transformer_list if part != "drop"}


def _steps(pipeline: Pipeline) -> list[Any]:
    return [step for _, step in pipeline.steps if step not in (None, "passthrough")]
