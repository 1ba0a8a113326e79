"""Turn a table's cells into subjects and writings. No message quotes an id, in case it is a misplaced writing."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from ..dates import parse_dates
from ..options import Options, Tables
from ..problems import Fault, listed, quoted, raise_any
from ..text import BREAKS, keyword, tidy, unescape
from .cells import BATCH_ROWS, read_cells
from .columns import REDDIT_TEXTS, ROLES, Found, Headings, questions

LABELS = dict.fromkeys(["true", "yes", "positive"], "1") | dict.fromkeys(["false", "no", "negative"], "0")
TRAINING = ("train", "training", "validation", "valid", "val", "dev", "development")
SPLITS = dict.fromkeys(TRAINING, "train") | dict.fromkeys(["test", "testing"], "test")
# What exports, Python and spreadsheets put in place of an author.
NO_ONE = r"\[deleted\]|\[removed\]|Deleted (User|Account)|None|nan|NaN|<NA>|n/a|#?N/A|#(NAME\?|REF!|VALUE!|DIV/0!)"
NO_AUTHOR = "no_author"  # the id of rows that have none, by which they can be left out
ROUNDED = r"\d([.,]\d+)?[eE]\+\d+|\d{17,}\.0+"  # how a long number is written once it has been a float
A_LIST = r"""\[\s*(u?['"]|\]$)"""  # as Python or JSON writes one
ZONE_NAME = r":\d\d.* (?!GMT)([A-Z]{1,4}T|MSK|[A-Z][a-z]+/\w+)\b"
CONFLICTS = {"label": "two labels", "split": "both train and test", "group": "two groups"}
OTHER_LABELS = (
    "the label is not 0/1, true/false, yes/no or positive/negative. "
    "Name the positive one, or several as A,B, with the option positive (--positive)."
)
THIRD_LABEL = (
    "a third label. If all but the positive one are negative, end the option positive (--positive) with a comma. "
    "It also takes several, as A,B."
)
Report = Callable[[pd.Series, str], None]  # takes which rows have a problem, and what it is


def read_table(source: Path | pd.DataFrame, where: str, options: Options, *required: str) -> Tables:
    """Return the subjects and the writings of the table `where`. It has no writings unless "text" is `required`."""
    optional = ["group"] if options.side else ["group", "split"]
    if "text" in required:
        optional += ["date", "time", "title"]
    headings = Headings(["subject", *required], optional, options.columns)
    cells, found, sample = read_cells(source, headings, options.encoding)
    cells["subject"] = cells["subject"].replace("", NO_AUTHOR)
    options.seen.update(cells["subject"].unique())
    cells = cells[~cells["subject"].isin(options.exclude)]
    _check_one_header(cells, found)
    problems = []

    def report(rows: pd.Series, problem: str) -> None:
        if rows.any():
            problems.append(f"{where}, {listed(cells.index.name, rows.index[rows])}: {problem}")

    name, writings = "table of labels", cells[[]]
    if "text" in required:
        name = "test table" if options.side == "test" else "table"
        others = sample.drop(columns=[found[role] for role in found if role != "time"])  # which may hold whole dates
        asked = questions(others, cells, found, options.columns, options.seen)
        raise_any([f"{where}: {question}" for question in asked])
        writings = _writings(cells, found, options.date_order, report)
    subjects = _subjects(cells, where, options, report)
    raise_any(problems)
    roles = ", ".join(f'"{heading}" for {ROLES.get(role, "the text")}' for role, heading in found.items())
    options.tables[f"Columns of the {name}: {roles}."] = sample.columns.drop(found.values())
    return subjects, writings


def _check_one_header(cells: pd.DataFrame, found: Found) -> None:
    """Refuse files that were joined end to end. The second may have a byte order mark, or another order of columns."""
    headings = set(map(keyword, found.values()))

    def is_heading(cell: str) -> bool:
        return keyword(cell.strip('\ufeff"')) in headings

    for row, subject in cells["subject"].drop_duplicates().items():
        if is_heading(subject) and is_heading(cells.loc[row].iloc[1]):
            raise Fault(f"{cells.index.name} {row}: the header is repeated. Delete it if the columns are the same.")


def _subjects(cells: pd.DataFrame, where: str, options: Options, report: Report) -> pd.DataFrame:
    """Return each subject's `place` in the table, and its label, split and group, which any of its rows may give."""
    facts = cells.filter(["subject", *CONFLICTS]).drop_duplicates()
    ids = facts["subject"]
    report(ids.str.contains(BREAKS), "the subject's id has a tab, a line break or a control character in it.")
    is_no_one = ids.str.fullmatch(f"{NO_ONE}|{NO_AUTHOR}")
    for name in ids[is_no_one].unique():
        problem = "no subject" if name == NO_AUTHOR else f"{name} is many people"
        report(
            cells["subject"] == name,
            f"{problem}. To leave out such rows, set the option exclude (--exclude) to {quoted(name)}.",
        )
    report(
        ids.drop_duplicates().str.casefold().duplicated(keep=False),
        "the ids differ only in letter case. Spell one person's alike, or two people's further apart.",
    )
    rounded, long = ids.str.fullmatch(ROUNDED), ids.str.fullmatch(r"\d{18,}")
    if ids[long].str.fullmatch(r"\d{15}0+").all():  # a spreadsheet keeps 15 digits
        rounded |= long
    report(
        rounded,
        "a spreadsheet or a column of floats has rounded the id, which can merge people. "
        "Export the table again, with the ids as text.",
    )
    if ids.str.count(" ").median() >= 4:
        raise Fault("the subjects' ids look like writings. Are two columns swapped?")

    facts = facts[~is_no_one].replace("", None)
    absent = facts.groupby("subject").transform("count") == 0
    if "label" in facts:
        report(absent["label"], "no label, here or on another of the subject's rows.")
        facts["label"] = _labels(facts["label"].dropna().map(_simplify), options, report)
    if "split" in facts and not absent["split"].all():
        report(absent["split"], 'no split. To ignore the column, set the option columns (--columns) to "split=".')
        facts["split"] = splits = facts["split"].dropna().map(keyword).map(SPLITS)
        report(splits.isna(), "the split is neither train, validation nor test.")
    for name, values in facts.groupby("subject").transform("nunique").items():
        report(values > 1, f"a subject is given {CONFLICTS[name]}.")
    facts["place"] = f"{where}, {facts.index.name} " + facts.index.astype(str)
    return facts.groupby("subject").first()


def _labels(words: pd.Series, options: Options, report: Report) -> pd.Series:
    """Return whether each of the `words` is a positive label. That is 1, unless one is named, or several as "A,B"."""
    positive = options.positive
    named = [positive] if _simplify(positive) in set(words) else positive.split(",")  # a label may hold a comma
    wanted = set(map(_simplify, filter(None, named)))
    if options.side != "test" and (absent := wanted.difference(words)):  # a test set may lack one of several
        raise Fault(f"no label is {min(absent)!r}, which the option positive (--positive) names.")
    is_positive = words.isin(wanted or ["1"])
    negative = words[~is_positive].mode()[:1] if positive else ["0"]
    is_neither = ~is_positive & ~words.isin(negative) & (len(named) == 1)
    report(is_neither, THIRD_LABEL if positive else OTHER_LABELS)
    return is_positive.astype(int).mask(is_neither)


def _simplify(label: str) -> str:
    """Return a `label` in its simplest spelling, so that 1.0, 1e0 and yes are all 1."""
    word = keyword(label)
    number = re.fullmatch(r"[+-]?\d+([.,]\d*)?(e[+-]?\d+)?", word)
    return f"{float(word.replace(',', '.')):.15g}" if number else LABELS.get(word, word)


def _writings(cells: pd.DataFrame, found: Found, date_order: str, report: Report) -> pd.DataFrame:
    """Return each row's subject, text and date, oldest first within a subject."""
    if cells["text"][:BATCH_ROWS].str.match(A_LIST).mean() > 0.5:
        raise Fault(
            "each text is a list of posts. Give each post a row, as in "
            f"table.join(table.pop({found['text']!r}).map(ast.literal_eval).explode().rename('text'))."
        )
    if "selftext" in cells:
        cells["text"] = cells["text"].replace("", None).fillna(cells["selftext"])
    if keyword(found["text"]) in REDDIT_TEXTS:
        for name in cells.columns.intersection(["title", "text"]):
            cells[name] = tidy(cells[name].map(unescape).astype("str"))
    if "title" in cells:
        cells["text"] = (cells["title"] + " " + cells["text"]).str.strip()
    writings = cells[["subject", "text"]]
    if "date" not in cells:
        return writings
    writings["date"] = dates = _dates(cells, date_order, report)
    blank = cells["date"] == ""
    owner = pd.factorize(cells["subject"], sort=True)[0]
    dated = np.bincount(owner, ~blank)[owner] > 0
    report(blank & dated, "no date, so the writing has no place among the subject's dated ones.")
    # Writings with one date keep their order in time, so it matters whether the table runs backwards.
    steps = dates.groupby(owner).diff().dt.total_seconds()
    backwards = dated & ((steps < 0).sum() > 10 * (steps > 0).sum())
    order = np.lexsort((np.where(backwards, -cells.index, cells.index), dates, owner))
    return writings.take(order)


def _dates(cells: pd.DataFrame, date_order: str, report: Report) -> pd.Series:
    """Return each row's date. If the dates are only days, a `time` column gives the time of day."""
    written, times = cells["date"], cells.get("time", "")
    dates = parse_dates(written, date_order)
    if np.any(times != "") and (dates == dates.dt.normalize()).sum() > dates.count() / 2:
        written = dates.astype("str").fillna("") + "T" + times
        dates = parse_dates(written)
    unread = dates.isna() & (cells["date"] != "")
    problem = (
        "the date cannot be read, or its time. Write it as 2024-01-31 17:30, "
        'or ignore a column with the option columns (--columns): "date=" or "time=".'
    )
    if zone := re.search(ZONE_NAME, "\n".join(written[unread].head())):
        problem = f"the time zone {zone[1]} is a name, which can be ambiguous. Write an offset such as -05:00."
    report(unread, problem)
    return dates
