"""Tidy text, in the same way for every form of corpus."""

import html
import re
import unicodedata
from html.entities import html5

import pandas as pd

BREAKS = "[\x00-\x1f\x85\u2028\u2029]"  # all that makes an id unfit for a line of a decision file
ENTITY = re.compile("&(?:amp;)*((?:#[0-9]{2,7}|#[xX][0-9a-fA-F]{2,6}|[a-zA-Z0-9]+);)")
BLANK_ENTITY = re.compile(" ((?:#[0-9]{2,7}|#[xX][0-9a-fA-F]{2,6}|amp|lt|gt|quot|apos|nbsp);)")


def as_text(cell: object, exact_below: float = 1e15) -> str:
    """Return a single value as text, which is empty if the value is missing. Half an emoji becomes U+FFFD.

    A spreadsheet holds the id 7 as 7.0, so a whole float loses its point. From `exact_below` on, its last digits
    may have been rounded away, so it gets an exponent, by which a rounded id is known.
    """
    if pd.isna(cell):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < exact_below else f"{cell:.16e}"
    text = cell.decode() if isinstance(cell, bytes) else str(cell)
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def tidy(cells: pd.Series) -> pd.Series:
    """Return a column of text stripped, with composed accents and Unix line ends."""
    cells = cells.str.strip()
    rare = ~cells.str.isascii() | cells.str.contains("\r")
    as_given = cells[rare].tolist()
    if (normal := list(map(_normalise, as_given))) != as_given:
        cells[rare] = normal
    return cells


def unescape(text: str) -> str:
    """Return `text` with each HTML entity as its character, however many times it was escaped."""
    return ENTITY.sub(_character, text)


def erisk_text(title: str, text: str) -> str:
    """Return eRisk's `title` and `text` as one tidy writing. eRisk has a blank where an entity had its "&"."""
    if ";" in title or ";" in text:
        title, text = [unescape(BLANK_ENTITY.sub(_character, part)) if ";" in part else part for part in (title, text)]
    writing = f"{title.strip()} {text.strip()}".strip()
    return writing if writing.isascii() and "\r" not in writing else _normalise(writing)


def _character(match: re.Match[str]) -> str:
    name = match[1]
    character = html.unescape(f"&{name}") if name.startswith("#") else html5.get(name, "")
    # No character comes of "we are #12; ...", which was never an entity.
    return character if character >= " " or character in ("\t", "\n") else match[0]


def _normalise(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))
