"""Tell an animal's name from a note of doubt, and from a folder named for something else."""

import re
from collections.abc import Collection
from pathlib import Path

from .._checks import NOBODY
from .._messages import Message, example
from ._rows import Row
from ._values import MONTH, as_name, trim

_DOUBT = re.compile(
    r"[?¿？]|(?<![^\W\d_])(?:unknown[a-z]*|unkn?|unkown|unid|unident[a-z]*|unsure|uncertain|unclear"  # noqa: RUF001
    r"|undetermined|indet|unassigned|unlabell?ed|unmarked|unbanded|unringed|untagged|maybe"
    r"|probabl[ey]|possibl[ey]|prob|poss|(?:un)?likely|not[ _-]?(?:known|sure|identified)"
    r"|no[ _-]?(?:id|name|call|label))(?![^\W\d_])|\S (?:or|and|&) \S"
    r"|^(?:none|null|(?-i:nan|NaN)|n\.a|tbd|noise|background|silence|others?)\.?$",
    re.IGNORECASE,
)
_DATE = (
    r"(?:19|20)\d\d(?:[-_. ]?\d\d){0,2}|\d\d?[-_.]\d\d?[-_.]\d{2,4}"
    rf"|\d\d?[-_ ]?{MONTH}[-_ ]?\d*|{MONTH}[-_ ]?(?:19|20)\d\d"
)
_OCCASION = re.compile(
    rf"(?:{_DATE})(?:[-_ T][\d_-]+)?|(?:day|night|week|year|season|session|bout|take|visit|trip"
    r"|site|station|plot|deployment|card|rec|recorder|recording|audiomoth|unit|batch)s?"
    r"(?:[-_ ]\w{1,12}|\d+|(?-i:[A-Z]))?|audio|wavs?|data|raw|calls|clips|train|training|test",
    re.IGNORECASE,
)


def check_label(row: Row, labelled: bool, allowed: Collection[str]) -> None:
    """Refuse a label that names no one animal or, in calls to identify, set it aside."""
    label = as_name(row.label)
    if NOBODY.fullmatch(label):
        if labelled and ("label" in row.texts or not row.faults):
            row.faults.append(
                f"its label is {repr(label) if label else 'blank'}, and each call to learn from "
                "must name its animal" + Message(" (labelled=False loads calls to identify)", "")
            )
        elif label:
            row.texts["label"] = ""
    elif label not in allowed and _DOUBT.search(label):
        if labelled:
            row.faults.append(
                f"its label is {label!r}, which doesn't name one animal for certain. If it does, "
                "give " + example("allow_labels", [label])
            )
        else:
            row.texts.setdefault("original_label", row.label)
            row.texts["label"] = ""


def label_by_folder(rows: list[Row], root: Path) -> None:
    """Name each call for the first folder below ``root``, or raise ``ValueError`` if in doubt."""
    folders = [Path(row.path or "").parent.relative_to(root).parts for row in rows]
    depth = max(map(len, folders), default=0)
    levels = [sorted({parts[i] for parts in folders if len(parts) > i}) for i in range(depth)]
    if levels and not _first_level_names_animals(levels):
        choices = (
            f"{', '.join(names[:3] + ['...'] * (len(names) > 3))}: give "
            + example("pattern", "*/" * i + "{label}/**/*")
            for i, names in enumerate(levels)
        )
        raise ValueError(
            f"It is not clear which folders in {root} are named for animals. If they are "
            + Message(". If they are ").join(choices)
            + "."
        )
    for row, parts in zip(rows, folders, strict=True):
        if parts:
            row.texts["label"] = trim(parts[0])
        else:
            row.faults.append(
                "it has no label. Put it in a folder named for its animal, or give a pattern, "
                "as in " + example("pattern", "{label}_*")
            )


def _first_level_names_animals(levels: list[list[str]]) -> bool:
    first, *deeper = levels
    occasions = [name for name in first if _OCCASION.fullmatch(name)]
    # One name like a year may be a ring's number, if the others are not.
    if len(occasions) == len(first) or (occasions and deeper):
        return False
    # One name that stands under all the animals, such as "roars", is no animal's.
    return all(
        all(map(_OCCASION.fullmatch, names)) or len(names) == 1 < len(first) for names in deeper
    )
