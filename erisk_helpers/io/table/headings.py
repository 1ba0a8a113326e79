"""Which of a table's columns is which."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from ...support.errors import InputError
from ..problems import listed, option

HEADER_ROWS = 50  # how far down a header is looked for
COLUMNS = ("subject", "text", "label", "date", "title", "split", "group")
REDDIT_TEXTS = ("body", "selftext")  # of a comment, and of a submission
OTHER_NAMES = {
    "subject": ("author",),
    "text": REDDIT_TEXTS,
    "date": ("created_utc", "created_at", "timestamp", "datetime", "created"),
}


def keyword(cell: object) -> str:
    """Return a heading or a label without its padding, letter case or width."""
    return unicodedata.normalize("NFKC", str(cell)).strip().casefold()


def parse_columns(columns: Mapping[str, str] | str) -> dict[str, str]:
    """Return the user's heading for each of our columns, from a dict or from "subject=user,text=body"."""
    if isinstance(columns, str):
        pairs = [pair.split("=", 1) for pair in columns.split(",") if pair.strip()]
    else:
        pairs = [list(pair) for pair in columns.items()]
    if any(len(pair) != 2 or keyword(pair[0]) not in COLUMNS for pair in pairs):
        form = f"on the left one of {', '.join(COLUMNS)}, and on the right your heading"
        raise InputError(f'Set {option("columns")} like "subject=user,text=body": {form}.')
    return {keyword(name): keyword(heading) for name, heading in pairs}


class Headings:
    """The columns to look for.

    Args:
        required: The columns that must be there.
        optional: Those that are read if they are there.
        given: The user's own heading for some columns, which must then be there. An empty one leaves a column out.
        strict: If false, a `given` heading that is absent gives way to the usual ones.
    """

    def __init__(
        self, required: Sequence[str], optional: Sequence[str], given: Mapping[str, str], strict: bool = True
    ) -> None:
        self._choices = {}
        for name in (*required, *optional):
            usual = [heading for heading in (name, *OTHER_NAMES.get(name, ())) if heading not in given.values()]
            self._choices[name] = [given[name], *([] if strict else usual)] if given.get(name) else usual
            if given.get(name) == "":
                del self._choices[name]
        self._needed = [*required, *(name for name in optional if strict and given.get(name))]
        self._known = {*REDDIT_TEXTS, *(heading for choices in self._choices.values() for heading in choices)}

    def among(self, row: Iterable[object]) -> list:
        """Return those headings of a `row` that may be wanted."""
        return [cell for cell in row if keyword(cell) in self._known]

    def missing(self, row: Iterable[object]) -> list[str]:
        """Return the needed columns that a `row` lacks. The row that lacks fewest is the header."""
        cells = set(map(keyword, row))
        return [name for name in self._needed if cells.isdisjoint(self._choices.get(name, ()))]

    def find(self, where: str, row: Sequence[object]) -> dict[str, int]:
        """Return each column's place in `row`, which is never quoted: with no header, it holds a writing."""
        if missing := self.missing(row):
            absent = listed("column", (repr((self._choices.get(name) or [name])[0]) for name in missing))
            example = ",".join(f"{name}=HEADING" for name in missing)
            hint = f' Name your own with {option("columns")}: "{example}".' if {*self._needed} <= {*COLUMNS} else ""
            if "label" in missing and "text" in self._needed:
                hint += f" For labels in another file, set {option('labels')}."
            raise InputError(f"{where} lacks the {absent}.{hint}")
        cells = list(map(keyword, row))
        found = {name: heading for name, own in self._choices.items() for heading in own[::-1] if heading in cells}
        if found.get("text") in REDDIT_TEXTS:
            del found["text"]
            found |= {heading: heading for heading in REDDIT_TEXTS if heading in cells}
        if twice := [heading for heading in found.values() if cells.count(heading) > 1]:
            raise InputError(f"{where} has more than one column headed {twice[0]}.")
        return {name: cells.index(heading) for name, heading in found.items()}
