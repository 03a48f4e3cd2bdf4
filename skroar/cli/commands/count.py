"""Count the animals in calls that nobody has labelled, and group the calls by animal."""

import itertools
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._arguments import CALLS, add_reading
from .._shared import TABLES, check_output, read_calls

if TYPE_CHECKING:
    import pandas as pd


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("calls", metavar="CALLS", help=f"audio, {CALLS}")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("counted.csv"),
        help="the calls with their labels: a .csv name, or .txt for Raven (default: counted.csv)",
    )
    parser.add_argument("--report", type=Path, metavar="HTML", help="default: beside the table")
    parser.add_argument(
        "--groups", metavar="COLUMN", help="calls with one value here are known to share a caller"
    )
    parser.add_argument("--model", help="a file from skroar train, whose voice space is used")
    parser.add_argument(
        "--strangers", action="store_true", help="count only the calls that --model calls unknown"
    )
    add_reading(parser)


def run(args: Namespace) -> None:
    """Group the calls, and write the table and the report."""
    from ..._files import write_text
    from ...cluster import CallerClustering
    from ...persistence import load_model
    from ...plotting._count import render_count

    check_output(args.output, args, TABLES)
    args.report = args.report or args.output.with_suffix(".html")
    args.unplaced = args.output.with_stem(f"{args.output.stem}_unplaced")
    check_output(args.report, args)
    check_output(args.unplaced, args)
    model = load_model(args.model) if args.model else None
    calls = _calls_to_count(args, model)
    clustering = CallerClustering(model).fit(calls, groups=calls.get(args.groups))

    names = _new_names(clustering.n_animals_, getattr(model, "classes_", ()))
    labels = [names[k] if k >= 0 else None for k in clustering.labels_]
    _save_tables(calls, labels, args)
    title = f"Animals in {Path(args.calls).name}"
    write_text(args.report, render_count(clustering, calls, names, title=title))

    low, high = clustering.n_animals_range_
    print(f"Animals: {clustering.n_animals_} (range {low} to {high}), in {len(calls)} calls")
    if clustering.overlap_:
        warnings.warn(
            "These voices overlap, so many labels will be wrong. Go by the range.", stacklevel=1
        )
    print(f"Labelled {len(labels) - labels.count(None)} calls: {args.output}")
    if args.unplaced.exists():
        print(f"Could not place {labels.count(None)} calls: {args.unplaced}")
    print(f"Report: {args.report}")


def _calls_to_count(args: Namespace, model: Any) -> "pd.DataFrame":
    from ...classifiers import OpenSetClassifier

    if args.strangers and not isinstance(model, OpenSetClassifier):
        raise ValueError("--strangers needs a --model that has a threshold for strangers.")
    calls = read_calls(args.calls, args, labelled=False)
    if args.groups is not None and args.groups not in calls:
        raise ValueError(
            f"{args.calls} has no column {args.groups!r} for --groups; it has {list(calls)}."
        )
    if args.strangers:
        calls = calls[(model.identify(calls).prediction == model.unknown_label_).to_numpy()]
        if calls.empty:
            raise ValueError(f"{args.model} finds no stranger in {args.calls}.")
    return calls


def _new_names(n_animals: int, known: Collection[Any]) -> list[str]:
    """Name the animals, so that enrolling them can't add their calls to a known one's."""
    names = (f"animal{number:02}" for number in itertools.count(1))
    return list(itertools.islice((name for name in names if name not in set(known)), n_animals))


def _save_tables(calls: "pd.DataFrame", labels: list[str | None], args: Namespace) -> None:
    """Write the calls that have no animal apart, as training refuses a blank label."""
    import pandas as pd

    from ...datasets import save_calls
    from ...evaluation._identify import add_columns

    table = add_columns(calls, pd.DataFrame({"label": labels}))
    placed = table.label.notna()
    save_calls(table[placed], args.output, args.overwrite)
    if not placed.all() or args.unplaced.exists():
        save_calls(table[~placed], args.unplaced, args.overwrite)
