"""Find the calls in whole recordings, without naming them."""

from argparse import ArgumentParser, Namespace

from .._arguments import OF_RECORDINGS, Sources, add_reading
from .._finding import add_finding, require_detector, search, show
from .._shared import TABLES, check_output, flags


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("model", metavar="MODEL", help="a file from skroar train")
    parser.add_argument(
        "recordings",
        metavar="RECORDINGS",
        nargs="+",
        action=Sources,
        help="audio, folders, or tables of paths",
    )
    add_finding(parser)
    add_reading(parser, OF_RECORDINGS)


def run(args: Namespace) -> None:
    """Search the recordings, and write or print the calls."""
    from ...datasets import list_recordings, save_calls
    from ...persistence import load_model

    check_output(args.output, args, TABLES)
    detector = require_detector(load_model(args.model), args)
    listed = list_recordings(args.recordings, **flags(args, *OF_RECORDINGS))
    with search(detector, listed, args) as found:
        if args.output:
            save_calls(found, args.output, args.overwrite)
            searched = len(listed) - len(found.attrs["skipped"])
            print(f"Found {len(found)} calls in {searched} recordings: {args.output}")
        else:
            show(found)
