"""Find the column that names the animal, and never guess it."""

import re

from ..._messages import example
from ._columns import Column, words_of

_SURE = re.compile(r"label|(?:individual|indiv|caller)(?:id|name)?|animal(?:id|name)")
_SOMETHING_ELSE = re.compile(
    r"species|scientific|common|taxon|type|class|behaviou?r|context|syllables?|phrases?|silences"
    r"|quality|snr|confidence|score|certainty|notes?|comments?|remarks?|description"
    r"|sex|age|site|location|station|recorder|observer|annotator|fold|selection|selec|view"
    r"|begin|end|delta|freq|frequency|hz|db|duration|offset|prediction|nearest|runner|original"
)


def find_label(columns: list[Column], required: bool) -> Column | None:
    """Return the column that names the animal. If none clearly does, ask or return None."""
    filled = [column for column in columns if any(column.cells)]
    sure = surely_labels(filled)
    annotations = [column for column in filled if column.key == "annotation"]
    if sure:
        rivals = [column for column in sure if not _same_groups(column, sure[0])]
        if not rivals:
            return sure[0]
        candidates = [sure[0], *rivals]
    else:
        candidates = [column for column in filled if may_name_animals(column)]
        if annotations and all(column.cells == annotations[0].cells for column in candidates):
            return annotations[0]
        if (blank := surely_labels(columns)) and not (required and candidates):
            return blank[0]
    if required:
        raise which_label(candidates, filled)
    # The name is kept for a column that is plainly called so.
    return sure[0] if sure and sure[0].key == "label" else None


def may_name_animals(column: Column) -> bool:
    """Tell whether nothing in a column's header or cells rules out that it names animals."""
    measured = any(re.fullmatch(r"-?\d*[.,]\d+", cell) for cell in column.cells)
    return not measured and not any(map(_SOMETHING_ELSE.fullmatch, words_of(column.header)))


def which_label(candidates: list[Column], others: list[Column]) -> ValueError:
    """Make the error that asks which of these names the animal."""
    shown = [*candidates, *(column for column in others if column not in candidates)]
    shown = [column for column in shown if column.key not in ("selection", "view")][:12]
    header = next((c.header for c in candidates if c.key not in ("label", "annotation")), "Lion")
    if not shown:
        return ValueError(
            "nothing in it names the animal. Add a column called 'label', or take the animal from "
            "each recording's path, as in " + example("pattern", "{label}/*")
        )
    return ValueError(
        f"it is not clear what names the animal. There is {', '.join(map(str, shown))}. Say "
        "which one names the animal, as in " + example("columns", {"label": header})
    )


def surely_labels(columns: list[Column]) -> list[Column]:
    """Return the columns whose headers say that they name the animal, with ``label`` first."""
    sure = [column for column in columns if _SURE.fullmatch(column.key)]
    return sorted(sure, key=lambda column: column.key != "label")


def _same_groups(first: Column, second: Column) -> bool:
    """Tell whether two columns part the calls alike, as a name and a ring number do."""
    pairs = set(zip(first.cells, second.cells, strict=True))
    return len(pairs) == len(set(first.cells)) == len(set(second.cells))
