"""The process of the ``skroar`` command, which ``python -m skroar`` also starts."""

import gc

from .cli import main


def run() -> int:
    """Run the command without searching torch's million lasting objects for garbage."""
    gc.set_threshold(50_000)
    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(run())
