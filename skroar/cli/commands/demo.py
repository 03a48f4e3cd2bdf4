"""Evaluate the default identifier on synthetic roars."""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._shared import check_output


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "--report", type=Path, metavar="HTML", help="default: in a temporary folder"
    )


def run(args: Namespace) -> None:
    """Evaluate the default identifier on the synthetic roars."""
    from ...datasets import make_roars
    from ...evaluation import evaluate
    from ...presets import make_identifier

    check_output(args.report, args)
    calls = make_roars()
    result = evaluate(make_identifier(), calls, calls.label)
    print(f"Synthetic roars: {result}")
    report = args.report or Path(tempfile.mkdtemp(prefix="skroar-"), "report.html")
    print(f"\nReport: {result.to_html(report, title='skroar on synthetic roars')}")
