"""Run a detector along recordings, a block at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import joblib
import numpy as np
import torch

from .._progress import progress_bar
from ..audio import AudioError, open_audio
from ..features import CNNFeatures
from ._frames import describe, with_margins
from ._image import Recording, ScanSettings
from ._model import Likeness, Outline
from ._resume import Channel, Checkpoints

BLOCK = 512  # frames; a multiple of 4, so that the network's strides always fall alike


@dataclass(frozen=True, eq=False)
class Scanner:
    """All that a worker needs to find the calls in a file."""

    settings: ScanSettings
    encoder: CNNFeatures
    outline: Outline
    likeness: Likeness
    threshold: float

    def __sizeof__(self) -> int:
        # Dask sends a large argument to each worker once, and a small one with every task.
        return self.likeness.examples.nbytes

    def fingerprint(self) -> str:
        """Name all that settles the calls found, in the same way in every process."""
        parts = self.settings, self.encoder.cache_key(), self.outline, self.likeness, self.threshold
        return str(joblib.hash(parts))

    def scan(self, source: Channel, advance: Callable[[float], object] = float) -> np.ndarray:
        """Return each call's start, end and score. ``advance`` gets each share of the file done."""
        path, channel = source
        with open_audio(path) as audio:
            audio.check_end()
            blocks = self._blocks(Recording(audio, self.settings, channel), advance)
            calls = []
            for found in self.outline.candidates(blocks):
                scores = self.likeness.scores(found)
                seconds = (found.edges * self.settings.frame).clip(0, audio.header.duration)
                calls.append(np.column_stack([seconds, scores])[scores >= self.threshold])
        return _kept_apart(np.vstack(calls)).round(6)

    def _blocks(
        self, recording: Recording, advance: Callable[[float], object]
    ) -> Iterator[torch.Tensor]:
        for first in range(0, recording.n_frames, BLOCK):
            last = min(first + BLOCK, recording.n_frames)
            yield describe(with_margins(recording, first, last), self.encoder)
            advance((last - first) / recording.n_frames)


def scan_all(
    scanner: Scanner, sources: list[Channel], checkpoints: Checkpoints, n_jobs: int | None
) -> list[np.ndarray | str]:
    """Return each recording's calls, or why it could not be read."""
    results: list = [checkpoints.read(source) for source in sources]
    waiting = [k for k, result in enumerate(results) if result is None]
    with progress_bar(len(waiting), "Finding calls") as bar:
        bar.bar_format = "{l_bar}{bar}| {n:.1f}/{total} recordings [{elapsed}<{remaining}]"
        in_workers = joblib.effective_n_jobs(n_jobs) > 1 and len(waiting) > 1
        if in_workers:
            jobs = (joblib.delayed(_try)(scanner, k, sources[k]) for k in waiting)
            finished = joblib.Parallel(n_jobs, return_as="generator_unordered")(jobs)
        else:
            finished = (_try(scanner, k, sources[k], bar.update) for k in waiting)
        for n_done, (k, result) in enumerate(finished, 1):
            results[k] = result
            if not isinstance(result, str):
                checkpoints.write(sources[k], result)
            bar.update(n_done - bar.n)
    return results


def _try(
    scanner: Scanner, number: int, source: Channel, advance: Callable[[float], object] = float
) -> tuple[int, np.ndarray | str]:
    try:
        return number, scanner.scan(source, advance)
    except AudioError as error:
        return number, str(error)
    except OSError as error:
        return number, f"{source[0]}: {error.strerror or error}."


def _kept_apart(calls: np.ndarray) -> np.ndarray:
    """Let neighbours that overlap meet half way."""
    middles = (calls[:-1, 1] + calls[1:, 0]) / 2
    calls[:-1, 1] = np.minimum(calls[:-1, 1], middles)
    calls[1:, 0] = np.maximum(calls[1:, 0], middles)
    return calls[calls[:, 1] > calls[:, 0]]
