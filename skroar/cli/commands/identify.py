"""Name the animal in new calls, or answer 'unknown'."""

import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._arguments import CALLS, add_reading
from .._shared import TABLES, check_output, read_calls


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("model", metavar="MODEL", help="a file from skroar train")
    parser.add_argument("calls", metavar="AUDIO_OR_TABLE", nargs="+", help=f"audio, {CALLS}")
    parser.add_argument(
        "-o", "--output", type=Path, help="a .csv name, or .txt for a Raven table (default: print)"
    )
    add_reading(parser)


def run(args: Namespace) -> None:
    """Name the animal in each call."""
    import pandas as pd

    from ...classifiers import OpenSetClassifier
    from ...datasets import save_calls
    from ...evaluation import identify
    from ...persistence import load_model

    check_output(args.output, args, TABLES)
    model = load_model(args.model)
    if not hasattr(model, "classes_"):
        raise ValueError(f"{args.model} does not hold a fitted classifier.")
    calls = pd.concat([read_calls(source, args, labelled=False) for source in args.calls])
    if isinstance(model, OpenSetClassifier):
        model.warn_if_near_chance()
    else:
        warnings.warn("This model names a known animal even for a stranger.", stacklevel=1)
    table = identify(model, calls)
    if args.output:
        save_calls(table, args.output, args.overwrite)
        print(f"Identified {len(table)} calls: {args.output}")
    else:
        shown = table.filter(["path", "start", "end", "prediction", "score", "runner_up"])
        if table.problem.notna().any():
            shown["problem"] = table.problem.fillna("").to_numpy()
        print(shown.to_string(index=False, float_format="{:.3f}".format))
