"""The options of `load_corpus`, and how a table's headings are matched to the columns that we need."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from ..corpus import About
from ..errors import InputError
from .problems import Fault, listed
from .text import keyword, normalise

COLUMNS = ("subject", "text", "label", "date", "time", "title", "split", "group")
REDDIT_TEXTS = ("body", "selftext")  # of a comment, and of a submission
DATES = ("created_utc", "created utc", "created_at", "created at", "timestamp", "datetime", "created", "time")
WRITERS = {"author", "from", "sender"}  # beside one of these, `subject` may be a message's subject line
OTHER_NAMES = {"subject": ("author",), "text": REDDIT_TEXTS, "date": DATES}
Tables = tuple[pd.DataFrame, pd.DataFrame]  # what a reader returns: subjects, and their writings


@dataclass
class Options:
    """The settings of one `load_corpus`. Readers add to `about` what they noticed, and to `seen` the ids they met."""

    exclude: set[str]
    positive: str
    columns: Mapping[str, str]
    date_order: str
    encoding: str | None
    labelled: bool
    own_labels: bool  # false if the labels come from elsewhere, or are not wanted
    side: str | None  # "train" or "test", if the whole source is for one of them
    about: About
    seen: set[str]


def parse_ids(ids: str | Iterable[str] | None) -> set[str]:
    """Return subjects' `ids`, from a list or from "ID,ID", spelt as the readers spell them."""
    given = ids.split(",") if isinstance(ids, str) else () if ids is None else ids
    return {normalise(str(subject)).strip() for subject in given} - {""}


def parse_columns(columns: Mapping[str, str] | str) -> dict[str, str]:
    """Return the user's heading for each of our columns, from a dict or from "subject=user,text=body"."""
    if isinstance(columns, str):
        pairs = [pair.split("=", 1) for pair in columns.split(",") if pair.strip()]
    else:
        pairs = list(map(list, columns.items()))
    if any(len(pair) != 2 or keyword(pair[0]) not in COLUMNS for pair in pairs):
        raise InputError(
            f'Set the option columns (--columns) like "subject=user,text=body". Ours are {", ".join(COLUMNS)}.'
        )
    return {keyword(name): keyword(heading) for name, heading in pairs}


class Headings:
    """The `required` and `optional` columns of a table, with the headings that the user has `given`."""

    def __init__(self, required: Sequence[str], optional: Sequence[str], given: Mapping[str, str]) -> None:
        self.given, self._choices = given, {}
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

    def find(self, row: Iterable[object]) -> dict[str, str]:
        """Return the heading, as a `keyword`, of each of our columns that a header `row` has."""
        cells = list(map(keyword, row))
        found = {name: heading for name, own in self._choices.items() for heading in own[::-1] if heading in cells}
        if "text" in self._needed and "subject" not in self.given and "subject" in cells:
            for writer in WRITERS.intersection(cells):
                raise Fault(
                    f"it has the columns subject and {writer}. Which is the person? "
                    f'Set the option columns (--columns) to "subject={writer}" or "subject=subject".'
                )
        if found.get("time") == found.get("date"):
            found.pop("time", None)
        if found.get("text") in REDDIT_TEXTS:
            del found["text"]
            found |= {heading: heading for heading in REDDIT_TEXTS if heading in cells}
        for heading in found.values():
            if cells.count(heading) > 1:
                raise Fault(f"it has more than one column headed {heading}.")
        return found

    def require(self, row: Iterable[object], place: str = "it") -> dict[str, str]:
        """Like `find`, but refuse a `row` that lacks a needed column. It may be a writing, so it is never quoted."""
        if missing := self.missing(row):
            absent = listed("column", (repr(self.given.get(name) or name) for name in missing))
            hint = ""
            if set(self._needed) <= set(COLUMNS):
                hint = ' Name your own with the option columns (--columns), as in "subject=user,text=body".'
            if "label" in missing and "text" in self._needed:
                hint += " For labels in another file, set the option labels (--labels)."
            raise Fault(f"{place} lacks the {absent}.{hint}")
        return self.find(row)
