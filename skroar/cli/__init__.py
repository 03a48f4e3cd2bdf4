"""The ``skroar`` command."""

import io
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

from .._messages import for_command
from ._arguments import make_parser

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whose encoding may lack a name's letters
            stream.reconfigure(errors="backslashreplace")
    args = make_parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            args.run(args)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        return 141
    except OSError as error:
        _say("error", f"{error.filename}: {error.strerror}." if error.filename else error)
        return 1
    except (ValueError, MemoryError, ImportError) as error:
        _say("error", error)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _say(kind: str, message: object) -> None:
    with suppress(OSError):  # a warning that can't be shown must not stop the work
        print(f"skroar: {kind}: {for_command(message)}", file=sys.stderr)
