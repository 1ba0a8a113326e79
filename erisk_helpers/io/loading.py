"""Load a corpus from whatever the user has."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ..corpus import Corpus
from ..errors import InputError
from .dates import ORDERS
from .headings import Headings, keyword
from .paths import corpus_name, find
from .problems import Problems, named, option, reading
from .table_files import READERS, frame_cells, read_cells
from .tables import read_table

Source: TypeAlias = str | Path | pd.DataFrame | None
Tables = tuple[pd.DataFrame, pd.DataFrame]


def load_corpus(
    source: Source = None,
    *,
    test: Source = None,
    positive: str | int | None = None,
    columns: Mapping[str, str] | str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
) -> Corpus:
    """Load an eRisk release (a folder or zip), a table (a file or DataFrame), or the default corpus.

    With `test`, all of `source` is for training and all of `test` for testing. For tables, `positive` names
    the positive label, `columns` gives other headings ("subject=user,text=body"), `date_order` is
    "day-first" or "month-first", and `encoding` is a text file's. An empty string means not given.
    """
    if not _given(source):
        if _given(test):
            raise InputError(f"Name the corpus to train on as well, or leave out {option('test_corpus')}.")
        from .default_corpus import load_default

        return load_default()
    order = keyword(date_order) if date_order else None
    if order not in (None, *ORDERS):
        raise InputError(f"Set {option('date_order')} to {' or '.join(ORDERS)}, not {date_order!r}.")
    headings, label = Headings(columns), str(positive) if _given(positive) else None

    problems, sides = Problems(), []
    for side in (source, test) if _given(test) else (source,):
        with problems.collect():
            sides.append(_read(side, headings, label, order, encoding, own_split=not _given(test)))
    problems.raise_any()
    subjects, writings = _train_and_test(*sides) if _given(test) else sides[0]
    _settle_split(subjects, _where(source))
    _check(subjects, _where(source))
    return Corpus(subjects, writings, corpus_name(source))


def _given(value: object) -> bool:
    return value is not None and not (isinstance(value, str) and not value.strip())


def _where(source: Source) -> str:
    return "The table" if isinstance(source, pd.DataFrame) else str(source)


def _read(
    source: Source, headings: Headings, positive: str | None, order: str | None, encoding: str | None, own_split: bool
) -> Tables:
    if isinstance(source, pd.DataFrame):
        return read_table(frame_cells(source, _where(source), headings), _where(source), positive, order, own_split)
    if not isinstance(source, str | Path):
        raise InputError(f"A corpus is a path or a pandas DataFrame, not a {type(source).__name__}.")
    with reading(source):
        path = Path(source) if Path(source).exists() else find(str(source))
        if not path.exists():
            raise InputError(f"{source} does not exist.")
    if path.is_dir() or path.suffix.lower() == ".zip":
        from .releases import read_release

        return read_release(path, order)
    if path.suffix.lower() not in READERS:
        raise InputError(
            f"{path} is not a form that can be read. Give a whole eRisk release, as a folder or .zip, "
            "or a table as .csv, .tsv, .jsonl, .parquet or .xlsx."
        )
    return read_table(read_cells(path, headings, encoding), str(path), positive, order, own_split)


def _train_and_test(train: Tables, test: Tables) -> Tables:
    """The same id in two editions is two people. The test side keeps its ids, for the decision files."""
    prefix = ""
    while (prefix + train[0].index).isin(test[0].index).any():
        prefix += "train_"
    train = train[0].set_axis(prefix + train[0].index), train[1].assign(subject=prefix + train[1]["subject"])
    subjects = pd.concat([train[0].assign(split="train"), test[0].assign(split="test")])
    # Each side is chunked by itself, since only one may have come in chunks.
    return subjects, pd.concat([Corpus(*side).writings for side in (train, test)], ignore_index=True)


def _settle_split(subjects: pd.DataFrame, where: str) -> None:
    """A split counts only if it has both sides and covers everyone."""
    split = subjects.get("split", pd.Series())
    if split.nunique() == 2 and split.notna().all():
        return
    if split.notna().any() and split.isna().any():
        logging.getLogger(__name__).warning(
            f"{where} marks only some subjects as train or test, so that split is not used. To choose the "
            f"test set, name it with {option('test_corpus')}."
        )
    subjects["split"] = None


def _check(subjects: pd.DataFrame, where: str) -> None:
    problems = Problems()
    if subjects["label"].nunique() < 2:
        only = "positive" if subjects["label"].iloc[0] else "negative"
        problems.add("class", f"{where} has one class only: every subject is {only}. Both are needed.")
    if "group" in subjects:
        sides = subjects.groupby("group")["split"].transform("nunique")
        if shared := list(subjects.index[sides > 1]):
            problems.add("group", f"{where} has a group in both train and test: see {named(shared)}.")
    problems.raise_any()
