"""Dates as people and programs spell them. Day against month is settled by the column, never guessed."""

import warnings

import pandas as pd

from ..checks import InputError
from .problems import option

COMPACT = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:\d\d){0,3}"  # 20240131, perhaps with the time
YEAR_LAST = r"^(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b"
# pandas would also take "today" or "10:30", and would guess at "01 02 2024".
WHOLE_DATE = r"(?i)^\d{4}[./-](?:0?[1-9]|1[0-2])[./-]\d|\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec).*\b\d{4}\b"
# "mixed" reads them all, but slowly. Before it come Twitter's form, the 12-hour clock, and the first cell's form.
SPELLINGS = ("%a %b %d %H:%M:%S %z %Y", "%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p", None, "mixed")
# By the size of a number: a spreadsheet's days, then Unix time.
UNITS = {"D": (1e4, 1e5), "s": (1e8, 1e10), "ms": (2.2e11, 1e13), "us": (2.2e14, 1e16), "ns": (2.2e17, 9e18)}


def parse_dates(cells: pd.Series, where: str, order: str | None = None) -> pd.Series:
    """Return text `cells` as times in UTC, or NaT. A day-first or month-first `order` may be asked of `where`."""
    dates = pd.Series(pd.NaT, index=cells.index, dtype="datetime64[us]")
    cells = cells[cells.str.contains(r"\d")]
    if cells.head(1000).str.fullmatch(COMPACT).mean() > 0.5:
        return _filled(dates, cells.str.ljust(14, "0"), format="%Y%m%d%H%M%S")
    if cells.str.fullmatch(r"\d+(\.\d+)?([eE]\+?\d+)?").all():
        numbers = cells.astype("float64[pyarrow]").astype("float64")
        for unit, (low, high) in UNITS.items():
            if low <= numbers.median() < high:
                origin, precision = ("1899-12-30", "s") if unit == "D" else ("unix", "ms")
                return _filled(dates, numbers[numbers.between(low, high)], unit=unit, origin=origin).dt.round(precision)
    cells = _year_first(cells, where, order)
    if cells.str.contains("UTC|GMT").any():
        cells = cells.str.replace(r" ?(?:UTC|GMT)([+-]|$)", r"\1", regex=True)  # pandas reads GMT+2 as -02:00
    dates = _filled(dates, cells, format="ISO8601")
    for spelling in SPELLINGS:
        cells = cells[dates.isna()]
        dates = _filled(dates, cells[cells.str.contains(WHOLE_DATE)], format=spelling)
    return dates


def _filled(dates: pd.Series, cells: pd.Series, **how: str | None) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):
        read = pd.to_datetime(cells, errors="coerce", utc=True, cache=False, **how)
    return dates.fillna(read.dt.tz_localize(None).dt.as_unit("us"))


def _year_first(cells: pd.Series, where: str, order: str | None) -> pd.Series:
    year_last = cells[cells.str.match(YEAR_LAST)]
    if year_last.empty:
        return cells
    if not order:
        days = year_last.str.replace(YEAR_LAST + r"[\s\S]*", r"\1 \2 \3", regex=True).drop_duplicates()
        first, second, year = days.str.split(expand=True).astype(int).to_numpy().T
        day_first, month_first = (first > 12).any(), (second > 12).any()
        if (year < 100).any() or (day_first == month_first and (first != second).any()):
            fix = f"Set {option('date_order')} to day-first or month-first."
            raise InputError(f"{where} {year_last.index[0]} and on: day and month are ambiguous in the dates. {fix}")
        order = "day-first" if day_first else "month-first"
    turned = year_last.str.replace(YEAR_LAST, r"\3-\2-\1" if order == "day-first" else r"\3-\1-\2", regex=True)
    turned = turned.str.replace(r"^(69|[7-9]\d)-", r"19\1-", regex=True).str.replace(r"^(\d\d)-", r"20\1-", regex=True)
    return turned.combine_first(cells)
