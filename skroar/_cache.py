"""The per-clip cache that serves every deterministic step."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import xxhash
from cachetools import LRUCache

from ._disk_cache import clear_disk, through_disk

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


class Image(NamedTuple):
    """An image in the form that `cached_map` takes."""

    samples: np.ndarray
    digest: bytes
    n_samples: int

    @classmethod
    def of(cls, image: np.ndarray) -> Self:
        """Hash an image."""
        return cls(image, xxhash.xxh3_128_digest(image.tobytes(), seed=len(image)), image.size)


def cached_map(
    settings: Hashable,
    clips: Iterable[Sound],
    compute: Callable[[list[Sound]], Sequence[np.ndarray] | np.ndarray],
    batch_size: int = 32,
    on_disk: bool = False,
) -> Iterator[np.ndarray]:
    """Yield each clip's result, calling ``compute`` on batches of the clips not yet seen.

    ``settings`` must name the step and all that its result depends on, apart from the clip. With
    ``on_disk``, other processes share the results, so its text must mean the same in them.
    Results are shared, and so are read-only: copy one before handing it to a user.
    """
    for batch in _batches(clips, batch_size):
        results = {clip.digest: recall((settings, clip.digest)) for clip in batch}
        missing = {clip.digest: clip for clip in batch if results[clip.digest] is None}
        if missing:
            work = partial(_compute_some, compute, missing)
            if on_disk:
                new = through_disk(str(settings), list(missing), work)
            else:
                new = dict(zip(missing, work(list(missing)), strict=True))
            for digest, result in new.items():
                result.flags.writeable = False
                remember((settings, digest), result)
            results |= new
        yield from (results[clip.digest] for clip in batch)


def _compute_some(compute: Any, clips: dict[bytes, Any], digests: list[bytes]) -> list[np.ndarray]:
    # A view would keep its whole batch alive behind the size limit's back.
    return [np.array(result) for result in compute([clips[digest] for digest in digests])]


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
    """Forget every result, in memory and on disk, as benchmarks do to time a cold start."""
    clear_disk()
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
