"""Encounter histories as capture-recapture programs read them."""

import os
import re
from pathlib import Path

import pandas as pd

from .._files import check_new, write_text


def capture_strings(
    history: pd.DataFrame, path: str | os.PathLike[str] | None = None, overwrite: bool = False
) -> pd.Series:
    """Return each animal's history as a string such as ``10.1``, with a dot for a missing occasion.

    Sites are pooled. For one site, pass ``history.xs("north", level="site")``. An animal that was
    never captured is left out, as these models require.

    Parameters
    ----------
    history : DataFrame
        As from `detection_history`.
    path : str or path, optional
        Also write an input file for MARK, with lines such as ``/* Leo */ 10.1 1;``.
    overwrite : bool, default=False
        Whether to replace an existing file.

    Returns
    -------
    Series
        Named ``ch``, as RMark and marked expect.

    See Also
    --------
    detection_history : Makes the table.

    Examples
    --------
    >>> capture_strings(pd.DataFrame([[1, 0, None, 1]], index=["Leo"])).to_dict()
    {'Leo': '10.1'}
    """
    pooled = history.astype(float).groupby(level=0, sort=False).max()
    pooled = pooled[pooled.sum(axis=1) > 0]
    rows = ("".join("." if pd.isna(x) else "01"[int(x > 0)] for x in row) for row in pooled.values)
    strings = pd.Series(list(rows), pooled.index, dtype=str, name="ch")
    if path is not None:
        check_new(Path(path), overwrite)
        # These characters would end a comment or a record.
        names = (re.sub(r"[*/;\s]+", " ", str(name)) for name in strings.index)
        lines = (f"/* {name} */ {ch} 1;\n" for name, ch in zip(names, strings, strict=True))
        write_text(path, "".join(lines))
    return strings
