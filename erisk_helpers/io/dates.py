"""Read dates as people and programs spell them. A date is read whole or not at all, and nothing is guessed."""

from contextlib import suppress

import pandas as pd
import pyarrow as pa
import regex

from .problems import Fault
from .text import keyword

# pandas and dateutil pass over what they do not understand, so pandas only ever gets dates in this form.
ISO = r"\d{4}(-\d\d(-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-](0\d|1[0-4]):?\d\d)?)?)?)?"
COMPACT = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d\d){0,3}"  # 20240131, perhaps with the time
NUMBER = r"\d{5,}([.,]\d+)?|\d([.,]\d+)?[eE]\+?\d+"
YEAR_LAST = r"^(\d\d?)[./-] ?(\d\d?)[./-] ?(\d{4}|\d\d)(\D|$)"
NO_SUCH_MONTH = r"\d{4}-(1[3-9]|[23]\d)-"
WEEKDAY = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* +"
TWITTER = r"^(\w+ +\d+) (\d+:.*) (\d{4})$"  # the year comes after the time
MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:size]: number for number, name in enumerate(MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
SPELLING = regex.compile(
    r"""(?x)
    (?: (?: (?<year>\d{4}|\d\d) [./-] (?<month>\d\d?) [./-] (?<day>\d\d?)                   # 2024-01-31
          | (?<year>\d{4}) [\ /-] (?<month>[a-z]+) [\ /-] (?<day>\d\d?)                     # 2024-jan-31
          | (?<day>\d\d?) (?:st|nd|rd|th|\.)? [\ /-]? (?<month>[a-z]+) [\ /.,-]* (?<year>\d{4}|\d\d)    # 31 jan 2024
          | (?<month>[a-z]+) [\ /.-]+ (?<day>\d\d?) (?:st|nd|rd|th)? [\ /,-]+ (?<year>\d{4}|\d\d)       # jan 31, 2024
          | (?<month>[a-z]+) \ (?<year>\d{4}) $                                             # jan 2024
        )
        (?: (?:t|,?\ +(?:at\ |-\ )?) (?<hour>\d\d?)                                         # 17:30:00, or 5 pm
            (?: :(?<minute>\d\d) (?: :(?<second>\d\d(?:[.,]\d+)?) )? | (?!\ *[+-]) )
            (?: \ ?(?<half>[ap])\.?\ ?m\.? )?
        | $ )
      | (?<year>(?:19|20)\d\d) (?<month>\d\d) (?<day>\d\d)                                  # 20240131t173000
        (?: [t\ ]? (?<hour>\d\d) (?: :?(?<minute>\d\d) (?: :?(?<second>\d\d(?:\.\d+)?) )? | $ ) | $ )
    )
    \ *(?:z|utc|gmt)? (?: \ ?(?<offset>[+-](?:0?\d|1[0-4])(?::?\d\d)?) (?:\ [a-z]{3,4}|\ \(.*\))? )?    # gmt+2
    """
)
DAY = 86_400e6
# The size of a number tells its unit: a spreadsheet's days, or Unix time. Each has its range, and its microseconds.
UNITS = [(1e4, 1e5, DAY), (1e8, 1e10, 1e6), (2.2e11, 1e13, 1e3), (2.2e14, 1e16, 1), (2.2e17, 9e18, 1e-3)]
UNIX_EPOCH = 25_569  # as a spreadsheet counts days


def parse_dates(cells: pd.Series, order: str = "") -> pd.Series:
    """Return text `cells` as times in UTC, with NaT for any that cannot be read.

    If the cells do not show whether the day or the month comes first, and no `order` says, they are refused.
    """
    with suppress(pa.ArrowInvalid):  # the usual case, in a tenth of the time
        return pa.array(cells).cast(pa.timestamp("us")).to_pandas().set_axis(cells.index)
    cells = cells.str.removesuffix(" UTC")
    given = cells[cells != ""]
    if given.str.fullmatch(NUMBER).mean() > 0.5 and given.str.fullmatch(COMPACT).mean() <= 0.5:
        numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
        for low, high, microseconds in UNITS:
            if low <= numbers.median() < high:
                times = numbers.where(numbers.between(low, high)) * microseconds
                if microseconds == DAY:
                    times = (times - UNIX_EPOCH * DAY).round(-6)  # to the second
                return times.round().astype("datetime64[us]")
    is_iso = cells.str.fullmatch(ISO)
    others = cells[~is_iso].str.replace(WEEKDAY, "", regex=True).str.replace(TWITTER, r"\1 \3 \2", regex=True)
    cells = cells.where(is_iso, _year_first(others, order).map(_as_iso))
    dates = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True, cache=False)
    return dates.dt.tz_localize(None).dt.as_unit("us")


def _year_first(cells: pd.Series, order: str) -> pd.Series:
    """Turn dates such as 31/01/2024 into 2024-01-31. One day above 12 settles the order for all of them."""
    by_day = cells.str.replace(YEAR_LAST, r"\3-\2-\1\4", regex=True)
    by_month = cells.str.replace(YEAR_LAST, r"\3-\1-\2\4", regex=True)
    if order:
        return by_day if order == "day-first" else by_month
    year_last = by_day != cells
    day_first, month_first = (turned[year_last].str.match(NO_SUCH_MONTH).any() for turned in (by_month, by_day))
    short_year = by_day.str.match(r"\d\d-\d").any()
    if short_year or (day_first == month_first and not by_day.equals(by_month)):
        raise Fault(
            f"{cells.index.name} {year_last.idxmax()} and on: day and month are ambiguous in the dates. "
            "Set the option date_order (--date-order) to day-first or month-first."
        )
    return by_day if day_first else by_month


def _as_iso(cell: str) -> str:
    """Return a date in ISO 8601, or "" unless every part of it is understood."""
    found = SPELLING.fullmatch(keyword(cell))
    if not found:
        return ""
    year, hour, half = int(found["year"]), int(found["hour"] or 0), found["half"]
    if half == "a" and hour > 12:
        return ""
    if year < 100:
        year += 2000 if year < 69 else 1900
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    month = MONTHS.get(found["month"], found["month"])
    clock = f"{hour}:{found['minute'] or '00'}:{found['second'] or '00'}{found['offset'] or ''}"
    return f"{year}-{month}-{found['day'] or 1} {clock.replace(',', '.')}"
