"""The options of `load_corpus`, and how a table's headings are matched to the columns that we need."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..checks import InputError
from ..corpus import About
from .problems import listed, option

COLUMNS = ("subject", "text", "label", "date", "time", "title", "split", "group")
REDDIT_TEXTS = ("body", "selftext")  # of a comment, and of a submission
DATES = ("created_utc", "created_at", "timestamp", "datetime", "created", "time")
WRITERS = {"author", "from", "sender"}  # beside one of these, `subject` may be a message's subject line
OTHER_NAMES = {"subject": ("author",), "text": REDDIT_TEXTS, "date": DATES}


@dataclass
class Options:
    """The settings of one `load_corpus`. Readers add to `about` what they noticed, and whom they left out."""

    exclude: set[str]
    positive: str | None
    columns: Mapping[str, str]
    date_order: str
    encoding: str | None
    labelled: bool
    own_labels: bool  # false if the labels come from elsewhere, or are not wanted
    side: str | None  # "train" or "test", if the whole source is for one of them
    about: About


def keyword(cell: object) -> str:
    """Return a heading or a label without its padding, letter case or width."""
    return unicodedata.normalize("NFKC", str(cell)).strip().casefold()


def parse_ids(ids: str | Iterable[str] | None) -> set[str]:
    """Return subjects' `ids`, from a list or from "ID,ID", spelt as the readers spell them."""
    given = ids.split(",") if isinstance(ids, str) else () if ids is None else ids
    return {unicodedata.normalize("NFC", str(subject)).strip() for subject in given} - {""}


def parse_columns(columns: Mapping[str, str] | str) -> dict[str, str]:
    """Return the user's heading for each of our columns, from a dict or from "subject=user,text=body"."""
    if isinstance(columns, str):
        pairs = [pair.split("=", 1) for pair in columns.split(",") if pair.strip()]
    else:
        pairs = [list(pair) for pair in columns.items()]
    if any(len(pair) != 2 or keyword(pair[0]) not in COLUMNS for pair in pairs):
        raise InputError(f'Set {option("columns")} like "subject=user,text=body". Ours are {", ".join(COLUMNS)}.')
    return {keyword(name): keyword(heading) for name, heading in pairs}


class Headings:
    """The `required` and `optional` columns of the table `where`, with the headings that the user has `given`."""

    def __init__(self, where: str, required: Sequence[str], optional: Sequence[str], given: Mapping[str, str]) -> None:
        self.where, self.given, self._choices = where, given, {}
        strict = "text" in required  # a table of labels may keep the usual headings, whatever the writings' are
        for name in (*required, *optional):
            usual = [heading for heading in (name, *OTHER_NAMES.get(name, ())) if heading not in given.values()]
            if given.get(name) != "":
                self._choices[name] = [given[name], *([] if strict else usual)] if name in given else usual
        self._needed = [*required, *(name for name in optional if strict and given.get(name))]

    def missing(self, row: Iterable[object]) -> list[str]:
        """Return the needed columns that a `row` lacks. The row that lacks fewest is the header."""
        cells = set(map(keyword, row))
        return [name for name in self._needed if cells.isdisjoint(self._choices.get(name, ()))]

    def check(self, row: Sequence[object], line: str = "") -> None:
        """Refuse a header `row` that lacks a needed column. It is never quoted: with no header, it holds a writing."""
        if not len(row):
            raise InputError(f"{self.where}{line} is empty.")
        if missing := self.missing(row):
            absent = listed("column", (repr((self._choices.get(name) or [name])[0]) for name in missing))
            example = ",".join(f"{name}=HEADING" for name in missing)
            hint = f' Name your own with {option("columns")}: "{example}".' if {*self._needed} <= {*COLUMNS} else ""
            if "label" in missing and "text" in self._needed:
                hint += f" For labels in another file, set {option('labels')}."
            raise InputError(f"{self.where}{line} lacks the {absent}.{hint}")

    def find(self, row: Iterable[object]) -> dict[str, int]:
        """Return the place in a header `row` of each of our columns that it has."""
        cells = list(map(keyword, row))
        found = {name: heading for name, own in self._choices.items() for heading in own[::-1] if heading in cells}
        if "text" in self._needed and "subject" not in self.given and "subject" in cells:
            for writer in WRITERS.intersection(cells):
                fix = f'Set {option("columns")} to "subject={writer}" or "subject=subject".'
                raise InputError(f"{self.where} has the columns subject and {writer}. Which is the person? {fix}")
        if found.get("time") == found.get("date"):
            found.pop("time", None)
        if found.get("text") in REDDIT_TEXTS:
            del found["text"]
            found |= {heading: heading for heading in REDDIT_TEXTS if heading in cells}
        if twice := [heading for heading in found.values() if cells.count(heading) > 1]:
            raise InputError(f"{self.where} has more than one column headed {twice[0]}.")
        return {name: cells.index(heading) for name, heading in found.items()}
