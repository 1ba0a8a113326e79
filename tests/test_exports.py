"""Chat and forum exports, and spreadsheets that have been through other hands."""

import bz2
import json
from datetime import date, time
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from erisk_helpers.errors import InputError
from erisk_helpers.io.loading import load_corpus

from .test_releases import INPUTS

EXPORTS = INPUTS / "exports"
TIMES = {
    "lowercase-pm.csv": ["2023-01-14 12:14", "2023-01-14 19:02", "2023-01-15 09:00", "2023-01-15 20:00"],
    "lowercase-am.csv": ["2023-01-14 09:14", "2023-01-15 00:10", "2023-01-15 09:00"],
    "discord-date.csv": ["2020-05-17 02:21", "2020-05-17 13:21"],
    "date-and-time.csv": ["2020-01-01 08:00", "2020-01-01 12:00", "2020-01-01 20:00"],
}
REFUSED = {
    "dashed-time.csv": "lines 2, 3: the date cannot be read",
    "zone-name.csv": "line 2: the time zone EST",
    "rounded-ids.csv": "rounded the id",
    "rounded-ids.xlsx": "rounded the id",
    "subject-and-author.jsonl": "Which is the person.*subject=author",
    "author-none.jsonl": "None is many people.*--exclude",
    "nested-author.jsonl": "subject=author.id",
    "second-sheet-other-heading.xlsx": "sheets 1, 2",
}
WAYS_ON = {
    "subject-and-author.jsonl": {"columns": "subject=author"},
    "author-none.jsonl": {"exclude": "None"},
    "nested-author.jsonl": {"columns": "subject=author.id"},
}


def posts(ids):
    return pd.DataFrame({"subject": ids, "text": ["one", "two"]})


@pytest.mark.parametrize("name", TIMES)
def test_times(name):
    writings = load_corpus(EXPORTS / name, labelled=False).writings
    assert writings["date"].tolist() == list(map(pd.Timestamp, TIMES[name]))
    assert writings["text"].tolist() == ["first", "second", "third", "fourth"][: len(writings)]


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_its_cause(name):
    with pytest.raises(InputError, match=REFUSED[name]):
        load_corpus(EXPORTS / name, labelled=False)


@pytest.mark.parametrize("name", WAYS_ON)
def test_the_advice_gives_twelve_people(name):
    assert len(load_corpus(EXPORTS / name, labelled=False, **WAYS_ON[name])) == 12


def test_a_spreadsheets_own_dates_and_times(tmp_path):
    table = posts("a").assign(date=date(2020, 1, 1), time=[time(20), time(8)])
    table.to_excel(tmp_path / "a.xlsx")
    assert load_corpus(tmp_path / "a.xlsx", labelled=False).writings["date"].dt.hour.tolist() == [8, 20]


@pytest.mark.parametrize(
    "ids",
    [
        [1294030472427835393.0, 7.0],
        pd.array([2**24 + 1, 7], "float32"),
        ["1,29403E+18", "7"],
        ["1294030472427830000", "7"],
        ["1294030472427835392.0", "7"],
    ],
)
def test_rounded_ids(ids):
    with pytest.raises(InputError, match="row 1: .*rounded the id"):
        load_corpus(posts(ids), labelled=False)


@pytest.mark.parametrize("ids", [[1294030472427835393, 1294030472427830000], [1e14 + 1, 7.0], ["1e3", "12e45"]])
def test_exact_ids_are_kept(ids):
    expected = {id_ if isinstance(id_, str) else str(int(id_)) for id_ in ids}
    assert set(load_corpus(posts(ids), labelled=False).subjects.index) == expected


@pytest.mark.parametrize("writer", ["Author", "from", "sender"])
def test_the_user_says_whether_subject_is_the_person(writer):
    table = posts(["a", "b"]).assign(**{writer: "c"})
    with pytest.raises(InputError, match="Which is the person"):
        load_corpus(table, labelled=False)
    assert len(load_corpus(table, labelled=False, columns="subject=subject")) == 2
    assert len(load_corpus(table, labelled=False, columns={"subject": writer})) == 1


def test_fields_at_any_depth_of_json(tmp_path):
    records = [{"data": {"author": {"id": 2**60 + n}, "says": "x"}} for n in range(2)]
    (tmp_path / "a.json").write_text(json.dumps(records))
    corpus = load_corpus(tmp_path / "a.json", labelled=False, columns="subject=data.author.id,text=data.says")
    assert list(corpus.subjects.index) == [str(2**60), str(2**60 + 1)]


def test_a_sheet_with_no_heading_of_ours_is_not_dropped(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        posts(["a", "b"]).to_excel(book, sheet_name="May", index=False)
        posts(["c", "d"]).to_excel(book, sheet_name="June", index=False, header=False)
    with pytest.raises(InputError, match="sheets 1, 2"):
        load_corpus(tmp_path / "a.xlsx", labelled=False)


def test_labels_that_lost_their_leading_zeros():
    with pytest.raises(InputError, match="differ only in leading zeros"):
        load_corpus(EXPORTS / "posts-zeros.csv", labels=EXPORTS / "labels-no-zeros.csv")


@pytest.mark.parametrize(("id_", "cause"), [("Ann", "letter case"), ("7.0", r'"\.0"'), ("70", "Add them")])
def test_labels_whose_ids_are_spelt_otherwise(id_, cause):
    labels = pd.DataFrame({"subject": ["ann", "7", "b"], "label": [1, 1, 0]})
    with pytest.raises(InputError, match=cause):
        load_corpus(posts([id_, "b"]), labels=labels)


def test_a_reddit_dump_has_no_ending_of_its_own(tmp_path):
    (tmp_path / "RC_2015-01.bz2").write_bytes(
        bz2.compress(b'{"author": "a", "body": "x", "created_utc": "1420070400"}')
    )
    assert load_corpus(tmp_path / "RC_2015-01.bz2", labelled=False).writings["text"].tolist() == ["x"]


def test_a_line_break_as_excel_escapes_it(tmp_path):
    posts("a").assign(text=["one_x000D_\ntwo", "x"]).to_excel(tmp_path / "a.xlsx")
    assert load_corpus(tmp_path / "a.xlsx", labelled=False).writings["text"][0] == "one\ntwo"


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("subject", pa.array([UUID(int=7).bytes], pa.uuid()), str(UUID(int=7))),
        ("text", pa.array(["x"], pa.string_view()), "x"),
        ("date", pa.array([0], pa.timestamp("us", "+05:30")), pd.Timestamp("1970-01-01")),
    ],
    ids=["uuid", "string view", "offset"],
)
def test_parquet_from_other_programs(name, values, expected, tmp_path):
    pq.write_table(pa.table({"subject": ["a"], "text": ["y"]} | {name: values}), tmp_path / "a.parquet")
    assert load_corpus(tmp_path / "a.parquet", labelled=False).writings[name].tolist() == [expected]


@pytest.mark.parametrize("name", ["NaN", "n/a", "#NAME?", "#DIV/0!", "Deleted User"])
def test_what_stands_for_a_missing_author_is_not_a_person(name):
    with pytest.raises(InputError, match="row 1: .* is many people"):
        load_corpus(posts([name, "Nan"]), labelled=False)
    assert len(load_corpus(posts([name, "Nan"]), labelled=False, exclude=name)) == 1
