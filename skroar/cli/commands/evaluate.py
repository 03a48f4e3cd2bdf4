"""Score the default identifier on held-out days or bouts."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._arguments import CALLS, add_reading
from .._shared import TABLES, check_output, print_animals, read_calls


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("calls", metavar="CALLS", help=CALLS)
    parser.add_argument("--report", type=Path, metavar="HTML", help="write the report")
    parser.add_argument("--predictions", type=Path, metavar="CSV", help="write each call's result")
    parser.add_argument("--hold-out", choices=["days", "bouts"], help="default: days, else bouts")
    parser.add_argument("--folds", type=int, help="pack the days or bouts into this many folds")
    add_reading(parser)


def run(args: Namespace) -> None:
    """Evaluate the default identifier on the user's calls."""
    from ...datasets import save_calls
    from ...evaluation import evaluate
    from ...model_selection import LeaveOneBoutOut, LeaveOneDayOut
    from ...presets import make_identifier

    check_output(args.report, args)
    check_output(args.predictions, args, TABLES)
    calls = read_calls(args.calls, args)
    print_animals(calls)
    splitter = {"days": LeaveOneDayOut, "bouts": LeaveOneBoutOut}.get(args.hold_out)
    if splitter and splitter().unit not in calls:
        raise ValueError(
            f"{args.calls} gives no {args.hold_out} or times, so none can be held out."
        )
    cv = splitter(args.folds) if splitter else args.folds
    result = evaluate(make_identifier(), calls, calls.label, cv=cv)
    print(result)
    if args.report:
        print(f"\nReport: {result.to_html(args.report, title=Path(args.calls).name)}")
    if args.predictions:
        save_calls(result.predictions, args.predictions, args.overwrite)
        print(f"Predictions: {args.predictions}")
