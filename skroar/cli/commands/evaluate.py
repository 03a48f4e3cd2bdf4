"""Score the model that train saves on held-out days or bouts."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._arguments import CALLS, add_reading, whole_number
from .._shared import TABLES, check_output, print_animals, read_calls


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("calls", metavar="CALLS", help=CALLS)
    parser.add_argument("--report", type=Path, metavar="HTML", help="write the report")
    parser.add_argument("--predictions", type=Path, metavar="CSV", help="write each call's result")
    parser.add_argument("--hold-out", choices=["days", "bouts"], help="default: days, else bouts")
    parser.add_argument(
        "--folds", type=whole_number(2), help="pack the days or bouts into this many folds"
    )
    parser.add_argument(
        "--by",
        metavar="COLUMN",
        action="append",
        default=[],
        help="also give the accuracy by this column, such as site; repeatable",
    )
    parser.add_argument("--false-reject-rate", type=float, metavar="SHARE", help="as for train")
    add_reading(parser)


def run(args: Namespace) -> None:
    """Evaluate the default identifier, with a threshold for strangers if bouts are known."""
    from ..._groups import resolve_groups
    from ...classifiers import OpenSetClassifier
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
    for name in set(args.by).difference(calls.columns):
        raise ValueError(f"{args.calls} has no column {name!r}, only {', '.join(calls.columns)}.")
    cv = splitter(args.folds) if splitter else args.folds
    model = make_identifier()
    if args.false_reject_rate is not None or resolve_groups("bout", calls, calls.label) is not None:
        model = OpenSetClassifier(model, false_reject_rate=args.false_reject_rate)
    result = evaluate(model, calls, calls.label, cv=cv)
    if args.predictions:
        save_calls(result.predictions, args.predictions, args.overwrite)
    if args.report:
        result.to_html(args.report, title=Path(args.calls).name, by=args.by)

    print(result)
    for name in args.by:
        print(f"\n{result.by(name).to_string(float_format='{:.1%}'.format)}")
    if args.report:
        print(f"\nReport: {args.report}")
    if args.predictions:
        print(f"Predictions: {args.predictions}")
