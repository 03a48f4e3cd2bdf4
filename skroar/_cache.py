"""The per-clip cache that serves every deterministic step."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
from cachetools import LRUCache

CAPACITY = 1 << 30  # bytes
_ENTRY_BYTES = 400  # a key and an array header, so that tiny results are bounded too
_BATCH_SAMPLES = 1 << 22

_store: LRUCache = LRUCache(CAPACITY, lambda value: getattr(value, "nbytes", 0) + _ENTRY_BYTES)
_lock = threading.Lock()


class _Sound(Protocol):
    @property
    def digest(self) -> bytes: ...
    @property
    def n_samples(self) -> int: ...


Sound = TypeVar("Sound", bound=_Sound)


def cached_map(
    settings: Hashable,
    clips: Iterable[Sound],
    compute: Callable[[list[Sound]], Sequence[np.ndarray] | np.ndarray],
    batch_size: int = 32,
) -> Iterator[np.ndarray]:
    """Yield each clip's result, calling ``compute`` on batches of the clips not yet seen.

    ``settings`` must name the step and all that its result depends on, apart from the clip.
    Results are shared, and so are read-only: copy one before handing it to a user.
    """
    for batch in _batches(clips, batch_size):
        results = {clip.digest: recall((settings, clip.digest)) for clip in batch}
        missing = {clip.digest: clip for clip in batch if results[clip.digest] is None}
        if missing:
            for digest, computed in zip(missing, compute(list(missing.values())), strict=True):
                # A view would keep its whole batch alive behind the size limit's back.
                results[digest] = result = np.array(computed)
                result.flags.writeable = False
                remember((settings, digest), result)
        yield from (results[clip.digest] for clip in batch)


def recall(key: Hashable) -> Any:
    """Return what is kept under ``key``, or None."""
    with _lock:
        return _store.get(key)


def remember(key: Hashable, value: Any) -> None:
    """Keep an array or a small value, unless it is larger than the whole cache."""
    if _store.getsizeof(value) <= _store.maxsize:
        with _lock:
            _store[key] = value


def clear_cache() -> None:
    """Forget every result, as benchmarks do to time a cold start."""
    with _lock:
        _store.clear()


def _batches(clips: Iterable[Sound], size: int) -> Iterator[list[Sound]]:
    batch: list[Sound] = []
    n_samples = 0
    for clip in clips:
        batch.append(clip)
        n_samples += clip.n_samples
        if len(batch) == size or n_samples >= _BATCH_SAMPLES:
            yield batch
            batch, n_samples = [], 0
    if batch:
        yield batch
