"""`erisk diff`: compare a run's numbers with another run's, or with a plain folder of CSV tables."""

import re
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

from ..errors import InputError
from ..run.folder import RunFolder
from ..run.gallery import outdated_notice

MOST_LISTED = 8
KEYS = ["scenario", "system", "source", "by", "aim", "policy", "chunk", "threshold", "writings"]
NOT_SHOWN = r"^(seconds|commands|stamp|format)|\.(files|path|excluded?|other_ids)$"  # what is no input, or holds ids


def diff(first: str, second: str) -> int:
    """Print what differs, and return 1 if a number does. What only one side has counts only between two runs.

    Args:
        first: A run folder.
        second: Another, or a plain folder of CSV tables such as figures.
    """
    one, other = RunFolder.existing(first), RunFolder(Path(second).expanduser())
    ours, theirs = tables_in(one), tables_in(other)
    if not (shared := sorted(ours.keys() & theirs)):
        raise InputError(f"{first} and {second} have no table in common. Make them with `erisk run`, or its --redraw.")
    changed = []
    left_out = [f"{name}: only in {first if name in ours else second}" for name in sorted(ours.keys() ^ theirs)]
    for name in shared:
        cells, unmatched = table_differences(ours[name], theirs[name])
        changed += listed(name, cells)
        left_out += listed(name, unmatched)
    if other.stamp:
        inputs = pd.json_normalize([one.manifest, other.manifest]).astype("str").fillna("not set")
        lines = [f"{name}: {a} -> {b}" for name, (a, b) in inputs.items() if a != b and not re.search(NOT_SHOWN, name)]
        print("These inputs differ:" if lines else "The inputs are the same.", *lines, sep="\n  ")
        changed += left_out
    elif left_out:
        print("Left out, since only one side has them:", *left_out, sep="\n  ")
    print(
        "These numbers differ:" if changed else f"The numbers are the same, in {len(shared)} tables.",
        *changed,
        sep="\n  ",
    )
    return int(bool(changed))


def tables_in(folder: RunFolder) -> dict[str, pd.DataFrame]:
    """Return the CSV tables of a run `folder` or a plain one, without the last column, which names the corpus."""
    if notice := outdated_notice(folder):
        print(f"{folder.path}: {notice}", file=sys.stderr)
    tables = {}
    for path in folder.path.glob("tables/*.csv" if folder.stamp else "*.csv"):
        try:
            tables[path.name] = pd.read_csv(path, keep_default_na=False, na_values=[""]).iloc[:, :-1]
        except ValueError:
            raise InputError(f"{path} is damaged. Rebuild it with `erisk run --redraw`.") from None
    return tables


def listed(name: str, lines: list[str]) -> list[str]:
    """Return the first few of a table's `lines`, under its `name`."""
    more = [f"and {len(lines) - MOST_LISTED} more"] if lines[MOST_LISTED:] else []
    return [f"{name}: {line}" for line in lines[:MOST_LISTED] + more]


def table_differences(a: pd.DataFrame, b: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Return the cells in which the tables `a` and `b` differ, and the rows and columns that only one has.

    Rows are matched by name, since a leaderboard's order may change. A later release may say more of a row, but a
    column of numbers cannot go missing unnoticed.
    """
    both = [column for column in a if column in b]
    keys = [column for column in both if column in KEYS or column == both[0] and not is_numeric_dtype(a[column])]
    first, second = by_name(a, keys), by_name(b, keys)
    cells = [
        f"{row}, {column}: {first[row][column]} -> {second[row][column]}"
        for row in first
        for column in both
        if row in second and first[row][column] != second[row][column]
    ]
    alone = [*a.drop(columns=both).select_dtypes("number"), *sorted(first.keys() ^ second)]
    return cells, [f"{name}: only in the {'second' if name in second else 'first'}" for name in alone]


def by_name(table: pd.DataFrame, keys: list[str]) -> dict[str, dict]:
    """Return a `table`'s rows by the values of their `keys` columns, numbered where they repeat."""
    rows, seen = {}, Counter[str]()
    for row in table.astype(object).fillna("").to_dict("records"):
        name = " ".join(str(row[key]).removesuffix(".0") for key in keys if row[key] != "") or "row"
        seen[name] += 1
        rows[f"{name} #{seen[name]}" if name in rows else name] = row
    return rows
