"""The estimator that finds calls."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._checks import as_seed
from .._downloads import home
from .._messages import option
from ..audio import AudioError, Clips, as_clips, read_header
from ..datasets import list_recordings, time_calls
from ..features import CNNFeatures
from ..networks import Weights
from ..representations import survey_calls
from ._events import is_hit
from ._image import ROWS, ScanSettings
from ._learn import learn
from ._made_up import staged_scenes
from ._marks import Marks, edges_by_path, sort_marks
from ._resume import Channel, Checkpoints
from ._scan import Scanner, scan_all
from ._scenes import Source, cut_scenes

LEAST_CALLS = 3
_POOR = 0.3  # a held-out F1


class CallDetector(BaseEstimator):
    """Find the calls of one species in recordings of any length.

    The band and the time scale come from the marked calls. A frozen image network runs along the
    spectrogram, a ridge regression on its maps outlines each sound that may be a call, and a kernel
    regression scores how like the marked calls it is. Both are solved in closed form.

    Not every call needs a mark. Unmarked sounds that held-out folds show to be calls are left out
    of the fit, and so is what follows the last mark in a recording if it has more calls.

    Read more in :doc:`/recordings`.

    Parameters
    ----------
    threshold : float, optional
        The least score of a call, from 0 to 1. By default ``threshold_``. It applies at once, with
        no new ``fit``.
    weights : "imagenet" or path, default="imagenet"
        Those of the resnet18, as for :class:`~skroar.features.CNNFeatures`.
    device : str, optional
        By default a GPU, if there is one.
    precision : {"auto", "float32", "bfloat16"}, default="auto"
        With "auto", bfloat16 where the hardware has it.
    n_jobs : int, optional
        How many files to search at once, through joblib and so on any of its back ends.
    random_state : int, RandomState or None, default=0
        Seeds the choice of stretches from long recordings, and the made-up sounds that are shown
        as no calls.

    Attributes
    ----------
    threshold_ : float
        The score that did best on held-out recordings, or stretches if one has most of the marks.
    held_out_f1_ : float
        The F1 that it gave there. The threshold was chosen on them, so it flatters a little.
    marked_share_ : float
        An estimate of the share of calls that have marks, between a recording's first and last.
    encoder_ : CNNFeatures
        Holds the network.

    See Also
    --------
    skroar.evaluation.identify : Names the caller of each found call.
    skroar.survey.detection_history : Tabulates who called when.

    References
    ----------
    C. Elkan and K. Noto (2008). Learning classifiers from only positive and unlabeled data. KDD.

    Examples
    --------
    >>> import tempfile
    >>> from skroar.datasets import make_nights
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     roars = make_nights(folder, n_nights=3)
    ...     is_marked = roars.day < roars.day.max()
    ...     detector = CallDetector().fit(roars[is_marked])
    ...     found = detector.predict(roars.path.iloc[-1])
    >>> list(found.columns), len(found) == sum(~is_marked)
    (['path', 'start', 'end', 'score', 'time', 'day'], True)
    """

    def __init__(
        self,
        *,
        threshold: float | None = None,
        weights: Weights = "imagenet",
        device: str | None = None,
        precision: str = "auto",
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.threshold = threshold
        self.weights = weights
        self.device = device
        self.precision = precision
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, recordings: Any = None) -> Self:
        """Learn from marked calls.

        Parameters
        ----------
        X : DataFrame or sequence
            At least three calls: a table of marks as from ``load_calls``, or cut clips in any form.
        y : ignored
            The calls of all animals count alike.
        recordings : path, list of paths or DataFrame, optional
            Unmarked recordings, which may hold calls. Cut clips are laid over their background.

        Returns
        -------
        self
        """
        self._check_threshold()
        clips = as_clips(X)
        clips.describe()  # reports all the files that can't be read
        marks, cut = sort_marks(clips)
        n_calls = len(cut) + sum(map(len, marks.values()))
        if n_calls < LEAST_CALLS:
            raise ValueError(
                f"A detector needs at least {LEAST_CALLS} calls, and does better with dozens; "
                f"got {n_calls}."
            )
        settings = ScanSettings.of_survey(survey_calls(clips))
        encoder = CNNFeatures(weights=self.weights, device=self.device, precision=self.precision)
        encoder.fit(np.zeros((1, ROWS, ROWS)))
        rng = np.random.default_rng(as_seed(self.random_state))

        sources = _sources(marks, cut, recordings, settings)
        scenes = cut_scenes(sources, settings, rng) if sources else []
        if len(cut):
            scenes += staged_scenes(cut, scenes, settings, rng)
        if len({scene.fold for scene in scenes if len(scene.own_marks)}) < 2:
            raise ValueError("These marks overlap, so none can be held out. Mark more calls.")
        learned = learn(scenes, encoder, settings, rng)

        self.settings_, self.encoder_ = settings, encoder
        self.outline_, self.likeness_, self.threshold_ = learned[:3]
        self.held_out_f1_, self.marked_share_ = learned.f1, learned.marked_share
        if learned.f1 < _POOR:
            warnings.warn(
                f"The detector finds held-out calls poorly, with an F1 of {learned.f1:.2f}. Check "
                "that the marks lie on the calls, and mark more of them.",
                stacklevel=2,
            )
        return self

    def predict(
        self, X: Any, *, time_zone: str | None = None, day_start: float | None = None
    ) -> pd.DataFrame:
        """Find the calls in whole recordings.

        A file that can't be read is left out, with a warning, and listed with the cause in the
        result's ``attrs["skipped"]``. If a run is interrupted, the same call goes on from the
        files that were finished.

        Parameters
        ----------
        X : path, list of paths or DataFrame
            Audio files, folders or tables, as for :func:`~skroar.datasets.list_recordings`.
        time_zone, day_start : optional
            As for :func:`~skroar.datasets.load_calls`.

        Returns
        -------
        DataFrame
            A row for each call: ``path``, ``start`` and ``end`` in seconds, and ``score`` from 0 to
            1; ``time`` and ``day``, if the recordings or X give them; and what else X says of the
            recording, such as its ``site``.
        """
        with self.finding(X, time_zone=time_zone, day_start=day_start) as found:
            return found

    @contextmanager
    def finding(
        self, X: Any, *, time_zone: str | None = None, day_start: float | None = None
    ) -> Iterator[pd.DataFrame]:
        """Yield the result of ``predict``, which stays on disk until the block ends without error.

        Use it where slow work follows, so that an interruption of that costs no search.
        """
        check_is_fitted(self)
        self._check_threshold()
        threshold = self.threshold_ if self.threshold is None else self.threshold
        self.encoder_.set_params(device=self.device, precision=self.precision)
        scanner = Scanner(self.settings_, self.encoder_, self.outline_, self.likeness_, threshold)
        listed = list_recordings(X, time_zone=time_zone, day_start=day_start)
        sources = _channels(listed)
        checkpoints = Checkpoints(home() / "unfinished" / scanner.fingerprint(), sources)
        results = scan_all(scanner, sources, checkpoints, self.n_jobs)

        skipped = [result for result in results if isinstance(result, str)]
        _report(skipped, len(sources))
        calls = [np.empty((0, 3)) if isinstance(own, str) else own for own in results]
        rows = np.repeat(np.arange(len(listed)), [len(own) for own in calls])
        found = pd.DataFrame(np.vstack(calls), columns=["start", "end", "score"])
        found = time_calls(found, listed, rows, time_zone, day_start)
        found.attrs["skipped"] = skipped
        yield found
        checkpoints.clear()

    def score(self, X: pd.DataFrame, y: Any = None) -> float:
        """Return the F1 of the calls found in fully marked recordings.

        A found call and a mark match, one to one, if they share 0.3 of their union.

        Parameters
        ----------
        X : DataFrame
            The marks. Their recordings are searched from end to end.
        y : ignored

        Returns
        -------
        float
        """
        if not (isinstance(X, pd.DataFrame) and "path" in X):
            raise ValueError("X must be a table of marks, with 'path', 'start' and 'end' columns.")
        found = self.predict(X.filter(["path", "channel"]))
        if found.attrs["skipped"]:
            raise AudioError(found.attrs["skipped"][0])
        marks = edges_by_path(X)
        hits = sum(is_hit(own, marks[path]).sum() for path, own in edges_by_path(found).items())
        return float(2 * hits / (len(found) + len(X)))

    def _check_threshold(self) -> None:
        given = self.threshold
        if given is not None and not (isinstance(given, Real) and 0 <= float(given) <= 1):
            raise ValueError(option("threshold") + f" must be from 0 to 1; got {given!r}.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _channels(listed: pd.DataFrame) -> list[Channel]:
    channels = listed.get("channel", [None] * len(listed))
    pairs = zip(listed["path"], channels, strict=True)
    return [(path, None if pd.isna(channel) else int(channel)) for path, channel in pairs]


def _sources(marks: Marks, cut: Clips, recordings: Any, settings: ScanSettings) -> list[Source]:
    """List the marked recordings, and then those of the unmarked ones that can be read."""
    used = {path for path, _ in marks} | {str(getattr(clip, "path", "")) for clip in cut.sources}
    listed = [] if recordings is None else _channels(list_recordings(recordings))
    unmarked = {source: np.empty((0, 2)) for source in listed if source[0] not in used}
    sources, skipped = [], []
    for (path, channel), edges in (marks | unmarked).items():
        try:
            header = read_header(path)
            settings.check_rate(header.sample_rate, path)
        except AudioError as error:
            skipped.append(str(error))
        else:
            n_frames = math.ceil(header.duration / settings.frame - 1e-6)
            sources.append(Source(path, channel, n_frames, edges / settings.frame))
    _report(skipped, len(marks) + len(unmarked))
    return sources


def _report(skipped: list[str], n_recordings: int) -> None:
    if skipped and len(skipped) == n_recordings:
        raise AudioError(skipped[0])
    if skipped:
        listed = "".join(f"\n  {cause}" for cause in skipped)
        warnings.warn(f"Skipped {len(skipped)} of {n_recordings} recordings:{listed}", stacklevel=3)
