"""The text of errors and warnings whose advice differs between Python and the command line."""

import re
from collections.abc import Iterable
from typing import Any, Self


class Message(str):
    """Text for Python, which carries its wording for the command line as ``command``.

    ``+``, ``join`` and ``str(error)`` keep both wordings. An f-string keeps only Python's.
    """

    command: str

    def __new__(cls, python: str, command: str | None = None) -> Self:
        message = super().__new__(cls, python)
        message.command = python if command is None else command
        return message

    def __str__(self) -> str:
        return self

    def __add__(self, other: str) -> "Message":
        return Message("").join([self, other])

    def __radd__(self, other: str) -> "Message":
        return Message("").join([other, self])

    def join(self, parts: Iterable[str]) -> "Message":
        """Put this text between the parts, in both wordings."""
        parts = list(parts)
        return Message(super().join(parts), self.command.join(map(for_command, parts)))


def for_command(said: object) -> str:
    """Return an error, a warning or any text as the command should show it."""
    text = str(said)
    return text.command if isinstance(text, Message) else text


def option(name: str) -> Message:
    """Name an option: ``time_zone``, or ``--time-zone``."""
    return Message(name, "--" + name.replace("_", "-"))


def example(name: str, value: Any) -> Message:
    """Show an option with a value: ``time_zone='UTC'``, or ``--time-zone UTC``."""
    if isinstance(value, dict):
        words = [f"{key}={_quoted(str(own))}" for key, own in value.items()]
    else:
        words = [_quoted(own) for own in (value if isinstance(value, list) else [value])]
    flag = option(name).command
    return Message(f"{name}={value!r}", " ".join(f"{flag} {word}" for word in words))


def _quoted(word: str) -> str:
    """Quote a word for any shell. Windows' own knows only double quotation marks."""
    return word if re.fullmatch(r"[\w./+-]+", word) else '"' + word.replace('"', '\\"') + '"'
