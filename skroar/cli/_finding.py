"""What the commands that search recordings share."""

from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ._arguments import whole_number
from ._shared import flags


def add_finding(parser: ArgumentParser) -> None:
    """Give a command the flags that say how to search, and where the calls go."""
    parser.add_argument(
        "-o", "--output", type=Path, help="a .csv name, or .txt for a Raven table (default: print)"
    )
    parser.add_argument(
        "--threshold", type=float, metavar="SCORE", help="the least for a found call, from 0 to 1"
    )
    parser.add_argument(
        "--jobs", type=_jobs, metavar="N", help="recordings to search at once; -1 for every core"
    )


def _jobs(text: str) -> int:
    return -1 if text == "-1" else whole_number(1)(text)


def require_detector(model: Any, args: Namespace) -> Any:
    """Return the detector that a model is, or holds, set up as the flags say."""
    from ..detection import CallDetector

    detector = getattr(model, "detector_", model)
    if not isinstance(detector, CallDetector):
        raise ValueError(
            f"{args.model} can't find calls. Train it on calls that are marked in longer "
            "recordings, or on cut clips with --recordings."
        )
    if args.threshold is not None:
        detector.set_params(threshold=args.threshold)
    return detector.set_params(n_jobs=args.jobs)


def search(detector: Any, recordings: Any, args: Namespace) -> AbstractContextManager[Any]:
    """Find the calls. Until the block ends, the same command would not have to search again."""
    return detector.finding(recordings, **flags(args, "time_zone", "day_start"))


def show(table: Any) -> None:
    """Print a table of calls."""
    print(table.to_string(index=False, float_format="{:.3f}".format) if len(table) else "No calls.")
