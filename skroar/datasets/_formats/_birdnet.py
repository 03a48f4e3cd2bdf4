"""What BirdNET adds to the Raven, Audacity, Kaleidoscope and CSV tables that it writes."""

from pathlib import Path

from .._rows import Row
from ._columns import key_of

_WINDOW = 5.0  # seconds, at most: 3 with its own model, and 5 with Perch
_SPECIES = ("speciescode", "commonname", "scientificname", "label")


def is_birdnet(rows: list[Row], path: Path) -> bool:
    """Tell from its name or its columns whether BirdNET wrote a table."""
    keys = {key_of(name) for row in rows[:1] for name in row.texts}
    scores_species = "confidence" in keys and not keys.isdisjoint(_SPECIES[:3])
    return scores_species or "birdnet" in path.name.casefold()


def from_birdnet(rows: list[Row]) -> list[Row]:
    """Leave out the row that stands for no detection, and let the last window pass the end."""
    for row in rows:
        row.overrun = _WINDOW
    return [
        row
        for row in rows
        if not any(text == "nocall" and key_of(k) in _SPECIES for k, text in row.texts.items())
    ]
