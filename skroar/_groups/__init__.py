"""Which clips belong together: by day, by bout, or because they hold the same sound."""

from ._codes import column, encode, join, pack_groups, split_folds
from ._duplicates import Duplicates, audio_in, digests_of
from ._resolve import find_groups, parts_of, require_groups, resolve_groups, stand_in_groups
from ._trained import TRAINED_BOUTS, remember_bouts, warn_of_trained_bouts

__all__ = [
    "TRAINED_BOUTS",
    "Duplicates",
    "audio_in",
    "column",
    "digests_of",
    "encode",
    "find_groups",
    "join",
    "pack_groups",
    "parts_of",
    "remember_bouts",
    "require_groups",
    "resolve_groups",
    "split_folds",
    "stand_in_groups",
    "warn_of_trained_bouts",
]
