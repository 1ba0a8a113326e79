"""Tidy whole columns of text, in the same way for every form of corpus."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from html.entities import html5

import pandas as pd
import pyarrow as pa

BREAKS = "[\x00-\x1f\x85\u2028\u2029]"  # all that makes an id unfit for a line of a decision file
ENTITY = re.compile("&(?:amp;)*((?:#[0-9]{2,7}|#[xX][0-9a-fA-F]{2,6}|[a-zA-Z0-9]+);)")
BLANK_ENTITY = re.compile(" ((?:#[0-9]{2,7}|#[xX][0-9a-fA-F]{2,6}|amp|lt|gt|quot|apos|nbsp);)")


def as_column(cells: Sequence[object]) -> pd.Series:
    """Return single values of any type as a column of text, in which a missing value is empty."""
    try:
        array = pa.array(cells, pa.large_string(), from_pandas=True)
    except (TypeError, ValueError, NotImplementedError):
        array = pa.array(map(_as_text, cells), pa.large_string())
    return pd.Series(array.fill_null(""), dtype="str")


def _as_text(cell: object) -> str:
    if pd.isna(cell):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))  # a spreadsheet holds the id 7 as 7.0
    text = cell.decode() if isinstance(cell, bytes) else str(cell)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # half an emoji becomes U+FFFD


def tidy(cells: pd.Series) -> pd.Series:
    """Return the `cells` stripped, with composed accents and Unix line ends."""
    return _change_some(cells.str.strip(), ~cells.str.isascii() | cells.str.contains("\r", regex=False), _normalise)


def join_title(titles: pd.Series, texts: pd.Series) -> pd.Series:
    """Return each of the tidy `texts` with its title in front."""
    return (titles + " " + texts).str.strip() if (titles != "").any() else texts


def unescape(cells: pd.Series) -> pd.Series:
    """Return the `cells` with each HTML entity as its character, however many times it was escaped."""
    return _change_some(cells, cells.str.contains("&", regex=False), partial(ENTITY.sub, _character))


def erisk_texts(titles: Sequence[str | None], texts: Sequence[str | None]) -> pd.Series:
    """Return eRisk's `titles` and `texts` as tidy writings. eRisk has a blank where an entity had its "&"."""
    mended = ([_mend(cell) if cell and ";" in cell else cell for cell in cells] for cells in (titles, texts))
    return join_title(*(tidy(as_column(cells)) for cells in mended))


def _mend(cell: str) -> str:
    return ENTITY.sub(_character, BLANK_ENTITY.sub(_character, cell))


def _character(match: re.Match[str]) -> str:
    name = match[1]
    character = html.unescape(f"&{name}") if name.startswith("#") else html5.get(name, "")
    # No character comes of "we are #12; ...", which was never an entity.
    return character if character >= " " or character in ("\t", "\n") else match[0]


def _normalise(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.replace("\r\n", "\n").replace("\r", "\n"))


def _change_some(cells: pd.Series, found: pd.Series, change: Callable[[str], str]) -> pd.Series:
    """Arrow has `found` the few cells that may need a change, so that Python sees only those."""
    before = pa.array(cells[found]).to_pylist()
    after = list(map(change, before))
    if after != before:
        cells = cells.copy()
        cells[found] = as_column(after).array
    return cells
