"""The interface of every step that encodes each clip by itself, and the cache over it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._cache import cached_map
from .._progress import progress
from ..audio import AudioInputMixin, Clips, as_clips
from ._frozen import FrozenNetwork

_BATCH = 64  # clips


def setting(name: str) -> Any:
    """Return a fitted attribute that reads this field of ``settings_``."""
    return property(lambda self: getattr(self.settings_, name))


class Encoder(AudioInputMixin, TransformerMixin, BaseEstimator):
    """Base class of the transformers that compute each clip's array once.

    An encoder's state is ``settings_``, a frozen dataclass that ``fit`` makes, and any frozen
    module, held as ``network_`` beside a ``_blank_network()`` that builds its architecture. A
    subclass implements ``fit`` and ``compute``, and ``_frozen`` if it runs such a module.
    """

    settings_: Any

    def compute(self, clips: Sequence[Any]) -> list[np.ndarray]:
        """Return the arrays of a few clips, bypassing the cache."""
        raise NotImplementedError

    def cache_key(self) -> str:
        """Return a fingerprint, the same in every process, of all that settles a clip's array."""
        check_is_fitted(self)
        network = self._frozen()
        return f"{type(self).__name__} {self.settings_} {network and network.fingerprint()}"

    def transform(self, X: Any) -> Any:
        """Return a float32 array with an entry for each clip."""
        check_is_fitted(self)
        clips = self._inputs(X)
        for position, array in enumerate(self._encode(clips)):
            if position == 0:
                arrays = np.empty((len(clips), *array.shape), dtype=np.float32)
            arrays[position] = array
        return arrays

    def _frozen(self) -> FrozenNetwork | None:
        return None

    def _on_disk(self) -> bool:
        """Keep a network's results on disk, unless a user's code has a say in them."""
        steps = [self, *(part for part in vars(self).values() if isinstance(part, Encoder))]
        is_ours = all(type(step).__module__.startswith("skroar.") for step in steps)
        return is_ours and self._frozen() is not None

    def _inputs(self, X: Any) -> Sequence[Any]:
        return as_clips(X, self.sample_rate)

    def _encode(self, clips: Sequence[Any]) -> Iterator[np.ndarray]:
        """Yield each clip's array, which is read-only."""
        unread = clips.for_cache() if isinstance(clips, Clips) else clips
        arrays = cached_map(self.cache_key(), unread, self.compute, _BATCH, self._on_disk())
        return progress(arrays, len(clips), type(self).__name__)
