"""Fit the default identifier and save it."""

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
    add_reading(parser)


def run(args: Namespace) -> None:
    """Fit the default identifier, with a threshold for strangers if bouts are known."""
    from ...classifiers import OpenSetClassifier
    from ...persistence import save_model
    from ...presets import make_identifier

    check_output(args.output, args)
    calls = read_calls(args.calls, args)
    print_animals(calls)
    model = make_identifier()
    if not _has_two_bouts(calls) and args.false_reject_rate is None:
        warnings.warn(
            "No animal is known to have two bouts, so this model can't tell a stranger, and its "
            "scores will be too confident. Add a 'day' or 'bout' column, or more recordings.",
            stacklevel=1,
        )
    else:
        model = OpenSetClassifier(model, false_reject_rate=args.false_reject_rate)
    save_model(model.fit(calls, calls.label), args.output)
    print(f"Trained on {len(calls)} calls of {len(model.classes_)} animals: {args.output}")
    if isinstance(model, OpenSetClassifier):
        print(f"Held-out calls of known animals called unknown: {model.false_reject_rate_:.0%}")
        if model.false_accept_rate_ is not None:
            print(f"Calls of held-out animals given a name: {model.false_accept_rate_:.0%}")


def _has_two_bouts(calls: Any) -> bool:
    """Tell whether any animal has a bout that the model can hold out, and another to learn from."""
    from ..._groups import find_groups, resolve_groups

    if resolve_groups("bout", calls, calls.label) is None:
        return False
    bouts = calls.assign(bout=find_groups(calls, calls.label)).bout
    return bool(bouts.groupby(calls.label).nunique().max() > 1)
