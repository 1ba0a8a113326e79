"""`erisk diff`: compare a run's numbers with another run's, or with a plain folder of CSV tables."""

import sys
from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

from ..checks import InputError
from ..run.folder import RunFolder
from ..run.gallery import outdated_notice

MOST_LISTED = 8
KEYS = ["scenario", "system", "source", "by", "aim", "policy", "chunk", "threshold", "writings"]
NOT_INPUTS = ("seconds", "commands", "stamp", "format", "corpus.files", "corpus.path")


def diff(first: str, second: str) -> int:
    """Print what differs, and return 1 if a number does. What only one side has counts only between two runs."""
    folders = RunFolder.existing(Path(first).expanduser()), RunFolder(Path(second).expanduser())
    ours, theirs = map(tables_in, folders)
    if not ours.keys() & theirs:
        raise InputError(f"{first} and {second} have no table in common. Make them with `erisk run`, or its --redraw.")
    changed, left_out = [], []
    for where, alone in {first: ours.keys() - theirs, second: theirs.keys() - ours}.items():
        left_out += [f"only in {where}: {', '.join(sorted(alone))}"] if alone else []
    for name in sorted(ours.keys() & theirs):
        cells, unmatched = table_differences(read_table(ours[name]), read_table(theirs[name]))
        changed += listed(name, cells)
        left_out += listed(name, unmatched)

    if folders[1].stamp:
        inputs = (
            pd.json_normalize([folder.manifest for folder in folders]).T.sort_index().astype("str").fillna("not set")
        )
        inputs = inputs[(inputs[0] != inputs[1]) & ~inputs.index.str.startswith(NOT_INPUTS)]
        lines = [f"{name}: {a} -> {b}" for name, a, b in inputs.itertuples()]
        print("These inputs differ:" if lines else "The inputs are the same.", *lines, sep="\n  ")
        changed += left_out
    elif left_out:
        print("Left out, since only one side has them:", *left_out, sep="\n  ")
    same = f"The numbers are the same, in {len(ours.keys() & theirs)} tables."
    print("These numbers differ:" if changed else same, *changed, sep="\n  ")
    return int(bool(changed))


def tables_in(folder: RunFolder) -> dict[str, Path]:
    """Return the CSV files of a run `folder`, or of a plain one, by name."""
    if notice := outdated_notice(folder):
        print(f"{folder.path}: {notice}", file=sys.stderr)
    return {path.name: path for path in folder.path.glob("tables/*.csv" if folder.stamp else "*.csv")}


def listed(name: str, lines: list[str]) -> list[str]:
    """Return the first few of a table's `lines`, under its `name`."""
    more = [f"and {len(lines) - MOST_LISTED} more"] if len(lines) > MOST_LISTED else []
    return [f"{name}: {line}" for line in lines[:MOST_LISTED] + more]


def read_table(path: Path) -> pd.DataFrame:
    """Return the table at `path`, without the last column, which names the run's corpus."""
    try:
        return pd.read_csv(path, keep_default_na=False, na_values=[""]).iloc[:, :-1]
    except ValueError:
        raise InputError(f"{path} is damaged. Rebuild it with `erisk run --redraw`.") from None


def table_differences(a: pd.DataFrame, b: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Return the cells in which the tables `a` and `b` differ, and the rows and columns that only one has.

    Rows are matched by name, since a leaderboard's order may change.
    """
    both = [column for column in a if column in b]
    keys = [column for column in both if column in KEYS or column == both[0] and not is_numeric_dtype(a[column])]
    first, second = by_name(a[both], keys), by_name(b[both], keys)
    # A later release may say more of a row, but a column of numbers cannot go missing unnoticed.
    lost = [*a.drop(columns=both).select_dtypes("number"), *first.index.difference(second.index)]
    unmatched = [f"{name}: only in the first" for name in lost]
    unmatched += [f"{row}: only in the second" for row in second.index.difference(first.index)]
    first, second = first.align(second, join="inner")
    differs = (first != second).stack()
    return [
        f"{row}, {column}: {first.at[row, column]} -> {second.at[row, column]}"
        for row, column in differs.index[differs]
    ], unmatched


def by_name(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return a `table` indexed by the values of its `keys` columns, numbered where they repeat."""
    table = table.astype(object).fillna("")
    names = pd.Series([" ".join(filter(None, map(str, row))) or "row" for row in table[keys].to_numpy()], dtype="str")
    repeats = names.groupby(names).cumcount() + 1
    return table.set_axis(names.where(repeats == 1, names + " #" + repeats.astype("str")))
