"""The command's arguments. Only the standard library is imported, so that help is quick."""

import argparse
import glob
import importlib
import os
import pkgutil
from collections.abc import Callable, Iterable
from typing import Any

from .. import __version__
from .._messages import option
from . import commands

# The options of load_calls, each of which is a flag of the same name.
LOADING: dict[str, dict[str, Any]] = {
    "columns": {
        "metavar": "NAME=HEADER",
        "action": "append",
        "help": "as in label=Lion; repeatable",
    },
    "pattern": {"help": 'take columns from paths, as in "{label}/{day}/{bout}_*.wav"'},
    "audio": {"metavar": "PATH", "help": "where the recordings are, if not beside the table"},
    "band": {"action": "store_true", "help": "keep only the frequencies in each selection's box"},
    "time_zone": {"metavar": "ZONE", "help": "the local zone, as in Africa/Harare"},
    "date_order": {"choices": ["dmy", "mdy"], "help": "how to read 03/04/2020"},
    "day_start": {"metavar": "HOUR", "type": float, "help": "when a day turns over (default 12)"},
    "max_gap": {"metavar": "SECONDS", "type": float, "help": "between a bout's calls (default 60)"},
    "sheet": {"help": "the workbook's sheet"},
    "encoding": {"help": "if not Unicode or Windows-1252, as in cp1251"},
    "allow_labels": {
        "metavar": "NAME",
        "action": "append",
        "help": "an animal's name that reads as doubt, such as None; repeatable",
    },
    "on_error": {"choices": ["raise", "skip"], "help": "stop at bad rows (default), or skip them"},
}
OF_RECORDINGS = ("pattern", "time_zone", "day_start")  # those that list_recordings has too
CALLS = "a CSV, TSV or xlsx table, marks from Raven, Audacity, Praat and the like, or a folder"


def make_parser() -> argparse.ArgumentParser:
    """Build the parser of all the commands."""
    parser = argparse.ArgumentParser("skroar", description="Tell which animal made a call.")
    parser.add_argument("--version", action="version", version=f"skroar {__version__}")
    parsers = parser.add_subparsers(dest="command", required=True)
    for found in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{found.name}")
        own = parsers.add_parser(found.name, help=command.__doc__, description=command.__doc__)
        own.add_argument("--overwrite", action="store_true", help="replace existing output files")
        own.set_defaults(run=command.run)
        command.add_arguments(own)
    return parser


def add_reading(parser: argparse.ArgumentParser, names: Iterable[str] = LOADING) -> None:
    """Give a command the flags that say how to read its calls."""
    group = parser.add_argument_group("reading the calls")
    for name in names:
        group.add_argument(option(name).command, default=argparse.SUPPRESS, **LOADING[name])


def whole_number(least: int) -> Callable[[str], int]:
    """Return the ``type`` of a flag that takes a whole number of at least ``least``."""

    def read(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"must be a whole number, {least} or more; got {text}")
        return int(text)

    return read


class Sources(argparse.Action):
    """Take paths, and expand wildcards such as ``*.wav``, which Windows' shells leave alone."""

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: Any = None) -> None:
        paths = []
        for text in values:
            matches = [] if os.path.lexists(text) else glob.glob(text.replace("[", "[[]"))  # noqa: PTH207
            paths += sorted(matches) or [text]
        setattr(namespace, self.dest, paths)
