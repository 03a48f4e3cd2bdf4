"""Name the animal in new calls, or answer 'unknown'. In whole recordings, find the calls first."""

import warnings
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .._arguments import CALLS, OF_RECORDINGS, Sources, add_reading
from .._finding import add_finding, require_detector, search, show
from .._history import add_history, check_history, check_times, save_history
from .._shared import TABLES, check_output, flags, read_calls

_LONGEST_CLIP = 20.0  # seconds, for a model that does not say how long its calls were
_SURELY_A_CLIP = 5.0  # seconds, for a model that can't search


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("model", metavar="MODEL", help="a file from skroar train")
    parser.add_argument(
        "calls", metavar="AUDIO_OR_TABLE", nargs="+", action=Sources, help=f"audio, {CALLS}"
    )
    add_finding(parser)
    add_history(parser)
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--find", action="store_true", help="search every file, ignoring any marks")
    kinds.add_argument("--clips", action="store_true", help="take each unmarked file for one call")
    add_reading(parser)


def run(args: Namespace) -> None:
    """Name the animal in each call."""
    import pandas as pd

    from ...classifiers import OpenSetClassifier
    from ...datasets import save_calls
    from ...evaluation import identify
    from ...persistence import load_model

    check_output(args.output, args, TABLES)
    check_history(args)
    model = load_model(args.model)
    if not hasattr(model, "classes_"):
        advice = " It can only find calls: use skroar find." * hasattr(model, "finding")
        raise ValueError(f"{args.model} does not hold a fitted classifier.{advice}")
    calls, recordings = _calls_and_recordings(model, args)
    if args.history:
        check_times(calls, recordings, args)
    if isinstance(model, OpenSetClassifier):
        model.warn_if_near_chance()
    else:
        warnings.warn("This model names a known animal even for a stranger.", stacklevel=1)
    skipped = []
    with ExitStack() as unfinished:
        if len(recordings):
            found = unfinished.enter_context(
                search(require_detector(model, args), recordings, args)
            )
            skipped = found.attrs["skipped"]
            found = found.rename(columns={"score": "detection_score"})
            calls = pd.concat([calls, found]) if len(calls) else found
        table = identify(model, calls)
        if args.output:
            save_calls(table, args.output, args.overwrite)
        if args.history:
            table.attrs["skipped"] = skipped
            save_history(table, recordings, args)
        _print_results(table, args)


def _print_results(table: Any, args: Namespace) -> None:
    if args.output:
        print(f"Identified {len(table)} calls: {args.output}")
    else:
        shown = table.filter(["path", "start", "end", "prediction", "score", "runner_up"])
        if table.problem.notna().any():
            shown["problem"] = table.problem.fillna("").to_numpy()
        show(shown)
    if args.history:
        print(f"Who was heard when: {args.history}")


def _calls_and_recordings(model: Any, args: Namespace) -> tuple[Any, Any]:
    """Return the calls that are marked or cut already, and the recordings to search."""
    import pandas as pd

    from ...audio import read_header
    from ...datasets import list_recordings

    if args.find:
        require_detector(model, args)
        return [], list_recordings(args.calls, **flags(args, *OF_RECORDINGS))
    finds = hasattr(model, "detector_") and not args.clips
    sources = _read_all(args) if finds else [read_calls(s, args, False) for s in args.calls]
    rows = pd.concat(sources)
    is_long = rows.reindex(columns=["start", "end"]).isna().all(axis=1).to_numpy(copy=True)
    longest = float("inf") if args.clips else _longest_clip(model)
    is_long[is_long] = [read_header(path).duration > longest for path in rows.path[is_long]]
    if is_long.any() and not finds:
        raise ValueError(
            f"{rows.path[is_long].iloc[0]} is over {longest:.0f} s long, so it is taken for a "
            f"recording, and {args.model} can't find calls. Train it on calls that are marked in "
            "longer recordings, or with --recordings. If each file is one call, add --clips."
        )
    return rows[~is_long], rows[is_long]


def _read_all(args: Namespace) -> list[Any]:
    """Read every source, so that a damaged recording costs no other its results."""
    from ...datasets import is_audio

    tables, errors = [], []
    for source in args.calls:
        is_sound = is_audio(Path(source)) or Path(source).is_dir()
        on_error = "skip" if is_sound else "raise"
        try:
            tables.append(read_calls(source, args, False, whole_recordings=True, on_error=on_error))
        except ValueError as error:
            if flags(args, "on_error").get("on_error", on_error) == "raise":
                raise
            errors.append(error)
    if not tables:
        raise errors[0]
    for cause in errors:
        warnings.warn("Skipped " + str(cause), stacklevel=1)
    return tables


def _longest_clip(model: Any) -> float:
    """Return the seconds past which a file is a recording, and not one call with its margins."""
    if not hasattr(model, "longest_call_"):
        return _LONGEST_CLIP
    longest = 2 * model.longest_call_ + 1
    if hasattr(model, "detector_"):
        return float(min(longest, 4 * model.detector_.settings_.span + 1))
    return float(max(longest, _SURELY_A_CLIP))
