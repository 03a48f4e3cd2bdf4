"""Write each call's voice vector as a table, for R and the like."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._arguments import CALLS, Sources, add_reading, whole_number
from .._shared import check_output, read_calls


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("model", metavar="MODEL", help="a file from skroar train")
    parser.add_argument(
        "calls", metavar="AUDIO_OR_TABLE", nargs="+", action=Sources, help=f"audio, {CALLS}"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", required=True)
    parser.add_argument(
        "--dimensions",
        type=whole_number(1),
        default=128,
        metavar="N",
        help="the most columns (default 128)",
    )
    add_reading(parser)


def run(args: Namespace) -> None:
    """Put the voice vectors beside the calls' own columns."""
    import pandas as pd

    from ...datasets import save_calls
    from ...evaluation import embed
    from ...persistence import load_model

    check_output(args.output, args, (".csv",))
    model = load_model(args.model)
    if not hasattr(model, "classes_"):
        raise ValueError(f"{args.model} does not hold a fitted classifier.")
    calls = pd.concat([read_calls(source, args, labelled=False) for source in args.calls])
    table = embed(model, calls, n_dimensions=args.dimensions)
    save_calls(table, args.output, args.overwrite)
    print(f"Embedded {len(table)} calls, in voice_1 to {table.columns[-1]}: {args.output}")
