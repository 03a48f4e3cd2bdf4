"""Turn every form of X into clips."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, overload

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import Tags

from ._clip import Clip
from ._files import AudioError, Stretch, check_duration, load_clip, read_header
from ._unread import recall_clip, recall_or_load

_MOST_ERRORS = 20  # listed in one message
_MOST_AHEAD = 1 << 26  # samples
_FORMS = "X must be a table with a 'path' column, or a sequence of paths, Clips or waveforms"


class Clips(Sequence[Clip]):
    """A sequence of clips that reads each file only when its clip is asked for."""

    def __init__(self, sources: list[Clip | Stretch]) -> None:
        self.sources = sources

    def __len__(self) -> int:
        return len(self.sources)

    @overload
    def __getitem__(self, index: int) -> Clip: ...
    @overload
    def __getitem__(self, index: slice) -> "Clips": ...
    def __getitem__(self, index: int | slice) -> "Clip | Clips":
        if isinstance(index, slice):
            return Clips(self.sources[index])
        source = self.sources[index]
        return source if isinstance(source, Clip) else load_clip(*source)

    def __iter__(self) -> Iterator[Clip]:
        return map(self.__getitem__, range(len(self)))

    def for_cache(self) -> Iterator[Clip]:
        """Yield the clips for immediate use, putting off the decoding of files seen before."""
        return (s if isinstance(s, Clip) else recall_or_load(s) for s in self.sources)

    def read_ahead(self) -> "Clips":
        """Return the clips with the first of them read, so that each file is opened only once."""
        read, n_samples = [], 0
        with suppress(AudioError):  # `describe` reports it, with any others
            for clip in self.for_cache():
                read.append(clip)
                if (n_samples := n_samples + clip.n_samples) > _MOST_AHEAD:
                    break
        return Clips([*read, *self.sources[len(read) :]])

    def describe(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the sample rates and durations, decoding nothing.

        One `AudioError` reports all the files that can't be read.
        """
        header_of = cache(read_header)
        facts, errors = [], []
        for source in self.sources:
            try:
                if isinstance(source, Clip):
                    facts.append((source.sample_rate, source.duration))
                elif clip := recall_clip(source):
                    facts.append((clip.sample_rate, clip.duration))
                else:
                    header = header_of(os.fspath(source.path))
                    rate = header.sample_rate
                    facts.append((rate, source.locate(header)[1] / rate))
            except AudioError as error:
                errors.append(str(error))
        if len(errors) > 1:
            more = ["..."] * (len(errors) > _MOST_ERRORS)
            errors = [f"{len(errors)} clips can't be read:", *errors[:_MOST_ERRORS], *more]
        if errors:
            raise AudioError("\n  ".join(errors))
        rates, durations = np.array(facts).T
        return rates.astype(int), durations


def as_clips(X: Any, sample_rate: int | None = None) -> Clips:
    """Turn any form of X into a lazy sequence of clips.

    Parameters
    ----------
    X : DataFrame or sequence
        A table with a ``path`` column and optional ``start``, ``end``, ``channel``, ``low`` and
        ``high`` (see `load_clip`); or a sequence of paths, of `Clip` objects, or of waveforms.
    sample_rate : int, optional
        The rate of bare waveforms, which are refused without it.

    Returns
    -------
    Clips
        A sequence of `Clip`.

    Examples
    --------
    >>> [clip.duration for clip in as_clips([np.zeros(4000), np.zeros(8000)], sample_rate=8000)]
    [0.5, 1.0]
    """
    if isinstance(X, Clips):
        return X
    if issparse(X):
        raise TypeError(f"{_FORMS}; sparse input is not supported.")
    if isinstance(X, str | os.PathLike | Clip):
        raise ValueError(f"{_FORMS}. Put a single clip in a list, or read a table with load_calls.")
    if isinstance(X, pd.DataFrame) and "path" in X:
        sources = _table_sources(X)
    elif isinstance(X, pd.DataFrame) and not all(map(pd.api.types.is_numeric_dtype, X.dtypes)):
        raise ValueError(f"{_FORMS}; this table's columns are {list(X.columns)}.")
    else:
        items = np.asarray(X) if hasattr(X, "__array__") else X
        if isinstance(items, np.ndarray) and items.ndim == 2 and items.dtype.kind in "OU":
            items = _only_column(items)
        sources = [_source(item, i, sample_rate) for i, item in enumerate(items)]
    if not sources:
        raise ValueError("X holds no clips.")
    return Clips(sources)


def _only_column(cells: np.ndarray) -> np.ndarray:
    """Undo what ``BaggingClassifier`` does to a table of paths. Waveforms pass through."""
    if not any(isinstance(cell, str | os.PathLike | Clip) for cell in cells[:1].ravel()):
        return cells
    if cells.shape[1] > 1:
        raise ValueError(
            f"X is an array of {cells.shape[1]} columns that have lost their names, as happens to "
            "a table inside BaggingClassifier. Pass calls[['path']] or, for stretches of files, "
            "[[clip] for clip in as_clips(calls)]."
        )
    return cells[:, 0]


def _table_sources(table: pd.DataFrame) -> list[Clip | Stretch]:
    paths = table["path"].tolist()
    for row, path in zip(table.index, paths, strict=True):
        if not isinstance(path, str | os.PathLike):
            raise ValueError(f"Row {row} of X has no file in its 'path' column; got {path!r}.")
    columns: list[list[Any]] = []
    for name in Stretch._fields[1:]:
        try:
            values = pd.to_numeric(table[name]).astype(float).tolist() if name in table else None
        except (ValueError, TypeError) as error:
            raise ValueError(f"X's '{name}' column must hold numbers: {error}") from None
        columns.append([None if v != v else v for v in values] if values else [None] * len(paths))
    return [Stretch(*row) for row in zip(paths, *columns, strict=True)]


def _source(item: Any, position: int, sample_rate: int | None) -> Clip | Stretch:
    if isinstance(item, Stretch):
        return item
    if isinstance(item, str | os.PathLike):
        return Stretch(item)
    name = f"clip {position} of X"
    if not isinstance(item, Clip):
        if np.ndim(item) == 0:
            raise ValueError(
                f"{_FORMS}; item {position} is {item!r}. Reshape your data: a single waveform "
                "goes in a list."
            )
        if sample_rate is None:
            raise ValueError(
                "Bare waveforms have no sample rate. Set the step's sample_rate, or wrap each "
                "one as Clip(samples, sample_rate)."
            )
        item = Clip(item, sample_rate, name=name)
    check_duration(item.duration, name)
    return item


class AudioInputMixin:
    """Tell scikit-learn that an estimator takes audio in any form and returns float32."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.string = True
        if tags.transformer_tags is not None:
            tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
