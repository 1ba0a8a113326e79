"""From a table's cells, one row a writing, to checked subjects and writings."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..errors import InputError
from .cells import BREAKS, join_title, tidy
from .dates import parse_dates
from .headings import COLUMNS, keyword
from .problems import Problems, listed, named, option

LABELS = dict.fromkeys(["1", "true", "yes", "positive"], 1) | dict.fromkeys(["0", "false", "no", "negative"], 0)
SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}

# Notes a problem with the rows that a mask picks, if there are any.
Report = Callable[[pd.Series, str], None]


def read_table(
    cells: pd.DataFrame, where: str, positive: str | None, date_order: str | None, own_split: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The subjects and the writings. Without `own_split`, the table's split column is not used."""
    cells = pd.DataFrame({name: tidy(cells[name]) for name in cells if own_split or name != "split"})
    filled = cells != ""
    used = [name for name in COLUMNS if name in cells and filled[name].any()]
    cells = cells[filled.any(axis=1)] if not filled["subject"].all() else cells
    if cells.empty:
        raise InputError(f"{where} has no rows of writings.")
    problems, unit = Problems(), cells.index.name

    def report(rows: pd.Series, problem: str) -> None:
        if rows.any():
            problems.add(problem, f"{where}, {listed(str(unit), rows.index[rows])}: {problem}")

    ids = cells["subject"]
    report(ids == "", "no subject.")
    report(ids.str.contains(BREAKS), "the subject's id has a tab, a line break or a control character in it.")
    if "text" not in used and "title" not in used:
        problems.add("text", f"{where}: the text column is empty in every row.")
    facts = pd.DataFrame({"subject": ids, "label": _labels(cells["label"], positive, report)})
    if "split" in used:
        facts["split"] = _keywords(cells["split"]).map(SPLITS)
        report(facts["split"].isna(), "the split is neither train nor test.")
    if "group" in used:
        facts["group"] = cells["group"].where(cells["group"] != "")
    facts = facts[ids != ""].drop_duplicates()
    for name, conflict in {"label": "two labels", "split": "both train and test", "group": "two groups"}.items():
        values = facts.reindex(columns=["subject", name]).dropna().drop_duplicates()
        for subject, rows in values[values.duplicated("subject", keep=False)].groupby("subject"):
            place = f"{where}, {listed(str(unit), rows.index)}"
            problems.add(name, f"{place}: {named([subject])} is given {conflict}.")

    texts = join_title(cells["title"], cells["text"]) if "title" in used else cells["text"]
    writings = pd.DataFrame({"subject": ids, "text": texts})
    if "date" in used:
        with problems.collect():
            writings["date"] = parse_dates(cells["date"], f"{where}, {unit}", date_order)
            _check_dates(cells, writings["date"], report)
    problems.raise_any()
    order = np.lexsort([*([writings["date"]] if "date" in used else []), pd.factorize(ids, sort=True)[0]])
    return facts.groupby("subject").first(), writings.iloc[order]


def _keywords(cells: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(cells)
    return pd.Series(pd.array([_plain(cell) for cell in distinct], "str").take(codes), index=cells.index)


def _plain(cell: str) -> str:
    """A keyword, with 1.0 and 1e0 as 1."""
    word = keyword(cell)
    number = re.fullmatch(r"[+-]?\d+([.,]\d*)?(e[+-]?\d+)?", word)
    return f"{float(word.replace(',', '.')):.15g}" if number else word


def _labels(cells: pd.Series, positive: str | None, report: Report) -> pd.Series:
    words = _keywords(cells)
    report(words == "", "no label.")
    words = words.where(words != "")
    common = words.value_counts().index
    if positive is None:
        labels = words.map(LABELS)
        report(
            words.notna() & labels.isna(),
            "the label is not 0/1, true/false, yes/no or positive/negative. For another pair, name the "
            f"positive one with {option('positive')}.",
        )
        return labels
    wanted = _plain(positive)
    if wanted in LABELS and common.isin(list(LABELS)).all():
        return words.map({word: int(label == LABELS[wanted]) for word, label in LABELS.items()})
    others = common.drop(wanted, errors="ignore")
    if wanted not in common and len(others) > 1:
        report(words.notna(), f"no label is {positive!r}, which {option('positive')} names.")
    else:
        report(words.isin(others[1:]), "a third label. There must be just two, the positive one and another.")
    return words.map({wanted: 1} | dict.fromkeys(others[:1], 0))


def _check_dates(cells: pd.DataFrame, dates: pd.Series, report: Report) -> None:
    blank = cells["date"] == ""
    report(dates.isna() & ~blank, "the date cannot be read. Write it as 2024-01-31 or 2024-01-31 17:30:00.")
    if blank.any():
        dated = cells["subject"].isin(cells["subject"][~blank].unique())
        report(blank & dated, "no date, so the writing has no place among the subject's dated ones.")
