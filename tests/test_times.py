"""A time is read whole or refused, however it is spelt and whichever row comes first."""

from datetime import UTC, datetime, timedelta, timezone

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erisk_helpers.errors import InputError
from erisk_helpers.io.loading import load_corpus
from erisk_helpers.io.rounds import read_round

DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%A, %B %d, %Y"]
DAYS_BY_ORDER = {"day-first": ["%d/%m/%Y", "%d.%m.%y", "%a %d-%m-%Y"], "month-first": ["%m/%d/%Y", "%m-%d-%y"]}
NARROW = "\u202f"  # a blank that strftime cannot take on Windows, so the formats have _ for it
CLOCKS = {
    "%H:%M": "min",
    "%I:%M %p": "min",
    "%I:%M_%p": "min",
    "%I:%M:%S%p": "s",
    "%H:%M:%S": "s",
    "%H:%M:%S.%f": "us",
    "%I %p": "h",
}
ZONES = ["", " UTC", "%z", " %z", " GMT%z"]
TIMES = st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1))


def times_of(dates, **options):
    """Each row's time, in the rows' own order."""
    columns = {name: options.pop(name) for name in ["time"] if name in options}
    table = pd.DataFrame({"subject": "a", "date": dates, **columns})
    writings = load_corpus(table.assign(text=table.index), labelled=False, **options).writings
    assert writings["date"].is_monotonic_increasing
    return writings.sort_values("text")["date"].tolist()


@st.composite
def spelt(draw, order):
    clock, zone = draw(st.sampled_from(list(CLOCKS))), draw(st.sampled_from(ZONES))
    time = pd.Timestamp(draw(TIMES)).floor(CLOCKS[clock]).to_pydatetime()
    local = time.replace(tzinfo=UTC)
    if ":" not in clock:
        zone = ""
    if "%z" in zone:
        local = local.astimezone(timezone(timedelta(minutes=30 * draw(st.integers(-24, 28)))))
    day, between = draw(st.sampled_from(DAYS + DAYS_BY_ORDER[order])), draw(st.sampled_from([" ", ", ", " at ", "T"]))
    cell = local.strftime(day + between + clock + zone).replace("_", NARROW)
    return draw(st.sampled_from([str, str.lower, str.upper]))(cell), time


@pytest.mark.parametrize("order", DAYS_BY_ORDER)
@settings(max_examples=100, deadline=None, database=None)
@given(data=st.data())
def test_times_come_back_from_any_mix_of_spellings_in_any_order(order, data):
    rows = data.draw(st.lists(spelt(order), min_size=1, max_size=8))
    for some_order in (rows, data.draw(st.permutations(rows))):
        cells, times = map(list, zip(*some_order, strict=True))
        assert times_of(cells, date_order=order) == times
    try:
        assert times_of(cells) == times
    except InputError as error:
        assert "ambiguous" in str(error)


@settings(max_examples=40, deadline=None, database=None)
@given(times=st.lists(TIMES, min_size=1, max_size=5), clock=st.sampled_from(list(CLOCKS)), day=st.sampled_from(DAYS))
def test_a_time_column_completes_the_date(times, clock, day):
    times = pd.Series(times).dt.floor(CLOCKS[clock])
    assert times_of(times.dt.strftime(day), time=times.dt.strftime(clock).str.replace("_", NARROW)) == times.tolist()


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        ("1715136938.123456", "2024-05-08 02:55:38.123456"),
        ("1715136938123456", "2024-05-08 02:55:38.123456"),
        ("45420,5", "2024-05-08 12:00"),
        ("20240508T025538Z", "2024-05-08 02:55:38"),
        ("Wed May  8 02:55:38 2024", "2024-05-08 02:55:38"),
        ("Wed May 08 2024 02:55:38 GMT-0400 (Eastern Daylight Time)", "2024-05-08 06:55:38"),
        ("May 8th, 2024 12:10 a.m.", "2024-05-08 00:10"),
        ("2024-05-08 02:55 GMT+2", "2024-05-08 00:55"),
        ("2024-05-08 02:55:38 -0500 EST", "2024-05-08 07:55:38"),
    ],
)
def test_other_spellings(cell, time):
    assert times_of([cell]) == [pd.Timestamp(time)]


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-15 15-04",
        "2024-01-15T15-04-05",
        "2024-01-15 15.04",
        "2024-01-15 15h04",
        "2024-01-15 1504",
        "2024-01-15 15:04-16:01",
        "2024-01-15 7:02 nachm.",
        "2024-01-15 13:02 am",
        "15 Jan 2024 noon",
        "15 marraskuuta 2024",
        "Jan 15 2024 10:00 2025",
    ],
)
def test_no_part_of_a_date_is_dropped(cell):
    for cells in ([cell], [cell, "2024-01-15 15:04"], ["2024-01-15 15:04", cell]):
        with pytest.raises(InputError, match="date cannot be read"):
            times_of(cells)


@pytest.mark.parametrize("zone", ["EST", "CEST", "Europe/Paris"])
def test_a_zones_name_is_given_as_the_cause(zone):
    with pytest.raises(InputError, match=f"time zone {zone}"):
        times_of([f"25 Oct 2016 7:21 PM {zone}"])


def test_a_time_column_is_read_or_refused_unless_the_dates_have_their_own_times():
    assert times_of(["2020-01-01 10:00"], time=["5 s"]) == [pd.Timestamp("2020-01-01 10:00")]
    for time in ("evening", ""):
        with pytest.raises(InputError, match='row 2: .*"time="'):
            times_of(["2020-01-01"] * 2, time=["10:00", time])
    assert times_of(["2020-01-01"], time=["evening"], columns="time=") == [pd.Timestamp("2020-01-01")]


def test_a_time_column_by_itself_is_the_date():
    table = pd.DataFrame({"subject": "a", "time": [1715136939, 1715136938], "text": ["second", "first"]})
    assert load_corpus(table, labelled=False).writings["text"].tolist() == ["first", "second"]


def test_a_live_round_goes_on_without_an_ambiguous_date():
    _, writings = read_round([{"nick": "a", "content": "x", "number": 0, "date": "01/02/2024"}])
    assert writings["text"].tolist() == ["x"]
    assert writings["date"].dt.day.isna().all()
