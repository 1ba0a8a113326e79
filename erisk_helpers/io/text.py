"""Tidy text, in the same way for every form of corpus."""

import html
import re
import unicodedata
from functools import lru_cache
from html.entities import html5

import pandas as pd

BREAKS = "[\x00-\x1f\x85\u2028\u2029]"  # all that makes an id unfit for a line of a decision file
ENTITY = re.compile("&(?:amp;)*((?:#[0-9]{2,7}|#[xX][0-9a-fA-F]{2,6}|[a-zA-Z0-9]+);)")
BLANK_ENTITY = re.compile(" ((?:#[0-9]{2,7}|#[xX][0-9a-fA-F]{2,6}|amp|lt|gt|quot|apos|nbsp);)")


def keyword(cell: object) -> str:
    """Return a heading or a label without its padding, letter case or width."""
    return unicodedata.normalize("NFKC", str(cell)).strip().casefold()


def normalise(text: str) -> str:
    """Return `text` with composed accents and Unix line ends."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def whole_characters(text: str) -> str:
    """Return `text` with U+FFFD for each half of an emoji."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def tidy(cells: pd.Series) -> pd.Series:
    """Return a column of text stripped and normalised."""
    cells = cells.str.strip()
    rare = ~cells.str.isascii() | cells.str.contains("\r")
    as_given = cells[rare].tolist()
    if (normal := list(map(normalise, as_given))) != as_given:
        cells[rare] = normal
    return cells


def unescape(text: str) -> str:
    """Return `text` with each HTML entity as its character, however many times it was escaped."""
    return ENTITY.sub(_repaired, text)


def erisk_text(title: str, text: str) -> str:
    """Return eRisk's `title` and `text` as one tidy writing. eRisk has a blank where an entity had its "&"."""
    if ";" in title:
        title = unescape(BLANK_ENTITY.sub(_repaired, title))
    if ";" in text:
        text = unescape(BLANK_ENTITY.sub(_repaired, text))
    writing = text.strip() if title.isspace() else f"{title.strip()} {text.strip()}".strip()
    return writing if writing.isascii() and "\r" not in writing else normalise(writing)


def _repaired(entity: re.Match[str]) -> str:
    return _character(entity[1]) or entity[0]


@lru_cache
def _character(name: str) -> str:
    character = html.unescape(f"&{name}") if name.startswith("#") else html5.get(name, "")
    # No character comes of "we are #12; ...", which was never an entity.
    return character if character >= " " or character in ("\t", "\n") else ""
