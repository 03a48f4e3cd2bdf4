"""The season's table of who was heard when, from the command line."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ._shared import check_output, flags


def add_history(parser: ArgumentParser) -> None:
    """Give a command the flags for the season's table."""
    parser.add_argument(
        "--history",
        type=Path,
        metavar="FILE",
        help="also write who was heard when: a .csv name, or .inp for MARK",
    )
    parser.add_argument(
        "--period",
        type=lambda text: int(text) if text.isdecimal() else text,
        help="of each occasion in --history: days, week, month, year or as in 6h (default 1)",
    )


def check_history(args: Namespace) -> None:
    """Refuse bad flags before the work."""
    check_output(args.history, args, (".csv", ".inp"))
    if args.period is not None:
        from ..survey._occasions import as_step

        as_step(args.period)
        if args.history is None:
            raise ValueError("--period needs --history.")


def check_times(calls: Any, searched: Any, args: Namespace) -> None:
    """Refuse calls and recordings that can't be put in occasions, before the work."""
    import pandas as pd

    _tabulate(pd.DataFrame(calls).assign(prediction="unknown"), searched, args)


def _tabulate(answers: Any, searched: Any, args: Namespace) -> Any:
    from ..survey import detection_history

    options = flags(args, "period", "max_gap", "time_zone", "day_start")
    return detection_history(answers, searched if len(searched) else None, **options)


def save_history(answers: Any, searched: Any, args: Namespace) -> None:
    """Write the table. The recordings that were ``searched`` tell silence from no recording."""
    from .._files import write_text
    from ..datasets._values import disarm
    from ..survey import capture_strings

    history = _tabulate(answers, searched, args)
    if args.history.suffix.lower() == ".inp":
        capture_strings(history, args.history, args.overwrite)
    else:
        text = history.rename(index=disarm).to_csv(lineterminator="\r\n")
        write_text(args.history, text, for_excel=True)
