"""The commands: each reads its input, calls the library and writes the result."""

import sys
import tempfile
import warnings
from argparse import Namespace
from pathlib import Path

import pandas as pd

from .. import evaluation
from .._groups import find_groups, resolve_groups
from ..classifiers import OpenSetClassifier
from ..datasets import load_calls, make_roars, save_calls
from ..model_selection import LeaveOneBoutOut, LeaveOneDayOut
from ..persistence import load_model, save_model
from ..presets import make_identifier
from ._arguments import LOADING

_TABLES = (".csv", ".txt")


def demo(args: Namespace) -> None:
    """Evaluate the default identifier on the synthetic roars."""
    _check_output(args.report, args)
    calls = make_roars()
    result = evaluation.evaluate(make_identifier(), calls, calls.label)
    print(f"Synthetic roars: {result}")
    report = args.report or Path(tempfile.mkdtemp(prefix="skroar-"), "report.html")
    print(f"\nReport: {result.to_html(report, title='skroar on synthetic roars')}")


def evaluate(args: Namespace) -> None:
    """Evaluate the default identifier on the user's calls."""
    _check_output(args.report, args)
    _check_output(args.predictions, args, _TABLES)
    calls = _load(args.calls, args)
    _print_animals(calls)
    splitter = {"days": LeaveOneDayOut, "bouts": LeaveOneBoutOut}.get(args.hold_out)
    if splitter and splitter().unit not in calls:
        raise ValueError(
            f"{args.calls} gives no {args.hold_out} or times, so none can be held out."
        )
    cv = splitter(args.folds) if splitter else args.folds
    result = evaluation.evaluate(make_identifier(), calls, calls.label, cv=cv)
    print(result)
    if args.report:
        print(f"\nReport: {result.to_html(args.report, title=Path(args.calls).name)}")
    if args.predictions:
        save_calls(result.predictions, args.predictions, args.overwrite)
        print(f"Predictions: {args.predictions}")


def train(args: Namespace) -> None:
    """Fit the default identifier, with a threshold for strangers if bouts are known."""
    _check_output(args.output, args)
    calls = _load(args.calls, args)
    _print_animals(calls)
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


def identify(args: Namespace) -> None:
    """Name the animal in each call."""
    _check_output(args.output, args, _TABLES)
    model = load_model(args.model)
    if not hasattr(model, "classes_"):
        raise ValueError(f"{args.model} does not hold a fitted classifier.")
    calls = pd.concat([_load(source, args, labelled=False) for source in args.calls])
    if not isinstance(model, OpenSetClassifier):
        warnings.warn("This model names a known animal even for a stranger.", stacklevel=1)
    table = evaluation.identify(model, calls)
    if args.output:
        save_calls(table, args.output, args.overwrite)
        print(f"Identified {len(table)} calls: {args.output}")
    else:
        shown = table.filter(["path", "start", "end", "prediction", "score", "runner_up"])
        print(shown.to_string(index=False, float_format="{:.3f}".format))


def _load(source: str, args: Namespace, labelled: bool = True) -> pd.DataFrame:
    options = {name: value for name, value in vars(args).items() if name in LOADING}
    if "columns" in options:
        pairs = (text.partition("=") for text in options["columns"])
        options["columns"] = {k: None if v in ("", "None") else v for k, _, v in pairs}
    calls = load_calls(source, labelled=labelled, **options)
    for row in calls.attrs["skipped"][1:]:  # the warning gave the first
        print(f"  Also skipped: {row}", file=sys.stderr)
    if calls.empty and (labelled or len(args.calls) == 1):
        raise ValueError(f"{source} lists no calls.")
    return calls


def _has_two_bouts(calls: pd.DataFrame) -> bool:
    """Tell whether any animal has a bout that the model can hold out, and another to learn from."""
    if resolve_groups("bout", calls, calls.label) is None:
        return False
    bouts = pd.Series(find_groups(calls, calls.label))
    return bool(bouts.groupby(calls.label).nunique().max() > 1)


def _print_animals(calls: pd.DataFrame) -> None:
    """Show what was taken for the animals before the work starts, so that a mistake is seen."""
    counts = calls.label.value_counts().sort_index()
    print("Animals (calls): " + ", ".join(f"{name} ({n})" for name, n in counts.items()))
    if calls.attrs["n_unmarked"]:
        print(f"Recordings with no marks, left out: {calls.attrs['n_unmarked']}")


def _check_output(path: Path | None, args: Namespace, suffixes: tuple[str, ...] = ()) -> None:
    """Refuse an output file before the work, not after it."""
    if path is None:
        return
    if path.is_dir() or not path.resolve().parent.is_dir():
        raise OSError(f"Can't write {path}: give a file's name, in a folder that exists.")
    if suffixes and path.suffix.lower() not in suffixes:
        raise ValueError(f"The name must end in .csv, or in .txt for a Raven table; got {path}.")
    outputs = [other.resolve() for other in vars(args).values() if isinstance(other, Path)]
    if outputs.count(path.resolve()) > 1:
        raise ValueError(f"{path} is named for two outputs.")
    if path.exists() and not args.overwrite:
        raise FileExistsError(f"{path} exists already. Choose another name, or add --overwrite.")
