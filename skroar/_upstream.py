"""What a pipeline's fitted steps can tell its last one, beyond the features themselves."""

import warnings
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline

from ._groups import audio_in, digests_of
from .audio import Clips, as_clips
from .augmentation import FieldCopies
from .features import FDAP, CDBNFeatures, SummaryFeatures
from .networks import Encoder
from .representations import CallSpectrogram, survey_calls
from .voices import Copies


class Front:
    """The steps before a pipeline's last, with the X that they are fitted on."""

    def __init__(self, pipeline: Pipeline, X: Any, n_copies: int) -> None:
        self.pipeline, self.X, self.n_copies = pipeline, X, n_copies

    def feature_weights(self) -> np.ndarray | None:
        """Return each feature's share in a distance, or None if all are equal."""
        return _feature_weights(self.pipeline[:-1])

    def audible(self) -> np.ndarray | bool:
        """Say which clips hold any sound. The others would make silence a voice."""
        if (clips := self._clips()) is None:
            return True
        audible = np.array([not clip.silent for clip in clips.for_cache()])
        if audible.all() or not audible.any():
            return True
        warnings.warn(
            f"{np.sum(~audible)} of the training clips hold only silence and are left out, "
            f"starting with {clips[int(audible.argmin())].name}.",
            stacklevel=2,
        )
        return audible

    def _clips(self) -> Clips | None:
        """Return X's clips, if the first steps are encoders of audio."""
        readers = first_steps(self.pipeline[:-1])
        if not (readers and all(map(_encodes_audio, readers))):
            return None
        source = getattr(readers[0], "representation", readers[0])
        return audio_in(self.X) or as_clips(self.X, source.sample_rate)

    def copies(self) -> Copies | None:
        """Return the features of `FieldCopies`, if the first steps are encoders of audio."""
        if not self.n_copies or (clips := self._clips()) is None:
            return None
        steps = self.pipeline[:-1]
        source = call_spectrogram_in(steps)
        survey = source.survey_ if source else survey_calls(clips)
        copies = FieldCopies(clips, digests_of(clips), self.n_copies, survey)
        features, noises = (np.asarray(steps.transform(X)) for X in (copies, copies.noises()))
        return Copies(features, copies.origins, copies.degraded, noises)


def first_steps(step: Any) -> list[Any]:
    """Return the parts of a transformer that are given X itself."""
    if isinstance(step, FeatureUnion):
        return [first for part in _members(step).values() for first in first_steps(part)]
    if isinstance(step, Pipeline):
        return first_steps(_steps(step)[0]) if _steps(step) else []
    return first_steps(step.estimator) if isinstance(step, FrozenEstimator) else [step]


def call_spectrogram_in(step: Any) -> CallSpectrogram | None:
    """Return the fitted `CallSpectrogram` through which a transformer reads its clips, if any."""
    sources = (getattr(reader, "representation_", None) for reader in first_steps(step))
    return next((source for source in sources if isinstance(source, CallSpectrogram)), None)


def learns_nothing(step: Any) -> bool:
    """Say whether a transformer's output for a clip owes nothing to the other training clips."""
    if isinstance(step, FeatureUnion):
        return all(map(learns_nothing, _members(step).values()))
    if isinstance(step, Pipeline):
        return all(map(learns_nothing, _steps(step)))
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
