"""Facts from the names of folders and files."""

import re
from pathlib import Path

from .._messages import option
from ._rows import MEASURES, Row
from ._values import trim


class NamePattern:
    """A template such as ``{label}/{day}_*.wav``, matched against the end of a path."""

    def __init__(self, template: str) -> None:
        self.template = template
        self.fields = re.findall(r"\{(\w+)\}", template)
        advice = option("pattern") + f" must read like '{{label}}/{{day}}_*.wav'; got {template!r}"
        if not self.fields or {"path", *MEASURES} & {*self.fields}:
            raise ValueError(advice + ". It can't set path, start, end, channel or a band.")
        pieces = []
        for piece in re.split(r"(\{\w+\}|\*\*/|\*)", template.replace("\\", "/")):
            if piece.startswith("{") and piece[1:-1] in self.fields:
                group, again = f"(?P<{piece[1:-1]}>[^/]+?)", f"(?P={piece[1:-1]})"
                pieces.append(again if group in pieces else group)
            else:
                pieces.append({"*": "[^/]*", "**/": "(?:[^/]+/)*"}.get(piece, re.escape(piece)))
        try:
            self._regex = re.compile(rf"(?:^|/){''.join(pieces)}(?:\.\w+)?$", re.IGNORECASE)
        except re.error as error:
            raise ValueError(advice + f": {error.msg}.") from None

    def fill(self, row: Row, folder: Path | None) -> None:
        """Set the row's fields from its path. Only the part below ``folder`` counts."""
        path = Path(row.path or "")
        if folder is not None and path.is_relative_to(folder):
            path = path.relative_to(folder)
        if match := self._regex.search(path.as_posix()):
            row.texts.update({name: trim(text) for name, text in match.groupdict().items()})
        else:
            row.faults.append(f"{path} doesn't fit the pattern {self.template!r}")
