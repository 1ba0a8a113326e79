"""Compare two runs: what went in, and every number in their tables."""

from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_float_dtype

from ..errors import InputError
from ..io.run_folder import RunFolder
from ..results import SETTING

MOST_LISTED = 8


def input_differences(a: RunFolder, b: RunFolder) -> list[str]:
    first, second = (pd.json_normalize(f.manifest | {"seconds": 0, "stamp": 0}).iloc[0].to_dict() for f in (a, b))
    return [
        f"{name}: {first.get(name, 'not set')} -> {second.get(name, 'not set')}"
        for name in sorted(first | second)
        if first.get(name) != second.get(name)
    ]


def number_differences(a: RunFolder, b: RunFolder) -> list[str]:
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
    try:
        return pd.read_csv(path, keep_default_na=False, na_values=[""]).drop(columns="corpus", errors="ignore")
    except ValueError:
        raise InputError(f"{path} is damaged. Rebuild it with `erisk run --redraw`.") from None


def table_differences(a: pd.DataFrame, b: pd.DataFrame) -> list[str]:
    """Rows are matched by their leading names, not by place, since a leaderboard's order may change."""
    if list(a) != list(b):
        return [f"the columns differ: {', '.join(sorted(set(a) ^ set(b))) or 'in order'}"]
    keys = [column for column in a if column in SETTING[:4]] or [a.columns[0]] * (not is_float_dtype(a.iloc[:, 0]))
    first, second = rows_by_name(a, keys), rows_by_name(b, keys)
    lines = []
    for row in first | second:
        if row not in first or row not in second:
            lines.append(f"{row}: only in the {'first' if row in first else 'second'} run")
        else:
            changed = [column for column in a if first[row][column] != second[row][column]]
            lines += [f"{row}, {column}: {first[row][column]} -> {second[row][column]}" for column in changed]
    return lines


def rows_by_name(table: pd.DataFrame, keys: list[str]) -> dict[str, dict[str, Any]]:
    rows = table.astype(object).fillna("").to_dict("records")
    names = pd.Series([" ".join(str(row[key]) for key in keys if row[key] != "") or "row" for row in rows])
    repeats = names.groupby(names).cumcount() + 1
    return {f"{name} #{n}" if n > 1 else name: row for name, n, row in zip(names, repeats, rows, strict=True)}
