"""Audacity's label files."""

import re
from pathlib import Path

from .._rows import Row
from .._values import trim
from ._birdnet import from_birdnet
from ._delimited import split_tabs
from ._grid import Grid, Line, Options, read_rows

_NUMBER = r"-?\d[\d.,eE+-]*"
_FIRST_LINE = re.compile(rf'\s*"?{_NUMBER}"? *\t *"?{_NUMBER}"? *(?:[\t\r\n]|$)')
_CONFIDENCE = re.compile(r"[01](?:[.,]\d+)?")
_HEADER = ["start", "end", "label", "confidence", "box_low", "box_high"]


def is_audacity(text: str) -> bool:
    """Tell whether text begins as a label file does."""
    return bool(_FIRST_LINE.match(text))


def read_audacity(text: str, path: Path, options: Options) -> list[Row]:
    """Read the labels, with the frequencies on the line below one and BirdNET's fourth cell."""
    labels: list[Line] = []
    for number, cells in split_tabs(text):
        if cells[0] == "\\":  # -1 stands for an open edge
            edges = ["" if cell.startswith("-") else cell for cell in [*cells, "", ""][1:3]]
            labels[-1][1][4:] = edges
        else:
            labels.append(
                (number, [*[*cells, ""][:2], *_label_and_confidence(number, cells), "", ""])
            )
    filled = [i < 3 or any(cells[i] for _, cells in labels) for i in range(len(_HEADER))]
    header = [name if is_filled else "" for name, is_filled in zip(_HEADER, filled, strict=True)]
    rows = read_rows(Grid(header, labels), path, options.for_fixed_headers())
    return from_birdnet(rows) if "confidence" in header else rows


def _label_and_confidence(number: int, cells: list[str]) -> tuple[str, str]:
    rest = [cell for cell in cells[2:] if cell]
    if len(cells) > 3 and _CONFIDENCE.fullmatch(cells[3]) and not any(cells[4:]):
        return cells[2], cells[3]
    if len(rest) > 1 and any(re.fullmatch(_NUMBER, cell) for cell in rest):
        raise ValueError(
            f"row {number} has more than the start, end and label of an Audacity label file: "
            f"{cells}. Add a header that names the columns, such as start, end and label"
        )
    return trim(" ".join(rest)), ""
