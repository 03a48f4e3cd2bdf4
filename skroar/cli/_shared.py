"""What the commands share. Only the standard library is imported, so that help is quick."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._arguments import LOADING

if TYPE_CHECKING:
    import pandas as pd

TABLES = (".csv", ".txt")
_ENDINGS = {".csv": ".csv", ".txt": ".txt for a Raven table", ".inp": ".inp for MARK"}


def read_calls(
    source: str, args: Namespace, labelled: bool = True, **defaults: Any
) -> "pd.DataFrame":
    """Load calls with the options that the flags give, or else with these."""
    from ..datasets import load_calls

    options = defaults | flags(args, *LOADING)
    if "columns" in options:
        pairs = (text.partition("=") for text in options["columns"])
        options["columns"] = {k: None if v in ("", "None") else v for k, _, v in pairs}
    calls = load_calls(source, labelled=labelled, **options)
    is_one_of_several = isinstance(args.calls, list) and len(args.calls) > 1
    if calls.empty and not is_one_of_several:
        raise ValueError(f"{source} lists no calls.")
    return calls


def flags(args: Namespace, *names: str) -> dict[str, Any]:
    """Return those of these options that were given."""
    return {name: value for name, value in vars(args).items() if name in names}


def print_animals(calls: "pd.DataFrame") -> None:
    """Show what was taken for the animals before the work starts, so that a mistake is seen."""
    counts = calls.label.value_counts().sort_index()
    print("Animals (calls): " + ", ".join(f"{name} ({n})" for name, n in counts.items()))
    if calls.attrs["n_unmarked"]:
        print(f"Recordings with no marks, left out: {calls.attrs['n_unmarked']}")


def check_output(path: Path | None, args: Namespace, suffixes: tuple[str, ...] = ()) -> None:
    """Refuse an output file before the work, not after it."""
    from .._files import check_new, check_writable

    if path is None:
        return
    if path.is_dir() or not path.resolve().parent.is_dir():
        raise OSError(f"Can't write {path}: give a file's name, in a folder that exists.")
    if suffixes and path.suffix.lower() not in suffixes:
        endings = ", or in ".join(_ENDINGS[suffix] for suffix in suffixes)
        raise ValueError(f"The name must end in {endings}; got {path}.")
    outputs = [other.resolve() for other in vars(args).values() if isinstance(other, Path)]
    if outputs.count(path.resolve()) > 1:
        raise ValueError(f"{path} is named for two outputs.")
    check_new(path, args.overwrite)
    check_writable(path)
