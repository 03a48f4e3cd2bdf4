"""Calls on their way from a file to a table, and what is wrong with them."""

from dataclasses import dataclass, field
from typing import Any

MEASURES = ("start", "end", "channel", "low", "high", "box_low", "box_high")
TEXTS = ("path", "label", "day", "bout", "date", "prediction", "runner_up")


@dataclass
class Row:
    """A call, or a file that gave none. ``cells`` holds `MEASURES` as floats, others as text."""

    source: str  # the table that lists the call; blank for an audio file
    number: int | None = None
    cells: dict[str, Any] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    decimal_mark: str | None = "."

    @property
    def place(self) -> str:
        """Where the user will find it."""
        if self.number is None:
            return self.source or self.cells["path"]
        return f"{self.source}, row {self.number}"

    def describe(self) -> str:
        """Name the place and every fault."""
        faults = (fault.removeprefix(f"{self.place}: ").rstrip(".") for fault in self.faults)
        return f"{self.place}: {'; '.join(faults)}."
