"""Dates as people and programs spell them. Day against month is settled by the column, never guessed."""

import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ..errors import InputError
from .problems import option

ORDERS = ("day-first", "month-first")
YEAR_LAST = r"^(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b"
MAX_SPELLINGS = 12
# Common in this field, and one that pandas does not recognise.
TWITTER = "%a %b %d %H:%M:%S %z %Y"
# The range of numbers, their unit and their origin: a spreadsheet's days, then Unix time.
NUMBERS = [(1e4, 1e5, "D", "1899-12-30"), (1e8, 1e10, "s", "unix"), (1e11, 1e13, "ms", "unix")]


def parse_dates(cells: pd.Series, where: str, order: str | None = None) -> pd.Series:
    """Times in UTC, or as written if they have no zone. A cell that is no date gives NaT."""
    dates = pd.Series(pd.NaT, index=cells.index, dtype="datetime64[us]")
    # pandas would read "now" and "today" as dates.
    cells = cells[cells.str.contains(r"\d")]
    if len(cells) and cells.str.fullmatch(r"\d+(\.\d+)?([eE]\+?\d+)?").all():
        numbers = cells.astype("float64")
        for low, high, unit, origin in NUMBERS:
            if low <= numbers.median() < high:
                times = pd.to_datetime(numbers[numbers.between(low, high)], unit=unit, origin=origin)
                return times.dt.round("s" if unit == "D" else "ms").reindex(dates.index).astype(dates.dtype)
    cells = _year_first(cells, where, order)
    for attempt in range(MAX_SPELLINGS):
        if cells.empty:
            break
        spelling = (_spelling(cells) or TWITTER) if attempt else "ISO8601"
        read = pd.to_datetime(cells, format=spelling, errors="coerce", utc=True, cache=False)
        dates = dates.fillna(read.dt.tz_localize(None).dt.as_unit("us"))
        # The cell that gave the spelling has had its chance.
        cells = cells[read.isna() & (np.arange(len(cells)) >= bool(attempt))]
    return dates


def _spelling(cells: pd.Series) -> str | None:
    """The format of the first cell, if it holds a whole date and leaves no doubt about the month."""
    with warnings.catch_warnings(action="ignore"):
        # pandas recognises a 12-hour clock only where it agrees with the 24-hour one.
        spelling = guess_datetime_format(
            cells.iloc[:1].str.replace(r"\d+(:.*)[AaPp][Mm]", r"10\1AM", regex=True).item()
        )
    if not spelling or "%Y" not in spelling or "%d" not in spelling:
        return None
    sure = "%m" not in spelling or spelling.index("%Y") < spelling.index("%m") < spelling.index("%d")
    return spelling if sure else None


def _year_first(cells: pd.Series, where: str, order: str | None) -> pd.Series:
    year_last = cells[cells.str.contains(YEAR_LAST.replace("(", "(?:"))]
    if year_last.empty:
        return cells
    if not order:
        parts = year_last.str.replace(YEAR_LAST + r"[\s\S]*", r"\1 \2 \3", regex=True).drop_duplicates()
        first, second, year = (parts.str.split(expand=True).astype(int)[part] for part in range(3))
        day_first, month_first = (first > 12).any(), (second > 12).any()
        if (year < 100).any() or (day_first == month_first and (first != second).any()):
            raise InputError(
                f"{where} {year_last.index[0]} and on: the dates are ambiguous, since they do not show "
                f"whether the day or the month comes first. Set {option('date_order')} to "
                f"{' or '.join(ORDERS)}, or write them as 2024-01-31."
            )
        order = "day-first" if day_first else "month-first"
    cells = cells.str.replace(YEAR_LAST, r"\3-\2-\1" if order == "day-first" else r"\3-\1-\2", regex=True)
    short = cells.index.isin(year_last.index) & cells.str.contains(r"^\d\d-")
    return cells.mask(short & (cells < "69"), "20" + cells).mask(short & (cells >= "69"), "19" + cells)
