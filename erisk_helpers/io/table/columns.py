"""Which of a table's columns plays which role. Where two could, the user is asked."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import pandas as pd

from ..problems import Fault, listed
from ..text import keyword, whole_characters

ROLES = {
    "subject": "the person",
    "text": "the text",
    "label": "the label",
    "date": "the order",
    "time": "the time of day",
    "title": 'a title that is joined to every text (the option columns, or --columns, leaves it out as "title=")',
    "split": "the split",
    "group": "the group",
}
REDDIT_TEXTS = ("body", "selftext")  # of a comment, and of a submission
DATES = ("created_utc", "created utc", "created_at", "created at", "timestamp", "datetime", "created", "time")
OTHER_NAMES = {"subject": ("author",), "text": REDDIT_TEXTS, "date": DATES}
# These only raise a question, so they may be loose.
PERSON = r"(subject|author|user|sender|from|account)[ _.-]?(\w?id|name)?"
PROSE = "^[^[{].* .* .* |[\u0e00-\u0e7f\u3040-\u9fff]{6}"  # four words, or a script without spaces
DATE = (
    r"(?i)\b\d{1,4}[./-] ?\d\d?[./-] ?\d\d|(\b|\d)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\W*\d.*\d"
    r"|^(19|20)\d\d(-[01]\d$|[01]\d[0-3]\d)"  # 2024-01, or 20240131
    r"|^(1\d{9}(\d{3})*|[34]\d{4})([.,]\d+)?$|^1[.,]\d+e\+(09|1[258])$"  # Unix time, or a spreadsheet's days
)
Found = dict[str, str]  # the heading of each role, as the table spells it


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

    def find(self, row: Iterable) -> Found:
        """Return the heading of each of our columns that a header `row` has. `questions` looks for its rivals."""
        cells = list(map(keyword, row))
        found = {name: heading for name, own in self._choices.items() for heading in own[::-1] if heading in cells}
        if found.get("time") == found.get("date"):
            found.pop("time", None)
        if found.get("text") in REDDIT_TEXTS and set(cells).issuperset(REDDIT_TEXTS):
            found.update(text="body", selftext="selftext")
        for heading in found.values():
            if cells.count(heading) > 1:
                raise Fault(f"it has more than one column headed {heading}.")
        return {name: list(row)[cells.index(heading)] for name, heading in found.items()}

    def require(self, row: Iterable[object], place: str = "it") -> Found:
        """Like `find`, but refuse a `row` that lacks a needed column. It may be a writing, so it is never quoted."""
        if missing := self.missing(row):
            absent = listed("column", (repr(self.given.get(name) or name) for name in missing))
            hint = ""
            if set(self._needed) <= set(ROLES):
                hint = ' Name your own with the option columns (--columns), as in "subject=user,text=body".'
            if "label" in missing and "text" in self._needed:
                hint += " For labels in another file, set the option labels (--labels)."
            raise Fault(f"{place} lacks the {absent}.{hint}")
        return self.find(row)


def questions(sample: pd.DataFrame, cells: pd.DataFrame, found: Found, given: Mapping, ids: set[str]) -> Iterator[str]:
    """Yield a question for each column of a `sample` that could play a role which the user has not `given`.

    `cells` holds the columns that were `found`. No question names one of the `ids`.
    """
    # Reddit's dumps also hold the date of their crawl, and the thread's title. An account's date would repeat.
    is_dump = found.get("date") == "created_utc" and cells["date"].nunique() > len(cells) / 2
    for heading, column in sample.items():
        values = column.dropna().map(lambda cell: whole_characters(str(cell)).strip())
        rows = pd.concat({"subject": cells["subject"], "value": values[values != ""]}, axis=1, join="inner")
        role = _likely_role(keyword(heading), rows, found, is_dump) if len(rows) else ""
        if role and given.keys().isdisjoint([role, keyword(heading)]):
            ours, other = found.get(role, ""), without_id(heading, ids)
            either = f'"{ours}" or "{other}"' if ours else f'the rows as they stand, or the dates in "{other}"'
            yield (
                f"Which is {ROLES[role]}: {either}? "
                f'Set the option columns (--columns) to "{role}={other}" or "{role}={ours}".'
            )


def _likely_role(heading: str, rows: pd.DataFrame, found: Found, is_dump: bool) -> str:
    """Return the role, if any, that a column could play, from its `heading` and the subject and value in its `rows`."""
    if re.fullmatch(PERSON, heading):
        return "subject"
    if heading in REDDIT_TEXTS:
        return "text"
    if is_dump and heading not in DATES:
        return ""
    (people, kinds), pairs = rows.nunique(), len(rows.drop_duplicates())
    is_per_writing = pairs > people or pairs == len(rows)  # unlike a date of birth, or a profile
    if rows["value"].str.count(DATE).gt(0).mean() > 0.5:
        return "date" if is_per_writing or "date" not in found else ""
    # An id beside a display name sorts the rows into nearly the same people.
    if min(people, kinds) < pairs < min(1.5 * people, 1.5 * kinds, len(rows) / 2):
        return "" if keyword(found["subject"]) == "subject" else "subject"
    return "text" if is_per_writing and rows["value"].str.contains(PROSE).mean() > 0.5 else ""


def without_id(heading: object, ids: set[str]) -> str:
    """Return a `heading`, unless it holds one of the `ids`, as it does where each person has a column."""
    words = keyword(heading)
    held = (id_ for id_ in map(str.casefold, ids) if id_ in words)
    is_private = any(re.search(rf"(?<![^\W_]){re.escape(id_)}(?![^\W_])", words) for id_ in held)
    return "(an id)" if is_private else str(heading)
