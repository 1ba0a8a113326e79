"""From a table's cells to checked subjects and writings.

Messages give lines and never ids, since an id is a writing if two columns are swapped.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ...support.errors import InputError
from ..dates import parse_dates
from ..options import Options
from ..problems import listed, option, raise_any
from ..text import BREAKS, join_title, tidy, unescape
from .cells import read_cells
from .headings import REDDIT_TEXTS, Headings, keyword

LABELS = dict.fromkeys(["1", "true", "yes", "positive"], 1) | dict.fromkeys(["0", "false", "no", "negative"], 0)
TRAINING = ("train", "training", "validation", "valid", "val", "dev", "development")
SPLITS = dict.fromkeys(TRAINING, "train") | dict.fromkeys(["test", "testing"], "test")


class Rows:
    """The rows of a file or DataFrame, but for excluded subjects. `where` names it in messages."""

    def __init__(self, source: Path | pd.DataFrame, where: str, headings: Headings, options: Options) -> None:
        self.where, self.options = where, options
        self.problems: list[str] = []
        cells = read_cells(source, where, headings, options.encoding)
        excluded = cells["subject"].isin(options.exclude)
        options.about.excluded += list(cells["subject"][excluded].unique())
        self.cells = cells[~excluded] if excluded.any() else cells

    def subjects(self) -> pd.DataFrame:
        """Return each subject's `place` in the table, and its label, split and group, which any one row may give."""
        facts = self.cells.filter(["subject", "label", "split", "group"]).drop_duplicates()
        ids = facts["subject"]
        self._report(self.cells["subject"] == "", "no subject.")
        self._report(ids.str.contains(BREAKS), "the subject's id has a tab, a line break or a control character in it.")
        for name in ("[deleted]", "[removed]"):
            self._report(ids == name, f"{name} is many people. To leave them out, set {option('exclude')} to '{name}'.")
        if ids.str.count(" ").median() >= 4:
            raise InputError(f"{self.where}: the subjects' ids look like writings. Are two columns swapped?")
        facts = facts[ids != ""].replace("", None)
        if "label" in facts:
            self._report_absent(facts, "label", "no label, here or on another of the subject's rows.")
            facts["label"] = self._labels(facts["label"].dropna().map(_plain))
        if "split" in facts and facts["split"].notna().any():
            self._report_absent(facts, "split", f'no split. To ignore the column, set {option("columns")} to "split=".')
            splits = facts["split"].dropna().map(keyword).map(SPLITS)
            self._report(splits.isna(), "the split is neither train, validation nor test.")
            facts["split"] = splits
        for name, conflict in {"label": "two labels", "split": "both train and test", "group": "two groups"}.items():
            values = facts.reindex(columns=["subject", name]).dropna().drop_duplicates()
            self._report(values.duplicated("subject", keep=False), f"a subject is given {conflict}.")
        facts["place"] = f"{self.where}, {facts.index.name} " + facts.index.astype(str)
        return facts.groupby("subject").first()

    def writings(self) -> pd.DataFrame:
        """Return each row's subject, text and date, oldest first within a subject."""
        cells = self.cells
        titles = cells.get("title", pd.Series("", cells.index))
        if "text" in cells:
            texts = join_title(titles, cells["text"])
        else:
            first, *others = (tidy(unescape(cells[name])) for name in REDDIT_TEXTS if name in cells)
            texts = join_title(tidy(unescape(titles)), first.mask(first == "", *others) if others else first)
        writings = pd.DataFrame({"subject": cells["subject"], "text": texts})
        if "date" not in cells:
            return writings
        dates = parse_dates(cells["date"], f"{self.where}, {cells.index.name}", self.options.date_order)
        blank = cells["date"] == ""
        fix = f'Write it as 2024-01-31 17:30:00, or set {option("columns")} to "date=" to keep the rows\' order.'
        self._report(dates.isna() & ~blank, f"the date cannot be read. {fix}")
        owner = pd.factorize(cells["subject"], sort=True)[0]
        dated = np.bincount(owner, ~blank)[owner] > 0
        self._report(blank & dated, "no date, so the writing has no place among the subject's dated ones.")
        # Writings with one date keep their order in time, so it matters whether the table runs backwards.
        steps = dates.groupby(owner).diff().dt.total_seconds()
        backwards = dated & ((steps < 0).sum() > 10 * (steps > 0).sum())
        order = np.lexsort((np.where(backwards, -cells.index, cells.index), dates, owner))
        writings["date"] = dates
        return writings.iloc[order] if (np.diff(order) < 0).any() else writings

    def _labels(self, words: pd.Series) -> pd.Series:
        positive = self.options.positive
        if positive is None:
            fix = f"For another pair, name the positive one with {option('positive')}."
            self._report(~words.isin(LABELS), f"the label is not 0/1, true/false, yes/no or positive/negative. {fix}")
            return words.map(LABELS)
        wanted = _plain(positive)
        if wanted in LABELS and words.isin(LABELS).all():
            return (words.map(LABELS) == LABELS[wanted]).astype(int)
        others = words[words != wanted].value_counts().index
        if len(others) > 1 and not (words == wanted).any():
            self._report(words.notna(), f"no label is {positive!r}, which {option('positive')} names.")
        else:
            self._report(words.isin(others[1:]), "a third label. There must be just two: the positive and another.")
        return words.map({wanted: 1} | dict.fromkeys(others[:1], 0))

    def _report_absent(self, facts: pd.DataFrame, name: str, problem: str) -> None:
        self._report(facts.groupby("subject")[name].transform("count") == 0, problem)

    def _report(self, rows: pd.Series, problem: str) -> None:
        if rows.any():
            self.problems.append(f"{self.where}, {listed(self.cells.index.name, rows.index[rows])}: {problem}")


def read_table(source: Path | pd.DataFrame, where: str, options: Options) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the subjects and the writings of a file or DataFrame, which `where` names."""
    required = ["subject", "text", "label"] if options.own_labels else ["subject", "text"]
    optional = ["date", "title", "group"] if options.side else ["date", "title", "group", "split"]
    rows = Rows(source, where, Headings(required, optional, options.columns), options)
    subjects, writings = rows.subjects(), rows.writings()
    raise_any(rows.problems)
    return subjects, writings


def read_labels(source: Path | pd.DataFrame, where: str, options: Options) -> pd.DataFrame:
    """Return each subject's label, and its split and group if they are there, from a table of their own."""
    optional = ["group"] if options.side else ["group", "split"]
    rows = Rows(source, where, Headings(["subject", "label"], optional, options.columns, strict=False), options)
    subjects = rows.subjects()
    raise_any(rows.problems)
    return subjects.drop(columns="place")


def _plain(cell: str) -> str:
    """A keyword, with 1.0 and 1e0 as 1."""
    word = keyword(cell)
    number = re.fullmatch(r"[+-]?\d+([.,]\d*)?(e[+-]?\d+)?", word)
    return f"{float(word.replace(',', '.')):.15g}" if number else word
