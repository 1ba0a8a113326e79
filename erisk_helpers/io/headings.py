"""Which of a table's columns is which."""

import unicodedata
from collections.abc import Mapping, Sequence

from ..errors import InputError
from .problems import listed, option

HEADER_ROWS = 50  # how far down a header is looked for
REQUIRED = ("subject", "text", "label")
COLUMNS = (*REQUIRED, "date", "title", "split", "group")


def keyword(cell: object) -> str:
    """A heading or a label, without its padding, letter case or width."""
    return unicodedata.normalize("NFKC", str(cell)).strip().casefold()


class Headings:
    """Our column names, or the user's own, given as a dict or as "subject=user,text=body"."""

    def __init__(self, columns: Mapping[str, str] | str | None = None) -> None:
        if isinstance(columns, str):
            pairs = [pair.split("=", 1) for pair in columns.split(",") if pair.strip()]
        else:
            pairs = [list(pair) for pair in (columns or {}).items()]
        if any(len(pair) != 2 or keyword(pair[0]) not in COLUMNS for pair in pairs):
            raise InputError(
                f'Set {option("columns")} like "subject=user,text=body": on the left one of '
                f"{', '.join(COLUMNS)}, and on the right your heading."
            )
        self._given = {keyword(name): keyword(heading) for name, heading in pairs}
        ours = {name: name for name in COLUMNS if name not in self._given.values()}
        # An empty heading, as in "date=", leaves that column out.
        self._headings = {name: heading for name, heading in (ours | self._given).items() if heading}

    def _matches(self, row: Sequence[object]) -> int:
        cells = set(map(keyword, row))
        return sum(self._headings.get(name) in cells for name in REQUIRED)

    def is_header(self, row: Sequence[object]) -> bool:
        return self._matches(row) == len(REQUIRED)

    def header_row(self, rows: Sequence[Sequence[object]]) -> int:
        """The first row that is most like a header, since a title may stand above it."""
        return max(range(len(rows)), key=lambda at: self._matches(rows[at]), default=0)

    def find(self, where: str, row: Sequence[object], strict: bool = True) -> dict[str, int]:
        """Each column's place. The row is never quoted: where there is no header, it holds a writing."""
        cells = list(map(keyword, row))
        places = {name: cells.index(heading) for name, heading in self._headings.items() if heading in cells}
        needed = [*REQUIRED, *(name for name, heading in self._given.items() if heading and strict)]
        problems = [
            f"{where} has more than one column headed {self._headings[name]}."
            for name, at in places.items()
            if cells.count(cells[at]) > 1
        ]
        if missing := [name for name in dict.fromkeys(needed) if name not in places]:
            example = ",".join(f"{name}=HEADING" for name in missing)
            absent = listed("column", (repr(self._headings.get(name, name)) for name in missing))
            problems.append(f'{where} lacks the {absent}. Name your own with {option("columns")}: "{example}".')
        if problems:
            raise InputError(*problems)
        return places
