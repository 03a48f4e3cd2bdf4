"""Calls on their way from a file to a table, and what is wrong with them."""

from dataclasses import dataclass, field
from datetime import datetime

from .._messages import Message, for_command
from ..audio import Stretch

MEASURES = ("start", "end", "channel", "low", "high", "box_low", "box_high")
TEXTS = ("path", "label", "day", "bout", "date", "prediction", "runner_up")


@dataclass
class Row:
    """A call as every reader gives it, or a file that gave none."""

    source: str  # the table that lists the call; blank for an audio file
    number: int | None = None
    written: str | None = None  # the recording, as the table names it
    path: str | None = None  # the recording, once it is found
    measures: dict[str, float | None] = field(default_factory=dict)  # in seconds and hertz
    texts: dict[str, str] = field(default_factory=dict)  # the other cells, as written
    time: datetime | None = None
    faults: list[str] = field(default_factory=list)
    decimal_mark: str | None = "."
    advice: str = ""  # for a table that turns out to leave its stretches unsaid
    lone_duration: float | None = None  # given with no start, so it should be the file's own
    in_samples: bool = False  # start and end count samples, at a rate that the recording gives
    overrun: float = 0.0  # seconds by which a detector's window may pass the recording's end
    sequence_start: float | None = None  # where the recording begins in Raven's sequence of files

    @property
    def label(self) -> str:
        """The animal as written, or blank."""
        return self.texts.get("label", "")

    @property
    def stretch(self) -> Stretch:
        """What a model would hear."""
        values: list = [self.measures.get(name) for name in Stretch._fields[1:]]
        return Stretch(self.path or "", *values)

    @property
    def place(self) -> str:
        """Where the user will find it."""
        if self.number is None:
            return self.source or self.path or ""
        return f"{self.source}, row {self.number}"

    def describe(self) -> str:
        """Name the place and every fault."""
        named = f"{self.place}: "
        faults = (
            Message(*(text.removeprefix(named).rstrip(".") for text in (fault, for_command(fault))))
            for fault in self.faults
        )
        return named + Message("; ").join(faults) + "."
