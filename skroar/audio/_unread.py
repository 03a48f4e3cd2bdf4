"""Know a file's clip by the file's bytes, so that a later fold need not decode it again."""

import os
from functools import cached_property
from typing import NamedTuple

import numpy as np
import xxhash

from .._cache import recall, remember
from ._clip import Clip
from ._files import AudioError, Stretch, load_clip

_MOST_BYTES = 1 << 23  # a larger file takes too long to hash, and may be over the length limit
_MOST_AROUND = 1 << 20  # around a selection, which is otherwise quicker to decode than to hash


class _Facts(NamedTuple):
    digest: bytes
    sample_rate: int
    n_samples: int
    silent: bool


class UnreadClip(Clip):
    """A clip whose hash and length are known, and whose samples are read only if needed."""

    def __init__(self, source: Stretch, facts: _Facts) -> None:
        vars(self).update(facts._asdict(), source=source, name=os.fspath(source.path))

    @cached_property
    def samples(self) -> np.ndarray:  # type: ignore[override]
        clip = load_clip(*vars(self)["source"])
        if clip != self:
            raise AudioError(f"{self.name}: the file changed while it was being read.")
        return clip.samples


def recall_clip(source: Stretch) -> Clip | None:
    """Return the clip if a file with these bytes was decoded before."""
    facts = recall(_key(source))
    return None if facts is None else UnreadClip(source, facts)


def recall_or_load(source: Stretch) -> Clip:
    """Return the clip, decoding it only if `recall_clip` can't."""
    key = _key(source)
    if (facts := recall(key)) is not None:
        return UnreadClip(source, facts)
    clip = load_clip(*source)
    if key is not None and key == _key(source):  # or it was rewritten meanwhile
        remember(key, _Facts(clip.digest, clip.sample_rate, clip.n_samples, clip.silent))
    return clip


def _key(source: Stretch) -> tuple[object, ...] | None:
    try:
        with open(source.path, "rb", buffering=0) as file:  # noqa: PTH123
            whole = source.start is None and source.end is None
            if os.fstat(file.fileno()).st_size > (_MOST_BYTES if whole else _MOST_AROUND):
                return None
            return "file", xxhash.xxh3_128_digest(file.read()), *source[1:]
    except OSError:  # load_clip will say what is wrong
        return None
