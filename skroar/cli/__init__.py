"""The ``skroar`` command."""

import sys
import warnings
from collections.abc import Sequence

from ._arguments import as_flags, make_parser

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    args = make_parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            args.run(args)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        return 141
    except (ValueError, OSError, MemoryError) as error:
        _say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _say(message: str) -> None:
    print(f"skroar: {as_flags(message)}", file=sys.stderr)
