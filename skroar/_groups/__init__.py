"""Which clips belong together: by day, by bout, or because they hold the same sound."""

from ._codes import column, encode, pack_groups, split_folds
from ._duplicates import Duplicates, audio_in, digests_of
from ._resolve import find_groups, parts_of, require_groups, resolve_groups, stand_in_groups

__all__ = [
    "Duplicates",
    "audio_in",
    "column",
    "digests_of",
    "encode",
    "find_groups",
    "pack_groups",
    "parts_of",
    "require_groups",
    "resolve_groups",
    "split_folds",
    "stand_in_groups",
]
