"""Tidy whole columns of text, in the same way for every form of corpus."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

# All that makes an id unfit for a line of a decision file.
BREAKS = "[\x00-\x1f\x85\u2028\u2029]"


def to_arrow(cells: Sequence[str | None]) -> pa.Array:
    return pa.array(cells, pa.large_string())


def as_column(cells: Sequence[str | None]) -> pd.Series:
    """Going through Arrow spares pandas a look at each cell."""
    return pd.Series(to_arrow(cells), dtype="str")


def change_some(cells: pd.Series, pattern: str, change: Callable[[str], str]) -> pd.Series:
    """Arrow finds the few cells that need a change, so that Python sees only those."""
    found = cells.str.contains(pattern).to_numpy()
    if not found.any():
        return cells
    changed = as_column([change(cell) for cell in pa.array(cells[found]).to_pylist()])
    order = np.where(found, len(cells) + found.cumsum() - 1, np.arange(len(cells)))
    return pd.concat([cells, changed]).iloc[order].set_axis(cells.index)


def tidy(cells: pd.Series) -> pd.Series:
    """Stripped, with composed accents and Unix line ends."""
    return change_some(cells.fillna("").str.strip(), "[\r\u0300-\U0010ffff]", _normalise)


def _normalise(cell: str) -> str:
    return unicodedata.normalize("NFC", re.sub("\r\n?", "\n", cell) if "\r" in cell else cell)


def join_title(titles: pd.Series, texts: pd.Series) -> pd.Series:
    return (titles + " " + texts).str.strip()
