"""Turn a table's cells into subjects and writings. No message quotes an id, in case it is a misplaced writing."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from ..dates import parse_dates
from ..options import REDDIT_TEXTS, Headings, Options, Tables
from ..problems import Fault, listed, raise_any
from ..text import BREAKS, keyword, tidy, unescape
from .cells import read_cells

LABELS = dict.fromkeys(["true", "yes", "positive"], "1") | dict.fromkeys(["false", "no", "negative"], "0")
TRAINING = ("train", "training", "validation", "valid", "val", "dev", "development")
SPLITS = dict.fromkeys(TRAINING, "train") | dict.fromkeys(["test", "testing"], "test")
# What exports, Python and spreadsheets put in place of an author.
NO_ONE = r"\[deleted\]|\[removed\]|Deleted (User|Account)|None|nan|NaN|<NA>|n/a|#?N/A|#(NAME\?|REF!|VALUE!|DIV/0!)"
ROUNDED = r"\d([.,]\d+)?[eE]\+\d+|\d{17,}\.0+"  # how a long number is written once it has been a float
ZONE_NAME = r":\d\d.* (?!GMT)([A-Z]{1,4}T|MSK|[A-Z][a-z]+/\w+)\b"
CONFLICTS = {"label": "two labels", "split": "both train and test", "group": "two groups"}
Report = Callable[[pd.Series, str], None]  # takes which rows have a problem, and what it is


def read_table(source: Path | pd.DataFrame, where: str, options: Options, *required: str) -> Tables:
    """Return the subjects and the writings of the table `where`. It has no writings unless "text" is `required`."""
    optional = ["group"] if options.side else ["group", "split"]
    if "text" in required:
        optional += ["date", "time", "title"]
    cells = read_cells(source, Headings(["subject", *required], optional, options.columns), options.encoding)
    options.seen.update(cells["subject"].unique())
    cells = cells[~cells["subject"].isin(options.exclude)]
    problems = []

    def report(rows: pd.Series, problem: str) -> None:
        if rows.any():
            problems.append(f"{where}, {listed(cells.index.name, rows.index[rows])}: {problem}")

    subjects = _subjects(cells, where, options.positive, report)
    writings = _writings(cells, options.date_order, report) if "text" in required else cells[[]]
    raise_any(problems)
    return subjects, writings


def _subjects(cells: pd.DataFrame, where: str, positive: str, report: Report) -> pd.DataFrame:
    """Return each subject's `place` in the table, and its label, split and group, which any of its rows may give."""
    facts = cells.filter(["subject", *CONFLICTS]).drop_duplicates()
    ids = facts["subject"]
    report(cells["subject"] == "", "no subject.")
    report(ids.str.contains(BREAKS), "the subject's id has a tab, a line break or a control character in it.")
    for name in ids[ids.str.fullmatch(NO_ONE)].unique():
        report(
            ids == name, f"{name} is many people. To leave them out, set the option exclude (--exclude) to '{name}'."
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

    facts = facts[ids != ""].replace("", None)
    absent = facts.groupby("subject").transform("count") == 0
    if "label" in facts:
        report(absent["label"], "no label, here or on another of the subject's rows.")
        facts["label"] = _labels(facts["label"].dropna().map(_simplify), positive, report)
    if "split" in facts and not absent["split"].all():
        report(absent["split"], 'no split. To ignore the column, set the option columns (--columns) to "split=".')
        facts["split"] = splits = facts["split"].dropna().map(keyword).map(SPLITS)
        report(splits.isna(), "the split is neither train, validation nor test.")
    for name, values in facts.groupby("subject").transform("nunique").items():
        report(values > 1, f"a subject is given {CONFLICTS[name]}.")
    facts["place"] = f"{where}, {facts.index.name} " + facts.index.astype(str)
    return facts.groupby("subject").first()


def _labels(words: pd.Series, positive: str, report: Report) -> pd.Series:
    """Return whether each of the `words` is the `positive` label, which is 1 unless it is named."""
    is_positive = words == _simplify(positive or "1")
    negative = words[~is_positive].mode()[:1] if positive else ["0"]
    is_neither = ~is_positive & ~words.isin(negative)
    if not positive:
        report(
            is_neither,
            "the label is not 0/1, true/false, yes/no or positive/negative. "
            "For another pair, name the positive one with the option positive (--positive).",
        )
    elif is_positive.any():
        report(is_neither, "a third label. There must be just two: the positive and another.")
    else:
        report(~is_positive, f"no label is {positive!r}, which the option positive (--positive) names.")
    return is_positive.astype(int).mask(is_neither)


def _simplify(label: str) -> str:
    """Return a `label` in its simplest spelling, so that 1.0, 1e0 and yes are all 1."""
    word = keyword(label)
    number = re.fullmatch(r"[+-]?\d+([.,]\d*)?(e[+-]?\d+)?", word)
    return f"{float(word.replace(',', '.')):.15g}" if number else LABELS.get(word, word)


def _writings(cells: pd.DataFrame, date_order: str, report: Report) -> pd.DataFrame:
    """Return each row's subject, text and date, oldest first within a subject."""
    if "text" not in cells:
        reddit = cells.reindex(columns=["title", *REDDIT_TEXTS]).astype("str").fillna("")
        title, body, selftext = (tidy(column.map(unescape).astype("str")) for _, column in reddit.items())
        cells = cells.assign(title=title, text=body.mask(body == "", selftext))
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
