"""One progress bar at a time, and only where a person is watching."""

import multiprocessing
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

_DELAY = 2.0  # seconds of work before a bar appears
_shown = threading.Lock()


@contextmanager
def progress_bar(total: int, description: str) -> Iterator[tqdm]:
    """Open a bar that shows for slow work, unless an outer one is open or this is a worker."""
    watched = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
    show = watched and multiprocessing.parent_process() is None and _shown.acquire(blocking=False)
    try:
        with tqdm(
            total=total, desc=description, disable=not show, delay=_DELAY, leave=False
        ) as bar:
            yield bar
    finally:
        if show:
            _shown.release()


def progress(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """Yield ``items`` under a `progress_bar`."""
    with progress_bar(total, description) as bar:
        for item in items:
            yield item
            bar.update()
