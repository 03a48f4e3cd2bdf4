"""Add a new animal, or more calls of a known one, to a saved model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._arguments import CALLS, add_reading
from .._shared import check_output, print_animals, read_calls


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("model", metavar="MODEL", help="a file from skroar train")
    parser.add_argument("calls", metavar="CALLS", help=f"audio, {CALLS}")
    parser.add_argument("--name", help="the animal that made all the calls (default: their labels)")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="MODEL", help="default: MODEL, with --overwrite"
    )
    add_reading(parser)


def run(args: Namespace) -> None:
    """Enrol the calls, and save the model."""
    from ...classifiers import OpenSetClassifier
    from ...persistence import load_model, save_model

    output = args.output or Path(args.model)
    if args.output is None and not args.overwrite:
        raise ValueError(f"Name a new file with -o, or add --overwrite to replace {args.model}.")
    check_output(output, args)
    model = load_model(args.model)
    if not isinstance(model, OpenSetClassifier):
        raise ValueError(
            f"{args.model} has no threshold for strangers, so it can't enrol. Train it again on "
            "all the calls, with a 'bout' or 'day' column."
        )
    calls = read_calls(args.calls, args, labelled=args.name is None)
    if args.name is not None:
        if "label" in calls and calls.label.nunique() > 1:
            raise ValueError(
                f"{args.calls} labels {calls.label.nunique()} animals, which --name would make "
                "one. Leave it out, or give only that animal's calls."
            )
        calls["label"] = args.name.strip()
    print_animals(calls)
    new = sorted(set(calls.label).difference(model.classes_))
    save_model(model.enroll(calls, calls.label), output)
    print(f"New animals: {', '.join(new) or 'none'}. {len(model.classes_)} are known: {output}")
