"""`erisk diff`: compare what went into two runs, and every number in their tables."""

import sys
from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

from ..checks import InputError
from ..run.folder import RunFolder
from ..run.report import outdated_notice

MOST_LISTED = 8
KEYS = ["scenario", "system", "by", "aim", "policy", "chunk", "threshold", "writings"]
NOT_INPUTS = ("seconds", "stamp", "format", "corpus.files", "corpus.path")


def input_differences(a: RunFolder, b: RunFolder) -> list[str]:
    """Return a line for each entry in which the manifests of the runs `a` and `b` differ."""
    both = pd.json_normalize([a.manifest, b.manifest]).T.sort_index().astype("str").fillna("not set")
    changed = both[(both[0] != both[1]) & ~both.index.str.startswith(NOT_INPUTS)]
    return [f"{name}: {first} -> {second}" for name, first, second in changed.itertuples()]


def number_differences(a: RunFolder, b: RunFolder) -> list[str]:
    """Return a line for each of the first few cells in which each table of the runs `a` and `b` differs."""
    for folder in (a, b):
        if notice := outdated_notice(folder):
            print(f"In {folder.path}, {notice}", file=sys.stderr)
    first, second = ({path.name: path for path in (folder.path / "tables").glob("*.csv")} for folder in (a, b))
    if not first and not second:
        raise InputError("Neither run has tables to compare. Make them with `erisk run`, or its --redraw.")
    lines = []
    for name in sorted(first | second):
        if name not in first or name not in second:
            lines.append(f"{name}: only in {a.path if name in first else b.path}")
        else:
            found = table_differences(read_table(first[name]), read_table(second[name]))
            lines += [f"{name}: {line}" for line in found[:MOST_LISTED]]
            lines += [f"{name}: and {len(found) - MOST_LISTED} more"] * (len(found) > MOST_LISTED)
    return lines


def read_table(path: Path) -> pd.DataFrame:
    """Return the table at `path`, without the last column, which names the run's corpus."""
    try:
        return pd.read_csv(path, keep_default_na=False, na_values=[""]).iloc[:, :-1]
    except ValueError:
        raise InputError(f"{path} is damaged. Rebuild it with `erisk run --redraw`.") from None


def table_differences(a: pd.DataFrame, b: pd.DataFrame) -> list[str]:
    """Return how the tables `a` and `b` differ. Rows are matched by name, since a leaderboard's order may change."""
    both = [column for column in a if column in b]
    # A later release may say more of a row, but a column of numbers cannot go missing unnoticed.
    lines = [f"{column}: only in the first run" for column in a.drop(columns=both).select_dtypes("number")]
    keys = [column for column in both if column in KEYS] or [
        column for column in both[:1] if not is_numeric_dtype(a[column])
    ]
    first, second = by_name(a[both], keys), by_name(b[both], keys)
    lines += [f"{row}: only in the first run" for row in first.index.difference(second.index)]
    lines += [f"{row}: only in the second run" for row in second.index.difference(first.index)]
    first, second = first.align(second, join="inner")
    for (row, column), differs in (first != second).stack().items():
        if differs:
            lines.append(f"{row}, {column}: {first.at[row, column]} -> {second.at[row, column]}")
    return lines


def by_name(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return a `table` indexed by the values of its `keys` columns, numbered where they repeat."""
    table = table.astype(object).fillna("")
    names = pd.Series([" ".join(filter(None, map(str, row))) or "row" for row in table[keys].to_numpy()], dtype="str")
    repeats = names.groupby(names).cumcount() + 1
    return table.set_axis(names.where(repeats == 1, names + " #" + repeats.astype("str")))
