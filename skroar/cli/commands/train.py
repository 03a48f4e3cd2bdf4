"""Fit the default identifier, and a detector if the calls are marked in recordings."""

import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from .._arguments import CALLS, add_reading
from .._shared import check_output, print_animals, read_calls


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("calls", metavar="CALLS", help=CALLS)
    parser.add_argument("-o", "--output", type=Path, metavar="MODEL", required=True)
    parser.add_argument(
        "--false-reject-rate",
        type=float,
        metavar="SHARE",
        help="of known animals' calls that may be called unknown (default: balanced)",
    )
    parser.add_argument(
        "--recordings", metavar="PATH", help="unmarked ones, to fit a detector from cut clips"
    )
    parser.add_argument(
        "--detector-only", action="store_true", help="only find calls; the marks need no names"
    )
    add_reading(parser)


def run(args: Namespace) -> None:
    """Fit what the calls allow, and save it in one file."""
    from ...audio import as_clips
    from ...detection import CallDetector
    from ...persistence import save_model

    check_output(args.output, args)
    calls = read_calls(args.calls, args, labelled=not args.detector_only)
    clips = as_clips(calls)
    finds = bool(args.recordings) or _marks_recordings(clips)
    if not args.detector_only:
        print_animals(calls)
    if args.detector_only or (finds and calls.label.nunique() == 1):
        detector = CallDetector().fit(calls, recordings=args.recordings)
        save_model(detector, args.output)
        print(f"Trained on {len(calls)} calls, to find calls and not to name them: {args.output}")
        _print_figures(detector)
        return

    finder = None
    try:
        finder = CallDetector().fit(calls, recordings=args.recordings) if finds else None
    except ValueError as error:
        if args.recordings:
            raise
        warnings.warn("This model can't find calls in recordings. " + str(error), stacklevel=1)
    model = _fit_identifier(calls, args)
    model.longest_call_ = float(clips.describe()[1].max())
    if finder is not None:
        model.detector_ = finder
    save_model(model, args.output)
    print(f"Trained on {len(calls)} calls of {len(model.classes_)} animals: {args.output}")
    _print_figures(model)


def _print_figures(model: Any) -> None:
    """Say how the model's parts did on calls that they held out."""
    detector = getattr(model, "detector_", model)
    if hasattr(detector, "held_out_f1_"):
        print(f"Finding held-out calls: F1 {detector.held_out_f1_:.2f}")
    if hasattr(model, "false_reject_rate_"):
        print(f"Held-out calls of known animals called unknown: {model.false_reject_rate_:.0%}")
        if model.false_accept_rate_ is not None:
            print(f"Calls of held-out animals given a name: {model.false_accept_rate_:.0%}")


def _marks_recordings(clips: Any) -> bool:
    """Tell whether any marked file is more than a clip: one call, with margins."""
    from ...audio import read_header
    from ...detection import sort_marks

    return any(
        len(marks) > 1 or read_header(path).duration > 2 * (marks[0, 1] - marks[0, 0]) + 1
        for (path, _), marks in sort_marks(clips)[0].items()
    )


def _fit_identifier(calls: Any, args: Namespace) -> Any:
    """Fit the default identifier, with a threshold for strangers if bouts are known."""
    from ...classifiers import OpenSetClassifier
    from ...presets import make_identifier

    model = make_identifier()
    if not _has_two_bouts(calls) and args.false_reject_rate is None:
        warnings.warn(
            "No animal is known to have two bouts, so this model can't tell a stranger, and its "
            "scores will be too confident. Add a 'day' or 'bout' column, or more recordings.",
            stacklevel=1,
        )
    else:
        model = OpenSetClassifier(model, false_reject_rate=args.false_reject_rate)
    return model.fit(calls, calls.label)


def _has_two_bouts(calls: Any) -> bool:
    """Tell whether any animal has a bout that the model can hold out, and another to learn from."""
    from ..._groups import find_groups, resolve_groups

    if resolve_groups("bout", calls, calls.label) is None:
        return False
    bouts = calls.assign(bout=find_groups(calls, calls.label)).bout
    return bool(bouts.groupby(calls.label).nunique().max() > 1)
